/*
 * The bytes that a file had when it was opened. Anybody may overwrite or truncate it afterwards, so the parts
 * that matter are copied to memory. Reference-counted, and safe to use from any thread.
 *
 * Headers and symbols are copied at once, as is all of a file up to 512 KB, or up to 16 MB if it has its own
 * debug information. A separate debug file of up to 16 MB is copied when it is first read.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Contents Contents;

/* Takes over the descriptor of a regular file, on failure too. NULL, with errno set, on failure. */
Contents *contents_open(int fd);
Contents *contents_ref(Contents *contents);
void contents_unref(Contents *contents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_unref)

int contents_fd(const Contents *contents);
size_t contents_size(const Contents *contents);

/* Whether the file has had other contents since it was opened. Nearly always this costs one fstat(). */
bool contents_have_changed(Contents *contents);

/* Copies a part to memory, unless it is there. NULL if it lies outside the file or has been lost. */
const uint8_t *contents_keep(Contents *contents, uint64_t offset, uint64_t size);
/* Whether the file has changed while some of it was not kept. */
bool contents_are_lost(Contents *contents);

/*
 * Replaces a mapping of the whole file with a read-only one that never has breakpoints in it: the kept parts
 * and, between them, the file or, once that has changed, zeros.
 */
void contents_overlay(Contents *contents, void *mapping);
/* The kept parts with zeros between them, then `spare` more zeros. NULL without the memory; g_free() it. */
uint8_t *contents_copy(Contents *contents, size_t spare);
