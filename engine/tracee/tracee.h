/* The thing that the user chose to trace, from opening it to its end: the kernel, a binary, a process, a
 * command or a cgroup. */
#pragma once

#include "engine/client/options.h"
#include "engine/system/loop.h"
#include "engine/tracee/process_tree.h"
#include "engine/tracee/rebuilds.h"

typedef struct Tracee Tracee;

typedef struct {
	GMainContext *context;
	Store *store;
	Notices *notices;
	Scope *scope;
	Links *links; /* these two are NULL when nothing can be traced */
	ProcessTree *tree;
	CommandOutput command_output;
	bool awaits_restarts;
	RebuildListener *on_rebuild;
	LoopCallback *on_end;
	LoopCallback *on_restart;
	void *data;
} TraceeOptions;

Tracee *tracee_new(TraceeOptions options);
/* Call once. It fills the scope and the process tree. */
bool tracee_open(Tracee *tracee, const TargetRequest *request, GError **error);
void tracee_free(Tracee *tracee);

/* Lasts as long as the tracee, and is brought up to date at each refresh or change of state. */
const Target *tracee_target(const Tracee *tracee);
void tracee_refresh(Tracee *tracee);
/* For each process that leaves the tree. */
void tracee_note_exit(Tracee *tracee, uint32_t pid, int status);

/* Leaves a command held, anew if it has been started before. Its files may have been rebuilt since. */
bool tracee_hold(Tracee *tracee, GError **error);
bool tracee_release(Tracee *tracee, GError **error);

/* Fills in the target and the command's output. */
void tracee_publish(Tracee *tracee, Snapshot *snapshot);
/* Call when the probes have caught up with the files: says which of those have been replaced. */
void tracee_announce_rebuilds(Tracee *tracee);
