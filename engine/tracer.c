#include "engine/tracer.h"

#include <malloc.h>

#include "engine/measures/estimates.h"
#include "engine/measures/probe_results.h"
#include "engine/narrow.h"
#include "engine/programs/call_table.h"
#include "engine/results/figures.h"
#include "engine/runtimes.h"
#include "engine/wiring.h"

#define FIRST_RESULTS_NS (400 * NS_PER_MS)
#define SHORTEST_EXACT_NS (100 * NS_PER_MS)
#define LIMIT_POLL_NS (10 * NS_PER_MS)
/* For the last calls within the limit to return. */
#define LIMIT_GRACE_NS NS_PER_SECOND
/* For hits that were under way when tracing stopped. */
#define LAST_HITS_US 2000

bool tracer_catch_up(Tracer *tracer)
{
	if (!tracer->run.finished && safety_review(&tracer->placement.safety, tracer->scope)) {
		probe_table_rearm(tracer->probe_table);
		profiles_note_file(tracer->profiles);
		/* The kernel swaps return addresses until the old links are closed. */
		closer_wait(tracer->closer);
		notices_add(tracer->notices, NOTICE_WARNING,
		            "a file that the target has loaded makes return probes unsafe: returns are now seen at "
		            "the functions' exits, which costs more");
	}
	if (!requests_catch_up(tracer->requests))
		return false;
	tracee_announce_rebuilds(tracer->tracee);
	return true;
}

bool tracer_start_sampling(Tracer *tracer)
{
	/* A binary's samples would be taken on the whole machine, which nobody has asked for. */
	if (!tracer->owes_sampling || !tracer->programs || tracer->run.finished ||
	    tracee_target(tracer->tracee)->kind == TARGET_BINARY)
		return true;
	tracer_restart_idle_clock(tracer);
	if (!profiles_start_sampling(tracer->profiles))
		return false;
	tracer->owes_sampling = false;
	notices_announce(tracer->notices, NEWS_URGENT);
	return true;
}

void tracer_warm_up(Tracer *tracer)
{
	if (tracer->is_warm || !tracer->options->browsing || !tracer->programs || !tracer->catalogue ||
	    tracer->catalogue->len == 0)
		return;
	tracer->is_warm = true;
	scope_prefetch(tracer->scope, PART_ROWS);
	site_table_load(tracer->sites, &PROBE_HANDLER, NULL);
	/* libbpf has read and dropped the kernel's types for each program. */
	malloc_trim(0);
}

bool tracer_can_measure(const Tracer *tracer)
{
	if (tracer->obstacle)
		notices_add_error(tracer->notices, tracer->obstacle);
	else if (tracer->run.finished)
		notices_add(tracer->notices, NOTICE_ERROR,
		            "tracing has stopped at the hit limit: choose the target again to go on");
	return !tracer->obstacle && !tracer->run.finished;
}

static void on_interval(void *tracer)
{
	tracer_refresh(tracer);
}

static void schedule_refresh(Tracer *tracer, uint64_t in_ns)
{
	loop_cancel(&tracer->refresh_timer);
	if (!tracer->run.finished)
		tracer->refresh_timer = loop_every(tracer->context, MAX(in_ns, NS_PER_MS), on_interval, tracer);
}

/*
 * A slice's rows are scaled up, so its interval must hold nothing from the time when the probe was always on.
 * That includes the long calls that began then, and have returned in the first gap.
 */
static void end_exact_interval(void *data)
{
	Tracer *tracer = data;

	if (loop_now_ns() - tracer->run.refreshed_ns >= SHORTEST_EXACT_NS)
		schedule_refresh(tracer, 0);
}

void tracer_restart_idle_clock(Tracer *tracer)
{
	if (!tracer->run.has_measured)
		tracer->run.started_ns = tracer->run.refreshed_ns = loop_now_ns();
}

void tracer_open_gate(Tracer *tracer)
{
	if (!tracer->programs || tracer->run.finished || programs_settings(tracer->programs)->tracing)
		return;
	kernel_probes_refresh(tracer->kernel_probes);
	programs_replay(tracer->programs, REPLAY_SO_FAR);
	tracer->run.started_ns = tracer->run.refreshed_ns = loop_now_ns();
	programs_settings(tracer->programs)->tracing = tracer->run.has_begun = true;
	profiles_begin(tracer->profiles);
}

void tracer_expect_results(Tracer *tracer)
{
	tracer->run.refreshed_ns = loop_now_ns();
	tracer->run.has_measured |= tracee_target(tracer->tracee)->state != TARGET_HELD;
	schedule_refresh(tracer, MIN(tracer->settings->interval_ns,
	                             tracer->options->browsing ? FIRST_RESULTS_NS : UINT64_MAX));
}

