#include "engine/measures/inside/counters.h"

#include <inttypes.h>

#include "engine/programs/call_table.h"
#include "engine/system/arrays.h"

struct Counters {
	const Outliner *outliner;
	Programs *programs;
	Spaces *spaces;
	const GPtrArray *levels;
	GHashTable *callees; /* Callee by Seen; a process's mappings are forgotten soon after it ends */
	Map map;             /* that is being visited */
};

typedef struct {
	uint64_t space;
	uint64_t address;
} Seen;

Counters *counters_new(const Outliner *outliner, Programs *programs, Spaces *spaces, const GPtrArray *levels)
{
	Counters *counters = g_new0(Counters, 1);

	counters->outliner = outliner;
	counters->programs = programs;
	counters->spaces = spaces;
	counters->levels = levels;
	counters->callees =
		g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
	return counters;
}

void counters_free(Counters *counters)
{
	if (!counters)
		return;
	g_hash_table_unref(counters->callees);
	g_free(counters);
}

static Timed *level_with_id(const Counters *counters, uint32_t id)
{
	return id < counters->levels->len ? counters->levels->pdata[id] : NULL;
}

static Callee name_target(const Counters *counters, const struct spent_key *key, const struct spent *spent)
{
	Space *space = spaces_find(counters->spaces, key->pid, spent->first_ns, spent->space);
	Region region;

	if (spaces_locate(counters->spaces, space, key->target, spent->first_ns, &region) && region.image) {
		Code code = {region.image, key->target - region.bias};

		return key->call == CALL_CALLERS ? (Callee){.code = code} : callee_at(counters->outliner, code);
	}

	g_autofree char *name = g_strdup_printf("0x%" PRIx64, (uint64_t)key->target);

	return (Callee){.name = store_text(counters->outliner->store, name)};
}

static const Callee *target_of(Counters *counters, const struct spent_key *key, const struct spent *spent)
{
	Seen seen = {spent->space + (key->call == CALL_CALLERS), key->target};
	g_autoptr(GBytes) name = g_bytes_new(&seen, sizeof(seen));
	Callee *callee = g_hash_table_lookup(counters->callees, name);

	if (!callee) {
		callee = g_new(Callee, 1);
		*callee = name_target(counters, key, spent);
		g_hash_table_insert(counters->callees, g_bytes_ref(name), callee);
	}
	return callee;
}

static void read_counter(void *data, const void *key_bytes, const void *value)
{
	Counters *counters = data;
	const struct spent_key *key = key_bytes;
	Timed *timed = level_with_id(counters, key->level);

	if (!timed || key->epoch != programs_settings(counters->programs)->results_epoch) {
		map_delete(counters->map, key);
		return;
	}

	Count count = {key->call, key->target ? target_of(counters, key, value) : NULL,
	               *(const struct spent *)value};

	if (key->call == CALL_CALLERS && count.callee)
		timed_add_caller(timed, count.callee->code);
	else
		g_array_append_val(timed->counts, count);
}

void counters_read(Counters *counters)
{
	for (guint id = 0; id < counters->levels->len; id++)
		if (level_with_id(counters, id))
			g_array_set_size(level_with_id(counters, id)->counts, 0);
	counters->map = programs_map(counters->programs, "spent");
	map_walk(counters->map, sizeof(struct spent_key), sizeof(struct spent), read_counter, counters);
}

static bool is_of_live_level(void *counters, const struct call_key *key, G_GNUC_UNUSED const void *call)
{
	const Timed *timed = level_with_id(counters, key->link);

	return timed && timed->uses;
}

static void drop_strings(void *counters, const struct call_key *key, G_GNUC_UNUSED const void *call)
{
	if (key->kind == OPEN_HELD_VISIT)
		map_delete(programs_map(((const Counters *)counters)->programs, "call_strings"), key);
}

void counters_sweep(Counters *counters)
{
	call_table_sweep(counters->programs,
	                 (CallSweep){.kinds = 1 << OPEN_VISIT | 1 << OPEN_CALL_SITE | 1 << OPEN_TAIL_JUMP |
	                                      1 << OPEN_HELD_VISIT | 1 << OPEN_HELD_TIME,
	                             .on_taken = drop_strings,
	                             .may_end = is_of_live_level,
	                             .data = counters});
}
