/* What /proc says about processes. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
	uint32_t pid;
	uint32_t parent;
	uint32_t uid;
	uint32_t threads;
	uint64_t cpu_ticks;
	uint64_t started_ticks; /* since boot */
	uint64_t resident_bytes;
	uint64_t code_end; /* of its executable, in memory */
	uint64_t stack_start;
	bool kernel_thread;
	bool zombie;   /* its main thread has exited; others may live on */
	bool is_dying; /* that thread is exiting, or has been killed */
	char *comm;    /* escaped */
	char *command; /* escaped, and quoted for a shell */
} ProcessFacts;

/* Says why a process could not be read, from the errno that a function here or pidfd_open() left. False. */
bool procfs_explain(uint32_t pid, int number, GError **error);
/*
 * The errno of the latest read that failed for want of descriptors or memory, since the last call; or 0.
 * Lists and names may be incomplete then.
 */
int procfs_take_shortage(void);

/* The whole of /proc/PID/ENTRY, which the caller frees; NULL with errno on failure. `length` may be NULL. */
char *procfs_read(uint32_t pid, const char *entry, gsize *length);

/* A variable of the environment that a process was started with, which the caller frees; or NULL. */
char *procfs_read_variable(uint32_t pid, const char *name);

/* These two give NULL if there is none. The caller frees the result. */
char *procfs_read_executable(uint32_t pid);
/* Its path in the version 2 hierarchy. */
char *procfs_read_cgroup(uint32_t pid);

/* False, with errno, if it cannot be read. */
bool procfs_read_process(uint32_t pid, ProcessFacts *facts);
/* The same without the user and the command, and so cheaper. */
bool procfs_read_stat(uint32_t pid, ProcessFacts *facts);
void process_facts_clear(ProcessFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessFacts, process_facts_clear)
/* uint32_t pids, rising. */
GArray *procfs_list_pids(void);
/* ProcessFacts of every process, by pid. */
GArray *procfs_list_processes(void);

/* The process that a pid or a name means. Of several namesakes, the one from which all others descend. */
bool procfs_find_process(const char *pid_or_name, uint32_t *pid, GError **error);

/* uint32_t ids of a process's live threads, or of all its descendants. Without threads, errno says why. */
GArray *procfs_list_threads(uint32_t pid);
GArray *procfs_list_descendants(uint32_t pid);

/* This process's open descriptors above 0, rising, as ints. */
GArray *procfs_list_own_fds(void);

bool procfs_is_ptraced(uint32_t thread);
bool procfs_catches_signal(uint32_t thread, int signal);
/* The time since its fork, to a clock tick; UINT64_MAX if it is gone. */
uint64_t procfs_age_ns(uint32_t pid);

/* A thread whose /proc entries show the process's memory; the main one's go blank when it exits. */
uint32_t procfs_live_thread(uint32_t pid);
/* Remembers errno for procfs_take_shortage(), if it is of that kind. */
void procfs_note_failure(void);
/* Cuts " (deleted)" off a path that the kernel gave. */
void procfs_drop_deleted_mark(char *path);

/* Whether it has a live thread, or they cannot be listed for want of descriptors or memory. */
bool procfs_may_have_threads(uint32_t pid);
/* Whether it has a thread that is neither exiting nor killed. */
bool procfs_process_goes_on(uint32_t pid);
/* True until it has been reaped. */
bool procfs_process_exists(uint32_t pid);

/* The number in a file of /proc/sys or /sys; -1 if there is none. */
long procfs_read_setting(const char *path);
