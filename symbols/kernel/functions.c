#include "symbols/kernel/functions.h"

#include <fnmatch.h>

#include "symbols/dwarf/source.h"

#define UNSAFE_CAVEAT "unsafe to probe: tracing itself runs it, so globs leave it out"
#define PART_CAVEAT "callers that have inlined its first lines are missed when they stop there"
#define SPLIT_CAVEAT "callers that have inlined its first lines are missed"

/*
 * What runs between a probe and its program, or where a program cannot safely run: the locks, RCU and context
 * tracking that tracing relies on, the idle loop, and the switching of tasks, stacks and code.
 */
static const char *const UNSAFE_PREFIXES[] = {
	"bpf_",
	"ftrace_",
	"kprobe",
	"kretprobe",
	"fprobe_",
	"rethook_",
	"arch_rethook_",
	"arch_ftrace_",
	"perf_trace_",
	"trace_call_bpf",
	"rcu_",
	"ct_",
	"migrate_enable",
	"migrate_disable",
	"preempt_count_",
	"preempt_schedule",
	"raw_spin_",
	"native_queued_spin_",
	"pv_queued_spin_",
	"queued_spin_",
	"lock_acquire",
	"lock_release",
	"cpu_idle",
	"cpuidle_",
	"arch_cpu_idle",
	"default_idle",
	"do_idle",
	"acpi_idle_",
	"intel_idle",
	"switch_to",
	"cpu_switch_to",
	"text_poke",
	"poke_int3",
	"unwind_",
	"orc_",
	"copy_from_kernel_nofault",
	"htab_",
	"irq_work_",
};

/* The names of one address. */
typedef struct {
	const KernelSymbol *first;
	size_t count;
	size_t name_length; /* without a clone's suffix */
} Body;

typedef struct {
	FunctionDescriber *describe;
	void *data;
	GArray *places;
	GPtrArray *aliases;
} Lister;

bool kernel_function_is_unsafe(const char *name)
{
	name += strspn(name, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(UNSAFE_PREFIXES); i++)
		if (*name == *UNSAFE_PREFIXES[i] && g_str_has_prefix(name, UNSAFE_PREFIXES[i]))
			return true;
	return false;
}

bool kernel_function_has_namesakes(const Point *point)
{
	return strchr(point->spec, '#');
}

static GHashTable *index_names(char *lines)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	while (lines) {
		char *line = strsep(&lines, "\n");

		g_hash_table_add(names, strsep(&line, " "));
	}
	return names;
}

static bool is_function(const KernelSymbol *symbol, GHashTable *traceable)
{
	static const char *const not_functions[] = {"__SCT__",          "__traceiter_", "__probestub_",
	                                            "__bpf_trace_",     "perf_trace_",  "trace_event_raw_",
	                                            "trace_raw_output_"};

	if (kernel_symbol_is_generated(symbol) || strstr(symbol->name, ".cold"))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(not_functions); i++)
		if (*symbol->name == *not_functions[i] && g_str_has_prefix(symbol->name, not_functions[i]))
			return false;
	return !traceable || g_hash_table_contains(traceable, symbol->name);
}

static GArray *find_bodies(const Kallsyms *kallsyms, GHashTable *traceable)
{
	GArray *bodies = g_array_new(FALSE, FALSE, sizeof(Body));
	uint64_t boot_code = kallsyms_address_of(kallsyms, "_sinittext");
	uint64_t boot_code_size = kallsyms_address_of(kallsyms, "_einittext") - boot_code;
	const KernelSymbol *end = kallsyms->symbols + kallsyms->count;

	for (const KernelSymbol *symbol = kallsyms->symbols; symbol < end;) {
		Body body = {.first = symbol, .name_length = strcspn(symbol->name, ".")};

		do
			body.count++;
		while (++symbol < end && symbol->address && symbol->address == body.first->address);
		if (body.first->address - boot_code >= boot_code_size && is_function(body.first, traceable))
			g_array_append_val(bodies, body);
	}
	return bodies;
}

