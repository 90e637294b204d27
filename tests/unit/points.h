/* Opens files and finds their points for a test, which owns all that these return. */
#pragma once

#include "symbols/module/module.h"
#include "symbols/point.h"

typedef struct {
	Module *module;
	PointList *list; /* detailed */
} Listed;

Listed listed_open(const char *path, const DebugSearch *search);
Listed listed_fixture(const char *name);

/* The spec must parse and may match nothing. */
PointList *listed_match(Listed listed, const char *text);
const Point *listed_one(Listed listed, const char *spec);
/* The names of the matches, joined by " | ". */
const char *listed_names(Listed listed, const char *spec);
/* The message for a spec that is wrong or matches nothing. */
const char *listed_complaint(Listed listed, const char *text);

/* According to nm. */
uint64_t address_of_symbol(const char *path, const char *symbol);
