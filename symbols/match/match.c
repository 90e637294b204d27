#include "symbols/match/match.h"

#include "symbols/error.h"
#include "symbols/functions/functions.h"
#include "symbols/functions/pattern.h"
#include "symbols/match/made.h"
#include "symbols/module/module_parts.h"

#include <fnmatch.h>

static size_t first_named(const PointList *list, const char *name)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(list->points[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A point's own spec means that point alone, though its name may also fit a method or an alias. */
static const Point *find_by_own_spec(const Spec *spec, const PointList *list)
{
	g_autofree char *spelt = NULL;

	for (size_t i = first_named(list, spec->pattern);
	     i < list->count && strcmp(list->points[i].name, spec->pattern) == 0; i++) {
		if (!spelt)
			spelt = spec_spell_point(spec);
		if (strcmp(list->points[i].spec, spelt) == 0)
			return &list->points[i];
	}
	return NULL;
}

static bool has_name(const Point *point, NamePattern *pattern, const char *typed)
{
	if (name_pattern_matches(pattern, point->name) || g_strcmp0(point->symbol, typed) == 0)
		return true;
	for (const char *const *alias = point->aliases; alias && *alias; alias++) {
		if (name_pattern_matches(pattern, *alias))
			return true;
	}
	return false;
}

static bool body_is_picked(const Spec *spec, const Symbol *symbol, uint32_t ordinal)
{
	if (spec->ordinal > 0)
		return ordinal == spec->ordinal;
	return (symbol->unit && source_path_matches(spec->file, symbol->unit)) ||
	       g_strcmp0(symbol->version, spec->file) == 0;
}

/* Whether a point is the namesake that @FILE, @FILE:LINE, @VERSION or #N picks. */
static bool is_picked(const Spec *spec, const Point *point, Module *module, bool detailed)
{
	if (spec->line > 0 && spec->line != point->line)
		return false;
	if (spec->ordinal == 0 && (!spec->file || (point->file && source_path_matches(spec->file, point->file))))
		return true;
	g_autoptr(GPtrArray) bodies = module ? functions_bodies_named(module, point->name) : g_ptr_array_new();

	for (guint i = 0; i < bodies->len; i++) {
		NamedBody *body = bodies->pdata[i];

		if (body_is_picked(spec, body->symbol, i + 1) &&
		    g_strcmp0(functions_of_body(module, body, detailed)->spec, point->spec) == 0)
			return true;
	}
	return false;
}

static void add_functions(PointList *out, const Spec *spec, const PointList *list, Module *module, bool glob)
{
	g_autoptr(NamePattern) pattern = name_pattern_new(spec->pattern, glob);
	size_t first = first_named(list, spec->pattern);
	/* #N counts the functions of that very name, if there are any, and not those that have it as an alias. */
	bool is_exact =
		spec->ordinal > 0 && first < list->count && g_str_equal(list->points[first].name, spec->pattern);

	for (size_t i = 0; i < list->count; i++) {
		const Point *point = &list->points[i];

		if (point->kind == spec->kind &&
		    (is_exact ? g_str_equal(point->name, spec->pattern) : has_name(point, pattern, spec->pattern)) &&
		    is_picked(spec, point, module, list->detailed))
			point_list_add_shared(out, point);
	}
}

/* For a mangled name that is not the one that its point records. */
static void add_by_demangled(PointList *out, const Spec *spec, const PointList *list, Module *module)
{
	g_autoptr(GString) name = g_string_new(NULL);
	Spec demangled = *spec;

	functions_write_name(module, &(Symbol){.name = spec->pattern}, name, &(BodyKind){0});
	demangled.pattern = name->str;
	if (strcmp(name->str, spec->pattern) != 0)
		add_functions(out, &demangled, list, module, false);
}

static void add_events(PointList *out, const Spec *spec, const PointList *list)
{
	/* DTrace writes a marker's double underscore as a dash. */
	g_autoptr(GString) undashed = g_string_new(spec->pattern);

	g_string_replace(undashed, "-", "__", 0);
	for (size_t i = 0; i < list->count; i++) {
		const Point *point = &list->points[i];

		if (point->kind == spec->kind &&
		    (fnmatch(spec->pattern, point->name, 0) == 0 || fnmatch(undashed->str, point->name, 0) == 0))
			point_list_add_shared(out, point);
	}
}

static void add_listed(PointList *out, const Spec *spec, const PointList *list, Module *module)
{
	const Point *own = find_by_own_spec(spec, list);

	if (own) {
		point_list_add_shared(out, own);
	} else if (spec->kind == POINT_USDT || spec->kind == POINT_TRACEPOINT) {
		add_events(out, spec, list);
	} else {
		add_functions(out, spec, list, module, false);
		if (out->count == 0 && strpbrk(spec->pattern, "*?["))
			add_functions(out, spec, list, module, true);
		if (out->count == 0 && module)
			add_by_demangled(out, spec, list, module);
	}
}

static bool is_from_system_header(const Point *point)
{
	return point->file &&
	       (g_str_has_prefix(point->file, "/usr/include/") || g_str_has_prefix(point->file, "/rustc/"));
}

/*
 * A program that calls libstdc++'s `operator new` also has the placement form from <new> compiled into it.
 * Such functions are the library's, and must not keep the search from getting there.
 */
static bool hide_an_import(const PointList *matches, const Spec *spec, Module *module)
{
	for (size_t i = 0; i < matches->count; i++) {
		if (!is_from_system_header(&matches->points[i]))
			return false;
	}
	g_autoptr(NamePattern) pattern = name_pattern_new(spec->pattern, false);
	g_autoptr(GString) name = g_string_new(NULL);
	const GPtrArray *imports = module_symtab(module)->imports;

	for (guint i = 0; i < imports->len; i++) {
		name_append_demangled(g_string_truncate(name, 0), imports->pdata[i]);
		if (name_pattern_matches(pattern, name->str))
			return true;
	}
	return false;
}

static bool add_addresses(PointList *out, const Spec *spec, PointList *list, Module *module, GError **error)
{
	if (!spec->pattern || strcmp(spec->pattern, list->module) == 0)
		return address_point_add(out, module, spec->address, error);
	g_autoptr(PointList) functions = point_list_new_selection(list);
	Spec function = *spec;

	function.kind = POINT_FUNCTION;
	add_listed(functions, &function, list, module);
	for (size_t i = 0; i < functions->count; i++) {
		const Place *entry = &functions->points[i].places[0];

		if (entry->kind == PLACE_INLINED || entry->kind == PLACE_RESOLVER)
			return refuse(error, ERROR_UNSUPPORTED,
			              "%s has no single start to count an offset from; give an address or a line.",
			              functions->points[i].name);
		if (!address_point_add(out, module, entry->address + spec->address, error))
			return false;
	}
	return true;
}

PointList *match_points(const Spec *spec, PointList *list, Module *module, GError **error)
{
	g_autoptr(PointList) out = point_list_new_selection(list);

	if (module)
		module_notice_loss(module);
	if (spec->kind == POINT_ADDRESS) {
		if (module && !add_addresses(out, spec, list, module, error))
			return NULL;
	} else if (spec->kind == POINT_LINE) {
		if (module && !line_points_add(out, module, spec->file, spec->line, error))
			return NULL;
	} else {
		add_listed(out, spec, list, module);
		if (out->count > 0 && spec->kind == POINT_FUNCTION && !spec->module && !spec->file && module &&
		    module_facts(module)->executable && hide_an_import(out, spec, module))
			return point_list_new_selection(list);
	}
	return point_list_finish(g_steal_pointer(&out));
}
