#include "engine/programs/call_table.h"

#include "engine/system/procfs.h"

typedef struct {
	CallSweep sweep;
	int spilled_fd;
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

	if (is_over(&sweeper->sweep, key, seen) &&
	    bpf_map_lookup_and_delete_elem(sweeper->spilled_fd, key, &taken) == 0 && sweeper->sweep.on_taken)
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
		map_scan(sweeper.spilled_fd, sizeof(struct call_key), sizeof(struct call), sweep_spilled, &sweeper);
}

bool call_table_has(const Programs *programs, enum open_kind kind)
{
	const volatile struct call_slot *slots = programs_call_slots(programs);
	struct call_key key;

	for (int i = 0; i < CALL_SLOTS; i++)
		if (slots[i].tag && slots[i].key.kind == kind)
			return true;
	for (const void *after = NULL; bpf_map_get_next_key(programs_map(programs, "calls"), after, &key) == 0;
	     after = &key)
		if (key.kind == kind)
			return true;
	return false;
}