static int compare_functions(const Body *a, const Body *b)
{
	const char *a_module = a->first->module, *b_module = b->first->module;

	if (a_module != b_module)
		return g_str_equal(a_module, KERNEL_MODULE)   ? -1
		       : g_str_equal(b_module, KERNEL_MODULE) ? 1
		                                              : strcmp(a_module, b_module);
	return memcmp(a->first->name, b->first->name, MIN(a->name_length, b->name_length))
	           ?: (int)a->name_length - (int)b->name_length;
}

/* The sort is stable, so namesakes stay in the order of their addresses. */
static int compare_bodies(const void *left, const void *right)
{
	const Body *a = left, *b = right;

	return compare_functions(a, b)
	           ?: strcmp(a->first->name + a->name_length, b->first->name + b->name_length);
}

static bool is_part(const Body *body)
{
	return strstr(body->first->name + body->name_length, ".part");
}

/* Link-time optimisation renames functions without changing them. */
static PlaceKind kind_of(const Body *body)
{
	const char *suffix = body->first->name + body->name_length;

	return !*suffix || g_str_has_prefix(suffix, ".llvm.") ? PLACE_ENTRY : PLACE_CLONE;
}

/* A function calls its own split-off part, so that is probed only where the rest is inlined everywhere. */
static const char *choose_places(Lister *lister, const Body *bodies, size_t count)
{
	size_t parts = 0;

	for (size_t i = 0; i < count; i++)
		parts += is_part(&bodies[i]);
	g_array_set_size(lister->places, 0);
	g_ptr_array_set_size(lister->aliases, 0);
	for (const Body *body = bodies; body < bodies + count; body++) {
		Place place = {.kind = kind_of(body), .address = body->first->address};

		if (parts == count || !is_part(body))
			g_array_append_val(lister->places, place);
		for (size_t i = body->first->name[body->name_length] ? 0 : 1; i < body->count; i++)
			g_ptr_array_add(lister->aliases, (char *)body->first[i].name);
	}
	g_ptr_array_add(lister->aliases, NULL);
	return parts == count ? PART_CAVEAT : parts > 0 ? SPLIT_CAVEAT : NULL;
}

static void add_point(Lister *lister, PointList *list, const Body *bodies, size_t count, uint32_t ordinal)
{
	const char *caveat = choose_places(lister, bodies, count);
	g_autofree char *name = g_strndup(bodies->first->name, bodies->name_length);
	g_autofree char *spec = kernel_function_spec(list->module, name, ordinal);
	Point point = {
		.kind = POINT_KERNEL_FUNCTION,
		.name = name,
		.spec = spec,
		.module = list->module,
		.aliases = (const char *const *)lister->aliases->pdata,
		.places = (const Place *)(void *)lister->places->data,
		.place_count = lister->places->len,
		.caveat = kernel_function_is_unsafe(name) ? UNSAFE_CAVEAT : caveat,
	};

	if (lister->describe)
		lister->describe(lister->data, &point);
	point_list_add(list, &point);
}

/* Once a symbol is there twice, nothing says which of the functions a clone was made from. */
static void add_points(Lister *lister, PointList *list, const Body *bodies, size_t count)
{
	bool are_namesakes = false;

	for (size_t i = 1; i < count; i++)
		are_namesakes |= g_str_equal(bodies[i].first->name, bodies[i - 1].first->name);
	if (!are_namesakes)
		add_point(lister, list, bodies, count, 0);
	for (uint32_t i = 0, ordinal = 0; are_namesakes && i < count; i++)
		if (!is_part(&bodies[i]) || is_part(bodies))
			add_point(lister, list, &bodies[i], 1, ++ordinal);
}