static void watch_hit_limit(void *data)
{
	Tracer *tracer = data;
	const volatile struct settings *settings = programs_settings(tracer->programs);

	if (settings->hits_taken < settings->hit_limit)
		return;
	if (!tracer->limit_reached_ns)
		tracer->limit_reached_ns = loop_now_ns();
	if ((!settings->hits_under_way && !call_table_has(tracer->programs, OPEN_PROBED_CALL) &&
	     !call_table_has(tracer->programs, OPEN_SPAN)) ||
	    loop_now_ns() - tracer->limit_reached_ns > LIMIT_GRACE_NS)
		tracer_finish(tracer);
}

Tracer *tracer_new(GMainContext *context, const EngineOptions *options, const EngineSettings *settings,
                   Closer *closer, Notices *notices, const TargetRequest *target, GError **error)
{
	Tracer *tracer = g_new0(Tracer, 1);

	tracer->context = context;
	tracer->options = options;
	tracer->settings = settings;
	tracer->closer = closer;
	tracer->notices = notices;
	tracer->owes_sampling = settings->sampling;
	tracer->store = store_new();
	tracer->unix_offset_ns = (uint64_t)g_get_real_time() * 1000 - loop_now_ns();
	tracer->recorder = recorder_new(tracer->store, g_get_host_name());
	tracer->generated = generated_code_new(tracer->store);
	wiring_make_parts(tracer);
	if (!tracee_open(tracer->tracee, target, error)) {
		tracer_free(tracer);
		return NULL;
	}
	if (tracer->costs)
		costs_on_slicing(tracer->costs, end_exact_interval, tracer);
	if (tracer->programs && options->max_hits)
		tracer->limit_timer = loop_every(context, LIMIT_POLL_NS, watch_hit_limit, tracer);
	tracer->placement.safety = safety_for_target(tracer->placement.target, options->awaits_restarts);
	/* A copy of a stack would not say which return addresses a return probe had taken off it. */
	tracer->placement.safety.bars_stand_ins = programs_are_replayed(tracer->programs);
	tracer->placement.safety.bars_return_probes |= programs_are_replayed(tracer->programs);
	if (tracer->options->browsing && target->kind == TARGET_KERNEL)
		kernel_catalogue_browse(tracer->kernel);
	if (tracer->options->browsing) {
		scope_prefetch(tracer->scope, PART_NAMES);
		scope_prefetch(tracer->scope, PART_DETAILS);
	}
	tracer->run.started_ns = tracer->run.refreshed_ns = loop_now_ns();
	schedule_refresh(tracer, tracer->settings->interval_ns);
	return tracer;
}

void tracer_free(Tracer *tracer)
{
	if (!tracer)
		return;
	if (tracer->programs)
		programs_settings(tracer->programs)->tracing = false;
	loop_cancel(&tracer->refresh_timer);
	loop_cancel(&tracer->limit_timer);
	jcmd_free(tracer->map_request.jcmd);
	wiring_free_parts(tracer);
	generated_code_free(tracer->generated);
	g_clear_pointer(&tracer->outlines, g_array_unref);
	g_clear_pointer(&tracer->offers, offers_unref);
	g_clear_pointer(&tracer->job_verdicts, g_hash_table_unref);
	g_clear_pointer(&tracer->catalogue, g_ptr_array_unref);
	g_clear_pointer(&tracer->published_probes, g_array_unref);
	g_clear_error(&tracer->obstacle);
	recorder_free(tracer->narrowed.recorder);
	recorder_free(tracer->recorder);
	store_unref(tracer->store);
	g_free(tracer);
}

void tracer_configure(Tracer *tracer, const EngineSettings *former)
{
	const EngineSettings *settings = tracer->settings;

	if (settings->interval_ns != former->interval_ns)
		schedule_refresh(tracer, settings->interval_ns);
	if (!tracer->programs)
		return;
	programs_settings(tracer->programs)->by_process = settings->by_process;
	if (settings->sampling != former->sampling)
		tracer->owes_sampling = settings->sampling;
	if (!settings->sampling)
		profiles_stop_sampling(tracer->profiles);
	if (settings->sites_at_entry != former->sites_at_entry)
		probe_table_rearm(tracer->probe_table);
	costs_reconsider(tracer->costs);
}

static Losses read_losses(const Tracer *tracer)
{
	const volatile __u64 *lost = programs_settings(tracer->programs)->lost;

	return (Losses){
		.hits = lost[LOSS_HITS],
		.stacks = lost[LOSS_STACKS] + tallies_unnamed_stacks(tracer->tallies),
		.events = lost[LOSS_EVENTS],
		.calls = lost[LOSS_CALLS],
		.allocations = lost[LOSS_ALLOCATIONS],
		.samples = lost[LOSS_SAMPLES],
	};
}

