#include "engine/attach/return_choice.h"

#include "bpf/shared_stand_ins.h"
#include "engine/system/arrays.h"
#include "symbols/code/linkage.h"

#define WORD_BYTES 8

static void need_bytes(ResultNeeds *needs, uint8_t number, unsigned bytes)
{
	needs->bytes[number] = MAX(needs->bytes[number], MIN(bytes, WORD_BYTES));
}

static void add_needs(ResultNeeds *needs, const ValuePlan *plan)
{
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL) {
		const Fetch *fetch = &value->fetch;
		bool is_plain =
			!fetch->loads && !fetch->is_string && !fetch->may_be_int && !fetch->offsets[0] && fetch->bits;

		if (!value->at_return || value->unreadable)
			continue;
		needs->memory |= fetch->loads || fetch->is_string ||
		                 (fetch->base == BASE_BUILTIN && fetch->builtin == BUILTIN_ERRNO);
		if (fetch->base == BASE_REGISTER && !fetch->starts_at_entry)
			need_bytes(needs, fetch->base_register,
			           is_plain ? (fetch->shift + fetch->bits + 7U) / 8 : WORD_BYTES);
	}
}

static bool keeps_to_exits(const ReturnRequest *request)
{
	return request->placement->settings->sites_at_entry || request->placement->safety.bars_stand_ins;
}

/* A program's export can be called from its libraries. */
static bool is_imported(const ReturnRequest *request)
{
	const GPtrArray *members = request->placement->scope->members;
	Module *module = request->image->module;
	CodeRange range;
	uint64_t address;

	if (!module_code_range(module, request->function, &range) || !range.symbol ||
	    !module_find_function(module, range.symbol, true, &address, NULL))
		return false;
	for (guint i = 0; i < members->len; i++)
		if (linkage_find_slot(((const Image *)members->pdata[i])->module, range.symbol))
			return true;
	return false;
}

static bool is_too_busy(const void *data, uint64_t jump)
{
	const ReturnRequest *request = data;

	return site_table_record(request->sites, request->image, jump).findings & FOUND_TOO_BUSY;
}

static GArray *find_caller_sites(const ReturnRequest *request, const EntryMemory *memory)
{
	CallerNeeds needs = {memory->needs, request->placement->safety.avoids_calls, is_too_busy, request};
	Module *module = request->image->module;

	return stand_ins_know_callers(module, request->function) && !is_imported(request)
	           ? stand_ins_after_calls(module, request->function, &needs)
	           : NULL;
}

/* Whether they are as cheap as a return probe, and sure to stay so. */
static bool cost_one_trap(const GArray *stand_ins)
{
	ARRAY_FOREACH (const StandIn, stand_in, stand_ins) {
		if (!stand_in->emulated || stand_in->kind == STAND_IN_BYPASS)
			return false;
	}
	return stand_ins != NULL;
}

/* The tail jumps stay, since the entry of another probed function must know them from an unwinding. */
static void move_to_callers(const ReturnRequest *request, const GArray *stand_ins, GArray *uses,
                            ReturnChoice *choice)
{
	for (guint i = uses->len; i-- > 0;)
		if (g_array_index(uses, SiteUse, i).roles & ROLES_OF_RETURNS)
			g_array_remove_index(uses, i);
	ARRAY_FOREACH (const StandIn, stand_in, stand_ins) {
		SiteUse use = use_of_stand_in(request->image, stand_in);

		use.entry_address = request->entry->address;
		g_array_append_val(uses, use);
		choice->callers += stand_in->kind == STAND_IN_AFTER_CALL;
	}
	choice->watch.returns = choice->watch.own_returns = 0;
	choice->hook_flags = HOOK_ENDS_IN_CALLER;
}

typedef struct {
	bool any;
	bool are_busy;
} SteppedReturns;

static SteppedReturns find_stepped_returns(const ReturnRequest *request, const GArray *uses)
{
	SteppedReturns stepped = {0};

	ARRAY_FOREACH (const SiteUse, use, uses) {
		if (use->roles & ROLE_RETURN && !use->emulated) {
			stepped.any = true;
			stepped.are_busy |=
				site_table_record(request->sites, use->image, use->address).returns >= BUSY_RETURNS;
		}
	}
	return stepped;
}

/*
 * A return probe cannot take over the calls that are open, so it is used from the start or not at all. It
 * also sees the returns that no site can.
 */
static bool needs_return_probe(const ReturnRequest *request, const EntryMemory *memory, bool exits_suffice)
{
	if (exits_suffice || memory->has_had_exits ||
	    !returns_allow_return_probe(request->placement, request->image, request->function, request->entry))
		return false;

	g_autoptr(GArray) stand_ins = keeps_to_exits(request) ? NULL : find_caller_sites(request, memory);

	return !cost_one_trap(stand_ins);
}

static void consider_callers(const ReturnRequest *request, const EntryMemory *memory, GArray *uses,
                             ReturnChoice *choice)
{
	uint32_t findings = site_table_record(request->sites, request->image, request->entry->address).findings;
	SteppedReturns stepped = find_stepped_returns(request, uses);

	choice->has_missed_calls = findings & FOUND_UNSEEN;
	if (!stepped.any || findings & FOUND_STRANGER || keeps_to_exits(request))
		return;
	if (!stepped.are_busy || request->for_running_calls) {
		choice->roles |= ROLE_CHECKS_CALLER;
		choice->hook_flags = HOOK_HAS_SPARE_EXITS;
		return;
	}

	g_autoptr(GArray) stand_ins = find_caller_sites(request, memory);

	if (stand_ins) {
		choice->roles |= ROLE_CHECKS_CALLER;
		move_to_callers(request, stand_ins, uses, choice);
	}
}

static bool watch(const ReturnRequest *request, ReturnsWanted wanted, GArray *uses, ReturnChoice *choice,
                  GError **error)
{
	g_array_set_size(uses, 0);
	return returns_watch(request->placement, request->image, request->function, request->entry,
	                     wanted | (keeps_to_exits(request) ? 0 : RETURNS_BY_STAND_INS), uses, &choice->watch,
	                     error);
}

bool returns_choose(const ReturnRequest *request, GArray *uses, ReturnChoice *choice, GError **error)
{
	EntryMemory *memory = site_table_memory(request->sites, request->image, request->function);
	g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(SiteUse));
	g_autoptr(GError) failure = NULL;

	*choice = (ReturnChoice){0};
	/* Calls that are open keep their plans, so sites must go on serving all that was ever asked of them. */
	add_needs(&memory->needs, request->plan);

	bool has_exits = watch(request, RETURNS_AT_EXITS, own, choice, &failure);

	if (needs_return_probe(request, memory,
	                       has_exits && !choice->watch.has_unseen &&
	                           !find_stepped_returns(request, own).any)) {
		watch(request, request->for_running_calls ? RETURNS_OF_RUNNING_CALLS_TOO : RETURNS_CHEAPLY, own,
		      choice, NULL);
		choice->roles = choice->watch.returns ? ROLE_HAS_EXITS : 0;
		choice->hook_flags = choice->watch.returns ? HOOK_HAS_SPARE_EXITS : 0;
	} else if (has_exits) {
		memory->has_had_exits = true;
		choice->roles = ROLE_HAS_EXITS;
		consider_callers(request, memory, own, choice);
	} else {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	g_array_append_vals(uses, own->data, own->len);
	return true;
}
