#include "engine/tracer.h"

#include <malloc.h>

#include "engine/attach/kernel_backend.h"
#include "engine/attach/plans.h"
#include "engine/attach/probe_table.h"
#include "engine/attach/requests.h"
#include "engine/cost/costs.h"
#include "engine/kernel/catalogue.h"
#include "engine/measures/events.h"
#include "engine/measures/inside/insides.h"
#include "engine/measures/open_calls.h"
#include "engine/measures/probe_results.h"
#include "engine/measures/profiles.h"
#include "engine/measures/slow_calls.h"
#include "engine/measures/tallies.h"
#include "engine/programs/call_table.h"
#include "engine/results/figures.h"
#include "engine/stacks/stack_table.h"
#include "engine/stacks/unwind_tables.h"
#include "engine/tracee/process_tree.h"
#include "engine/tracee/tracee.h"
#include "symbols/hazards/loading.h"

#define FIRST_RESULTS_NS (400 * NS_PER_MS)
#define LIMIT_POLL_NS (10 * NS_PER_MS)
/* For the last calls within the limit to return. */
#define LIMIT_GRACE_NS NS_PER_SECOND
/* For hits that were under way when tracing stopped. */
#define LAST_HITS_US 2000

static void on_image_read(void *data, Image *image, const GArray *rows)
{
	Tracer *tracer = data;

	if (rows && tracer->programs)
		unwind_tables_upload(tracer->programs, image, rows);
	if (!rows)
		g_clear_pointer(&tracer->catalogue, g_ptr_array_unref);
	notices_announce(tracer->notices, image == tracer->scope->executable ? NEWS_URGENT : NEWS_STREAMING);
}

static void on_kernel_read(void *data)
{
	Tracer *tracer = data;

	g_clear_pointer(&tracer->catalogue, g_ptr_array_unref);
	notices_announce(tracer->notices, NEWS_URGENT);
}

static void on_new_file(void *data, Image *image)
{
	Tracer *tracer = data;

	scope_add(tracer->scope, image);
	if (tracer->options->browsing)
		images_prefetch(tracer->images, image, PART_NAMES);
	if (tracer->scope->wants_stacks)
		images_prefetch(tracer->images, image, PART_ROWS);
	profiles_note_file(tracer->profiles);
}

static void on_code_remapped(void *data, uint32_t pid, Image *image, const MappedCode *code)
{
	Tracer *tracer = data;

	if (!tracer->links)
		return;
	/* The loader makes the code of a file with text relocations writable for a moment. */
	if (code->writable && code->inode && !loading_has_text_relocations(image->module))
		links_note_writable(tracer->links, pid, image, code->offset, code->end - code->start);
	links_audit_process(tracer->links, pid);
}

static void on_link_trouble(void *data, const GPtrArray *warnings)
{
	Tracer *tracer = data;

	for (guint i = 0; i < warnings->len; i++)
		notices_add(tracer->notices, NOTICE_WARNING, "%s", (const char *)warnings->pdata[i]);
	probe_table_note_troubles(tracer->probe_table);
}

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
	if ((!settings->hits_under_way && !call_table_has(tracer->programs, OPEN_PROBED_CALL)) ||
	    loop_now_ns() - tracer->limit_reached_ns > LIMIT_GRACE_NS)
		tracer_finish(tracer);
}

static void on_process_change(void *data, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	const Tracer *tracer = data;

	profiles_note_process(tracer->profiles, change, pid, time_ns);
}

static void on_process_exit(void *data, uint32_t pid, int status)
{
	Tracer *tracer = data;

	if (probe_table_has_opened_calls(tracer->probe_table))
		g_hash_table_add(tracer->exiting, GUINT_TO_POINTER(pid));
	tracee_note_exit(tracer->tracee, pid, status);
}

static void on_tracee_end(void *data)
{
	Tracer *tracer = data;

	/* Batch mode prints a table for each refresh, and is about to ask for the final one. */
	if (tracer->options->browsing)
		tracer_refresh(tracer);
}

