#include "engine/attach/fitting.h"

#include "engine/attach/probe_table_parts.h"
#include "engine/kernel/abilities.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/match/match.h"

static bool has_module(const Scope *scope, const Spec *spec, GError **error)
{
	if (!spec->module || spec_is_for_kernel(spec))
		return true;
	for (guint i = 0; i < scope->members->len; i++)
		if (match_module(spec->module, module_facts(((const Image *)scope->members->pdata[i])->module)->path))
			return true;
	return refuse(error, ERROR_NOT_FOUND, "the target does not run %s", spec->module);
}

static bool can_probe(const Binding *binding, GError **error)
{
	const Point *point = binding->point;
	const char *obstacle = point->kind == POINT_KERNEL_FUNCTION ? abilities_function_obstacle() : NULL;

	return !(obstacle ?: point->obstacle) || refuse(error, ERROR_UNSUPPORTED, "%s cannot be probed: %s",
	                                                point->name, obstacle ?: point->obstacle);
}

static bool has_values(const ProbeTable *table, const Spec *spec, const Binding *begin, const GArray *parts,
                       GError **error)
{
	if (spec->end) {
		Arming whole = {.spec = spec};
		PartsPlanning planning = {&table->options.user, &table->options.kernel, &whole, begin, parts, NULL};
		bool has = parts_check_values(&planning, error);

		g_free(planning.layout);
		return has;
	}

	const Backend *backend = backend_of(table, begin);
	g_autoptr(ValuePlan) plan = backend->plan_first(backend->self, begin, spec, error);

	return plan;
}

static Search check_in(const ProbeTable *table, Scope *scope, const Spec *spec, GError **error)
{
	g_autoptr(GArray) matches = matches_new();
	g_autoptr(GArray) parts = parts_new();
	Search outcome = scope_search(scope, spec, matches, error);

	if (outcome == SEARCH_FOUND)
		outcome = parts_search(scope, spec, parts, error);
	if (outcome != SEARCH_FOUND)
		return outcome;

	const Match *first = &g_array_index(matches, Match, 0);
	Binding begin = {first->image, first->points, &first->points->points[0], NULL};
	bool fits = can_probe(&begin, error) &&
	            (begin.point->kind != POINT_SYSCALL || programs_are_full(table->options.programs, error));

	ARRAY_FOREACH (const Part, part, parts)
		fits = fits && can_probe(&part->binding, error);
	return fits && has_values(table, spec, &begin, parts, error) ? SEARCH_FOUND : SEARCH_FAILED;
}

Search fitting_check(const ProbeTable *table, const char *spec_text, bool is_loaded, GError **error)
{
	g_autoptr(Spec) spec = spec_parse(spec_text, error);
	/* A search adds the files that it opens to its scope, and these are only being looked at. */
	Scope scope = *table->options.scope;

	if (!spec || (is_loaded && !has_module(&scope, spec, error)))
		return SEARCH_FAILED;

	G_GNUC_UNUSED g_autoptr(GPtrArray) members = scope.members = g_ptr_array_copy(scope.members, NULL, NULL);

	return check_in(table, &scope, spec, error);
}
