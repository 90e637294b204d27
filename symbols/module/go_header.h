/*
 * Finds Go's function table as the runtime does: through the module record in the program's data. Section
 * names do not always survive linking, and since Go 1.26 only that record says where the code starts.
 */
#pragma once

#include "symbols/module/module.h"

#include <libelf.h>

/* Named after the release that introduced each. */
typedef enum {
	GO_LAYOUT_1_2,
	GO_LAYOUT_1_16,
	GO_LAYOUT_1_18,
} GoLayout;

typedef struct {
	Module *module;
	GoLayout layout;
	uint64_t address;
	Elf_Data data;    /* from the table's first byte to the end of its segment */
	size_t word;      /* the size of a pointer */
	uint64_t quantum; /* of instruction lengths */
	uint64_t count;   /* of functions */
	uint64_t text;    /* what their starts count from, since Go 1.18 */
	uint64_t names, units, files, programs, functions; /* offsets of the table's parts */
	GArray *relocations;
} GoHeader;

/* NULL if there is no table that agrees with its module record. */
GoHeader *go_header_read(Module *module);
void go_header_free(GoHeader *header);

/* The address of a function, by its place in the index. Number `count` is the end of the last. */
uint64_t go_header_start(const GoHeader *header, uint64_t function);
/* Where the members of a function's record that follow its start are, as an offset in the table. */
uint64_t go_header_record(const GoHeader *header, uint64_t function);
/* The number of `size` bytes at an offset in the table; 0 outside it. */
uint64_t go_header_number(const GoHeader *header, uint64_t offset, size_t size);
