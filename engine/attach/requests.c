#include "engine/attach/requests.h"

#include "engine/arrays.h"
#include "engine/attach/probe_table.h"
#include "engine/cost/costs.h"
#include "engine/kernel/catalogue.h"
#include "engine/kernel/globs.h"
#include "engine/target/subject.h"
#include "symbols/error.h"
#include "symbols/match.h"

/* A spec with what it matched. */
typedef struct {
	Spec *spec; /* NULL if it does not parse */
	GArray *matches;
	Search outcome;
	GError *error;
} Lookup;

/* A request that also holds for files that join the target later. */
typedef struct {
	Spec *spec;
	Measures measures;
	AttachFlags flags;
	bool in_executable;    /* where it matched, if it names no module */
	uint16_t newest_image; /* that it has been applied to */
	uint32_t kernel_edition;
} Standing;

struct Requests {
	Tracer *tracer;
	GHashTable *standing; /* by the text of the point */
	uint16_t caught_up_with;
	uint32_t kernel_edition;
};

static void lookup_clear(void *data)
{
	Lookup *lookup = data;

	g_clear_pointer(&lookup->spec, spec_unref);
	g_array_unref(lookup->matches);
	g_clear_error(&lookup->error);
}

static void standing_free(void *standing)
{
	spec_unref(((Standing *)standing)->spec);
	g_free(standing);
}

Requests *requests_new(Tracer *tracer)
{
	Requests *requests = g_new0(Requests, 1);

	requests->tracer = tracer;
	requests->standing = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, standing_free);
	return requests;
}

void requests_free(Requests *requests)
{
	if (!requests)
		return;
	g_hash_table_unref(requests->standing);
	g_free(requests);
}

static uint16_t newest_image(const Scope *scope)
{
	uint16_t newest = 0;

	for (guint i = 0; i < scope->members->len; i++)
		newest = MAX(newest, ((const Image *)scope->members->pdata[i])->id);
	return newest;
}

/* NULL while files are being read. */
static GArray *look_up(const Requests *requests, const char *const *specs)
{
	g_autoptr(GArray) lookups = g_array_new(FALSE, FALSE, sizeof(Lookup));

	g_array_set_clear_func(lookups, lookup_clear);
	for (; *specs; specs++) {
		Lookup lookup = {.matches = matches_new(), .outcome = SEARCH_FAILED};

		lookup.spec = spec_parse(*specs, &lookup.error);
		if (lookup.spec)
			lookup.outcome =
				scope_search(requests->tracer->scope, lookup.spec, lookup.matches, &lookup.error);
		g_array_append_val(lookups, lookup);
		if (lookup.outcome == SEARCH_WAITING)
			return NULL;
	}
	return g_steal_pointer(&lookups);
}

static bool fires(const TracedProbe *probe)
{
	return probe->shown.state == PROBE_ATTACHED || probe->shown.state == PROBE_PAUSED;
}

/* A probe keeps the values and the condition that a later spec is silent about. */
static Spec *combine_specs(const TracedProbe *probe, Spec *spec, AttachFlags flags)
{
	const Spec *former = probe->spec;

	if (!former || flags & ATTACH_REPLACE ||
	    (!former->values_text && !former->condition_text && !former->at_return))
		return spec_ref(spec);
	return spec_combine(former, spec);
}

typedef struct {
	GArray *changes;
	GHashTable *changed; /* TracedProbe */
	GPtrArray *specs;    /* that the changes borrow */
	size_t without_room;
	const TracedProbe *replaced; /* the first whose condition gives way to another */
} Plan;

static Plan plan_new(void)
{
	return (Plan){
		.changes = probe_changes_new(),
		.changed = g_hash_table_new(NULL, NULL),
		.specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_unref),
	};
}

