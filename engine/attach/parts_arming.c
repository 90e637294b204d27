/* Plans and hooks for the two ends of a span, and for the functions of in(). */
#include "engine/attach/parts.h"

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/values/span.h"

/* One point on its way through a backend. */
typedef struct {
	ArmingPart base;
	PartsPlanning *planning;
	const Binding *binding;
	const Part *part; /* NULL for the beginning */
} PartArming;

/* Collects the scope of the end that is being armed, and then that of the other. */
typedef struct {
	ScopeUser base;
	const PartArming *arming;
	const ValueScope *own;
} Collector;

static const Backend *backend_for(const PartsPlanning *planning, const Binding *binding)
{
	return binding->image ? planning->user : planning->kernel;
}

static const Binding *end_of(const PartsPlanning *planning)
{
	return &g_array_index(planning->parts, Part, 0).binding;
}

static ValuePlan *plan_with_both(const ScopeUser *user, const ValueScope *other, GError **error)
{
	const Collector *collector = (const Collector *)user;
	const Arming *whole = collector->arming->planning->whole;
	bool is_end = collector->arming->part;

	return span_plan_build(is_end ? other : collector->own, is_end ? collector->own : other, whole->spec,
	                       is_end, arming_shows_values(whole), error);
}

static ValuePlan *plan_with_own(const ScopeUser *user, const ValueScope *own, GError **error)
{
	const PartArming *arming = ((const Collector *)user)->arming;
	PartsPlanning *planning = arming->planning;
	const Binding *other = arming->part ? planning->begin : end_of(planning);
	const Backend *backend = backend_for(planning, other);
	Collector second = {{plan_with_both}, arming, own};
	Spec spec = *(arming->part ? planning->whole->spec : planning->whole->spec->end);

	spec.scope_user = &second.base;

	g_autoptr(ValuePlan) plan = backend->plan_first(backend->self, other, &spec, error);
	g_autofree char *layout = plan ? span_plan_layout(plan) : NULL;

	if (plan && !planning->layout)
		planning->layout = g_strdup(layout);
	if (!plan || g_str_equal(layout, planning->layout))
		return g_steal_pointer(&plan);
	g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
	            "its copies do not have the same values: name values that all of them have");
	return NULL;
}

static bool is_go(const Binding *binding)
{
	return binding->image && binding->point->place_count > 0 &&
	       module_is_go_code(binding->image->module, binding->point->places[0].address);
}

/* Its values, such as addresses and descriptors, mean something only within the process that it fires in. */
static bool is_of_process(const Binding *binding)
{
	const Point *point = binding->point;

	return binding->image ||
	       (point->kind == POINT_TRACEPOINT &&
	        (g_str_has_prefix(point->name, "syscalls:") || g_str_has_prefix(point->name, "raw_syscalls:")));
}

static uint32_t pairing_flags(const PartsPlanning *planning)
{
	if (planning->whole->spec->keys->len > 0)
		return is_of_process(end_of(planning)) ? 0 : HOOK_PAIRS_ANYWHERE;
	return is_go(planning->begin) && is_go(end_of(planning)) ? HOOK_IN_GO : 0;
}

static bool fetches_strings(const ValuePlan *plan)
{
	ARRAY_FOREACH (const Value, value, plan->values)
		if (value->moment != MOMENT_ELSEWHERE && !value->unreadable && value->fetch.is_string)
			return true;
	return false;
}

static bool hook_part(const ArmingPart *base, Plans *plans, const Point *point, ValuePlan *plan,
                      union hook *hook, GError **error)
{
	const PartArming *arming = (const PartArming *)base;
	Arming *whole = arming->planning->whole;
	const Part *part = arming->part;

	*hook = (union hook){.probe = whole->probe, .flags = HOOK_ON};
	whole->watches_returns = true;
	if (part && !part->is_end) {
		hook->flags |=
			HOOK_MARKS | (part->is_catch ? 0 : HOOK_OPENS_CALL) | (is_go(arming->binding) ? HOOK_IN_GO : 0);
		hook->plan = part->which;
		return true;
	}
	if (!(part ? plans_add(plans, point, plan, &hook->plan, error)
	           : arming_hook(plans, whole, point, plan, true, hook, error)))
		return false;
	hook->flags &= ~(HOOK_OPENS_CALL | HOOK_HAS_STRINGS | HOOK_IN_REGISTERS);
	hook->flags |= (part ? HOOK_ENDS : HOOK_BEGINS) | pairing_flags(arming->planning) |
	               ((part ? part->spec : whole->spec)->at_return ? HOOK_OPENS_CALL : 0) |
	               (fetches_strings(plan) ? HOOK_HAS_STRINGS : 0);
	return true;
}

static bool check_part(const PartsPlanning *planning, const Binding *binding, const Part *part,
                       GError **error)
{
	const Spec *spec = planning->whole->spec;
	PointKind kind = binding->point->kind;

	if (planning->whole->measures & MEASURE_INSIDE)
		return refuse(error, ERROR_USAGE, "the calls inside a function cannot be timed %s",
		              spec->end ? "for a span: name the function alone"
		                        : "under in(): take it out of the condition");
	if (binding->point->obstacle)
		return refuse(error, ERROR_UNSUPPORTED, "%s", binding->point->obstacle);
	if (part && !part->is_end && kind != POINT_FUNCTION && kind != POINT_KERNEL_FUNCTION)
		return refuse(error, ERROR_USAGE, "in() needs a function, which has a return");
	return true;
}

void *parts_prepare(PartsPlanning *planning, const Binding *binding, const Part *part, GError **error)
{
	const Arming *whole = planning->whole;
	const Backend *backend = backend_for(planning, binding);
	bool marks = part && !part->is_end;
	PartArming own = {{hook_part}, planning, binding, part};
	Collector collector = {{plan_with_own}, &own, NULL};
	Spec spec = *(part ? part->spec : whole->spec);
	Arming arming = {
		.probe = whole->probe,
		.measures = MEASURE_COUNT | (part ? 0 : MEASURE_STACKS),
		.spec = &spec,
		.notes = whole->notes,
		.sites = whole->sites,
		.part = &own.base,
	};

	spec.at_return |= marks && !part->is_catch;
	spec.scope_user = marks ? NULL : &collector.base;

	void *prepared = check_part(planning, binding, part, error)
	                     ? backend->prepare(backend->self, binding, &arming, error)
	                     : NULL;

	if (!prepared && marks)
		g_prefix_error(error, "in(%s): ", binding->point->name);
	return prepared;
}

bool parts_check_values(PartsPlanning *planning, GError **error)
{
	const Backend *backend = backend_for(planning, planning->begin);
	PartArming own = {{hook_part}, planning, planning->begin, NULL};
	Collector collector = {{plan_with_own}, &own, NULL};
	Spec spec = *planning->whole->spec;

	spec.scope_user = &collector.base;

	g_autoptr(ValuePlan) plan = backend->plan_first(backend->self, planning->begin, &spec, error);

	return plan;
}
