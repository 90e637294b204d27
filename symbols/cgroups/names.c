#include "symbols/cgroups/names.h"

#include <glib.h>

#define ID_DIGITS 64
#define SHOWN_DIGITS 12
#define LEAST_TYPED_DIGITS 4
#define HEX_DIGITS "0123456789abcdef"

/* What stands before a container's id in its folder's name. A monitor's, such as `crio-conmon-`, is not here.
 */
static const struct {
	const char *prefix;
	const char *runtime;
} RUNTIMES[] = {
	{"docker-", "docker"},
	{"cri-containerd-", "containerd"},
	{"cri-containerd:", "containerd"},
	{"nerdctl-", "containerd"},
	{"crio-", "crio"},
	{"libpod-", "podman"},
};

typedef struct {
	const char *runtime; /* NULL if the folder is no container */
	const char *id;      /* not ended by a NUL */
} Container;

/* The folder's name runs from `part` to `end`, within `path`. */
static Container container_at(const char *path, const char *part, const char *end)
{
	if (end - part > (ptrdiff_t)strlen(".scope") && g_str_has_prefix(end - strlen(".scope"), ".scope"))
		end -= strlen(".scope");
	if (end - part < ID_DIGITS || strspn(end - ID_DIGITS, HEX_DIGITS) != ID_DIGITS)
		return (Container){0};

	const char *id = end - ID_DIGITS;
	g_autofree char *before = g_strndup(path, (size_t)(id - path));

	for (size_t i = 0; i < G_N_ELEMENTS(RUNTIMES); i++)
		if (g_str_has_suffix(before, RUNTIMES[i].prefix))
			return (Container){RUNTIMES[i].runtime, id};
	if (id != part)
		return (Container){0};
	return (Container){g_str_has_suffix(before, "/docker/") ? "docker"
	                   : strstr(before, "kubepods")         ? "kubernetes"
	                                                        : "container",
	                   id};
}

static bool is_unit(const char *part, const char *end)
{
	g_autofree char *name = g_strndup(part, (size_t)(end - part));
	const char *kind = strrchr(name, '.');

	return kind && kind != name &&
	       g_strv_contains((const char *const[]){".service", ".scope", ".socket", ".mount", ".swap", NULL},
	                       kind);
}

/* The folder that a path is named after. */
typedef struct {
	const char *start; /* NULL if there is none */
	const char *end;
	Container container;
} Owner;

static Owner find_owner(const char *path)
{
	Owner owner = {0};

	for (const char *part = path, *end; *part; part = end + (*end == '/')) {
		end = strchrnul(part, '/');

		Container container = container_at(path, part, end);

		if (container.runtime || (!owner.start && is_unit(part, end)))
			owner = (Owner){part, end, container};
	}
	return owner;
}

char *cgroup_name(const char *path)
{
	Owner owner = find_owner(path);

	return owner.container.runtime ? g_strdup_printf("%s:%.*s%s", owner.container.runtime, SHOWN_DIGITS,
	                                                 owner.container.id, owner.end)
	                               : g_strdup(owner.start ?: path);
}

char *cgroup_whole(const char *path)
{
	Owner owner = find_owner(path);

	return owner.start ? g_strndup(path, (size_t)(owner.end - path)) : g_strdup(path);
}

/* The kubelet writes `podUID`, or `kubepods-burstable-podUID.slice` with underscores for the dashes. */
static bool is_pod(const char *path, const char *folder, const char *uid)
{
	g_autofree char *plain = g_strconcat("pod", uid, NULL);
	g_autofree char *slice = g_strconcat("-", plain, ".slice", NULL);

	g_strdelimit(slice + 1, "-", '_');
	return strstr(path, "kubepods") && (g_str_equal(folder, plain) || g_str_has_suffix(folder, slice));
}

bool cgroup_answers_to(const char *path, const char *typed)
{
	const char *folder = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	Container container = container_at(path, folder, folder + strlen(folder));
	g_autofree char *service = g_strconcat(typed, ".service", NULL);
	/* kubectl writes `containerd://ID`, whichever way the folder is named, so the runtime is not compared. */
	const char *id = strchr(typed, ':') ? strchr(typed, ':') + 1 : typed;

	if (g_str_has_prefix(typed, "pod:"))
		return is_pod(path, folder, id);
	id += id != typed && g_str_has_prefix(id, "//") ? strlen("//") : 0;
	return g_str_equal(folder, typed) || g_str_equal(folder, service) ||
	       (container.runtime && strlen(id) >= LEAST_TYPED_DIGITS && strlen(id) <= ID_DIGITS &&
	        strncmp(container.id, id, strlen(id)) == 0);
}
