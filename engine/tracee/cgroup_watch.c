#include "engine/tracee/cgroup_watch.h"

#include <errno.h>

#include "bpf/shared_cgroup.h"
#include "cgroup.skel.h"
#include "symbols/cgroups/hierarchy.h"
#include "symbols/error.h"

struct CgroupWatch {
	struct bpf_object *object;
	GPtrArray *links;
};

static bool describe(const char *path, struct target_cgroup *target, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);
	uint64_t id, parent_id;

	if (!cgroup_find_id(path, &id) || !cgroup_find_id(parent, &parent_id))
		return refuse(error, ERROR_NOT_FOUND, "The cgroup %s has just been removed.", path);
	*target = (struct target_cgroup){.id = id, .parent_id = parent_id};
	g_strlcpy(target->name, strrchr(path, '/') + 1, sizeof(target->name));
	return true;
}

static bool attach(CgroupWatch *watch, const struct target_cgroup *target, GError **error)
{
	struct bpf_program *program;
	bool is_attached = bpf_map_update_elem(bpf_object__find_map_fd_by_name(watch->object, "own_target"),
	                                       &(uint32_t){0}, target, BPF_ANY) == 0;

	bpf_object__for_each_program(program, watch->object)
	{
		struct bpf_link *link = is_attached ? bpf_program__attach(program) : NULL;

		is_attached = link;
		if (link)
			g_ptr_array_add(watch->links, link);
	}
	return is_attached || refuse(error, ERROR_UNSUPPORTED,
	                             "the kernel will not tell of changes to cgroups: %s", g_strerror(errno));
}

static void close_link(void *link)
{
	bpf_link__destroy(link);
}

CgroupWatch *cgroup_watch_new(Programs *programs, const char *path, GError **error)
{
	CgroupWatch *watch = g_new0(CgroupWatch, 1);
	struct target_cgroup target;

	watch->links = g_ptr_array_new_with_free_func(close_link);
	watch->object = programs_load(programs, cgroup_bpf__elf_bytes, NULL, NULL, error);
	if (!watch->object || !describe(path, &target, error) || !attach(watch, &target, error))
		g_clear_pointer(&watch, cgroup_watch_free);
	return watch;
}

void cgroup_watch_free(CgroupWatch *watch)
{
	if (!watch)
		return;
	g_ptr_array_unref(watch->links);
	bpf_object__close(watch->object);
	g_free(watch);
}
