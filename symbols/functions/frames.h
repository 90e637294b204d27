/* Names the code at an address. */
#pragma once

#include "symbols/module/module.h"

/* All text is safe to display and owned by the frame. */
typedef struct {
	char *function; /* as the catalogue names it; MODULE+0xSTART if it has no name */
	char *spec;     /* attaches to that function, and equals its point's; NULL if nothing can */
	char *file;     /* NULL if unknown */
	uint32_t line;
	bool inlined;
} SourceFrame;

/* SourceFrames, innermost first and never none. For a return address, pass the byte before it. */
GArray *frames_at(Module *module, uint64_t address);