static void plan_clear(Plan *plan)
{
	g_array_unref(plan->changes);
	g_hash_table_unref(plan->changed);
	g_ptr_array_unref(plan->specs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static bool replaces_condition(const TracedProbe *probe, const Standing *request)
{
	const char *former = probe->shown.condition;
	const char *later = request->spec->condition_text;

	return fires(probe) && !(request->flags & ATTACH_REPLACE) && former && later &&
	       !g_str_equal(former, later);
}

/* In the console the later condition is an edit. On one command line, both cannot be meant. */
static void report_replaced_condition(Host *host, const Probe *probe)
{
	g_autoptr(GError) error = g_error_new(
		PROBETOP_ERROR, ERROR_USAGE,
		"%s has the condition '%s' already, and one holds for all of a point's measures: give it once",
		probe->name, probe->condition);

	if (host->options.browsing)
		host_notify(host, NOTICE_INFO, "%s no longer has the condition '%s'", probe->name, probe->condition);
	else
		host_report_error(host, error);
}

static void plan_attachment(Plan *plan, TracedProbe *probe, const Standing *request)
{
	if (!g_hash_table_add(plan->changed, probe))
		return;
	if (!plan->replaced && replaces_condition(probe, request))
		plan->replaced = probe;

	ProbeChange change = {
		.probe = probe,
		.measures = request->measures | MEASURE_COUNT | (fires(probe) ? probe->shown.measures : 0),
		.spec = combine_specs(probe, request->spec, request->flags),
		.required = request->flags & ATTACH_WHERE_POSSIBLE ? 0 : request->measures & ~MEASURE_COUNT,
	};

	g_ptr_array_add(plan->specs, change.spec);
	g_array_append_val(plan->changes, change);
}

/* With `is_late`, a probe that the user has changed since only gains the new file. */
static void plan_matches(const Requests *requests, Plan *plan, const GArray *matches, const Standing *request,
                         bool is_late)
{
	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++) {
			TracedProbe *probe =
				probe_table_bind(requests->tracer->probe_table, match, &match->points->points[i]);

			if (!probe)
				plan->without_room++;
			else if (!is_late || probe->shown.state == PROBE_PENDING || probe->shown.state == PROBE_FAILED)
				plan_attachment(plan, probe, request);
			else if (probe->shown.state == PROBE_ATTACHED && g_hash_table_add(plan->changed, probe))
				g_array_append_vals(plan->changes,
				                    &(ProbeChange){.probe = probe, .measures = probe->shown.measures}, 1);
		}
	}
}

static void report_failures(Host *host, const Plan *plan, bool is_lenient)
{
	const ProbeChange *first = NULL;
	size_t failed = 0;

	ARRAY_FOREACH (const ProbeChange, change, plan->changes) {
		if (change->error && failed++ == 0)
			first = change;
	}
	if (plan->without_room)
		host_notify(host, NOTICE_WARNING,
		            "%zu points were left out, since there are %d probes already: detach some and clear",
		            plan->without_room, OWNER_PROFILE - 1);
	if (!first)
		return;

	NoticeLevel level = failed == plan->changes->len && !is_lenient ? NOTICE_ERROR : NOTICE_WARNING;

	if (failed == 1)
		host_notify(host, level, "cannot attach %s: %s", first->probe->shown.name, first->error->message);
	else
		host_notify(host, level, "%zu of %u points cannot be attached, among them %s: %s", failed,
		            plan->changes->len, first->probe->shown.name, first->error->message);
}

/* When it `is_lenient`, the user did not ask for these very points just now, so no failure is an error. */
static void carry_out(const Requests *requests, const Plan *plan, bool is_lenient)
{
	Tracer *tracer = requests->tracer;
	bool was_idle = !probe_table_has_attached(tracer->probe_table);

	if (plan->replaced)
		report_replaced_condition(tracer->host, &plan->replaced->shown);
	probe_table_apply(tracer->probe_table, plan->changes);
	report_failures(tracer->host, plan, is_lenient);
	if (plan->changes->len > 0 && tracer->costs)
		costs_reconsider(tracer->costs);
	if (was_idle && probe_table_has_attached(tracer->probe_table))
		tracer_expect_results(tracer);
}

static void keep_standing(Requests *requests, Standing request)
{
	const Standing *former = g_hash_table_lookup(requests->standing, request.spec->point_text);

	request.measures |= former ? former->measures : 0;
	request.spec = former && !(request.flags & ATTACH_REPLACE) ? spec_combine(former->spec, request.spec)
	                                                           : spec_ref(request.spec);
	request.newest_image = newest_image(requests->tracer->scope);
	request.kernel_edition = kernel_catalogue_edition(requests->tracer->scope->kernel);
	g_hash_table_replace(requests->standing, request.spec->point_text, g_memdup2(&request, sizeof(request)));
}

/* Only a kernel module, or a library where processes are watched, can be expected to turn up by name. */
static bool may_be_loaded_later(const Requests *requests, const Spec *spec)
{
	TargetKind kind = subject_target(requests->tracer->subject)->kind;

	if (spec_is_for_kernel(spec))
		return true;
	return (kind == TARGET_PROCESS || kind == TARGET_COMMAND) && !strchr(spec->module, '/') &&
	       (g_str_has_prefix(spec->module, "lib") || strstr(spec->module, ".so"));
}

