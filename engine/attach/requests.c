#include "engine/attach/requests.h"

#include "engine/attach/changes.h"
#include "engine/attach/kernel_globs.h"
#include "engine/attach/parts.h"
#include "engine/attach/sharing.h"
#include "engine/system/arrays.h"
#include "symbols/match/match.h"

/* A spec with what it matched. */
typedef struct {
	Spec *spec; /* NULL if it does not parse */
	GArray *matches;
	Search outcome;
	GError *error;
	bool is_attempted; /* its points were to be attached */
} Lookup;

/* A request that also holds for files that join the target later. */
typedef struct {
	AttachRequest wanted;
	bool in_executable;    /* where it matched, if it names no module */
	uint16_t newest_image; /* that it has been applied to */
	uint32_t kernel_edition;
} Standing;

struct Requests {
	RequestsOptions options;
	GHashTable *standing; /* by the text of the point or, for a further probe on it, of the spec */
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
	spec_unref(((Standing *)standing)->wanted.spec);
	g_free(standing);
}

Requests *requests_new(RequestsOptions options)
{
	Requests *requests = g_new0(Requests, 1);

	requests->options = options;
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

/* A span's open list needs stacks, whatever its measures are. */
static Search search_parts(Scope *scope, Lookup *lookup)
{
	g_autoptr(GArray) parts = parts_new();
	const Spec *spec = lookup->spec;

	if (spec->end && !parts_check_single(lookup->matches, spec->begin_text, &lookup->error))
		return SEARCH_FAILED;
	if (spec->end && !scope_prepare_stacks(scope))
		return SEARCH_WAITING;
	return parts_search(scope, spec, parts, &lookup->error);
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
				scope_search(requests->options.scope, lookup.spec, lookup.matches, &lookup.error);
		if (lookup.outcome == SEARCH_FOUND && lookup.spec->kind == POINT_SYSCALL &&
		    g_array_index(lookup.matches, Match, 0).image) {
			g_autoptr(Spec) as_syscall = lookup.spec;

			lookup.spec = spec_as_function(as_syscall);
		}
		if (lookup.outcome == SEARCH_FOUND && spec_asks_interpreter(lookup.spec, requests->options.scope) &&
		    !scope_prepare_stacks(requests->options.scope))
			lookup.outcome = SEARCH_WAITING;
		if (lookup.outcome == SEARCH_FOUND && spec_has_parts(lookup.spec))
			lookup.outcome = search_parts(requests->options.scope, &lookup);
		g_array_append_val(lookups, lookup);
		if (lookup.outcome == SEARCH_WAITING)
			return NULL;
	}
	return g_steal_pointer(&lookups);
}

static void keep_standing(Requests *requests, Standing request)
{
	const Standing *former = g_hash_table_lookup(requests->standing, request.wanted.spec->point_text);
	bool leads = request.wanted.measures & MEASURE_HIST;
	bool is_further =
		former && (request.wanted.flags & ATTACH_BESIDE ||
	               (!(request.wanted.flags & ATTACH_REPLACE) &&
	                !questions_can_share(question_of(former->wanted.spec, former->wanted.measures),
	                                     question_of(request.wanted.spec, request.wanted.measures))));

	if (is_further)
		former = g_hash_table_lookup(requests->standing, request.wanted.spec->text);
	request.wanted.measures |= former ? former->wanted.measures : 0;
	request.wanted.spec = former && !(request.wanted.flags & ATTACH_REPLACE)
	                          ? spec_combine(former->wanted.spec, request.wanted.spec, leads)
	                          : spec_ref(request.wanted.spec);
	request.newest_image = newest_image(requests->options.scope);
	request.kernel_edition = kernel_catalogue_edition(requests->options.kernel);
	g_hash_table_replace(requests->standing,
	                     is_further ? request.wanted.spec->text : request.wanted.spec->point_text,
	                     g_memdup2(&request, sizeof(request)));
}

