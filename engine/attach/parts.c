#include "engine/attach/parts.h"

#include "engine/attach/kernel_globs.h"
#include "engine/interpreters/interpreters.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/spec/condition.h"

bool spec_has_parts(const Spec *spec)
{
	return spec->end || condition_has_inside(spec->condition);
}

bool spec_asks_interpreter(const Spec *spec, const Scope *scope)
{
	bool may_ask = condition_has_inside(spec->condition) || strstr(spec->text, "caller");

	for (guint i = 0; may_ask && i < scope->members->len; i++)
		if (module_is_interpreter(((const Image *)scope->members->pdata[i])->module))
			return true;
	return false;
}

static void part_clear(void *data)
{
	Part *part = data;

	point_list_unref(part->binding.owner);
	spec_unref(part->spec);
}

GArray *parts_new(void)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));

	g_array_set_clear_func(parts, part_clear);
	return parts;
}

bool parts_check_single(const GArray *matches, const char *text, GError **error)
{
	const Point *first = NULL;

	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++) {
			const Point *point = &match->points->points[i];

			if (point->kind == POINT_SYSCALL)
				return refuse(error, ERROR_USAGE,
				              "'%s' is a span already. For one of its ends, write t:syscalls:sys_enter_NAME "
				              "or t:syscalls:sys_exit_NAME.",
				              text);
			first = first ?: point;
			if (!g_str_equal(first->spec, point->spec))
				return refuse(error, ERROR_USAGE,
				              "Each end of a span is one point, but '%s' matches several, such as %s and %s.",
				              text, first->spec, point->spec);
		}
	}
	return true;
}

static Search add_parts(Scope *scope, Part like, GArray *parts, GError **error)
{
	g_autoptr(GArray) matches = matches_new();
	Search outcome = scope_search(scope, like.spec, matches, error);

	if (outcome != SEARCH_FOUND)
		return outcome == SEARCH_WAITING ? outcome : SEARCH_FAILED;
	if (like.is_end && !parts_check_single(matches, like.spec->point_text, error))
		return SEARCH_FAILED;
	globs_leave_out_unsafe(matches, like.spec, true);
	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++) {
			like.binding =
				(Binding){match->image, point_list_ref(match->points), &match->points->points[i], NULL};
			spec_ref(like.spec);
			g_array_append_val(parts, like);
		}
	}
	return SEARCH_FOUND;
}

static Search add_function(Scope *scope, Spec *function, uint32_t which, GArray *parts, GError **error)
{
	Search outcome = add_parts(scope, (Part){.spec = function, .which = which}, parts, error);
	g_autoptr(Spec) catching = spec_parse("__cxa_begin_catch", NULL);
	uint64_t address;
	bool indirect;

	if (outcome != SEARCH_FOUND || spec_is_for_kernel(function) || !scope->executable ||
	    !(scope_find_export(scope, catching->pattern, &address, &indirect) ||
	      module_find_function(scope->executable->module, catching->pattern, false, &address, &indirect)))
		return outcome;
	return add_parts(scope, (Part){.spec = catching, .which = which, .is_catch = true}, parts, error);
}

Search parts_search(Scope *scope, const Spec *spec, GArray *parts, GError **error)
{
	Search outcome =
		spec->end ? add_parts(scope, (Part){.spec = spec->end, .is_end = true}, parts, error) : SEARCH_FOUND;

	for (guint i = 0; outcome == SEARCH_FOUND && spec->condition && i < spec->condition->nodes->len; i++) {
		const ConditionNode *node = spec->condition->nodes->pdata[i];
		g_autoptr(Spec) function = node->kind == NODE_INSIDE ? spec_parse(node->text, NULL) : NULL;
		g_autoptr(GError) failure = NULL;

		if (function)
			outcome = add_function(scope, function, node->index, parts, &failure);
		/* Nothing lists a program's interpreted functions, so any plain name may be one. */
		if (failure && !function->module && function->kind == POINT_FUNCTION &&
		    spec_asks_interpreter(spec, scope))
			outcome = SEARCH_FOUND;
		else if (failure)
			g_propagate_error(error, g_steal_pointer(&failure));
	}
	return outcome;
}

static char *with_return(const char *text, const Spec *spec)
{
	return g_strconcat(text, spec->at_return ? "%return" : NULL, NULL);
}

Point parts_name_span(Scope *scope, Store *store, const Spec *spec, const Point *begin)
{
	g_autoptr(GArray) parts = parts_new();
	Point span = *begin;

	span.name = span.spec = store_text(store, spec->point_text);
	if (parts_search(scope, spec, parts, NULL) != SEARCH_FOUND || parts->len == 0)
		return span;

	const Point *end = g_array_index(parts, Part, 0).binding.point;
	g_autofree char *begin_name = with_return(begin->name, spec),
					*end_name = with_return(end->name, spec->end);
	g_autofree char *begin_spec = with_return(begin->spec, spec),
					*end_spec = with_return(end->spec, spec->end);
	g_autofree char *name = spec_spell_span(begin_name, end_name, NULL);
	g_autofree char *text = spec_spell_span(begin_spec, end_spec, spec->keys_text);

	span.name = store_text(store, name);
	span.spec = store_text(store, text);
	return span;
}

void parts_note_interpreted(const Spec *spec, const GArray *parts, GString *notes)
{
	for (guint i = 0; spec->condition && i < spec->condition->nodes->len; i++) {
		const ConditionNode *node = spec->condition->nodes->pdata[i];
		bool is_native = node->kind != NODE_INSIDE;

		ARRAY_FOREACH (const Part, part, parts)
			is_native |= !part->is_end && part->which == node->index;
		if (!is_native)
			arming_note(notes,
			            "no native function is called %s, so it is taken for a Python function's whole name",
			            node->text);
	}
}