static bool prepare_measures(void *data, const TracedProbe *probe, Arming *arming, GError **error)
{
	const Tracer *tracer = data;

	if (arming->measures & MEASURE_EVENTS && !events_start(tracer->events, error))
		return false;
	insides_prepare(tracer->insides, probe, arming);
	return true;
}

static void list_cost_sites(void *data, const TracedProbe *probe, GArray *cost_sites)
{
	const Tracer *tracer = data;

	if (probe->shown.measures & MEASURE_INSIDE)
		insides_list_cost_sites(tracer->insides, probe, cost_sites);
}

static void on_probes_applied(void *data)
{
	Tracer *tracer = data;

	insides_follow_probes(tracer->insides);
	open_calls_sweep(tracer);
}

static void on_probe_restart(void *data, const TracedProbe *probe)
{
	const Tracer *tracer = data;

	events_flush(tracer->events);
	insides_forget(tracer->insides, probe);
	recorder_forget(tracer->recorder, probe_owner(&probe->shown));
}

static void on_probes_changed(void *tracer)
{
	tracer_probes_changed(tracer);
}

static void on_measures_changed(void *data, bool are_first)
{
	Tracer *tracer = data;

	if (tracer->costs)
		costs_reconsider(tracer->costs);
	if (are_first)
		tracer_expect_results(tracer);
}

static void make_files(Tracer *tracer)
{
	const EngineOptions *options = tracer->options;

	tracer->images = images_new(tracer->context, options->debug_directories, on_image_read, tracer);
	tracer->kernel = kernel_catalogue_new((KernelCatalogueOptions){
		.context = tracer->context,
		.detailed = options->browsing,
		.debug_directories = options->debug_directories,
		.on_change = on_kernel_read,
		.data = tracer,
	});
	tracer->scope = scope_new(tracer->images, kernel_catalogue_search, tracer->kernel);
	tracer->spaces =
		spaces_new(tracer->context, tracer->images, (MappingListener){on_new_file, on_code_remapped, tracer});
}

static void make_kernel_side(Tracer *tracer)
{
	volatile struct settings *settings = programs_settings(tracer->programs);

	tracer->links = links_new((LinksOptions){
		.context = tracer->context,
		.programs = tracer->programs,
		.closer = tracer->closer,
		.scope = tracer->scope,
		.on_trouble = on_link_trouble,
		.data = tracer,
	});
	tracer->tree = process_tree_new((ProcessTreeOptions){
		.context = tracer->context,
		.programs = tracer->programs,
		.links = tracer->links,
		.closer = tracer->closer,
		.spaces = tracer->spaces,
		.notices = tracer->notices,
		.follow_children = tracer->options->follow_children,
		.on_change = on_process_change,
		.on_exit = on_process_exit,
		.data = tracer,
	});
	tracer->stacks = stack_table_new(tracer->programs, tracer->images, tracer->spaces, tracer->store,
	                                 tracer->options->debug_directories);
	tracer->sites = site_table_new(tracer->programs, tracer->links);
	tracer->scheduler = scheduler_new(tracer->programs);
	tracer->plans = plans_new(tracer->programs, tracer->store);
	tracer->user_probes = (UserProbes){&tracer->placement, tracer->plans, tracer->links, tracer->sites};
	tracer->kernel_probes = kernel_probes_new((KernelProbesOptions){
		.programs = tracer->programs,
		.closer = tracer->closer,
		.catalogue = tracer->kernel,
		.plans = tracer->plans,
		.store = tracer->store,
		.notices = tracer->notices,
		.run = &tracer->run,
	});
	spaces_share(tracer->spaces, programs_map(tracer->programs, "mappings"), &settings->mapping_epoch);
	settings->by_process = tracer->settings->by_process;
	settings->hit_limit = tracer->options->max_hits;
	if (settings->hit_limit)
		tracer->limit_timer = loop_every(tracer->context, LIMIT_POLL_NS, watch_hit_limit, tracer);
}