/* What the user was refused just now must not come back with the next file. */
static void keep_unless_refused(Requests *requests, const Changes *changes, const GArray *matches,
                                AttachRequest wanted)
{
	if (matches->len == 0 ||
	    (!(wanted.flags & ATTACH_KEEP_MISSING) && changes_were_refused(changes, wanted.spec, matches)))
		return;

	bool in_executable = g_array_index(matches, Match, 0).image == requests->options.scope->executable;

	keep_standing(requests, (Standing){.wanted = wanted, .in_executable = in_executable});
}

/* Only a kernel module, or a library where processes are watched, can be expected to turn up by name. */
static bool may_be_loaded_later(const Requests *requests, const Spec *spec)
{
	TargetKind kind = requests->options.target->kind;

	if (spec_is_for_kernel(spec))
		return true;
	return kind != TARGET_KERNEL && kind != TARGET_BINARY && !strchr(spec->module, '/') &&
	       (g_str_has_prefix(spec->module, "lib") || strstr(spec->module, ".so"));
}

static void list_as_missing(const Requests *requests, const Standing *request, ProbeState state,
                            const char *note)
{
	TracedProbe *probe = probe_table_add_missing(requests->options.probes, request->wanted.spec,
	                                             request->wanted.measures | MEASURE_COUNT);

	if (probe && probe->bindings->len == 0) {
		probe->shown.state = state;
		probe->shown.note = store_text(requests->options.store, note);
	}
	notices_add(requests->options.notices, NOTICE_WARNING, "%s: %s", request->wanted.spec->point_text, note);
}

static void list_as_awaited(const Requests *requests, const Standing *request)
{
	const Spec *spec = request->wanted.spec;
	const char *near = scope_nearest_module(requests->options.scope, spec->module);
	g_autoptr(GString) note = g_string_new(NULL);

	g_string_printf(note, "its %s is not loaded, and will be attached moments after it is",
	                spec_is_for_kernel(spec) ? "module" : "library");
	if (!spec_is_for_kernel(spec) && near)
		g_string_append_printf(note, "; did you mean %s?", near);
	else if (!spec_is_for_kernel(spec))
		g_string_append(note, "; give its path to see its first calls too");
	list_as_missing(requests, request, PROBE_PENDING, note->str);
}

static void forget_missing(const Requests *requests, const Spec *spec)
{
	TracedProbe *probe = probe_table_find(requests->options.probes, spec->point_text);

	if (probe && probe->bindings->len == 0)
		probe_table_remove(requests->options.probes, probe);
}