GPtrArray *kernel_functions_list(const Kallsyms *kallsyms, char *traceable, FunctionDescriber *describe,
                                 void *data)
{
	GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)point_list_unref);
	g_autoptr(GHashTable) names = traceable ? index_names(traceable) : NULL;
	g_autoptr(GArray) found = find_bodies(kallsyms, names);
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
	g_autoptr(GPtrArray) aliases = g_ptr_array_new();
	Lister lister = {describe, data, places, aliases};
	const Body *bodies = (const Body *)(void *)found->data;

	g_array_sort(found, compare_bodies);
	for (guint first = 0, end; first < found->len; first = end) {
		const char *module = bodies[first].first->module;

		for (end = first + 1; end < found->len && compare_functions(&bodies[first], &bodies[end]) == 0;)
			end++;
		if (first == 0 || module != bodies[first - 1].first->module)
			g_ptr_array_add(lists, point_list_new(module, module));
		add_points(&lister, lists->pdata[lists->len - 1], bodies + first, end - first);
	}
	for (guint i = 0; i < lists->len; i++)
		point_list_finish(lists->pdata[i])->detailed = true;
	return lists;
}

static bool is_picked(const Spec *spec, const Point *point)
{
	const char *ordinal = strchr(point->spec, '#');

	if (spec->ordinal && spec->ordinal != (ordinal ? g_ascii_strtoull(ordinal + 1, NULL, 10) : 1))
		return false;
	/* Without a vmlinux no file is known, but a name that only one function has needs none. */
	if (spec->file && !point->file)
		return (!ordinal || spec->ordinal) && g_str_equal(spec->pattern, point->name);
	return (!spec->file || source_path_matches(spec->file, point->file)) &&
	       (!spec->line || spec->line == point->line);
}

static int compare_name(const void *name, const void *point)
{
	return strcmp(name, ((const Point *)point)->name);
}

static int compare_identity(const void *left, const void *right)
{
	const Point *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->spec, b->spec);
}

const Point *kernel_functions_find(const PointList *list, const Point *function)
{
	return bsearch(function, list->points, list->count, sizeof(Point), compare_identity);
}

const Point *kernel_functions_first_named(const PointList *list, const char *name)
{
	const Point *point = bsearch(name, list->points, list->count, sizeof(Point), compare_name);

	while (point && point > list->points && g_str_equal(point[-1].name, name))
		point--;
	return point;
}

static void add_named(PointList *selection, const PointList *list, const Spec *spec)
{
	const Point *point = kernel_functions_first_named(list, spec->pattern);

	for (; point && point < list->points + list->count && g_str_equal(point->name, spec->pattern); point++)
		if (is_picked(spec, point))
			point_list_add_shared(selection, point);
}

static void add_fitting(PointList *selection, const PointList *list, const Spec *spec)
{
	for (const Point *point = list->points; point < list->points + list->count; point++) {
		bool fits = fnmatch(spec->pattern, point->name, 0) == 0;

		for (const char *const *alias = point->aliases; alias && *alias && !fits; alias++)
			fits = fnmatch(spec->pattern, *alias, 0) == 0;
		if (fits && is_picked(spec, point))
			point_list_add_shared(selection, point);
	}
}

static void match_lists(GPtrArray *matches, const GPtrArray *lists, const Spec *spec, bool by_name)
{
	/* The kernel writes the dashes of a module's name as underscores. */
	g_autofree char *module = g_strdelimit(g_strdup(spec->module ?: "*"), "-", '_');

	for (guint i = 0; i < lists->len; i++) {
		PointList *list = lists->pdata[i];

		if (fnmatch(module, list->module, 0) != 0)
			continue;

		g_autoptr(PointList) selection = point_list_new_selection(list);

		(by_name ? add_named : add_fitting)(selection, list, spec);
		if (selection->count > 0)
			g_ptr_array_add(matches, point_list_ref(selection));
		/* That is a point's own spec, which must not mean a module's namesake too. */
		if (by_name && selection->count > 0 && g_str_equal(list->module, KERNEL_MODULE))
			break;
	}
}

GPtrArray *kernel_functions_match(const GPtrArray *lists, const Spec *spec)
{
	GPtrArray *matches = g_ptr_array_new_with_free_func((GDestroyNotify)point_list_unref);

	match_lists(matches, lists, spec, true);
	if (matches->len == 0)
		match_lists(matches, lists, spec, false);
	return matches;
}