static void make_tracee(Tracer *tracer)
{
	tracer->tracee = tracee_new((TraceeOptions){
		.context = tracer->context,
		.store = tracer->store,
		.notices = tracer->notices,
		.scope = tracer->scope,
		.links = tracer->links,
		.tree = tracer->tree,
		.command_output = tracer->options->command_output,
		.on_rebuild = on_new_file,
		.on_end = on_tracee_end,
		.data = tracer,
	});
	tracer->placement = (Placement){
		.scope = tracer->scope, .target = tracee_target(tracer->tracee), .settings = tracer->settings};
}

static void make_probes(Tracer *tracer)
{
	tracer->probe_table = probe_table_new((ProbeTableOptions){
		.context = tracer->context,
		.programs = tracer->programs,
		.store = tracer->store,
		.run = &tracer->run,
		.user = user_backend(&tracer->user_probes),
		.kernel = kernel_backend(tracer->kernel_probes),
		.listener = {prepare_measures, list_cost_sites, on_probes_applied, on_probe_restart,
	                 on_probes_changed, tracer},
	});
	tracer->requests = requests_new((RequestsOptions){
		.probes = tracer->probe_table,
		.scope = tracer->scope,
		.kernel = tracer->kernel,
		.target = tracee_target(tracer->tracee),
		.run = &tracer->run,
		.store = tracer->store,
		.notices = tracer->notices,
		.browsing = tracer->options->browsing,
		.on_change = on_measures_changed,
		.data = tracer,
	});
}

