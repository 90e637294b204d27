#include "engine/cost/costs.h"

#include "engine/system/arrays.h"
#include "engine/system/loop.h"

#define GOVERNOR_PERIOD_NS (300 * NS_PER_MS)

/* The display and the governor each look at the time since they last did. */
typedef enum {
	WINDOW_REFRESH,
	WINDOW_GOVERNOR,
	WINDOWS,
} Window;

typedef struct {
	struct cost total;
	struct cost before[WINDOWS];
	uint32_t payers; /* the probes that share it */
} Source;

struct Costs {
	CostsOptions options;
	bool is_calibrated;
	Calibration calibration;
	GHashTable *sources; /* by COST_SOURCE() */
	GSource *governor;
	uint64_t governed_ns;
};

Costs *costs_new(CostsOptions options)
{
	Costs *costs = g_new0(Costs, 1);

	costs->options = options;
	costs->sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return costs;
}

void costs_free(Costs *costs)
{
	if (!costs)
		return;
	loop_cancel(&costs->governor);
	g_hash_table_unref(costs->sources);
	g_free(costs);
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

static void read_sources(Costs *costs)
{
	const Programs *programs = costs->options.programs;

	if (!programs_settings(programs)->has_new_costs)
		return;
	programs_settings(programs)->has_new_costs = false;
	map_walk(programs_map(programs, "costs"), sizeof(uint32_t), sizeof(struct cost), read_source, costs);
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
				source_of(costs, site)->payers++;
		}
		g_ptr_array_add(all, sites);
	}
	return all;
}

static double spent_ns(const Costs *costs, const GArray *sites, Window window)
{
	double spent = 0;

	ARRAY_FOREACH (const CostSite, site, sites) {
		const Source *source = source_of(costs, site);

		if (!source)
			continue;

		uint64_t samples = source->total.samples - source->before[window].samples;
		uint64_t in_program_ns = source->total.sum_ns - source->before[window].sum_ns;

		spent += (double)(samples * trap_ns(costs, site->trap) + in_program_ns) * COST_SAMPLING /
		         MAX(source->payers, 1);
	}
	return spent;
}

static double profile_spent_ns(const Costs *costs, ProfileKind kind, Window window)
{
	g_autoptr(GArray) sites = costs->options.profiles.cost_sites(costs->options.profiles.self, kind);

	return spent_ns(costs, sites, window);
}

static void close_window(G_GNUC_UNUSED void *id, void *value, void *window)
{
	Source *source = value;

	source->before[GPOINTER_TO_INT(window)] = source->total;
	source->payers = 0;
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

void costs_refresh(Costs *costs, uint64_t interval_ns)
{
	if (!costs->is_calibrated)
		return;
	read_sources(costs);

	g_autoptr(GPtrArray) all = collect_cost_sites(costs);

	for (guint id = 0; id < all->len; id++) {
		TracedProbe *probe = probe_table_get(costs->options.probes, id);
		const GArray *sites = all->pdata[id];

		if (probe)
			probe->shown.cost = spent_ns(costs, sites, WINDOW_REFRESH) / (double)MAX(interval_ns, 1);
		if (!probe || array_length(sites) == 0)
			continue;
		probe->shown.cost_ns =
			mean_hit_ns(costs, sites, COST_AT_ENTRY) + mean_hit_ns(costs, sites, COST_AT_RETURN);
		if (probe->shown.measures & MEASURE_LATENCY && !probe->shown.end)
			probe->floor_ns = floor_ns(costs, sites);
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		costs->options.profiles.set_cost(costs->options.profiles.self, kind,
		                                 profile_spent_ns(costs, kind, WINDOW_REFRESH) /
		                                     (double)MAX(interval_ns, 1));
	g_hash_table_foreach(costs->sources, close_window, GINT_TO_POINTER(WINDOW_REFRESH));
}

static char *describe_excess(const CostsOptions *options, double share)
{
	return g_strdup_printf("for costing %.0f%% of a CPU, over the budget of %g%%", share * 100,
	                       options->settings->max_overhead * 100);
}

static void govern_profiles(const Costs *costs, uint64_t period_ns)
{
	const CostsOptions *options = &costs->options;

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		double share = profile_spent_ns(costs, kind, WINDOW_GOVERNOR) / (double)period_ns;

		if (share <= options->settings->max_overhead)
			continue;

		g_autofree char *reason = describe_excess(options, share);

		options->profiles.pause(options->profiles.self, kind, reason);
	}
}

static void pause_probes(const CostsOptions *options, GArray *changes, const GArray *shares)
{
	probe_table_apply(options->probes, changes);
	for (guint i = 0; i < changes->len; i++) {
		Probe *shown = &g_array_index(changes, ProbeChange, i).probe->shown;
		g_autofree char *reason = describe_excess(options, g_array_index(shares, double, i));
		g_autofree char *note = g_strconcat("detached ", reason, NULL);

		shown->state = PROBE_PAUSED;
		shown->note = store_text(options->store, note);
		notices_add(options->notices, NOTICE_WARNING, "%s was %s", shown->name, note);
	}
}

static void govern(void *data)
{
	Costs *costs = data;
	const CostsOptions *options = &costs->options;
	uint64_t since_ns = costs->governed_ns;

	costs->governed_ns = loop_now_ns();
	read_sources(costs);

	g_autoptr(GPtrArray) all = collect_cost_sites(costs);
	g_autoptr(GArray) changes = probe_changes_new();
	g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(double));

	for (guint id = 0; id < all->len && since_ns && !options->run->finished; id++) {
		TracedProbe *probe = probe_table_get(options->probes, id);
		double share =
			spent_ns(costs, all->pdata[id], WINDOW_GOVERNOR) / (double)(costs->governed_ns - since_ns);

		if (share > options->settings->max_overhead && !probe->is_over_budget_by_choice) {
			g_array_append_vals(changes, &(ProbeChange){.probe = probe}, 1);
			g_array_append_val(shares, share);
		}
	}
	if (since_ns && !options->run->finished)
		govern_profiles(costs, costs->governed_ns - since_ns);
	g_hash_table_foreach(costs->sources, close_window, GINT_TO_POINTER(WINDOW_GOVERNOR));
	pause_probes(options, changes, shares);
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
	if (!governs) {
		loop_cancel(&costs->governor);
	} else if (!costs->governor) {
		costs->governed_ns = 0;
		govern(costs);
		costs->governor = loop_every(options->context, GOVERNOR_PERIOD_NS, govern, costs);
	}
}
