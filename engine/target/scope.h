/* The files that make up a target, and what a spec means among them. Needs no privileges. */
#pragma once

#include "engine/target/images.h"
#include "symbols/values/values.h"

typedef enum {
	SEARCH_FOUND,
	SEARCH_WAITING,   /* for files that are being read: ask again */
	SEARCH_NO_MODULE, /* the spec's module is neither loaded nor to be found; sets the error */
	SEARCH_FAILED,    /* sets the error; finding nothing is one */
} Search;

/* As scope_search(), among the kernel's points. */
typedef Search KernelSearch(void *data, const Spec *spec, GArray *matches, GError **error);

typedef struct {
	Images *images;
	GPtrArray *members; /* Image: the executable, if there is one, then the others as they were met */
	Image *executable;
	char *library_path;     /* the LD_LIBRARY_PATH of the target's first process; or NULL */
	bool wants_stacks;      /* so the files that join it need their unwind rows read */
	bool reaches_strangers; /* its files' breakpoints may be in processes of which nothing is known */
	KernelSearch *search_kernel;
	void *search_data;
} Scope;

typedef struct {
	Image *image; /* NULL for the kernel's points */
	PointList *points;
} Match;

Scope *scope_new(Images *images, KernelSearch *search_kernel, void *data);
void scope_free(Scope *scope);

/* False if it was a member already. */
bool scope_add(Scope *scope, Image *image);
/* Makes a file the executable, and adds what it would load. */
bool scope_add_binary(Scope *scope, const char *path, GError **error);
/* Adds what a process has mapped. The first process gives the executable. */
bool scope_add_process(Scope *scope, uint32_t pid, GError **error);

/* The same for every process in a cgroup. The one that has used the most CPU gives the executable. */
void scope_add_cgroup(Scope *scope, const char *path);

/* Whether every member has this part. Those that lack it are queued. */
bool scope_prefetch(const Scope *scope, ImagePart part);
/* Whether the unwind rows of its files have been read. If not, they are on their way. */
bool scope_prepare_stacks(Scope *scope);

/* An array of Match. */
GArray *matches_new(void);

bool spec_is_for_kernel(const Spec *spec);

/* Fills `matches` from the spec's module; without one, from the executable or else from its libraries. */
Search scope_search(Scope *scope, const Spec *spec, GArray *matches, GError **error);
/* Adds the matches of one image. Finding nothing is no failure here. */
Search scope_search_image(Scope *scope, const Spec *spec, Image *image, GArray *matches, GError **error);

/* The definition that the dynamic loader would bind a name to; NULL if there is none. */
Image *scope_find_export(const Scope *scope, const char *symbol, uint64_t *address, bool *indirect);
Neighbours scope_neighbours(const Scope *scope);
/* The short name of a member that is spelt nearly so, which is never freed; or NULL. */
const char *scope_nearest_module(const Scope *scope, const char *typed);
