/* Turns a level's counters into the figures that snapshots show. */
#include "engine/measures/inside/timed.h"

#include "engine/system/arrays.h"

static Spent spent_of(const struct spent *counter, uint16_t epoch)
{
	uint64_t longest = counter->longest[epoch % 2];

	return (Spent){
		.count = counter->ended,
		.unfinished = counter->begun - MIN(counter->begun, counter->ended),
		.sum_ns = counter->sum_ns,
		.waiting_ns = counter->waiting_ns,
		.blocked_ns = counter->blocked_ns,
		.unsplit_ns = counter->unsplit_ns,
		.probes_ns = counter->probes_ns,
		.max_ns = longest >> LONGEST_BITS == epoch ? longest % (UINT64_C(1) << LONGEST_BITS) : 0,
	};
}

static Call *find_call(const GArray *calls, const Call *like)
{
	ARRAY_FOREACH (Call, call, calls) {
		if (call->address == like->address && call->callee == like->callee && call->spec == like->spec)
			return call;
	}
	return NULL;
}

/* An indirect call makes one Call for each function that it has reached. */
static void append_calls(const Timed *timed, guint index, GArray *calls)
{
	const Call *model = &g_array_index(timed->outline->calls, OutlinedCall, index).shown;
	guint before = calls->len;

	ARRAY_FOREACH (const Count, count, timed->counts) {
		if (count->call != call_number(timed->outline, index))
			continue;

		Call call = *model;

		call.total = spent_of(&count->spent, timed->epoch);
		if (count->callee) {
			call.callee = count->callee->name;
			call.module = count->callee->module;
			call.spec = count->callee->spec;
		}

		Call *known = find_call(calls, &call);

		if (known)
			spent_add(&known->total, &call.total);
		else
			g_array_append_val(calls, call);
	}
	if (calls->len == before)
		g_array_append_vals(calls, model, 1);
}

static GArray *list_calls(const Timed *timed)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(Call));

	for (guint index = 0; index < timed->outline->calls->len; index++)
		append_calls(timed, index, calls);
	ARRAY_FOREACH (Call, call, calls) {
		/* Nothing watches such a call end, so it is no sign of trouble that none has. */
		if (call->note) {
			call->total.count += call->total.unfinished;
			call->total.unfinished = 0;
		}
	}
	calls_sort(calls);
	return calls;
}

static bool has_rough_rows(const Timed *timed)
{
	bool has_some = spent_is_rough(&timed->self);

	ARRAY_FOREACH (const Call, call, timed->calls)
		has_some |= spent_is_rough(&call->total);
	return has_some;
}

static const char *note_of(Store *store, const Timed *timed)
{
	g_autoptr(GString) note = g_string_new(timed->coverage);

	if (timed->self.count && !timed->is_calibrated)
		arming_note(note, "the probes' own time could not be measured, and is in these figures");
	else if (has_rough_rows(timed))
		arming_note(
			note,
			"~ marks rough figures: the probes' own time, now taken out, was most of what was measured");
	return note->len ? store_text(store, note->str) : NULL;
}

void timed_refresh(Timed *timed, const volatile struct settings *settings)
{
	timed->epoch = settings->tally_epoch - 1;
	timed->is_calibrated = settings->trap_ns[false] > 0;

	GArray *calls = list_calls(timed);
	Spent self = {0};

	g_clear_pointer(&timed->calls, g_array_unref);
	timed->calls = calls;
	ARRAY_FOREACH (const Count, count, timed->counts) {
		if (count->call == CALL_SELF)
			self = spent_of(&count->spent, timed->epoch);
	}
	timed->self = self;
}

void timed_drop_results(Timed *timed)
{
	g_array_set_size(timed->counts, 0);
	g_clear_pointer(&timed->calls, g_array_unref);
	timed->self = (Spent){0};
}

Level timed_publish(Store *store, const Timed *timed)
{
	Level level = level_share(&timed->outline->level);

	level.id = timed->id;
	level.is_live = timed->uses != NULL;
	level.note = note_of(store, timed);
	level.calls = timed->calls ? g_array_ref(timed->calls) : list_calls(timed);
	level.blocked = stacks_new();
	level.self = timed->self;
	if (timed->parent) {
		level.parent = timed->parent->id;
		level.call_address =
			g_array_index(timed->parent->outline->calls, OutlinedCall, timed->parent_call & ~CALL_IS_TAIL)
				.shown.address;
	}
	return level;
}
