#include "engine/measures/profiles.h"

#include "engine/results/graph.h"
#include "engine/system/arrays.h"

#define USUAL_HZ 99

struct Profiles {
	ProfilesOptions options;
	ProfileRun runs[PROFILE_KINDS];
	Heap heap;
};

_Static_assert(OWNER_PROFILE + PROFILE_OFFCPU == OWNER_OFFCPU &&
                   OWNER_PROFILE + PROFILE_LEAKS == OWNER_LEAKS &&
                   OWNER_PROFILE + PROFILE_WAKERS == OWNER_WAKERS &&
                   OWNER_PROFILE + PROFILE_KINDS <= OWNER_JOURNALS,
               "a measure's id follows from its kind");

Profiles *profiles_new(ProfilesOptions options)
{
	Profiles *profiles = g_new0(Profiles, 1);

	profiles->options = options;
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		profiles->runs[kind] = (ProfileRun){
			.tools = options.tools,
			.owner = profile_owner(kind),
			.id = OWNER_PROFILE + kind,
			.heap = &profiles->heap,
			.state = options.profilers[kind].state,
		};
	return profiles;
}

void profiles_free(Profiles *profiles)
{
	if (!profiles)
		return;
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		profiles->options.profilers[kind].release(&profiles->runs[kind]);
		g_clear_pointer(&profiles->runs[kind].shown.stacks, g_array_unref);
		g_free(profiles->runs[kind].state);
	}
	g_clear_pointer(&profiles->heap.since_mark, g_array_unref);
	g_free(profiles);
}

void profile_note(ProfileRun *run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (run->shown.note && strstr(run->shown.note, text))
		return;

	g_autofree char *all = run->shown.note ? g_strjoin("; ", run->shown.note, text, NULL) : g_strdup(text);

	run->shown.note = store_text(run->tools.store, all);
	notices_add(run->tools.notices, NOTICE_WARNING, "%s", text);
}

bool profile_has_tree(const ProfileRun *run)
{
	TargetKind kind = run->tools.target->kind;

	return kind == TARGET_PROCESS || kind == TARGET_COMMAND;
}

static void show_nothing_yet(ProfileRun *run)
{
	g_clear_pointer(&run->shown.stacks, g_array_unref);
	if (run->shown.on)
		run->shown.stacks = stacks_new();
}

static bool profiles_are_on(const Profiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (profiles->runs[kind].shown.on && !profiles->runs[kind].shown.automatic)
			return true;
	return false;
}

static void set_rate(Profiles *profiles, uint32_t hz)
{
	ProfileRun *run = &profiles->runs[PROFILE_CPU];

	if (hz == run->shown.hz)
		return;
	profiles_stop(profiles, PROFILE_CPU);
	if (run->shown.automatic)
		recorder_forget(profiles->options.recorder, run->owner);
	else if (g_hash_table_contains(recorder_totals(profiles->options.recorder)->stacks,
	                               GUINT_TO_POINTER(run->owner)))
		profile_note(run, "the samples were taken at different rates: clear them to compare their counts");
	run->shown.hz = hz;
}

static bool start(Profiles *profiles, ProfileKind kind, uint32_t hz, bool automatic)
{
	const ProfilesOptions *options = &profiles->options;
	ProfileRun *run = &profiles->runs[kind];
	bool was_idle = !options->run->has_measured ||
	                (!automatic && !profiles_are_on(profiles) && links_are_empty(options->links));
	g_autoptr(GError) error = NULL;

	/* Samples are few enough to come as copies until the unwind tables are in the kernel. */
	if (!scope_prepare_stacks(options->scope) && kind != PROFILE_CPU)
		return false;
	if (kind == PROFILE_CPU)
		set_rate(profiles, hz ?: run->shown.hz ?: USUAL_HZ);
	run->shown.automatic = automatic && (run->shown.automatic || !run->shown.stacks);
	if (run->shown.on)
		return true;
	if (run->shown.paused)
		run->shown.note = run->note_before_pause;
	run->is_over_budget_by_choice = run->shown.paused;
	run->shown.paused = false;
	if (!profiles->options.profilers[kind].start(run, &error)) {
		if (automatic)
			notices_add(run->tools.notices, NOTICE_WARNING, "%s: not started, since %s",
			            graph_types[kind].title, error->message);
		else
			notices_add_error(run->tools.notices, error);
		return true;
	}
	run->shown.on = true;
	if (!run->shown.stacks)
		show_nothing_yet(run);
	options->on_start(options->data, was_idle);
	return true;
}

bool profiles_start(Profiles *profiles, ProfileKind kind, uint32_t hz)
{
	return (kind != PROFILE_WAKERS || start(profiles, PROFILE_OFFCPU, 0, false)) &&
	       start(profiles, kind, hz, false);
}

