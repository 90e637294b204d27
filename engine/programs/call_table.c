#include "engine/programs/call_table.h"

#include "engine/system/procfs.h"

typedef struct {
	CallSweep sweep;
	Map spilled;
} Sweeper;

static bool is_over(const CallSweep *sweep, const struct call_key *key, const void *call)
{
	if (!(sweep->kinds >> key->kind & 1))
		return false;
	return sweep->takes_all || (sweep->may_end && !sweep->may_end(sweep->data, key, call)) ||
	       (key->pid && !sweep->checks_processes && !procfs_process_exists(key->pid));
}

static void sweep_slot(const CallSweep *sweep, volatile struct call_slot *slot)
{
	uint64_t tag = __atomic_load_n(&slot->tag, __ATOMIC_ACQUIRE);

	if (!(tag & SLOT_IS_FULL))
		return;

	struct call_slot seen = *slot;

	if (is_over(sweep, &seen.key, &seen.call) && __sync_bool_compare_and_swap(&slot->tag, tag, 0) &&
	    sweep->on_taken)
		sweep->on_taken(sweep->data, &seen.key, &seen.call);
}

static void sweep_spilled(void *data, const void *key, const void *seen)
{
	const Sweeper *sweeper = data;
	struct call taken;

	if (is_over(&sweeper->sweep, key, seen) && map_take(sweeper->spilled, key, &taken) == 0 &&
	    sweeper->sweep.on_taken)
		sweeper->sweep.on_taken(sweeper->sweep.data, key, &taken);
}

void call_table_sweep(const Programs *programs, CallSweep sweep)
{
	Sweeper sweeper = {sweep, programs_map(programs, "calls")};
	bool has_spilled = false;

	for (int i = 0; i < CALL_SLOTS; i++) {
		volatile struct call_slot *slot = &programs_call_slots(programs)[i];

		has_spilled |= slot->has_spilled;
		sweep_slot(&sweep, slot);
	}
	if (has_spilled)
		map_scan(sweeper.spilled, sizeof(struct call_key), sizeof(struct call), sweep_spilled, &sweeper);
}

static void note_kind(void *kinds, const void *key, G_GNUC_UNUSED const void *call)
{
	*(uint32_t *)kinds |= 1U << ((const struct call_key *)key)->kind;
}

bool call_table_has(const Programs *programs, enum open_kind kind)
{
	const volatile struct call_slot *slots = programs_call_slots(programs);
	uint32_t spilled_kinds = 0;

	for (int i = 0; i < CALL_SLOTS; i++)
		if (slots[i].tag && slots[i].key.kind == kind)
			return true;
	map_walk(programs_map(programs, "calls"), sizeof(struct call_key), sizeof(struct call), note_kind,
	         &spilled_kinds);
	return spilled_kinds >> kind & 1;
}

void call_table_refund_span(const Programs *programs, const struct call *span)
{
	volatile struct span_accounts *accounts = &programs_settings(programs)->spans;

	__atomic_sub_fetch(&accounts->charged, span->charge, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&accounts->of[span->event.hook.probe % SPAN_ACCOUNTS].charged, span->charge,
	                   __ATOMIC_RELAXED);
}

/* The function of an in() is checked against the stack whenever it is asked about. */
static bool only_marks(G_GNUC_UNUSED void *programs, const struct call_key *key, const void *call)
{
	return key->kind != OPEN_ALLOCATION && ((const struct call *)call)->event.hook.flags & HOOK_MARKS;
}

static void count_lost(void *programs, const struct call_key *key, const void *call)
{
	if (key->kind == OPEN_SPAN)
		call_table_refund_span(programs, call);
	map_delete(programs_map(programs, "call_strings"), key);
	programs_settings(programs)->lost[key->kind == OPEN_ALLOCATION ? LOSS_ALLOCATIONS : LOSS_CALLS]++;
}

void call_table_give_up(Programs *programs)
{
	call_table_sweep(programs,
	                 (CallSweep){.kinds = 1 << OPEN_PROBED_CALL | 1 << OPEN_SPAN | 1 << OPEN_ALLOCATION,
	                             .may_end = only_marks,
	                             .checks_processes = true,
	                             .on_taken = count_lost,
	                             .data = programs});
}
