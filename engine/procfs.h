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
	uint64_t resident_bytes;
	bool kernel_thread;
	bool zombie;   /* its main thread has exited; others may live on */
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

/* False, with errno, if it cannot be read. */
bool procfs_read_process(uint32_t pid, ProcessFacts *facts);
void process_facts_clear(ProcessFacts *facts);
/* ProcessFacts of every process, by pid. */
GArray *procfs_list_processes(void);

/* The process that a pid or a name means. Of several namesakes, the one from which all others descend. */
bool procfs_find_process(const char *pid_or_name, uint32_t *pid, GError **error);

/* uint32_t ids of a process's live threads, or of all its descendants. Without threads, errno says why. */
GArray *procfs_list_threads(uint32_t pid);
GArray *procfs_list_descendants(uint32_t pid);

/* This process's open descriptors above 0, rising, as ints. */
GArray *procfs_list_own_fds(void);

/* Whether a seccomp filter or strict mode restricts the process's system calls, or may do so. */
bool procfs_has_seccomp(uint32_t pid);

typedef struct {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device; /* as makedev() gives it */
	uint64_t inode;  /* 0 for memory that is no file */
	char *path;      /* raw, without " (deleted)"; "[vdso]"; "" if anonymous */
} MappedCode;

/* MappedCode for each executable mapping, by address; read through a live thread if the main one is gone. */
GArray *procfs_read_code_mappings(uint32_t pid, GError **error);

/*
 * Opens the very file that is mapped, even if it was deleted or replaced or is in another mount namespace.
 * Once the process is gone, only a file at that path with that inode will do. -1 on failure.
 */
int procfs_open_mapped_file(uint32_t pid, const MappedCode *code);
