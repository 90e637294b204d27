/*
 * The perf rings that the capture program writes. A thread of their own empties them into one queue, in the
 * order of time, so that nothing is lost while the engine is busy for a moment.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "bpf/shared_capture.h"
#include "bpf/shared_unwinding.h"

#define STACK_COPY_BYTES 32768

typedef enum {
	RING_OF_HITS,
	RING_OF_TASK_CHANGES,
	RING_OF_STACKS,
} RingKind;

typedef struct {
	struct capture_header header;
	uint64_t kernel_depth;
	uint64_t kernel_frames[KERNEL_FRAMES_MAX];
	uint64_t registers[CAPTURE_CONTEXT_BYTES / 8]; /* as a struct machine_registers; or zeros */
	uint64_t length;
	char bytes[]; /* from the bottom of the red zone */
} StackSample;

/* A StackSample, a struct captured_memory or a struct captured_hit, as the header that begins it says. */
typedef struct {
	size_t size;
	uint64_t bytes[];
} Captured;

typedef struct Rings Rings;

/* `allowed_fd` is the map that tells the program how much it may write. */
Rings *rings_new(int allowed_fd);
void rings_free(Rings *rings);

/* Opens one for each CPU, and puts them in the program's map. False, with errno, on failure. */
bool rings_open(Rings *rings, RingKind kind, int map_fd);

/* Queues all that has been written so far, unless the queue is full. This also happens by itself. */
void rings_pump(Rings *rings);
/* The oldest in the queue, which the caller frees; NULL if there is none from before that time. */
Captured *rings_take(Rings *rings, uint64_t before_ns);

/* It is readable from when something is queued, or rings_wake() is called, until rings_note_wake_up(). */
int rings_wake_up_fd(const Rings *rings);
void rings_wake(const Rings *rings);
void rings_note_wake_up(const Rings *rings);

/* For each register that perf is asked for, in its order, the word of a struct machine_registers. */
typedef struct {
	bool has_pc_at_return; /* of a kernel function; old arm64 kernels leave anything there */
	uint64_t mask;
	uint8_t words[CAPTURE_CONTEXT_BYTES / 8];
} SampledRegisters;

extern const SampledRegisters SAMPLED_REGISTERS;
