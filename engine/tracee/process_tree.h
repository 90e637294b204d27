/* The processes that are traced: follows forks, execs and exits, and keeps each process linked. */
#pragma once

#include "engine/client/notices.h"
#include "engine/links/links.h"
#include "engine/target/spaces.h"

typedef struct ProcessTree ProcessTree;

typedef enum {
	PROCESS_WAS_HELD, /* a command is about to be started */
	PROCESS_REPLACED, /* it is running, and has taken the place of a target that ended */
	PROCESS_EXECUTED,
	PROCESS_RELINKED, /* its user probes may have missed hits until now */
	PROCESS_EXITED,
} ProcessChange;

typedef struct {
	GMainContext *context;
	Programs *programs;
	Links *links;
	Closer *closer;
	Spaces *spaces;
	Notices *notices;
	bool follow_children;
	void (*on_change)(void *data, ProcessChange change, uint32_t pid, uint64_t time_ns);
	/* Told once the process has left the tree. `status` is as wait() gives it. */
	void (*on_exit)(void *data, uint32_t pid, int status);
	void *data;
} ProcessTreeOptions;

ProcessTree *process_tree_new(ProcessTreeOptions options);
void process_tree_free(ProcessTree *tree);

/* A running process with its descendants, unless children are not followed. */
bool process_tree_add_running(ProcessTree *tree, uint32_t pid, GError **error);
/* Every process in a cgroup or beneath it, for as long as it is there. */
bool process_tree_add_cgroup(ProcessTree *tree, const char *path, GError **error);
/* A child of ours, which counts from its exec. */
void process_tree_add_held(ProcessTree *tree, uint32_t pid);
/* A LoaderStep, on the tree, for such a child. */
bool process_tree_link_paused(void *data, uint32_t pid);
void process_tree_add_everything(ProcessTree *tree);

bool process_tree_has(const ProcessTree *tree, uint32_t pid);
/* The uint32_t pids. */
GArray *process_tree_list(const ProcessTree *tree);
/* Fills in the figures about processes, threads and children. */
void process_tree_describe(const ProcessTree *tree, Target *target);
void process_tree_clear(ProcessTree *tree);
