#include "engine/cost/slices.h"

#include "engine/cost/closing.h"
#include "engine/cost/slowdown.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

/* A round is a slice and the gap after it. It is longer where links take long, or are needed for many. */
#define SHORTEST_ROUND_NS (500 * NS_PER_MS)
#define ROUND_FOR_EACH_PROCESS_NS (50 * NS_PER_MS)
#define ROUND_IN_ATTACHMENTS 20
#define SHORTEST_SLICE_NS (10 * NS_PER_MS)
#define LONGEST_GAP_NS (10 * NS_PER_SECOND)
#define GAP_SPREAD 0.5
#define FIRST_SLICE_NOTICE_NS (5 * NS_PER_MS)
/* The part of the budget that is aimed at, since some intervals have a slice more than others. */
#define AIM 0.7
/* Slices grow only slowly when a probe becomes cheaper, since its load may be back in a moment. */
#define PEAK_FADING 0.8
/* The governor may have seen only the start of a newcomer's load. */
#define NEWCOMER_CAUTION 4
#define CHEAP_SLICES_TO_LEAVE 4
#define DEAR_ROUNDS_TO_GIVE_UP 3

typedef struct {
	uint16_t id;
	bool is_in_slice;
	bool is_new;
	double peak;           /* its share of a CPU while it is on */
	double round_ns;       /* what it has cost between the last slice and this one */
	uint64_t revisable_ns; /* its time off from here on is estimated from its next slice */
	unsigned cheap_slices; /* these two in a row */
	unsigned dear_rounds;
} Member;

struct Slices {
	const CostsOptions *options;
	Meter meter;
	SlicePolicy policy;
	GArray *members;
	Closing *closing;
	UsageWatch *watch;
	Usage within;
	Usage between;
	GSource *timer;
	uint64_t opened_ns;
	uint64_t attaching_ns; /* what the last slice took to open */
	uint64_t mean_gap_ns;  /* that the last one was drawn around */
};

Slices *slices_new(const CostsOptions *options, Meter meter, SlicePolicy policy)
{
	Slices slices = {.options = options,
	                 .meter = meter,
	                 .policy = policy,
	                 .members = g_array_new(FALSE, FALSE, sizeof(Member)),
	                 .closing = closing_new(options, meter),
	                 .watch = usage_watch_new(options->programs)};

	return g_memdup2(&slices, sizeof(slices));
}

void slices_free(Slices *slices)
{
	if (!slices)
		return;
	loop_cancel(&slices->timer);
	closing_free(slices->closing);
	usage_watch_free(slices->watch);
	g_array_unref(slices->members);
	g_free(slices);
}

static TracedProbe *probe_of(const Slices *slices, const Member *member)
{
	return probe_table_get(slices->options->probes, member->id);
}

/* Drops the probes that are no longer sliced. False, with the schedule stopped, if that leaves none. */
static bool keep_members(Slices *slices)
{
	for (guint i = slices->members->len; i-- > 0;) {
		const TracedProbe *probe = probe_of(slices, &g_array_index(slices->members, Member, i));

		if (!probe || probe->slicing.phase == SLICE_NONE || slices->options->run->finished)
			g_array_remove_index_fast(slices->members, i);
	}
	if (slices->members->len == 0)
		loop_cancel(&slices->timer);
	return slices->members->len > 0;
}

static void schedule(Slices *slices, double in_ns, LoopCallback *step)
{
	loop_cancel(&slices->timer);
	slices->timer = loop_every(slices->options->context, (uint64_t)in_ns, step, slices);
}

static double round_ns(const Slices *slices)
{
	return (double)MAX(MAX(SHORTEST_ROUND_NS, slices->attaching_ns * ROUND_IN_ATTACHMENTS),
	                   usage_watch_processes(slices->watch) * ROUND_FOR_EACH_PROCESS_NS);
}

static double allowance(const Slices *slices)
{
	return slices->options->settings->max_overhead * AIM;
}

static void open_slice(void *data);

