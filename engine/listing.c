#include "engine/listing.h"

#include "engine/kernel/catalogue.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/module/libraries.h"

static bool add_target(Scope *scope, const TargetRequest *target, GError **error)
{
	uint32_t pid;

	if (target->kind == TARGET_KERNEL)
		return true;
	if (target->kind == TARGET_CGROUP) {
		g_autofree char *cgroup = cgroup_resolve(target->name, error);

		if (cgroup)
			scope_add_cgroup(scope, cgroup);
		return cgroup;
	}
	if (target->kind == TARGET_PROCESS)
		return procfs_find_process(target->name, &pid, error) && scope_add_process(scope, pid, error);

	g_autofree char *path =
		libraries_locate(target->kind == TARGET_COMMAND ? target->argv[0] : target->name, error);

	return path && scope_add_binary(scope, path, error);
}

GPtrArray *listing_find(const TargetRequest *target, const char *spec, const char *const *debug_directories,
                        GError **error)
{
	g_autoptr(Spec) parsed = spec_parse(spec, error);

	if (!parsed)
		return NULL;

	Images *images = images_new(NULL, debug_directories, NULL, NULL);
	KernelCatalogue *kernel = kernel_catalogue_new(
		(KernelCatalogueOptions){.detailed = true, .debug_directories = debug_directories});
	Scope *scope = scope_new(images, kernel_catalogue_search, kernel);
	g_autoptr(GArray) matches = matches_new();
	GPtrArray *lists = NULL;

	if (add_target(scope, target, error) && scope_search(scope, parsed, matches, error) == SEARCH_FOUND) {
		lists = g_ptr_array_new_with_free_func((GDestroyNotify)point_list_unref);
		for (guint i = 0; i < matches->len; i++)
			g_ptr_array_add(lists, point_list_ref(g_array_index(matches, Match, i).points));
	}
	scope_free(scope);
	kernel_catalogue_free(kernel);
	images_free(images);
	return lists;
}
