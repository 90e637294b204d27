/* The processes that are traced: follows forks, execs and exits, and keeps each process linked. */
#pragma once

#include "engine/tracer.h"

typedef struct ProcessTree ProcessTree;

/* `status` is as wait() gives it. */
typedef void ExitListener(void *data, uint32_t pid, int status);

ProcessTree *process_tree_new(Tracer *tracer, ExitListener *listener, void *data);
void process_tree_free(ProcessTree *tree);

/* A running process with its descendants, unless children are not followed. */
bool process_tree_add_running(ProcessTree *tree, uint32_t pid, GError **error);
/* A child of ours, which counts from its exec. */
void process_tree_add_held(ProcessTree *tree, uint32_t pid);
/* A LoaderStep, on the tree, for such a child. */
bool process_tree_link_paused(void *data, uint32_t pid);
void process_tree_add_everything(ProcessTree *tree);

/* The uint32_t pids. */
GArray *process_tree_list(const ProcessTree *tree);
/* Fills in the figures about processes, threads and children. */
void process_tree_describe(const ProcessTree *tree, Target *target);
void process_tree_clear(ProcessTree *tree);
