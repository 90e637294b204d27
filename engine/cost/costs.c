#include "engine/cost/costs.h"

#include "engine/cost/governor.h"
#include "engine/system/arrays.h"

typedef struct {
	struct cost total;
	struct cost charged;
	uint32_t payers[2]; /* the probes that share it: those with breakpoints, and those between slices */
} Source;

struct Costs {
	CostsOptions options;
	bool is_calibrated;
	Calibration calibration;
	GHashTable *sources; /* by COST_SOURCE() */
	Spending profiles_spent[PROFILE_KINDS][WINDOWS];
	Governor *governor;
};

static void charge(void *data);

Costs *costs_new(CostsOptions options)
{
	Costs *costs = g_new0(Costs, 1);

	costs->options = options;
	costs->sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	costs->governor = governor_new(&costs->options, (Meter){charge, costs->profiles_spent, costs});
	return costs;
}

void costs_free(Costs *costs)
{
	if (!costs)
		return;
	governor_free(costs->governor);
	g_hash_table_unref(costs->sources);
	g_free(costs);
}

void costs_on_slicing(Costs *costs, void (*tell)(void *data), void *data)
{
	governor_on_slicing(costs->governor, tell, data);
}

static void read_source(void *data, const void *key, const void *value)
{
	Costs *costs = data;
	void *id = GUINT_TO_POINTER(*(const uint32_t *)key);
	Source *source = g_hash_table_lookup(costs->sources, id);

	if (!source) {
		source = g_new0(Source, 1);
		g_hash_table_insert(costs->sources, id, source);
	}
	source->total = *(const struct cost *)value;
}

static Source *source_of(const Costs *costs, const CostSite *site)
{
	return g_hash_table_lookup(costs->sources, GUINT_TO_POINTER(site->source));
}

static uint64_t trap_ns(const Costs *costs, Trap trap)
{
	const uint64_t traps[] = {
		[TRAP_UNMEASURED] = 0,
		[TRAP_EMULATED] = costs->calibration.emulated_ns,
		[TRAP_STEPPED] = costs->calibration.stepped_ns,
		[TRAP_RETURN_PROBE] = costs->calibration.return_probe_ns,
	};

	return traps[trap];
}

static void cost_sites_free(void *sites)
{
	if (sites)
		g_array_unref(sites);
}

static bool is_off(const TracedProbe *probe)
{
	return probe && probe->slicing.phase == SLICE_OFF;
}

/* The CostSites of each attached probe, by its id, having counted each source's payers. A profile shares
 * none. */
static GPtrArray *collect_cost_sites(const Costs *costs)
{
	const GPtrArray *probes = probe_table_all(costs->options.probes);
	GPtrArray *all = g_ptr_array_new_full(probes->len, cost_sites_free);

	for (guint id = 0; id < probes->len; id++) {
		GArray *sites =
			probes->pdata[id] ? probe_table_cost_sites(costs->options.probes, probes->pdata[id]) : NULL;

		ARRAY_FOREACH (const CostSite, site, sites) {
			if (source_of(costs, site))
				source_of(costs, site)->payers[is_off(probes->pdata[id])]++;
		}
		g_ptr_array_add(all, sites);
	}
	return all;
}

/* A probe that is off pays for breakpoints that are on their way out, unless they stay for another probe. */
static Spending add_spent(const Costs *costs, const GArray *sites, bool are_off, Spending *windows)
{
	Spending spent = {0};

	ARRAY_FOREACH (const CostSite, site, sites) {
		const Source *source = source_of(costs, site);

		if (!source || (are_off && source->payers[false]))
			continue;

		uint64_t samples = source->total.samples - source->charged.samples;
		uint64_t in_program_ns = source->total.sum_ns - source->charged.sum_ns;

		spent.traps += (double)samples * COST_SAMPLING;
		spent.ns += (double)(samples * trap_ns(costs, site->trap) + in_program_ns) * COST_SAMPLING /
		            MAX(source->payers[are_off], 1);
	}
	for (CostWindow window = 0; window < WINDOWS; window++)
		windows[window] = (Spending){windows[window].ns + spent.ns, windows[window].traps + spent.traps};
	return spent;
}

static void settle(G_GNUC_UNUSED void *id, void *value, G_GNUC_UNUSED void *data)
{
	Source *source = value;

	*source = (Source){.total = source->total, .charged = source->total};
}

static void charge(void *data)
{
	Costs *costs = data;
	const CostsOptions *options = &costs->options;

	if (!programs_settings(options->programs)->has_new_costs)
		return;
	programs_settings(options->programs)->has_new_costs = false;
	map_walk(programs_map(options->programs, "costs"), sizeof(uint32_t), sizeof(struct cost), read_source,
	         costs);

	g_autoptr(GPtrArray) all = collect_cost_sites(costs);

	for (guint id = 0; id < all->len; id++) {
		TracedProbe *probe = probe_table_get(options->probes, id);
		double traps = probe ? add_spent(costs, all->pdata[id], is_off(probe), probe->spent).traps : 0;

		if (probe && !traced_probe_is_resting(probe))
			probe->slicing.unread.seen += traps;
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		g_autoptr(GArray) sites = options->profiles.cost_sites(options->profiles.self, kind);

		add_spent(costs, sites, false, costs->profiles_spent[kind]);
	}
	g_hash_table_foreach(costs->sources, settle, NULL);
}

