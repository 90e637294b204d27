#include "engine/narrow.h"

#include "engine/export/units.h"
#include "engine/measures/estimates.h"
#include "engine/measures/threads.h"
#include "engine/results/threads.h"
#include "engine/system/arrays.h"

/* NULL if no thread is such. */
static const char *label_of(const Tracer *tracer, const Focus *focus)
{
	const Totals *totals = recorder_totals(tracer->recorder);
	g_autoptr(GArray) threads = threads_of_rows(totals->sum->rows, totals->recent->rows);
	uint32_t id = focus->tid ?: focus->pid;
	const Thread *found = NULL;

	ARRAY_FOREACH (const Thread, thread, threads) {
		bool is_such = focus->tid ? thread->tid == id : id ? thread->pid == id : thread->name == focus->name;

		if (is_such && (!found || (thread->tid == id && thread_time_ns(&thread->recent))))
			found = thread;
	}
	if (!found)
		return NULL;

	g_autofree char *label = id ? g_strdup_printf("%s (%s %u)", found->name, focus->tid ? "tid" : "pid", id)
	                            : g_strdup_printf("threads named %s", found->name);

	return store_text(tracer->store, label);
}

static void begin_narrowing(Tracer *tracer, const Focus *focus, const char *label)
{
	volatile struct focus *filter = &programs_settings(tracer->programs)->focus;
	union task_name name =
		threads_kernel_name(profiles_run(tracer->profiles, PROFILE_THREADS), focus->name ?: "");

	filter->tid = focus->tid;
	filter->pid = focus->pid;
	filter->name = name;
	filter->since_ns = loop_now_ns();
	/* What was counted before the filter came on is the whole's. */
	tracer_refresh(tracer);
	tracer->narrowed =
		(Narrowed){*focus, label, recorder_new(tracer->store, g_get_host_name()), tracer->run.refreshed_ns};
	recorder_hand_over_counts(tracer->recorder, tracer->narrowed.recorder);
	estimates_forget(tracer->probe_table);
	events_set_aside(tracer->events, true);
	open_spans_set_aside(tracer->open_spans, filter->since_ns);
}

void tracer_drop_narrowing(Tracer *tracer)
{
	Narrowed *narrowed = &tracer->narrowed;

	if (!narrowed->recorder)
		return;
	events_set_aside(tracer->events, false);
	open_spans_set_aside(tracer->open_spans, 0);
	programs_settings(tracer->programs)->focus.since_ns = 0;
	recorder_hand_over_counts(narrowed->recorder, tracer->recorder);
	recorder_free(narrowed->recorder);
	estimates_forget(tracer->probe_table);
	notices_add(tracer->notices, NOTICE_WARNING,
	            "the whole target's hits, samples and traced waits leave out the %s spent narrowed to %s",
	            units_duration(tracer->run.refreshed_ns - narrowed->since_ns).text, narrowed->label);
	*narrowed = (Narrowed){0};
	tracer_probes_changed(tracer);
}

bool tracer_narrow(Tracer *tracer, const Focus *wanted)
{
	Focus focus = {wanted->tid, wanted->pid, store_text(tracer->store, wanted->name)};
	bool narrows = focus.tid || focus.pid || focus.name;
	const char *label = narrows ? label_of(tracer, &focus) : NULL;
	bool traces_waits = profiles_run(tracer->profiles, PROFILE_OFFCPU)->shown.on;

	if (narrows && (!label || tracee_target(tracer->tracee)->state != TARGET_RUNNING)) {
		notices_add(tracer->notices, NOTICE_ERROR, "%s",
		            label ? "the target is not running, and narrowed results would begin only now"
		                  : "the Threads view lists no such thread or process");
		return true;
	}
	if (label == tracer->narrowed.label)
		return true;
	if (traces_waits && !scope_prepare_stacks(tracer->scope))
		return false;
	/* The waits that are under way end here, and those of the chosen threads begin again. */
	profiles_stop(tracer->profiles, PROFILE_OFFCPU);
	if (tracer->narrowed.recorder)
		tracer_refresh(tracer);
	tracer_drop_narrowing(tracer);
	if (narrows)
		begin_narrowing(tracer, &focus, label);
	if (traces_waits)
		profiles_start(tracer->profiles, PROFILE_OFFCPU, 0);
	tracer_expect_results(tracer);
	tracer_probes_changed(tracer);
	return true;
}

void tracer_label_narrowed(const Tracer *tracer, Snapshot *snapshot)
{
	Profile *leaks = &snapshot->profiles[PROFILE_LEAKS];
	g_autofree char *note =
		g_strjoin("; ", "not narrowed: these are the blocks of the whole target", leaks->note, NULL);

	snapshot->narrowed_to = tracer->narrowed.label;
	snapshot->started_ns = tracer->narrowed.since_ns;
	snapshot->started_unix_ns = snapshot->started_ns + tracer->unix_offset_ns;
	snapshot->elapsed_ns = tracer->run.refreshed_ns - snapshot->started_ns;
	if (leaks->stacks)
		leaks->note = store_text(tracer->store, note);
}