bool requests_attach(Requests *requests, const char *const *specs, Measures measures, AttachFlags flags,
                     const char *probe_id)
{
	measures |= measures & MEASURE_EXPLAIN ? MEASURE_LATENCY : 0;

	bool has_rows = !(measures & (MEASURE_STACKS | MEASURE_LATENCY | MEASURE_INSIDE)) ||
	                scope_prepare_stacks(requests->options.scope);
	guint files = requests->options.scope->members->len;
	g_autoptr(GArray) lookups = look_up(requests, specs);
	g_autoptr(Changes) changes = changes_new(&requests->options);
	size_t unsafe = 0;

	if (lookups && files != requests->options.scope->members->len)
		return requests_attach(requests, specs, measures, flags, probe_id);
	if (!lookups || !has_rows)
		return false;

	const TracedProbe *edited = probe_id ? probe_table_find(requests->options.probes, probe_id) : NULL;

	bool is_further = edited && edited->shown.id;

	/* One that waits for its file goes by the spec as typed, which is not yet its point's. */
	probe_id = edited && edited->bindings->len > 0 ? edited->shown.id ?: edited->shown.spec : NULL;
	ARRAY_FOREACH (Lookup, lookup, lookups) {
		Standing request = {
			.wanted = {.spec = lookup->spec, .measures = measures, .flags = flags, .probe_id = probe_id}};

		if (lookup->spec && lookup->spec->kind == POINT_ADDRESS && flags & ATTACH_KEEP_MISSING) {
			list_as_missing(
				requests, &request, PROBE_FAILED,
				"an address may mean other code in another build; attach it again if this is the same file");
		} else if (lookup->outcome == SEARCH_FOUND) {
			unsafe += globs_leave_out_unsafe(lookup->matches, lookup->spec, lookups->len == 1);
			if (!globs_may_attach(requests->options.notices, lookup->matches, lookup->spec, measures, flags))
				continue;
			forget_missing(requests, lookup->spec);
			changes_attach(changes, lookup->matches, &request.wanted);
			lookup->is_attempted = true;
		} else if (lookup->outcome == SEARCH_NO_MODULE && may_be_loaded_later(requests, lookup->spec)) {
			list_as_awaited(requests, &request);
			keep_standing(requests, request);
		} else if (lookup->spec && flags & ATTACH_KEEP_MISSING) {
			list_as_missing(requests, &request, PROBE_FAILED, lookup->error->message);
		} else {
			notices_add_error(requests->options.notices, lookup->error);
		}
	}
	globs_report_left_out(requests->options.notices, unsafe, changes_are_none(changes));
	changes_carry_out(changes, flags & ATTACH_KEEP_MISSING);
	ARRAY_FOREACH (const Lookup, lookup, lookups) {
		if (lookup->is_attempted && !is_further)
			keep_unless_refused(requests, changes, lookup->matches,
			                    (AttachRequest){lookup->spec, measures, flags, NULL});
	}
	return true;
}

typedef struct {
	const char *point_text; /* NULL for every point */
	const Question *only;   /* NULL for every probe on it */
	Measures measures;
} Withdrawal;

static gboolean withdraw(G_GNUC_UNUSED void *key, void *value, void *data)
{
	AttachRequest *wanted = &((Standing *)value)->wanted;
	const Withdrawal *withdrawal = data;

	if ((withdrawal->point_text && !g_str_equal(withdrawal->point_text, wanted->spec->point_text)) ||
	    (withdrawal->only && !questions_are_equal(*withdrawal->only, question_of(wanted->spec, 0))))
		return false;
	wanted->measures = measures_without(wanted->measures | MEASURE_COUNT, withdrawal->measures);
	return !wanted->measures;
}

static void detach_all(const Requests *requests, Changes *changes, Measures measures)
{
	const GPtrArray *probes = probe_table_all(requests->options.probes);

	for (guint id = 0; id < probes->len; id++)
		changes_detach(changes, probes->pdata[id], measures);
	g_hash_table_foreach_remove(requests->standing, withdraw, &(Withdrawal){.measures = measures});
}

/* Groups or a condition pick among a point's probes. Where they match none, or are not given, all are meant.
 */
static bool detach_on_point(const Requests *requests, Changes *changes, const char *point_spec,
                            Question question, Measures measures)
{
	g_autoptr(GPtrArray) all = probe_table_on_point(requests->options.probes, point_spec);
	g_autoptr(GPtrArray) picked = g_ptr_array_new();

	for (guint i = 0; i < all->len && (question.by || question.condition); i++)
		if (questions_are_equal(question_of(((const TracedProbe *)all->pdata[i])->spec, 0), question))
			g_ptr_array_add(picked, all->pdata[i]);
	for (guint i = 0; i < (picked->len ? picked : all)->len; i++)
		changes_detach(changes, (picked->len ? picked : all)->pdata[i], measures);
	return picked->len > 0;
}

