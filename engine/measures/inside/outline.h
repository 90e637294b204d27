/* What the files say about one function: its source, its calls, and where they go. */
#pragma once

#include "engine/attach/placement.h"
#include "engine/results/levels.h"
#include "symbols/sites/calls.h"

typedef struct {
	Placement *placement;
	Store *store;
} Outliner;

typedef struct {
	Image *image; /* NULL if unknown */
	uint64_t address;
} Code;

typedef struct {
	const char *name; /* the text belongs to the store */
	const char *module;
	const char *spec;
	Code code;
	bool is_resolver; /* of an indirect function */
	bool is_through_stub;
} Callee;

Callee callee_at(const Outliner *outliner, Code code);
/* The Code of each function that a call of it may start in; none if that is not known. */
GArray *callee_entries(const Outliner *outliner, const Callee *callee);

/* The sites that are shown and counted as one. */
typedef struct {
	Call shown;
	Callee callee; /* unless it is indirect */
} OutlinedCall;

typedef struct {
	Image *image;
	CallSite site;
	guint call; /* its index */
} OutlinedSite;

typedef struct {
	Level level;     /* without its calls */
	GArray *entries; /* Code */
	GArray *calls;   /* OutlinedCall; each keeps its index as entries are added */
	GArray *sites;   /* OutlinedSite */
} Outline;

/* Without entries yet. `code` is anywhere in the function, or in an inlined copy of it. */
Outline *outline_new(const Outliner *outliner, const char *name, const char *spec, Code code);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Adds one copy of the function with its calls, unless it is there. */
bool outline_add_entry(const Outliner *outliner, Outline *outline, Code entry, GError **error);
/* Adds each copy of a point that has a frame of its own, and counts the others. */
bool outline_add_point(const Outliner *outliner, Outline *outline, Image *image, const Point *point,
                       guint *inlined, GError **error);

/* Puts Calls in the order that a Level has them in. */
void calls_sort(GArray *calls);

/*
 * An array with the one Level of the function that a spec means, or that holds its line. SEARCH_FOUND sets
 * it.
 */
Search outline_open(const Outliner *outliner, const char *spec, GArray **levels, GError **error);