static void list_as_missing(const Requests *requests, const Standing *request, ProbeState state,
                            const char *note)
{
	Tracer *tracer = requests->tracer;
	TracedProbe *probe =
		probe_table_add_missing(tracer->probe_table, request->spec, request->measures | MEASURE_COUNT);

	if (probe && probe->bindings->len == 0) {
		probe->shown.state = state;
		probe->shown.note = store_text(tracer->store, note);
	}
	host_notify(tracer->host, NOTICE_WARNING, "%s: %s", request->spec->point_text, note);
}

static void forget_missing(const Requests *requests, const Spec *spec)
{
	TracedProbe *probe = probe_table_find(requests->tracer->probe_table, spec->point_text);

	if (probe && probe->bindings->len == 0)
		probe_table_remove(requests->tracer->probe_table, probe);
}

bool requests_attach(Requests *requests, const char *const *specs, Measures measures, AttachFlags flags)
{
	Tracer *tracer = requests->tracer;
	bool has_rows =
		!(measures & (MEASURE_STACKS | MEASURE_LATENCY | MEASURE_INSIDE)) || tracer_prepare_stacks(tracer);
	guint files = tracer->scope->members->len;
	g_autoptr(GArray) lookups = look_up(requests, specs);
	g_auto(Plan) plan = plan_new();
	size_t unsafe = 0;

	if (lookups && files != tracer->scope->members->len)
		return requests_attach(requests, specs, measures, flags);
	if (!lookups || !has_rows)
		return false;
	ARRAY_FOREACH (const Lookup, lookup, lookups) {
		Standing request = {.spec = lookup->spec, .measures = measures, .flags = flags};

		if (lookup->spec && lookup->spec->kind == POINT_ADDRESS && flags & ATTACH_KEEP_MISSING) {
			list_as_missing(
				requests, &request, PROBE_FAILED,
				"an address may mean other code in another build; attach it again if this is the same file");
		} else if (lookup->outcome == SEARCH_FOUND) {
			unsafe += globs_leave_out_unsafe(lookup->matches, lookup->spec, lookups->len == 1);
			if (!globs_may_attach(tracer->host, lookup->matches, lookup->spec, measures, flags))
				continue;
			request.in_executable =
				g_array_index(lookup->matches, Match, 0).image == tracer->scope->executable;
			forget_missing(requests, lookup->spec);
			plan_matches(requests, &plan, lookup->matches, &request, false);
			keep_standing(requests, request);
		} else if (lookup->outcome == SEARCH_NO_MODULE && may_be_loaded_later(requests, lookup->spec)) {
			list_as_missing(
				requests, &request, PROBE_PENDING,
				spec_is_for_kernel(lookup->spec)
					? "its module is not loaded, and will be attached moments after it is"
					: "its library is not loaded, and will be attached moments after it is; give its "
					  "path to see its first calls too");
			keep_standing(requests, request);
		} else if (lookup->spec && flags & ATTACH_KEEP_MISSING) {
			list_as_missing(requests, &request, PROBE_FAILED, lookup->error->message);
		} else {
			host_report_error(tracer->host, lookup->error);
		}
	}
	globs_report_left_out(tracer->host, unsafe, plan.changes->len == 0);
	carry_out(requests, &plan, flags & ATTACH_KEEP_MISSING);
	return true;
}

static Measures without(Measures had, Measures taken)
{
	Measures left = taken & MEASURE_COUNT ? 0 : had & ~taken;

	return left == MEASURE_COUNT && had & taken ? 0 : left;
}

static void plan_detachment(const Requests *requests, Plan *plan, TracedProbe *probe, Measures measures)
{
	if (!probe || probe->shown.state == PROBE_DETACHED || !g_hash_table_add(plan->changed, probe))
		return;

	ProbeChange change = {
		.probe = probe,
		.measures = probe->shown.state == PROBE_ATTACHED ? without(probe->shown.measures, measures) : 0};

	if (probe->bindings->len == 0)
		probe_table_remove(requests->tracer->probe_table, probe);
	else
		g_array_append_val(plan->changes, change);
}

static void withdraw_standing(const Requests *requests, const char *point_text, Measures measures)
{
	Standing *standing = g_hash_table_lookup(requests->standing, point_text);

	if (standing)
		standing->measures = without(standing->measures | MEASURE_COUNT, measures);
	if (standing && !standing->measures)
		g_hash_table_remove(requests->standing, point_text);
}