static void make_measures(Tracer *tracer)
{
	tracer->insides = insides_new(tracer);
	tracer->profiles = profiles_new(tracer);
	if (!tracer->programs)
		return;
	tracer->tallies = tallies_new(tracer->programs, tracer->stacks, tracer->store);
	tracer->events = events_new(tracer);
	tracer->slow_calls = slow_call_reader_new(tracer->programs, tracer->probe_table, tracer->plans,
	                                          tracer->stacks, tracer->store);
	tracer->costs = costs_new((CostsOptions){
		.context = tracer->context,
		.programs = tracer->programs,
		.sites = tracer->sites,
		.probes = tracer->probe_table,
		.profiles = profiles_costed(tracer->profiles),
		.settings = tracer->settings,
		.run = &tracer->run,
		.store = tracer->store,
		.notices = tracer->notices,
		.always_calibrates = tracer->options->browsing,
	});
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
	tracer->store = store_new();
	tracer->unix_offset_ns = (uint64_t)g_get_real_time() * 1000 - loop_now_ns();
	tracer->recorder = recorder_new(tracer->store, g_get_host_name());
	tracer->exiting = g_hash_table_new(NULL, NULL);
	make_files(tracer);
	tracer->programs = programs_new(context, options->planned, &tracer->obstacle);
	if (tracer->programs)
		make_kernel_side(tracer);
	make_tracee(tracer);
	make_probes(tracer);
	make_measures(tracer);
	if (!tracee_open(tracer->tracee, target, error)) {
		tracer_free(tracer);
		return NULL;
	}
	tracer->placement.safety = safety_for_target(tracer->placement.target);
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
	tracee_free(tracer->tracee);
	profiles_free(tracer->profiles);
	requests_free(tracer->requests);
	insides_free(tracer->insides);
	g_clear_pointer(&tracer->outlines, g_array_unref);
	probe_table_free(tracer->probe_table);
	costs_free(tracer->costs);
	events_free(tracer->events);
	plans_free(tracer->plans);
	kernel_probes_free(tracer->kernel_probes);
	slow_call_reader_free(tracer->slow_calls);
	tallies_free(tracer->tallies);
	stack_table_free(tracer->stacks);
	process_tree_free(tracer->tree);
	scheduler_free(tracer->scheduler);
	site_table_free(tracer->sites);
	links_free(tracer->links);
	spaces_free(tracer->spaces);
	scope_free(tracer->scope);
	kernel_catalogue_free(tracer->kernel);
	images_free(tracer->images);
	programs_free(tracer->programs);
	g_clear_pointer(&tracer->catalogue, g_ptr_array_unref);
	g_clear_pointer(&tracer->published_probes, g_array_unref);
	g_hash_table_unref(tracer->exiting);
	g_clear_error(&tracer->obstacle);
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

static void record_interval(Tracer *tracer, uint64_t now_ns)
{
	uint64_t last_ns = history_extent(recorder_history(tracer->recorder)).to_ns;
	Draft draft = draft_new((TimeRange){MAX(last_ns, tracer->run.started_ns), now_ns});

	tallies_read(tracer->tallies);
	open_calls_refresh(tracer);
	kernel_probes_refresh(tracer->kernel_probes);
	costs_refresh(tracer->costs, now_ns - tracer->run.refreshed_ns);
	insides_refresh(tracer->insides);
	probe_results_read(tracer->probe_table, tracer->tallies, &tracer->run, &draft);
	slow_call_reader_read(tracer->slow_calls, &draft);
	profiles_read(tracer->profiles, &draft);

	Losses lost = read_losses(tracer);

	figures_of_losses(&lost, draft.gauges);
	recorder_add(tracer->recorder, draft, tracer->settings->history_bytes);
	stack_table_age(tracer->stacks);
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

void tracer_refresh(Tracer *tracer)
{
	if (tracer->run.finished)
		return;
	schedule_refresh(tracer, tracer->settings->interval_ns);
	read_results(tracer);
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
		tallies_clear(tracer->tallies);
		slow_call_reader_clear(tracer->slow_calls);
		programs_settings(tracer->programs)->results_epoch++;
		events_clear(tracer->events);
		process_tree_clear(tracer->tree);
		for (int kind = 0; kind < LOSS_KINDS; kind++)
			programs_settings(tracer->programs)->lost[kind] = 0;
	}
	probe_table_prune(tracer->probe_table);
	recorder_clear(tracer->recorder);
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
		stop_tracing(programs_settings(tracer->programs));
		links_audit_once_more(tracer->links);
	}
	read_results(tracer);
	if (tracer->programs)
		events_flush(tracer->events);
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
	g_autofree char *progress = images_describe_progress(tracer->images);

	if (!tracer->catalogue)
		tracer->catalogue = list_catalogue(tracer->scope, tracer->kernel);
	if (!tracer->published_probes)
		tracer->published_probes =
			probe_results_publish(tracer->probe_table, tracer->recorder, &tracer->run, tracer->store);
	tracee_publish(tracer->tracee, snapshot);
	profiles_publish(tracer->profiles, snapshot);
	figures_fill_run(snapshot, recorder_totals(tracer->recorder));
	snapshot->history = g_ptr_array_ref(recorder_history(tracer->recorder));
	snapshot->catalogue = g_ptr_array_ref(tracer->catalogue);
	snapshot->probes = g_array_ref(tracer->published_probes);
	snapshot->outlines = tracer->outlines ? g_array_ref(tracer->outlines) : NULL;
	snapshot->refreshes = tracer->refreshes;
	snapshot->finished = tracer->run.finished;
	snapshot->progress = store_text(tracer->store, progress ?: kernel_catalogue_progress(tracer->kernel));
	snapshot->obstacle = tracer->obstacle ? store_text(tracer->store, tracer->obstacle->message) : NULL;
	snapshot->started_ns = tracer->run.started_ns;
	snapshot->started_unix_ns = tracer->run.started_ns + tracer->unix_offset_ns;
	snapshot->host = store_text(tracer->store, g_get_host_name());
	snapshot->elapsed_ns = tracer->run.refreshed_ns - tracer->run.started_ns;
	snapshot->interval_ns = tracer->interval_ns;
	if (tracer->programs) {
		snapshot->lost = read_losses(tracer);
		snapshot->timeline = events_publish(tracer->events);
	}
	return snapshot;
}
