/* The kernel's probe points: read when they are first wanted, and again whenever a module comes or goes. */
#pragma once

#include "engine/system/loop.h"
#include "engine/target/scope.h"

typedef struct KernelCatalogue KernelCatalogue;

typedef struct {
	GMainContext *context; /* NULL for a listing: everything is read at once, and nothing is tried */
	bool detailed;         /* with signatures, fields and lines */
	const char *const *debug_directories;
	LoopCallback *on_change;
	void *data;
} KernelCatalogueOptions;

KernelCatalogue *kernel_catalogue_new(KernelCatalogueOptions options);
void kernel_catalogue_free(KernelCatalogue *catalogue);

/* Has all points read, for kernel_catalogue_publish(). */
void kernel_catalogue_browse(KernelCatalogue *catalogue);
/* Adds a reference on each PointList that has been read: the kernel's functions, its modules', the
 * tracepoints, the system calls. */
void kernel_catalogue_publish(const KernelCatalogue *catalogue, GPtrArray *lists);
/* What is being read, for the user; NULL when nothing is. */
const char *kernel_catalogue_progress(const KernelCatalogue *catalogue);
/* Rises each time that the points may have changed. */
uint32_t kernel_catalogue_edition(const KernelCatalogue *catalogue);

/* A KernelSearch. SEARCH_NO_MODULE is for a module that may yet be loaded. */
Search kernel_catalogue_search(void *catalogue, const Spec *spec, GArray *matches, GError **error);
/* The function as it is now, since its module may have been loaded anew; NULL if it is gone. Lent. */
const Point *kernel_catalogue_refind(const KernelCatalogue *catalogue, const Point *function);
/* Whether no other module has a function of its name, so that the name alone finds it. */
bool kernel_catalogue_is_only_one(const KernelCatalogue *catalogue, const Point *function);
/* The root of tracefs, which stays ours; -1 with an error. */
int kernel_catalogue_tracefs(KernelCatalogue *catalogue, GError **error);
