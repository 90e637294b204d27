/* The kernel's helpers, as scene.c answers them for the handlers. */
#pragma once

#include <stddef.h>

#include "bpf/shared_capture.h"
#include "engine/programs/local_map.h"

struct task_struct;

/* One handler file's name for a map. Those of one name stand for the same LocalMap. */
struct declared_map {
	const char *name;
	MapShape shape;
	bool is_by_task;
	LocalMap *local; /* NULL for one that the basic tier does without */
	struct declared_map *next;
};

void helper_declare_map(struct declared_map *map);
long helper_delete(const struct declared_map *map, const void *key);
void *helper_task_storage(const struct declared_map *map, const struct task_struct *task, bool creates);

const struct captured_hit *helper_hit(void);
struct task_struct *helper_task(void);
const void *helper_user_registers(void);
long helper_kernel_stack(void *into, size_t size);
uint32_t helper_random(void);

/* Only what was copied out at the hit can be read. A "kernel" address may also be one of the engine's tasks.
 */
long helper_read(void *into, size_t size, const void *address, bool is_kernel);
long helper_read_string(char *into, size_t size, const void *address);

void *helper_reserve(size_t size);
void helper_submit(void *record);
long helper_output(const void *record, size_t size);

/* The pointer or, for NULL, one to zeros, which is what the kernel's own failed reads give. */
const void *helper_or_zeros(const void *pointer);