static void plan_detaching_all(const Requests *requests, Plan *plan, Measures measures)
{
	const GPtrArray *probes = probe_table_all(requests->tracer->probe_table);
	g_autofree void **point_texts = g_hash_table_get_keys_as_array(requests->standing, NULL);

	for (guint id = 0; id < probes->len; id++)
		plan_detachment(requests, plan, probes->pdata[id], measures);
	for (size_t i = 0; point_texts[i]; i++)
		withdraw_standing(requests, point_texts[i], measures);
}

static void plan_detaching(const Requests *requests, Plan *plan, const Lookup *lookup, Measures measures)
{
	const ProbeTable *table = requests->tracer->probe_table;
	TracedProbe *named = lookup->spec ? probe_table_find(table, lookup->spec->point_text) : NULL;

	if (!named && lookup->outcome != SEARCH_FOUND) {
		host_report_error(requests->tracer->host, lookup->error);
		return;
	}
	withdraw_standing(requests, lookup->spec->point_text, measures);
	plan_detachment(requests, plan, named, measures);
	ARRAY_FOREACH (const Match, match, lookup->matches) {
		for (size_t i = 0; i < match->points->count; i++)
			plan_detachment(requests, plan, probe_table_find(table, match->points->points[i].spec), measures);
	}
}

bool requests_detach(Requests *requests, const char *const *specs, Measures measures)
{
	g_autoptr(GArray) lookups = specs ? look_up(requests, specs) : NULL;
	g_auto(Plan) plan = plan_new();

	if (specs && !lookups)
		return false;
	if (!specs)
		plan_detaching_all(requests, &plan, measures);
	ARRAY_FOREACH (const Lookup, lookup, lookups)
		plan_detaching(requests, &plan, lookup, measures);
	carry_out(requests, &plan, true);
	return true;
}

/* Reading all that a build or a shell script runs would never end, so a plain name must be a symbol there. */
static bool may_apply(const Scope *scope, const Standing *standing, Image *image)
{
	const ModuleFacts *facts = module_facts(image->module);
	const Spec *spec = standing->spec;
	uint64_t address;
	bool indirect;

	if (image->id <= standing->newest_image || spec_is_for_kernel(spec))
		return false;
	if (spec->module)
		return match_module(spec->module, facts->path);
	if (image == scope->executable)
		return standing->in_executable;
	return spec->kind == POINT_FUNCTION && (facts->executable || !standing->in_executable) &&
	       module_find_function(image->module, spec->pattern, !standing->in_executable, &address, &indirect);
}

static bool plan_standing(const Requests *requests, Plan *plan, Standing *standing)
{
	Scope *scope = requests->tracer->scope;
	g_autoptr(GArray) matches = matches_new();
	uint32_t edition = kernel_catalogue_edition(scope->kernel);

	if (spec_is_for_kernel(standing->spec) && standing->kernel_edition != edition) {
		if (scope_search(scope, standing->spec, matches, NULL) == SEARCH_WAITING)
			return false;
		globs_leave_out_unsafe(matches, standing->spec, false);
		standing->kernel_edition = edition;
	}
	for (guint i = 0; i < scope->members->len; i++) {
		Image *image = scope->members->pdata[i];

		if (may_apply(scope, standing, image) &&
		    scope_search_image(scope, standing->spec, image, matches, NULL) == SEARCH_WAITING)
			return false;
	}
	if (matches->len > 0)
		forget_missing(requests, standing->spec);
	plan_matches(requests, plan, matches, standing, true);
	standing->newest_image = newest_image(scope);
	return true;
}

bool requests_catch_up(Requests *requests)
{
	uint16_t newest = newest_image(requests->tracer->scope);
	uint32_t edition = kernel_catalogue_edition(requests->tracer->scope->kernel);

	if ((newest == requests->caught_up_with && edition == requests->kernel_edition) ||
	    requests->tracer->finished)
		return true;

	g_auto(Plan) plan = plan_new();
	GHashTableIter iterator;
	void *standing;
	bool done = true;

	g_hash_table_iter_init(&iterator, requests->standing);
	while (g_hash_table_iter_next(&iterator, NULL, &standing))
		done &= plan_standing(requests, &plan, standing);
	ARRAY_FOREACH (const ProbeChange, change, plan.changes)
		change->probe->came_late |= subject_target(requests->tracer->subject)->state != TARGET_HELD;
	carry_out(requests, &plan, true);
	if (done) {
		requests->caught_up_with = newest;
		requests->kernel_edition = edition;
	}
	return done;
}
