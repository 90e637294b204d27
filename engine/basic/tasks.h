/* Stand-ins for the kernel's tasks, with the fields that the handlers read, kept in step with fork, exec and
 * exit. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "bpf/shared_capture.h"

struct task_struct;

typedef struct Tasks Tasks;

Tasks *tasks_new(void (*on_gone)(const struct task_struct *task));
void tasks_free(Tasks *tasks);

/* Gives the ids of its threads. */
GArray *tasks_add_process(Tasks *tasks, uint32_t pid);
/* The task that ran the hit. One outside the target is not remembered, and serves until the next call. */
struct task_struct *tasks_of_hit(Tasks *tasks, const struct captured_hit *hit, bool is_system_wide);
/* Tells the handlers where the copy of its user stack ends, if it has one. */
void tasks_place_stack(struct task_struct *task, bool has_user_part, uint64_t end);
/* Plays a hit that is a change of tasks. It may make another the handlers' current task. */
void tasks_change(Tasks *tasks, struct task_struct **current, const struct captured_hit *hit);
