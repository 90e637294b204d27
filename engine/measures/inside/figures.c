/* Turns a level's counters into the figures that snapshots show. */
#include "engine/measures/inside/timed.h"

#include "engine/system/arrays.h"

/* A trap takes up to about a tenth of this. */
#define BRIEF_CALL_NS 100000

static Spent spent_of(const struct spent *counter)
{
	return (Spent){
		.count = counter->ended,
		.unfinished = counter->begun - MIN(counter->begun, counter->ended),
		.sum_ns = counter->sum_ns,
		.waiting_ns = counter->waiting_ns,
		.blocked_ns = counter->blocked_ns,
		.unsplit_ns = counter->unsplit_ns,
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

		call.total = spent_of(&count->spent);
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

static bool has_brief_calls(const Timed *timed)
{
	Spent all = timed->self;

	ARRAY_FOREACH (const Call, call, timed->calls)
		spent_add(&all, &call->total);
	return all.sum_ns < all.count * BRIEF_CALL_NS;
}

static const char *note_of(Store *store, const Timed *timed)
{
	g_autoptr(GString) note = g_string_new(timed->coverage);

	if (has_brief_calls(timed))
		arming_note(note,
		            "these calls are so brief that the probes' own time is a large part of the figures");
	return note->len ? store_text(store, note->str) : NULL;
}

void timed_refresh(Timed *timed)
{
	GArray *calls = list_calls(timed);
	Spent self = {0};

	g_clear_pointer(&timed->calls, g_array_unref);
	timed->calls = calls;
	ARRAY_FOREACH (const Count, count, timed->counts) {
		if (count->call == CALL_SELF)
			self = spent_of(&count->spent);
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