static void end_gap(void *data)
{
	Slices *slices = data;

	ARRAY_FOREACH (const Member, member, slices->members) {
		if (member->is_new) {
			slices->policy.before_first_slice(slices->policy.data);
			schedule(slices, FIRST_SLICE_NOTICE_NS, open_slice);
			return;
		}
	}
	open_slice(slices);
}

/* A gap of fixed length could keep step with the program, and always miss the same part of its work. */
static void begin_gap(Slices *slices, double mean_ns)
{
	slices->mean_gap_ns = (uint64_t)mean_ns;
	schedule(slices, mean_ns * g_random_double_range(1 - GAP_SPREAD, 1 + GAP_SPREAD), end_gap);
}

/*
 * A slice stands for some time after it, which was settled before it was seen, and for the rest of the gap
 * before it. A costly slice brings a long gap, so it would count for too much if it stood for all of that.
 */
static void estimate_from_slice(const Slices *slices, Member *member, double missing, uint64_t now_ns)
{
	Slicing *slicing = &probe_of(slices, member)->slicing;
	uint64_t from_ns = MAX(member->revisable_ns, slices->options->run->started_ns);

	if (from_ns < slices->opened_ns)
		slicing->unread.missed += (missing - slicing->missing) * (double)(slices->opened_ns - from_ns);
	slicing->missing = missing;
	member->revisable_ns = now_ns + slices->mean_gap_ns / 2;
}

/* Gives the gap that would pay for the member's last round. */
static double end_slice_of(Slices *slices, Member *member, uint64_t now_ns, Slowdown slowdown)
{
	TracedProbe *probe = probe_of(slices, member);
	uint64_t slice_ns = now_ns - slices->opened_ns;
	Spending pace = meter_take(&probe->spent[WINDOW_SLICES], slice_ns);
	double gap_ns = (member->round_ns + pace.ns * (double)slice_ns) / allowance(slices) - (double)slice_ns;
	bool is_cheap = pace.ns * slowdown.factor < allowance(slices);

	estimate_from_slice(slices, member, pace.traps * slowdown.factor, now_ns);
	probe->slicing.last_slice = pace.traps * (double)slice_ns;
	if (!is_cheap)
		probe->slicing.doubt += slowdown.may_be_low ? 1 : -1;
	member->peak = MAX(pace.ns, member->peak * (member->is_new ? 0 : PEAK_FADING));
	member->is_in_slice = member->is_new = false;
	member->cheap_slices = is_cheap ? member->cheap_slices + 1 : 0;
	member->dear_rounds = gap_ns > MAX(LONGEST_GAP_NS, 2 * round_ns(slices)) ? member->dear_rounds + 1 : 0;
	if (member->cheap_slices >= CHEAP_SLICES_TO_LEAVE)
		probe->slicing.phase = SLICE_NONE;
	else if (member->dear_rounds >= DEAR_ROUNDS_TO_GIVE_UP)
		slices->policy.give_up(slices->policy.data, probe, member->peak, "even the shortest cost too much");
	else
		closing_begin(slices->closing, probe);
	return probe->slicing.phase == SLICE_NONE ? 0 : gap_ns;
}

/* Ends a stretch of the target's usage. */
static void lap(Slices *slices, Usage *usage)
{
	double cost_ns = 0;

	slices->meter.charge(slices->meter.data);
	ARRAY_FOREACH (const Member, member, slices->members)
		cost_ns += probe_of(slices, member)->spent[WINDOW_SLICES].ns;
	usage_watch_lap(slices->watch, cost_ns, usage);
}

static void close_slice(void *data)
{
	Slices *slices = data;

	if (!keep_members(slices))
		return;
	lap(slices, &slices->within);

	uint64_t now_ns = loop_now_ns();
	Slowdown slowdown = slowdown_of(slices->within, slices->between);
	double gap_ns = 0;

	ARRAY_FOREACH (Member, member, slices->members) {
		double needed_ns = member->is_in_slice ? end_slice_of(slices, member, now_ns, slowdown) : 0;

		gap_ns = MAX(gap_ns, MIN(needed_ns, LONGEST_GAP_NS));
	}
	if (keep_members(slices))
		begin_gap(slices, MAX(gap_ns, MAX(round_ns(slices) - (double)(now_ns - slices->opened_ns),
		                                  round_ns(slices) / 2)));
}