/* A draft must stay as it is until its successor has been found. */
static void revise_generated_code(Tracer *tracer, bool to_the_end)
{
	if (g_hash_table_size(stack_table_drafts(tracer->stacks)) == 0)
		generated_code_revise(tracer->generated,
		                      (Recorder *[]){tracer->recorder, tracer->narrowed.recorder, NULL}, to_the_end);
	g_clear_pointer(&tracer->published_probes, g_array_unref);
}

static void record_interval(Tracer *tracer, uint64_t now_ns)
{
	uint64_t last_ns = history_extent(recorder_history(tracer->recorder)).to_ns;
	Draft draft = draft_new((TimeRange){MAX(last_ns, tracer->run.started_ns), now_ns});

	programs_replay(tracer->programs, REPLAY_SO_FAR);
	tallies_begin_epoch(tracer->tallies);
	/* At once, so that a sliced probe's traps fall in the same interval as its hits. */
	costs_refresh(tracer->costs, now_ns - tracer->run.refreshed_ns);
	profiles_end_interval(tracer->profiles, now_ns);
	open_calls_refresh(tracer->open_calls);
	open_spans_sweep(tracer->open_spans);
	tallies_read(tracer->tallies);
	kernel_probes_refresh(tracer->kernel_probes);
	insides_refresh(tracer->insides);
	probe_results_read(tracer->probe_table, tracer->tallies, &tracer->run, &draft);
	if (tracee_target(tracer->tracee)->state == TARGET_ENDED)
		estimates_stop(tracer->probe_table);
	open_spans_read(tracer->open_spans, &draft);
	slow_call_reader_read(tracer->slow_calls, &draft);
	profiles_read(tracer->profiles, &draft);

	Losses lost = read_losses(tracer);

	figures_of_losses(&lost, draft.gauges);
	generated_code_read_maps(tracer->generated);
	revise_generated_code(tracer, false);
	generated_code_name(tracer->generated, &draft, stack_table_drafts(tracer->stacks));
	if (tracer->narrowed.recorder)
		focus_record(&tracer->narrowed.focus, tracer->recorder, tracer->narrowed.recorder, draft,
		             tracer->settings->history_bytes);
	else
		recorder_add(tracer->recorder, draft, tracer->settings->history_bytes);
	stack_table_age(tracer->stacks);
	group_table_age(tracer->groups);
}

static void read_results(Tracer *tracer)
{
	uint64_t now_ns = loop_now_ns();

	if (tracer->programs && tracer->run.has_measured && (tracer->run.has_begun || tracer->run.finished))
		record_interval(tracer, now_ns);
	if (tracer->programs) {
		programs_drain(tracer->programs);
		links_settle(tracer->links);
	}
	spaces_tidy(tracer->spaces);
	tracee_refresh(tracer->tracee);
	tracer->interval_ns = now_ns - tracer->run.refreshed_ns;
	tracer->run.refreshed_ns = now_ns;
	tracer->refreshes++;
	tracer_probes_changed(tracer);
}

/* The first samples are few, so the ranking that the console opens on is soon refreshed again. */
static uint64_t next_interval_ns(const Tracer *tracer)
{
	const Profile *samples = &profiles_run(tracer->profiles, PROFILE_CPU)->shown;
	uint64_t early_ns = MAX((loop_now_ns() - tracer->run.started_ns) / 2, FIRST_RESULTS_NS);

	return MIN(tracer->settings->interval_ns, samples->on && samples->automatic ? early_ns : UINT64_MAX);
}

void tracer_refresh(Tracer *tracer)
{
	if (tracer->run.finished)
		return;
	schedule_refresh(tracer, next_interval_ns(tracer));
	read_results(tracer);
}

void tracer_name_samples(Tracer *tracer)
{
	g_autoptr(GHashTable) successors = stack_table_revise(tracer->stacks, tracer->run.finished);

	if (g_hash_table_size(successors) > 0)
		recorder_replace_paths(tracer->recorder, profile_owner(PROFILE_CPU), successors);
	if (g_hash_table_size(successors) > 0 && tracer->narrowed.recorder)
		recorder_replace_paths(tracer->narrowed.recorder, profile_owner(PROFILE_CPU), successors);
	revise_generated_code(tracer, tracer->run.finished);
	notices_announce(tracer->notices, NEWS_STREAMING);
}

void tracer_probes_changed(Tracer *tracer)
{
	g_clear_pointer(&tracer->published_probes, g_array_unref);
	notices_announce(tracer->notices, NEWS_URGENT);
}