/* A hit at one of the sites that play a part, weighted by how often each is taken. */
static uint64_t mean_hit_ns(const Costs *costs, const GArray *sites, CostPart part)
{
	uint64_t unsampled_ns = 0;
	struct cost sum = {0};

	ARRAY_FOREACH (const CostSite, site, sites) {
		const Source *source = source_of(costs, site);

		if (site->part != part)
			continue;
		unsampled_ns = MAX(unsampled_ns, trap_ns(costs, site->trap));
		if (source) {
			sum.samples += source->total.samples;
			sum.sum_ns += source->total.sum_ns + source->total.samples * trap_ns(costs, site->trap);
		}
	}
	return sum.samples ? sum.sum_ns / sum.samples : unsampled_ns;
}

/* Whether a site counts: once some that play its part have been sampled, only those do. */
static bool is_taken(const Costs *costs, const GArray *sites, const CostSite *site)
{
	if (source_of(costs, site))
		return true;
	ARRAY_FOREACH (const CostSite, other, sites) {
		if (other->part == site->part && source_of(costs, other))
			return false;
	}
	return true;
}

static uint64_t samples_at(const Costs *costs, const CostSite *cost_site)
{
	const Source *source = source_of(costs, cost_site);

	return source ? source->total.samples : 0;
}

/*
 * The traps between entry and return that calls take as a rule, such as the entry of a function that this one
 * runs on into. Those are the sites that are hit about as often as the entry.
 */
static uint64_t on_the_way_ns(const Costs *costs, const GArray *cost_sites)
{
	uint64_t calls = 0, sum_ns = 0;

	ARRAY_FOREACH (const CostSite, cost_site, cost_sites)
		calls += cost_site->part == COST_AT_ENTRY ? samples_at(costs, cost_site) : 0;
	ARRAY_FOREACH (const CostSite, cost_site, cost_sites) {
		uint64_t hits = samples_at(costs, cost_site);

		if (cost_site->part == COST_ON_THE_WAY && 2 * hits > calls && hits < 2 * calls)
			sum_ns += trap_ns(costs, cost_site->trap);
	}
	return sum_ns;
}

/*
 * A single-stepped entry adds its second trap to what is measured. Where a probe has sites of several sorts,
 * as an indirect function's candidates do, the floor is known only if those that are taken agree.
 */
static uint64_t floor_ns(const Costs *costs, const GArray *sites)
{
	const Calibration *calibration = &costs->calibration;
	unsigned entries = 0, returns = 0; /* a bit for each Trap */

	ARRAY_FOREACH (const CostSite, site, sites) {
		if (site->trap == TRAP_UNMEASURED && site->part != COST_ON_THE_WAY)
			return 0;
		if (site->part != COST_ON_THE_WAY && is_taken(costs, sites, site))
			*(site->part == COST_AT_ENTRY ? &entries : &returns) |= 1U << site->trap;
	}
	if (!returns || entries & (entries - 1))
		return 0;
	return (returns & 1U << TRAP_RETURN_PROBE ? calibration->return_probe_floor_ns
	                                          : calibration->return_site_floor_ns) +
	       on_the_way_ns(costs, sites) +
	       (entries & 1U << TRAP_STEPPED
	            ? calibration->stepped_ns - MIN(calibration->stepped_ns, calibration->emulated_ns)
	            : 0);
}

static void refresh_probe(const Costs *costs, TracedProbe *probe, uint64_t interval_ns)
{
	g_autoptr(GArray) sites = probe_table_cost_sites(costs->options.probes, probe);

	probe->shown.cost = meter_take(&probe->spent[WINDOW_REFRESH], interval_ns).ns;
	if (array_length(sites) == 0)
		return;
	probe->shown.cost_ns =
		mean_hit_ns(costs, sites, COST_AT_ENTRY) + mean_hit_ns(costs, sites, COST_AT_RETURN);
	if (probe->shown.measures & MEASURE_LATENCY && !probe->shown.end)
		probe->floor_ns = floor_ns(costs, sites);
}

void costs_refresh(Costs *costs, uint64_t interval_ns)
{
	const CostsOptions *options = &costs->options;
	const GPtrArray *probes = probe_table_all(options->probes);

	if (!costs->is_calibrated)
		return;
	charge(costs);
	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id])
			refresh_probe(costs, probes->pdata[id], interval_ns);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		options->profiles.set_cost(options->profiles.self, kind,
		                           meter_take(&costs->profiles_spent[kind][WINDOW_REFRESH], interval_ns).ns);
}

static bool has_timings(const ProbeTable *table)
{
	const GPtrArray *probes = probe_table_all(table);

	for (guint id = 0; id < probes->len; id++)
		if (probes->pdata[id] &&
		    ((const TracedProbe *)probes->pdata[id])->shown.measures & (MEASURE_LATENCY | MEASURE_INSIDE))
			return true;
	return false;
}

static bool has_profiles(const CostedProfiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		g_autoptr(GArray) sites = profiles->cost_sites(profiles->self, kind);

		if (sites)
			return true;
	}
	return false;
}

void costs_reconsider(Costs *costs)
{
	const CostsOptions *options = &costs->options;
	bool has_probes = probe_table_has_attached(options->probes) || has_profiles(&options->profiles);
	bool governs = has_probes && options->settings->max_overhead > 0;

	if (!costs->is_calibrated && has_probes &&
	    (governs || options->always_calibrates || has_timings(options->probes))) {
		costs->calibration = calibration_run(options->programs, options->sites);
		costs->is_calibrated = true;
		programs_settings(options->programs)->trap_ns[false] = costs->calibration.emulated_ns;
		programs_settings(options->programs)->trap_ns[true] = costs->calibration.stepped_ns;
		programs_settings(options->programs)->samples_cost = true;
	}
	governor_switch(costs->governor, governs);
}
