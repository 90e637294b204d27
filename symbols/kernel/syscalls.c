#include "symbols/kernel/syscalls.h"

#include <asm/unistd.h>
#include <fnmatch.h>

#include "symbols/kernel/kallsyms.h"

/* A number never changes its meaning, so the headers of any kernel are right about the calls that they have.
 */
static const Syscall KNOWN[] = {
#define SYSCALL(name) {#name, __NR_##name},
#include "syscall_names.h"
#undef SYSCALL

/* Those that are newer than some of the headers in use. From 424 on, all processors share their numbers. */
#ifdef __x86_64__
	{"uretprobe", 335},           {"uprobe", 336},
#endif
	{"cachestat", 451},           {"fchmodat2", 452},
	{"map_shadow_stack", 453},    {"futex_wake", 454},
	{"futex_wait", 455},          {"futex_requeue", 456},
	{"statmount", 457},           {"listmount", 458},
	{"lsm_get_self_attr", 459},   {"lsm_set_self_attr", 460},
	{"lsm_list_modules", 461},    {"mseal", 462},
	{"setxattrat", 463},          {"getxattrat", 464},
	{"listxattrat", 465},         {"removexattrat", 466},
	{"open_tree_attr", 467},      {"file_getattr", 468},
	{"file_setattr", 469},

	{"unknown", SYSCALL_UNKNOWN}, {"compat", SYSCALL_COMPAT},
};

/* tracefs goes by the name of the kernel's function. The last two differ on arm64 only. */
static const struct {
	const char *name;
	const char *in_tracefs;
} RENAMED[] = {
	{"stat", "newstat"},           {"lstat", "newlstat"},
	{"fstat", "newfstat"},         {"uname", "newuname"},
	{"umount2", "umount"},         {"sendfile", "sendfile64"},
	{"fadvise64", "fadvise64_64"}, {"personality", "arm64_personality"},
};

static const Syscall *find_named(const Syscall *calls, const char *name)
{
	for (; calls->name; calls++)
		if (g_str_equal(calls->name, name))
			return calls;
	return NULL;
}

const Syscall *syscalls_all(void)
{
	static Syscall all[G_N_ELEMENTS(KNOWN) + 1];
	static gsize is_filled;

	if (g_once_init_enter(&is_filled)) {
		for (size_t i = 0, count = 0; i < G_N_ELEMENTS(KNOWN); i++)
			if (!find_named(all, KNOWN[i].name))
				all[count++] = KNOWN[i];
		g_once_init_leave(&is_filled, 1);
	}
	return all;
}

const Syscall *syscall_of_point(const Point *point)
{
	return find_named(syscalls_all(), point->name + strlen(SYSCALL_PREFIX));
}

bool syscall_never_returns(const Syscall *call)
{
	return call->number == __NR_exit || call->number == __NR_exit_group;
}

static const char *other_name(const Syscall *call)
{
	for (size_t i = 0; i < G_N_ELEMENTS(RENAMED); i++)
		if (g_str_equal(RENAMED[i].name, call->name))
			return RENAMED[i].in_tracefs;
	return NULL;
}

static Tracepoint *read_entry(int tracefs, const char *name)
{
	g_autofree char *event = name ? g_strconcat("syscalls:sys_enter_", name, NULL) : NULL;

	return event && tracefs >= 0 ? tracepoint_read(tracefs, event) : NULL;
}

Tracepoint *syscall_read_entry(int tracefs, const Syscall *call)
{
	return read_entry(tracefs, other_name(call)) ?: read_entry(tracefs, call->name);
}

static void add_point(PointList *list, int tracefs, const Syscall *call)
{
	g_autofree char *name = g_strconcat(SYSCALL_PREFIX, call->name, NULL);
	g_autoptr(Tracepoint) entry = syscall_read_entry(tracefs, call);
	g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
	g_autoptr(GString) signature = g_string_new(call->name);

	if (entry) {
		tracepoint_describe_fields(entry, parameters, signature);
	} else if (call->number < 0) {
		g_array_append_vals(parameters, &(Parameter){"number", "long"}, 1);
		g_string_append(signature, "(long number)");
	}
	point_list_add(list, &(Point){
							 .kind = POINT_SYSCALL,
							 .name = name,
							 .spec = name,
							 .signature = entry || call->number < 0 ? signature->str : NULL,
							 .parameters = (const Parameter *)(void *)parameters->data,
							 .parameter_count = parameters->len,
						 });
}

PointList *syscalls_list(int tracefs, const char *pattern)
{
	PointList *list = point_list_new(KERNEL_MODULE, KERNEL_MODULE);

	list->detailed = tracefs >= 0;
	for (const Syscall *call = syscalls_all(); call->name; call++)
		if (fnmatch(pattern, call->name, 0) == 0 || g_strcmp0(pattern, other_name(call)) == 0)
			add_point(list, tracefs, call);
	return point_list_finish(list);
}