void tracer_clear(Tracer *tracer)
{
	tracer->run.started_ns = tracer->run.refreshed_ns = loop_now_ns();
	if (tracer->programs) {
		programs_replay(tracer->programs, REPLAY_SO_FAR);
		tallies_clear(tracer->tallies);
		open_spans_forget(tracer->open_spans, NULL);
		slow_call_reader_clear(tracer->slow_calls);
		programs_settings(tracer->programs)->results_epoch++;
		events_clear(tracer->events);
		process_tree_clear(tracer->tree);
		for (int kind = 0; kind < LOSS_KINDS; kind++)
			programs_settings(tracer->programs)->lost[kind] = 0;
	}
	probe_table_prune(tracer->probe_table);
	recorder_clear(tracer->recorder);
	if (tracer->narrowed.recorder) {
		recorder_clear(tracer->narrowed.recorder);
		tracer->narrowed.since_ns = tracer->run.started_ns;
	}
	probe_results_clear(tracer->probe_table);
	insides_clear(tracer->insides);
	profiles_clear(tracer->profiles);
	tracee_refresh(tracer->tracee);
	schedule_refresh(tracer, tracer->settings->interval_ns);
	tracer_probes_changed(tracer);
}

static void stop_tracing(volatile struct settings *settings)
{
	uint64_t deadline_ns = loop_now_ns() + LIMIT_GRACE_NS;

	settings->tracing = false;
	do
		g_usleep(LAST_HITS_US);
	while (settings->hits_under_way && loop_now_ns() < deadline_ns);
}

void tracer_finish(Tracer *tracer)
{
	if (tracer->run.finished)
		return;
	tracer->run.finished = true;
	loop_cancel(&tracer->refresh_timer);
	loop_cancel(&tracer->limit_timer);
	if (tracer->programs) {
		programs_replay(tracer->programs, REPLAY_SO_FAR);
		stop_tracing(programs_settings(tracer->programs));
		links_audit_once_more(tracer->links);
	}
	read_results(tracer);
	if (tracer->programs) {
		tracer_name_samples(tracer);
		tracer_warn_of_advice(tracer);
		events_flush(tracer->events);
	}
	tracer_drop_narrowing(tracer);
}

static GPtrArray *list_catalogue(const Scope *scope, const KernelCatalogue *kernel)
{
	GPtrArray *catalogue = g_ptr_array_new_with_free_func((GDestroyNotify)point_list_unref);

	for (guint i = 0; i < scope->members->len; i++) {
		const Image *image = scope->members->pdata[i];

		if (image->points)
			g_ptr_array_add(catalogue, point_list_ref(image->points));
	}
	kernel_catalogue_publish(kernel, catalogue);
	return catalogue;
}

Snapshot *tracer_snapshot(Tracer *tracer)
{
	Snapshot *snapshot = snapshot_new(tracer->store);
	const Recorder *recorder = tracer->narrowed.recorder ?: tracer->recorder;
	g_autofree char *progress = images_describe_progress(tracer->images);

	if (tracer->stacks && stack_table_awaits_names(tracer->stacks) && !progress)
		progress = g_strdup("reading the names of sampled functions");
	if (!tracer->catalogue)
		tracer->catalogue = list_catalogue(tracer->scope, tracer->kernel);
	if (!tracer->published_probes)
		tracer->published_probes =
			probe_results_publish(tracer->probe_table, recorder, &tracer->run, tracer->store);
	tracee_publish(tracer->tracee, snapshot);
	profiles_publish(tracer->profiles, snapshot);
	tracer_publish_advice(tracer, snapshot);
	figures_fill_run(snapshot, recorder_totals(recorder));
	snapshot->history = g_ptr_array_ref(recorder_history(recorder));
	snapshot->catalogue = g_ptr_array_ref(tracer->catalogue);
	snapshot->probes = g_array_ref(tracer->published_probes);
	snapshot->offers = offers_ref(tracer->offers);
	snapshot->job_verdicts = tracer->job_verdicts ? g_hash_table_ref(tracer->job_verdicts) : NULL;
	snapshot->outlines = tracer->outlines ? g_array_ref(tracer->outlines) : NULL;
	snapshot->refreshes = tracer->refreshes;
	snapshot->finished = tracer->run.finished;
	snapshot->progress = store_text(tracer->store, progress ?: kernel_catalogue_progress(tracer->kernel));
	snapshot->obstacle = tracer->obstacle ? store_text(tracer->store, tracer->obstacle->message) : NULL;
	snapshot->started_ns = tracer->run.started_ns;
	snapshot->started_unix_ns = tracer->run.started_ns + tracer->unix_offset_ns;
	snapshot->is_basic = programs_are_replayed(tracer->programs);
	snapshot->host = store_text(tracer->store, g_get_host_name());
	snapshot->elapsed_ns = tracer->run.refreshed_ns - tracer->run.started_ns;
	snapshot->interval_ns = tracer->interval_ns;
	if (tracer->programs) {
		snapshot->lost = read_losses(tracer);
		snapshot->timeline = events_publish(tracer->events);
	}
	if (tracer->narrowed.recorder)
		tracer_label_narrowed(tracer, snapshot);
	return snapshot;
}
