/* The files that make up a target, and what a spec means among them. Needs no privileges. */
#pragma once

#include "engine/target/images.h"
#include "symbols/spec/spec.h"

typedef struct KernelCatalogue KernelCatalogue;

typedef struct {
	KernelCatalogue *kernel;
	Images *images;
	GPtrArray *members; /* Image: the executable, if there is one, then the others as they were met */
	Image *executable;
} Scope;

typedef struct {
	Image *image; /* NULL for the kernel's points */
	PointList *points;
} Match;

/* Takes over the kernel's catalogue. */
Scope *scope_new(Images *images, KernelCatalogue *kernel);
void scope_free(Scope *scope);

/* False if it was a member already. */
bool scope_add(Scope *scope, Image *image);
/* Makes a file the executable, and adds what it would load. */
bool scope_add_binary(Scope *scope, const char *path, GError **error);
/* Adds what a process has mapped. The first process gives the executable. */
bool scope_add_process(Scope *scope, uint32_t pid, GError **error);

/* An array of Match. */
GArray *matches_new(void);

typedef enum {
	SEARCH_FOUND,
	SEARCH_WAITING,   /* for files that are being read: ask again */
	SEARCH_NO_MODULE, /* the spec's module is neither loaded nor to be found; sets the error */
	SEARCH_FAILED,    /* sets the error; finding nothing is one */
} Search;

/* Fills `matches` from the spec's module; without one, from the executable or else from its libraries. */
Search scope_search(Scope *scope, const Spec *spec, GArray *matches, GError **error);
/* Adds the matches of one image. Finding nothing is no failure here. */
Search scope_search_image(Scope *scope, const Spec *spec, Image *image, GArray *matches, GError **error);

/* The definition that the dynamic loader would bind a name to; NULL if there is none. */
Image *scope_find_export(const Scope *scope, const char *symbol, uint64_t *address, bool *indirect);
/* The short name of a member that is spelt nearly so, which is never freed; or NULL. */
const char *scope_nearest_module(const Scope *scope, const char *typed);
