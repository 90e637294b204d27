/*
 * What a perf map has said about a process's generated code, and since when. Time is counted in readings of
 * the map, which the caller numbers. The text is untrusted.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PERF_MAP_LONGEST_NAME 1024

typedef struct PerfMap PerfMap;

typedef struct {
	const char *name; /* safe to display, until the map changes; NULL if there is none */
	bool is_final;    /* nothing that the map says later can give it one */
} CodeName;

/* It names nothing that ran before that reading. */
PerfMap *perf_map_new(uint64_t reading);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* The lines that follow are of a file that has been written afresh, and lists all the code that there is. */
void perf_map_begin(PerfMap *map, uint64_t reading);
/* Takes in whole lines, and gives their length. */
size_t perf_map_add(PerfMap *map, const char *text, size_t size, uint64_t reading);
/* The code that ran at an address at some time after a reading. It has no name if it may be one of several.
 */
CodeName perf_map_find(const PerfMap *map, uint64_t address, uint64_t since);
