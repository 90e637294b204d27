#include "engine/wiring.h"

#include "engine/basic/tier.h"
#include "engine/measures/cpu.h"
#include "engine/measures/leaks/leaks.h"
#include "engine/measures/offcpu.h"
#include "engine/measures/threads.h"
#include "engine/stacks/unwind_tables.h"
#include "symbols/hazards/loading.h"

static void on_image_read(void *data, Image *image, const GArray *rows)
{
	Tracer *tracer = data;

	if (rows && tracer->programs)
		unwind_tables_upload(tracer->programs, image, rows,
		                     interpreters_recognise(tracer->interpreters, image));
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

static void on_names_read(void *tracer)
{
	tracer_name_samples(tracer);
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

static void on_process_change(void *data, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	const Tracer *tracer = data;

	profiles_note_process(tracer->profiles, change, pid, time_ns);
}

static void on_process_exit(void *data, uint32_t pid, int status)
{
	Tracer *tracer = data;

	open_calls_note_exit(tracer->open_calls, pid);
	tracee_note_exit(tracer->tracee, pid, status);
}

static void on_tracee_end(void *data)
{
	Tracer *tracer = data;

	/* Batch mode prints a table for each refresh, and is about to ask for the final one. */
	if (tracer->options->browsing)
		tracer_refresh(tracer);
}

static void on_tracee_restart(void *data)
{
	const Tracer *tracer = data;

	profiles_note_process(tracer->profiles, PROCESS_REPLACED, tracee_target(tracer->tracee)->pid,
	                      loop_now_ns());
}

static bool prepare_measures(void *data, const TracedProbe *probe, Arming *arming, GError **error)
{
	const Tracer *tracer = data;

	if (arming->measures & MEASURE_EVENTS && !events_start(tracer->events, error))
		return false;
	/* A kernel probe cannot ask what a process has mapped, and the process may be gone before the engine can.
	 */
	if (arming->measures & (MEASURE_STACKS | MEASURE_LATENCY) &&
	    (spec_is_for_kernel(arming->spec) || programs_are_replayed(tracer->programs)) &&
	    programs_settings(tracer->programs)->system_wide)
		spaces_follow_everything(tracer->spaces);
	insides_prepare(tracer->insides, probe, arming);
	return !(arming->measures & MEASURE_EXPLAIN) || journals_prepare(tracer->journals, probe, arming, error);
}

static void list_cost_sites(void *data, const TracedProbe *probe, GArray *cost_sites)
{
	const Tracer *tracer = data;

	if (probe->shown.measures & MEASURE_INSIDE)
		insides_list_cost_sites(tracer->insides, probe, cost_sites);
	if (probe->shown.measures & MEASURE_EXPLAIN)
		g_array_append_vals(
			cost_sites,
			&(CostSite){COST_SOURCE(COST_OF_PROFILE, OWNER_JOURNALS), TRAP_UNMEASURED, COST_ON_THE_WAY}, 1);
}

static void on_probes_applied(void *data)
{
	Tracer *tracer = data;

	programs_replay(tracer->programs, REPLAY_SO_FAR);
	insides_follow_probes(tracer->insides);
	journals_follow_probes(tracer->journals);
	open_calls_sweep(tracer->open_calls);
	open_spans_sweep(tracer->open_spans);
}

static void on_probe_restart(void *data, const TracedProbe *probe)
{
	const Tracer *tracer = data;

	events_flush(tracer->events);
	open_spans_forget(tracer->open_spans, &probe->shown);
	insides_forget(tracer->insides, probe);
	recorder_forget(tracer->recorder, probe_owner(&probe->shown));
	if (tracer->narrowed.recorder)
		recorder_forget(tracer->narrowed.recorder, probe_owner(&probe->shown));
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
	/* A link for a file is only of use to children, and would keep its breakpoints in those that are let go.
	 */
	LinkScope link_scope = tracer->options->follow_children ? tracer->options->link_scope : LINKS_BY_PROCESS;

	tracer->scope->reaches_strangers = link_scope == LINKS_BY_FILE;
	tracer->links = links_new((LinksOptions){
		.context = tracer->context,
		.programs = tracer->programs,
		.closer = tracer->closer,
		.scope = tracer->scope,
		.link_scope = link_scope,
		.notices = tracer->notices,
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

	NameSourcesOptions names = {tracer->context, tracer->store, tracer->options->debug_directories,
	                            on_names_read, tracer};

	tracer->interpreters = interpreters_new(tracer->programs, tracer->store, tracer->notices);

	NamerOptions naming = {names,
	                       tracer->images,
	                       tracer->programs,
	                       tracer->links,
	                       tracer->interpreters,
	                       tracer->options->shows_interpreters,
	                       tracer->generated};

	tracer->stacks =
		stack_table_new(tracer->programs, (CopyTools){tracer->images, tracer->spaces, tracer->interpreters},
	                    tracer->store, namer_new(naming));
	tracer->sites = site_table_new(tracer->programs, tracer->links);
	tracer->scheduler = scheduler_new(tracer->programs);
	tracer->plans =
		plans_new(tracer->programs, tracer->spaces,
	              tracer->options->shows_interpreters ? NULL : tracer->interpreters, tracer->store);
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
		.awaits_restarts = tracer->options->awaits_restarts,
		.on_end = on_tracee_end,
		.on_restart = on_tracee_restart,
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
		.scope = tracer->scope,
		.run = &tracer->run,
		.progress = tracer->notices->attaching,
		.user = user_backend(&tracer->user_probes),
		.kernel = kernel_backend(tracer->kernel_probes),
		.syscalls = syscall_backend(tracer->kernel_probes),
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

static void make_probe_measures(Tracer *tracer)
{
	tracer->insides = insides_new((InsidesOptions){
		.context = tracer->context,
		.outliner = {&tracer->placement, tracer->store},
		.probes = tracer->probe_table,
		.plans = tracer->plans,
		.sites = tracer->sites,
		.links = tracer->links,
		.programs = tracer->programs,
		.scheduler = tracer->scheduler,
		.spaces = tracer->spaces,
		.notices = tracer->notices,
		.run = &tracer->run,
	});
	if (!tracer->programs)
		return;
	tracer->groups = group_table_new(tracer->programs, tracer->plans);
	tracer->tallies = tallies_new(tracer->programs, tracer->stacks, tracer->groups, tracer->store);
	tracer->events =
		events_new(tracer->context, tracer->programs, tracer->probe_table, tracer->plans, tracer->notices);
	tracer->open_calls =
		open_calls_new(tracer->programs, tracer->probe_table, tracer->events, tracer->tallies, &tracer->run);
	tracer->open_spans =
		open_spans_new((OpenSpansOptions){tracer->programs, tracer->probe_table, tracer->events,
	                                      tracer->tallies, tracer->stacks, tracer->store, &tracer->run});
}

static Wakers wakers_of(const Tracer *tracer)
{
	return (Wakers){tracer->scheduler, tracer->kernel_probes, tracer->stacks,
	                tracer->plans ? plans_value_names(tracer->plans) : NULL, tracer->store};
}

static void make_slow_calls(Tracer *tracer)
{
	tracer->journals = journals_new((JournalsOptions){
		.programs = tracer->programs,
		.spaces = tracer->spaces,
		.sampler = profiles_run(tracer->profiles, PROFILE_CPU),
		.reader = {tracer->probe_table, tracer->plans, wakers_of(tracer)},
	});
	tracer->slow_calls = slow_call_reader_new(tracer->programs, tracer->probe_table, tracer->plans,
	                                          tracer->stacks, tracer->journals, tracer->store);
}

static void make_profiles(Tracer *tracer)
{
	LeaksOptions leaks = {&tracer->placement, tracer->sites,    tracer->links, tracer->kernel_probes,
	                      tracer->stacks,     tracer->recorder, &tracer->run};
	ProfilesOptions options = {
		.tools = {tracer->context, tracer->programs, tracer->tallies, tracee_target(tracer->tracee),
	              tracer->store, tracer->notices},
		.scope = tracer->scope,
		.links = tracer->links,
		.recorder = tracer->recorder,
		.run = &tracer->run,
		.on_start = on_measures_changed,
		.data = tracer,
	};

	options.profilers[PROFILE_CPU] =
		cpu_profiler(tracer->spaces, tracer->tree, tracer->options->follow_children);
	options.profilers[PROFILE_OFFCPU] =
		offcpu_profiler(tracer->scheduler, tracer->spaces, tracer->stacks, &tracer->run);
	options.profilers[PROFILE_LEAKS] = leaks_profiler(leaks);
	options.profilers[PROFILE_THREADS] = threads_profiler(tracer->spaces, tracer->stacks);
	options.profilers[PROFILE_WAKERS] = wakers_profiler(wakers_of(tracer));
	tracer->profiles = profiles_new(options);
}

static void make_costs(Tracer *tracer)
{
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

void wiring_make_parts(Tracer *tracer)
{
	make_files(tracer);
	tracer->programs =
		tier_open_best(tracer->context, tracer->closer, tracer->options->planned, &tracer->obstacle);
	if (tracer->programs)
		make_kernel_side(tracer);
	make_tracee(tracer);
	make_probes(tracer);
	make_probe_measures(tracer);
	make_profiles(tracer);
	if (!tracer->programs)
		return;
	make_slow_calls(tracer);
	make_costs(tracer);
}

void wiring_free_parts(Tracer *tracer)
{
	tracee_free(tracer->tracee);
	profiles_free(tracer->profiles);
	requests_free(tracer->requests);
	insides_free(tracer->insides);
	probe_table_free(tracer->probe_table);
	costs_free(tracer->costs);
	open_spans_free(tracer->open_spans);
	open_calls_free(tracer->open_calls);
	events_free(tracer->events);
	plans_free(tracer->plans);
	kernel_probes_free(tracer->kernel_probes);
	slow_call_reader_free(tracer->slow_calls);
	journals_free(tracer->journals);
	tallies_free(tracer->tallies);
	group_table_free(tracer->groups);
	stack_table_free(tracer->stacks);
	interpreters_free(tracer->interpreters);
	process_tree_free(tracer->tree);
	scheduler_free(tracer->scheduler);
	site_table_free(tracer->sites);
	links_free(tracer->links);
	spaces_free(tracer->spaces);
	scope_free(tracer->scope);
	kernel_catalogue_free(tracer->kernel);
	images_free(tracer->images);
	programs_free(tracer->programs);
}
