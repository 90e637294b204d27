#include "engine/cost/governor.h"

#include "engine/attach/parts.h"
#include "engine/cost/slices.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

#define PERIOD_NS (300 * NS_PER_MS)

struct Governor {
	const CostsOptions *options;
	Meter meter;
	Slices *slices;
	GSource *timer;
	uint64_t governed_ns;
	void (*on_slicing)(void *data); /* or NULL */
	void *data;
};

/* Why slices would make its figures wrong; NULL if they would not. */
static const char *need_of_every_hit(const CostsOptions *options, const TracedProbe *probe)
{
	if (programs_are_replayed(options->programs))
		return "the basic tier sees hits too late for them";
	if (probe->spec->end)
		return "a span needs every hit";
	if (spec_has_parts(probe->spec))
		return "in() needs every hit";
	if (probe->shown.measures & MEASURE_INSIDE)
		return "timing the calls inside it needs every hit";
	return probe->shown.measures & MEASURE_CALLS ? "the calls beneath explained ones need every hit" : NULL;
}

static bool may_be_sliced(void *data, const TracedProbe *probe)
{
	const CostsOptions *options = ((const Governor *)data)->options;

	return options->settings->max_overhead > 0 && !options->settings->pauses &&
	       !need_of_every_hit(options, probe);
}

static char *describe_excess(const CostsOptions *options, double share, const char *obstacle)
{
	return g_strdup_printf("for costing %.0f%% of a CPU, over the budget of %g%%%s%s", share * 100,
	                       options->settings->max_overhead * 100, obstacle ? "; no slices, since " : "",
	                       obstacle ?: "");
}

/* For a probe that has been detached. */
static void show_paused(const CostsOptions *options, TracedProbe *probe, const char *reason)
{
	g_autofree char *note = g_strconcat("detached ", reason, NULL);

	probe->shown.state = PROBE_PAUSED;
	probe->shown.note = store_text(options->store, note);
	notices_add(options->notices, NOTICE_WARNING, "%s was %s", probe->shown.name, note);
}

static void give_up_slices(void *data, TracedProbe *probe, double share, const char *obstacle)
{
	const CostsOptions *options = ((const Governor *)data)->options;
	g_autoptr(GArray) changes = probe_changes_new();
	g_autofree char *reason = describe_excess(options, share, obstacle);

	probe_table_apply(options->probes, g_array_append_vals(changes, &(ProbeChange){.probe = probe}, 1));
	show_paused(options, probe, reason);
}

static void tell_of_slicing(void *data)
{
	const Governor *governor = data;

	if (governor->on_slicing)
		governor->on_slicing(governor->data);
}

Governor *governor_new(const CostsOptions *options, Meter meter)
{
	Governor *governor = g_new(Governor, 1);

	*governor = (Governor){.options = options, .meter = meter};
	governor->slices =
		slices_new(options, meter, (SlicePolicy){may_be_sliced, give_up_slices, tell_of_slicing, governor});
	return governor;
}

void governor_free(Governor *governor)
{
	if (!governor)
		return;
	loop_cancel(&governor->timer);
	slices_free(governor->slices);
	g_free(governor);
}

void governor_on_slicing(Governor *governor, void (*tell)(void *data), void *data)
{
	governor->on_slicing = tell;
	governor->data = data;
}

static void govern_profiles(const Governor *governor, uint64_t period_ns)
{
	const CostsOptions *options = governor->options;

	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		double share = meter_take(&governor->meter.profiles_spent[kind][WINDOW_GOVERNOR], period_ns).ns;

		if (share <= options->settings->max_overhead)
			continue;

		bool tells_why = kind == PROFILE_LEAKS && !options->settings->pauses;
		g_autofree char *reason = describe_excess(options, share, tells_why ? "leaks need every hit" : NULL);

		options->profiles.pause(options->profiles.self, kind, reason);
	}
}

static void begin_slices(Governor *governor, TracedProbe *probe, Spending pace)
{
	const CostsOptions *options = governor->options;

	if (!probe->slicing.was_announced)
		notices_add(
			options->notices, NOTICE_WARNING,
			"%s costs %.0f%% of a CPU, over the budget of %g%%: it is on in slices, and its figures are "
			"estimates",
			probe->shown.name, pace.ns * 100, options->settings->max_overhead * 100);
	probe->slicing.was_announced = true;
	slices_admit(governor->slices, probe, pace);
}

static void govern_probes(Governor *governor, uint64_t period_ns)
{
	const CostsOptions *options = governor->options;
	const GPtrArray *probes = probe_table_all(options->probes);
	g_autoptr(GArray) pauses = probe_changes_new();
	g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);

	for (guint id = 0; id < probes->len; id++) {
		TracedProbe *probe = probes->pdata[id];
		Spending pace = probe ? meter_take(&probe->spent[WINDOW_GOVERNOR], period_ns) : (Spending){0};

		if (!probe || pace.ns <= options->settings->max_overhead || probe->shown.state != PROBE_ATTACHED ||
		    probe->is_over_budget_by_choice || probe->slicing.phase != SLICE_NONE)
			continue;
		if (may_be_sliced(governor, probe)) {
			begin_slices(governor, probe, pace);
			continue;
		}
		g_array_append_vals(pauses, &(ProbeChange){.probe = probe}, 1);
		g_ptr_array_add(
			reasons, describe_excess(options, pace.ns,
		                             options->settings->pauses ? NULL : need_of_every_hit(options, probe)));
	}
	probe_table_apply(options->probes, pauses);
	for (guint i = 0; i < pauses->len; i++)
		show_paused(options, g_array_index(pauses, ProbeChange, i).probe, reasons->pdata[i]);
}

static void govern_over(Governor *governor, uint64_t period_ns)
{
	if (governor->options->run->finished)
		return;
	governor->meter.charge(governor->meter.data);
	govern_profiles(governor, period_ns);
	govern_probes(governor, period_ns);
	slices_review(governor->slices);
}

static void on_timer(void *data)
{
	Governor *governor = data;
	uint64_t since_ns = governor->governed_ns;

	governor->governed_ns = loop_now_ns();
	govern_over(governor, governor->governed_ns - since_ns);
}

void governor_switch(Governor *governor, bool governs)
{
	slices_review(governor->slices);
	if (!governs) {
		loop_cancel(&governor->timer);
	} else if (!governor->timer) {
		/* What was spent before there was a budget is spread over all time, and so offends no budget. */
		govern_over(governor, UINT64_MAX);
		governor->governed_ns = loop_now_ns();
		governor->timer = loop_every(governor->options->context, PERIOD_NS, on_timer, governor);
	}
}