/* Those that the kernel no longer takes are given up. */
static void reopen(Slices *slices, GArray *changes, ReadyListener ready)
{
	probe_table_reopen(slices->options->probes, changes, ready);
	ARRAY_FOREACH (const ProbeChange, change, changes) {
		ARRAY_FOREACH (const Member, member, change->error ? slices->members : NULL)
			if (member->id == change->probe->id)
				slices->policy.give_up(slices->policy.data, change->probe, member->peak,
				                       change->error->message);
	}
}

static void add_reopening(GArray *changes, TracedProbe *probe)
{
	if (traced_probe_is_resting(probe))
		g_array_append_vals(changes, &(ProbeChange){.probe = probe, .measures = probe->shown.measures}, 1);
}

/* The traps up to here have counted no hits, and so belong to the gap. */
static void begin_slice(void *data)
{
	Slices *slices = data;

	lap(slices, &slices->between);
	slices->opened_ns = loop_now_ns();
}

static void open_slice(void *data)
{
	Slices *slices = data;
	g_autoptr(GArray) changes = probe_changes_new();
	double dearest = G_MINDOUBLE;

	if (!keep_members(slices))
		return;
	ARRAY_FOREACH (const Member, member, slices->members)
		add_reopening(changes, probe_of(slices, member));

	uint64_t began_ns = loop_now_ns();

	reopen(slices, changes, (ReadyListener){begin_slice, slices});
	if (!keep_members(slices))
		return;
	slices->attaching_ns = slices->opened_ns - began_ns;
	ARRAY_FOREACH (Member, member, slices->members) {
		member->is_in_slice = true;
		member->round_ns = meter_take(&probe_of(slices, member)->spent[WINDOW_SLICES], 1).ns;
		dearest = MAX(dearest, member->peak * (member->is_new ? NEWCOMER_CAUTION : 1));
	}
	schedule(slices, MAX(round_ns(slices) * MIN(allowance(slices) / dearest, 0.5), SHORTEST_SLICE_NS),
	         close_slice);
}

void slices_admit(Slices *slices, TracedProbe *probe, Spending pace)
{
	if (!keep_members(slices)) {
		slices->within = slices->between = (Usage){0};
		lap(slices, NULL);
		begin_gap(slices, round_ns(slices) / 2);
	}
	g_array_append_vals(
		slices->members,
		&(Member){.id = probe->id, .is_new = true, .peak = pace.ns, .revisable_ns = loop_now_ns()}, 1);
	probe->spent[WINDOW_SLICES] = (Spending){0};
	probe->slicing.missing = pace.traps;
	probe->slicing.last_slice = pace.traps * SHORTEST_SLICE_NS;
	closing_begin(slices->closing, probe);
}

void slices_review(Slices *slices)
{
	g_autoptr(GArray) changes = probe_changes_new();
	g_autoptr(GPtrArray) leaving = g_ptr_array_new();

	keep_members(slices);
	ARRAY_FOREACH (Member, member, slices->members) {
		TracedProbe *probe = probe_of(slices, member);

		if (!slices->policy.may_be_sliced(slices->policy.data, probe)) {
			add_reopening(changes, probe);
			g_ptr_array_add(leaving, probe);
		} else if (!member->is_in_slice && probe->slicing.phase == SLICE_OPEN) {
			/* A change has armed it in a gap. */
			member->revisable_ns = loop_now_ns();
			closing_begin(slices->closing, probe);
		}
	}
	if (changes->len)
		reopen(slices, changes, (ReadyListener){slices->meter.charge, slices->meter.data});
	for (guint i = 0; i < leaving->len; i++)
		((TracedProbe *)leaving->pdata[i])->slicing.phase = SLICE_NONE;
	keep_members(slices);
}
