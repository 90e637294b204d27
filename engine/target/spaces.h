/*
 * What each process had mapped where, and when.
 *
 * It learns that from perf records of the target's processes. Without a process as the target it records the
 * whole machine, but only for a profile or a kernel probe with stacks or latency: a user probe reports its
 * stack's files itself.
 */
#pragma once

#include "engine/programs/maps.h"
#include "engine/target/images.h"

typedef struct Spaces Spaces;

/* A process's mappings between two execs. */
typedef struct Space Space;

typedef struct {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	Image *image; /* NULL for generated code, and for a file that is lost */
	bool is_lost;
} Region;

/* Told about the processes that are followed. */
typedef struct {
	void (*on_file_mapped)(void *data, Image *image);
	/* A process has put `code` where it had code of that file, or has changed its protection. */
	void (*on_code_remapped)(void *data, uint32_t pid, Image *image, const MappedCode *code);
	void *data;
} MappingListener;

Spaces *spaces_new(GMainContext *context, Images *images, MappingListener listener);
void spaces_free(Spaces *spaces);

/* Starts recording a process, its threads and, with `children`, its future children. */
void spaces_follow(Spaces *spaces, uint32_t pid, bool children);
/* Takes what a followed process has mapped by now as part of the target. */
void spaces_adopt(Spaces *spaces, uint32_t pid);
/* Also true of its children. */
bool spaces_has_adopted(Spaces *spaces, uint32_t pid);
/* Undoes that, for a process that has left the target and lives on. */
void spaces_release(Spaces *spaces, uint32_t pid);
/* Records every process, but opens files only when a stack needs them. */
void spaces_follow_everything(Spaces *spaces);

/* Catches up with what could not be recorded, and forgets processes that have been gone since the last call.
 */
void spaces_tidy(Spaces *spaces);

/* The space that a process had at a time; `kernel_id` is the kernel side's name for it. Valid until the next
 * tidy. */
Space *spaces_find(Spaces *spaces, uint32_t pid, uint64_t time_ns, uint64_t kernel_id);
/* Adds what the kernel side saw mapped in a space. */
void spaces_add(Spaces *spaces, Space *space, const MappedCode *code);
/* True of a process that was gone before anything about it could be read. */
bool spaces_knows_nothing(const Space *space);
/* The code at an address then; false if there was none. */
bool spaces_locate(Spaces *spaces, Space *space, uint64_t address, uint64_t time_ns, Region *region);

/* Appends a Region for each piece of a file's code that a process had at a time. */
void spaces_list_files(Spaces *spaces, uint32_t pid, uint64_t time_ns, GArray *regions);

/* Keeps the kernel side's `mappings` in step from here on, for the spaces that spaces_find() is asked about.
 */
void spaces_share(Spaces *spaces, Map mappings, volatile uint32_t *mapping_epoch);
void spaces_upload(Spaces *spaces, Space *space);
