#include "engine/cost/calibration.h"

#include <unistd.h>

#include "engine/cost/idle.h"
#include "engine/links/uprobe_links.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

#define ROUNDS 8
#define CALLS_A_ROUND 16

enum {
	SITE_ENTRY = SITES_MAX - CALIBRATION_SITES,
	SITE_RETURN,
	SITE_STEPPED,
};

typedef struct {
	Programs *programs;
	SiteTable *sites;
	Module *program;
	uint64_t bias;
	GPtrArray *links;
} Bench;

static bool open_own_program(Bench *bench)
{
	g_autoptr(GArray) mappings = procfs_read_code_mappings(getpid(), NULL);
	uint64_t address = (uintptr_t)idle_emulated;

	bench->program = module_open("/proc/self/exe", NULL, NULL);
	ARRAY_FOREACH (const MappedCode, code, mappings) {
		if (bench->program && code->start <= address && address < code->end)
			return module_load_bias(bench->program, code->start, code->offset, &bench->bias);
	}
	return false;
}

static bool probe(Bench *bench, uint32_t site, uintptr_t address, bool at_return)
{
	LinkSet *set = site_table_link_set(bench->sites, &PROBE_HANDLER, at_return);
	UprobeLink *link = link_set_open_on_self(set, site, bench->program, address - bench->bias);

	if (link)
		g_ptr_array_add(bench->links, link);
	return link != NULL;
}

/* The best round, since all that can disturb one makes it slower. */
static uint64_t time_calls(void (*function)(void))
{
	uint64_t best_ns = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start_ns = loop_now_ns();

		for (int call = 0; call < CALLS_A_ROUND; call++)
			function();

		uint64_t spent_ns = loop_now_ns() - start_ns;

		best_ns = MIN(best_ns, spent_ns);
	}
	return best_ns / CALLS_A_ROUND;
}

static void measure_latency_as(const Bench *bench, uint16_t owner)
{
	volatile struct probe_site *entry = site_table_row(bench->sites, SITE_ENTRY);

	programs_replay(bench->programs, REPLAY_SO_FAR);
	entry->site.roles = ROLE_ENTRY | ROLE_OPENS | ROLE_HAS_EXITS;
	entry->hooks[0].bits =
		(union hook){.probe = owner, .flags = HOOK_ON | HOOK_OPENS_CALL | HOOK_LATENCY}.bits;
	time_calls(idle_emulated);
	programs_replay(bench->programs, REPLAY_SO_FAR);
	entry->hooks[0].bits = 0;
}

static void note_floor(void *data, const void *key_bytes, const void *value)
{
	Calibration *calibration = data;
	const struct tally_key *key = key_bytes;
	uint64_t min_ns = (uint64_t)((const struct tally *)value)->min;
	uint64_t *floor_ns = key->owner == OWNER_RETURN_PROBE_FLOOR  ? &calibration->return_probe_floor_ns
	                     : key->owner == OWNER_RETURN_SITE_FLOOR ? &calibration->return_site_floor_ns
	                                                             : NULL;

	if (floor_ns && key->kind == TALLY_DURATION)
		*floor_ns = MIN(*floor_ns ?: min_ns, min_ns);
}

static void measure(Bench *bench, Calibration *calibration)
{
	if (!probe(bench, SITE_ENTRY, (uintptr_t)idle_emulated, false) ||
	    !probe(bench, SITE_STEPPED, (uintptr_t)idle_stepped, false))
		return;
	calibration->emulated_ns = time_calls(idle_emulated);
	calibration->stepped_ns = time_calls(idle_stepped);
	if (uprobe_returns_are_safe() && probe(bench, SITE_ENTRY, (uintptr_t)idle_emulated, true)) {
		uint64_t both_ns = time_calls(idle_emulated);

		calibration->return_probe_ns = both_ns - MIN(both_ns, calibration->emulated_ns);
		measure_latency_as(bench, OWNER_RETURN_PROBE_FLOOR);
	}
	/* The return site comes first, so it is the one that closes the calls from here on. */
	((volatile struct site *)site_table_row(bench->sites, SITE_RETURN))->roles = ROLE_RETURN;
	if (probe(bench, SITE_RETURN, (uintptr_t)idle_emulated_return, false))
		measure_latency_as(bench, OWNER_RETURN_SITE_FLOOR);
	map_walk(programs_map(bench->programs, "tallies"), sizeof(struct tally_key), sizeof(struct tally),
	         note_floor, calibration);
}

Calibration calibration_run(Programs *programs, SiteTable *sites)
{
	g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func((GDestroyNotify)uprobe_link_retire);
	Bench bench = {.programs = programs, .sites = sites, .links = links};
	Calibration calibration = {0};

	if (open_own_program(&bench))
		measure(&bench, &calibration);
	module_close(bench.program);
	return calibration;
}