bool profiles_start_sampling(Profiles *profiles)
{
	return start(profiles, PROFILE_CPU, 0, true) &&
	       (programs_are_replayed(profiles->options.tools.programs) ||
	        start(profiles, PROFILE_THREADS, 0, true));
}

void profiles_stop_sampling(Profiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (profiles->runs[kind].shown.automatic)
			profiles_stop(profiles, kind);
}

void profiles_stop(Profiles *profiles, ProfileKind kind)
{
	ProfileRun *run = &profiles->runs[kind];

	if (run->shown.on)
		profiles->options.profilers[kind].stop(run);
	run->shown.on = false;
}

static GArray *list_cost_sites(void *self, ProfileKind kind)
{
	const Profiles *profiles = self;
	const ProfileRun *run = &profiles->runs[kind];
	GArray *cost_sites = run->shown.on ? g_array_new(FALSE, FALSE, sizeof(CostSite)) : NULL;

	if (cost_sites && profiles->options.profilers[kind].list_cost_sites)
		profiles->options.profilers[kind].list_cost_sites(run, cost_sites);
	else if (cost_sites)
		g_array_append_vals(cost_sites, &(CostSite){.source = COST_SOURCE(COST_OF_PROFILE, run->id)}, 1);
	return cost_sites;
}

static void set_cost(void *self, ProfileKind kind, double share)
{
	Profiles *profiles = self;

	profiles->runs[kind].shown.cost = share;
}

static void pause_profile(void *self, ProfileKind kind, const char *reason)
{
	Profiles *profiles = self;
	ProfileRun *run = &profiles->runs[kind];

	if (run->is_over_budget_by_choice)
		return;
	profiles_stop(profiles, kind);
	run->shown.paused = true;
	run->note_before_pause = run->shown.note;
	profile_note(run, "%s: stopped %s; switch it on again to accept that", graph_types[kind].title, reason);
}

CostedProfiles profiles_costed(Profiles *profiles)
{
	return (CostedProfiles){list_cost_sites, set_cost, pause_profile, profiles};
}

ProfileRun *profiles_run(Profiles *profiles, ProfileKind kind)
{
	return &profiles->runs[kind];
}

void profiles_note_process(Profiles *profiles, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if ((profiles->runs[kind].shown.on || profiles->runs[kind].is_lent) &&
		    profiles->options.profilers[kind].note_process)
			profiles->options.profilers[kind].note_process(&profiles->runs[kind], change, pid, time_ns);
}

void profiles_begin(Profiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (profiles->runs[kind].shown.on && profiles->options.profilers[kind].begin)
			profiles->options.profilers[kind].begin(&profiles->runs[kind]);
}

void profiles_note_file(Profiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (profiles->runs[kind].shown.on && profiles->options.profilers[kind].note_file)
			profiles->options.profilers[kind].note_file(&profiles->runs[kind]);
}

static bool passes_through(const Path *path, const char *module)
{
	for (uint32_t i = 0; i < path->depth; i++)
		if (g_strcmp0(path->frames[i]->module, module) == 0)
			return true;
	return false;
}

/* Nothing tells the kernel side which processes have loaded a binary, but their stacks show it. */
static void keep_to_binary(const Scope *scope, GArray *rows, guint first)
{
	const char *module = module_facts(scope->executable->module)->name;

	for (guint i = rows->len; i-- > first;)
		if (!passes_through(g_array_index(rows, Row, i).key.path, module))
			g_array_remove_index_fast(rows, i);
}

void profiles_end_interval(Profiles *profiles, uint64_t time_ns)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (profiles->runs[kind].shown.on && profiles->options.profilers[kind].end_interval)
			profiles->options.profilers[kind].end_interval(&profiles->runs[kind], time_ns);
}

void profiles_read(Profiles *profiles, Draft *draft)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		ProfileRun *run = &profiles->runs[kind];
		guint first = draft->flows->len;

		if (run->shown.stacks)
			profiles->options.profilers[kind].read(run, draft);
		if (run->tools.target->kind == TARGET_BINARY)
			keep_to_binary(profiles->options.scope, draft->flows, first);
	}
}

void profiles_clear(Profiles *profiles)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		if (profiles->runs[kind].shown.stacks)
			profiles->options.profilers[kind].clear(&profiles->runs[kind]);
		show_nothing_yet(&profiles->runs[kind]);
	}
}

void profiles_publish(const Profiles *profiles, Snapshot *snapshot)
{
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		snapshot->profiles[kind] = profiles->runs[kind].shown;
		if (snapshot->profiles[kind].stacks)
			g_array_ref(snapshot->profiles[kind].stacks);
	}
	snapshot->heap = profiles->heap;
	if (snapshot->heap.since_mark)
		g_array_ref(snapshot->heap.since_mark);
}
