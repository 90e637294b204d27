/* The programs of bpf/, compiled for the engine. Each runs on the hit that scene.c has set. */
#pragma once

#include <stdint.h>

#include "bpf/shared_capture.h"
#include "bpf/shared_unwinding.h"

struct task_struct;

/* `context` is the registers or, for a tracepoint, the address that its record had in the kernel. */
void handlers_hit_site(void *context);
void handlers_hit_heap_site(void *context);
void handlers_hit_kernel(enum capture_kind kind, void *context);
void handlers_take_sample(void);

/* The same change, for the table of processes and for that of threads. `former_id` is for an exec. */
void handlers_change_processes(enum capture_kind kind, struct task_struct *task, uint32_t former_id);
void handlers_change_threads(enum capture_kind kind, struct task_struct *task, uint32_t former_id);
void handlers_meet_thread(struct task_struct *task);

/* Offsets in a struct machine_registers. */
typedef struct {
	uint16_t by_dwarf_number[REGISTERS];
	uint16_t pc;
	uint16_t sp;
	uint16_t goroutine;
} RegisterPlaces;

const RegisterPlaces *handlers_register_places(void);
