#include "tests/unit/condition_machine.h"

#include "engine/attach/plans.h"
#include "symbols/values/scope.h"

/* What bpf/condition_steps.h expects of the kernel side. */
struct values {
	struct condition_workspace workspace;
	struct call call;
	struct strings strings;
};

#define slot_number(index) (index)

#undef __noinline
#define __noinline static // NOLINT(bugprone-reserved-identifier)
#define opaque(number) (number)
#define condition_is_inside(values, point, step) OUTCOME_UNKNOWN
#define bpf_loop(turns, callback, data, flags)                                                               \
	for (__u32 turn = 0; turn < (turns) && !callback(turn, data);)                                           \
	turn++

#include "bpf/condition_steps.h"

/* Each variable is in the register of this number, by which a run knows what a fetch asks for. */
enum {
	WIDE,
	SIZE,
	SMALL,
	BYTE,
	NAME,
	BOX,
	RESULT,
	COLOUR,
	LETTER,
	OTHER
};

static Type *integer(GPtrArray *types, TypeKind kind, uint64_t size, bool is_signed)
{
	Type *type = type_new(types, kind, size);

	type->is_signed = is_signed;
	return type;
}

static Type *pointer_to(GPtrArray *types, Type *target)
{
	Type *type = type_new(types, TYPE_POINTER, sizeof(void *));

	type->target = target;
	return type;
}

ValuePlan *machine_plan(const char *condition, GError **error)
{
	static const Enumerator colours[] = {{"RED", 1}, {"EINVAL", 7}};
	g_autofree char *text = g_strconcat("f if ", condition, NULL);
	g_autoptr(Spec) spec = spec_parse(text, error);
	g_autoptr(GPtrArray) types = type_pool_new();
	g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
	Type *wide = integer(types, TYPE_INTEGER, 8, true), *letter = integer(types, TYPE_CHARACTER, 1, true);
	Type *box = type_new(types, TYPE_RECORD, 8), *colour = integer(types, TYPE_ENUM, 4, true);
	Member held = {.name = "held", .type = wide};
	const struct {
		const char *name;
		Type *type;
	} all[] = {
		[WIDE] = {"wide", wide},
		[SIZE] = {"size", integer(types, TYPE_INTEGER, 8, false)},
		[SMALL] = {"small", integer(types, TYPE_INTEGER, 4, true)},
		[BYTE] = {"byte", integer(types, TYPE_INTEGER, 1, false)},
		[NAME] = {"name", pointer_to(types, letter)},
		[BOX] = {"box", pointer_to(types, box)},
		[RESULT] = {NULL, wide},
		[COLOUR] = {"colour", colour},
		[LETTER] = {"letter", letter},
		[OTHER] = {"other", pointer_to(types, letter)},
		{"arg9", scope_word_type()},
	};

	box->members = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Member)), &held, 1);
	colour->enumerators =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Enumerator)), colours, G_N_ELEMENTS(colours));
	for (int i = 0; i < (int)G_N_ELEMENTS(all); i++) {
		Variable variable = {.name = all[i].name,
		                     .role = i == RESULT ? ROLE_RESULT : ROLE_LOCAL,
		                     .type = all[i].type,
		                     .location = location_of(piece_in_register(i))};

		g_array_append_val(variables, variable);
	}
	return spec ? value_plan_build(&(ValueScope){.owner = "f", .variables = variables}, spec, false, error)
	            : NULL;
}

static uint64_t number_in(const Fetch *fetch, const JudgedCall *call)
{
	switch (fetch->base_register) {
	case WIDE:
		return (uint64_t)call->wide;
	case SIZE:
		return call->size;
	case BYTE:
		return call->byte;
	case LETTER:
		return (uint64_t)(int8_t)call->byte;
	case NAME:
		return (uintptr_t)call->name;
	case BOX:
		return fetch->loads ? (uint64_t)call->held : call->has_box;
	case RESULT:
		return (uint64_t)call->result;
	default:
		return (uint64_t)call->small;
	}
}

static void fetch_phase(const ValuePlan *plan, const struct plan *compiled, const JudgedCall *call,
                        bool at_return, struct values *values)
{
	struct event_record *event = &values->call.event;

	for (guint i = 0; i < plan->values->len; i++) {
		const Value *value = &g_array_index(plan->values, Value, i);
		const Fetch *fetch = &value->fetch;
		const char *string = fetch->base_register == OTHER ? "ab" : call->name;

		if (value->at_return != at_return)
			continue;
		if (fetch->is_string ? !string : fetch->loads && !call->has_box)
			event->failed |= 1U << i;
		else if (fetch->is_string)
			event->values[i] = MIN(
				g_strlcpy(values->strings.slots[compiled->fetch[i].string_slot], string, STRING_BYTES + 2),
				STRING_BYTES + 1);
		else
			event->values[i] = number_in(fetch, call);
	}
}

Truth machine_run(const ValuePlan *plan, const JudgedCall *call, bool *is_kept_open)
{
	static const Truth truths[] = {[VERDICT_PASS] = TRUTH_YES,
	                               [VERDICT_FAIL] = TRUTH_NO,
	                               [VERDICT_UNREADABLE] = TRUTH_UNKNOWN,
	                               [VERDICT_DOUBTFUL] = TRUTH_UNKNOWN};
	struct plan compiled;
	struct values values;

	/* Whatever an earlier hit has left must not matter. */
	memset(&values, 'a', sizeof(values));
	values.call.event.failed = 0;
	plan_compile(plan, &compiled);
	fetch_phase(plan, &compiled, call, false, &values);

	enum verdict verdict = condition_decide(&values, &compiled.condition, false);

	*is_kept_open = verdict == VERDICT_PASS || verdict == VERDICT_DOUBTFUL;
	if (!*is_kept_open)
		return truths[verdict];
	memset(&values.workspace, 'a', sizeof(values.workspace));
	fetch_phase(plan, &compiled, call, true, &values);
	return truths[condition_decide(&values, &compiled.condition, true)];
}
