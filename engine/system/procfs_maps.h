/* What /proc says about a process's mappings, and the files behind them. Any thread may call these. */
#pragma once

#include "engine/system/procfs.h"

typedef struct {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device; /* as makedev() gives it */
	uint64_t inode;  /* 0 for memory that is no file */
	bool executable;
	bool writable;
	bool shared;
	char *path; /* raw, without " (deleted)"; "[vdso]"; "" if anonymous */
} MappedCode;

/* MappedCode for each mapping, by address; read through a live thread if the main one is gone. */
GArray *procfs_read_mappings(uint32_t pid, GError **error);
/* Only the executable ones. */
GArray *procfs_read_code_mappings(uint32_t pid, GError **error);

/*
 * Opens the very file that is mapped, even if it was deleted or replaced or is in another mount namespace.
 * Once the process is gone, only a file at that path with that inode will do. -1 on failure.
 */
int procfs_open_mapped_file(uint32_t pid, const MappedCode *code);