static void detach_matches(const Requests *requests, Changes *changes, const Lookup *lookup,
                           Measures measures)
{
	const char *point_text = lookup->spec ? lookup->spec->point_text : NULL;
	Question question = question_of(lookup->spec, 0);

	if (lookup->outcome != SEARCH_FOUND &&
	    !(point_text && probe_table_find(requests->options.probes, point_text))) {
		notices_add_error(requests->options.notices, lookup->error);
		return;
	}

	bool picks = detach_on_point(requests, changes, point_text, question, measures);

	ARRAY_FOREACH (const Match, match, lookup->matches) {
		for (size_t i = 0; i < match->points->count; i++)
			picks |= detach_on_point(
				requests, changes,
				changes_list_point(&requests->options, lookup->spec, &match->points->points[i]).spec,
				question, measures);
	}
	g_hash_table_foreach_remove(requests->standing, withdraw,
	                            &(Withdrawal){point_text, picks ? &question : NULL, measures});
}

bool requests_detach(Requests *requests, const char *const *specs, Measures measures)
{
	g_autoptr(GArray) lookups = specs ? look_up(requests, specs) : NULL;
	g_autoptr(Changes) changes = changes_new(&requests->options);

	if (specs && !lookups)
		return false;
	if (!specs)
		detach_all(requests, changes, measures);
	ARRAY_FOREACH (const Lookup, lookup, lookups)
		detach_matches(requests, changes, lookup, measures);
	changes_carry_out(changes, true);
	return true;
}

void requests_detach_probe(Requests *requests, const char *probe_id, Measures measures)
{
	g_autoptr(Changes) changes = changes_new(&requests->options);
	TracedProbe *probe = probe_table_find(requests->options.probes, probe_id);
	Question question = question_of(probe ? probe->spec : NULL, 0);

	if (probe && probe->spec)
		g_hash_table_foreach_remove(requests->standing, withdraw,
		                            &(Withdrawal){probe->spec->point_text, &question, measures});
	changes_detach(changes, probe, measures);
	changes_carry_out(changes, true);
}

/* Reading all that a build or a shell script runs would never end, so a plain name must be a symbol there. */
static bool may_apply(const Scope *scope, const Standing *standing, Image *image)
{
	const ModuleFacts *facts = module_facts(image->module);
	const Spec *spec = standing->wanted.spec;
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

static bool apply_standing(const Requests *requests, Changes *changes, Standing *standing)
{
	Scope *scope = requests->options.scope;
	g_autoptr(GArray) matches = matches_new();
	uint32_t edition = kernel_catalogue_edition(requests->options.kernel);

	if (spec_is_for_kernel(standing->wanted.spec) && standing->kernel_edition != edition) {
		if (scope_search(scope, standing->wanted.spec, matches, NULL) == SEARCH_WAITING)
			return false;
		globs_leave_out_unsafe(matches, standing->wanted.spec, false);
		standing->kernel_edition = edition;
	}
	for (guint i = 0; i < scope->members->len; i++) {
		Image *image = scope->members->pdata[i];

		if (may_apply(scope, standing, image) &&
		    scope_search_image(scope, standing->wanted.spec, image, matches, NULL) == SEARCH_WAITING)
			return false;
	}
	if (matches->len > 0)
		forget_missing(requests, standing->wanted.spec);
	changes_extend(changes, matches, &standing->wanted);
	standing->newest_image = newest_image(scope);
	return true;
}

bool requests_catch_up(Requests *requests)
{
	uint16_t newest = newest_image(requests->options.scope);
	uint32_t edition = kernel_catalogue_edition(requests->options.kernel);

	if ((newest == requests->caught_up_with && edition == requests->kernel_edition) ||
	    requests->options.run->finished)
		return true;

	g_autoptr(Changes) changes = changes_new(&requests->options);
	GHashTableIter iterator;
	void *standing;
	bool done = true;

	g_hash_table_iter_init(&iterator, requests->standing);
	while (g_hash_table_iter_next(&iterator, NULL, &standing))
		done &= apply_standing(requests, changes, standing);
	changes_carry_out(changes, true);
	if (done) {
		requests->caught_up_with = newest;
		requests->kernel_edition = edition;
	}
	return done;
}
