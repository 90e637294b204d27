#include "engine/attach/changes.h"

#include "engine/attach/parts.h"
#include "engine/attach/restart.h"
#include "engine/attach/sharing.h"
#include "engine/system/arrays.h"

struct Changes {
	const RequestsOptions *options;
	GArray *list;         /* ProbeChange */
	GHashTable *changed;  /* TracedProbe */
	GHashTable *refused;  /* the specs of points, once the changes are carried out */
	GHashTable *outdated; /* TracedProbe, whose figures were gathered for another question */
	GPtrArray *specs;     /* that the list borrows */
	size_t without_room;
};

Changes *changes_new(const RequestsOptions *options)
{
	Changes *changes = g_new(Changes, 1);

	*changes = (Changes){
		.options = options,
		.list = probe_changes_new(),
		.changed = g_hash_table_new(NULL, NULL),
		.refused = g_hash_table_new(g_str_hash, g_str_equal),
		.outdated = g_hash_table_new(NULL, NULL),
		.specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_unref),
	};
	return changes;
}

void changes_free(Changes *changes)
{
	if (!changes)
		return;
	g_array_unref(changes->list);
	g_hash_table_unref(changes->changed);
	g_hash_table_unref(changes->refused);
	g_hash_table_unref(changes->outdated);
	g_ptr_array_unref(changes->specs);
	g_free(changes);
}

static bool fires(const TracedProbe *probe)
{
	return probe->shown.state == PROBE_ATTACHED || probe->shown.state == PROBE_PAUSED;
}

/* NULL unless it has been attached. A probe that never was only shows the spec that was refused. */
static const Spec *accepted_spec(const TracedProbe *probe)
{
	return probe->shown.sites ? probe->spec : NULL;
}

/* A probe keeps the values, the groups and the condition that a later spec is silent about. */
static Spec *combine_specs(const TracedProbe *probe, const AttachRequest *wanted)
{
	const Spec *former = accepted_spec(probe);

	if (!former || wanted->flags & ATTACH_REPLACE ||
	    (!former->values_text && !former->groups_text && !former->condition_text && !former->at_return))
		return spec_ref(wanted->spec);
	return spec_combine(former, wanted->spec, wanted->measures & MEASURE_HIST);
}

static Question question_answered(const TracedProbe *probe)
{
	Question question = question_of(accepted_spec(probe), 0);

	question.hist_value = probe->hist_value;
	return question;
}

/* A histogram may begin late, but everything else that a probe has counted would be mislabelled. */
static bool outdates(const TracedProbe *probe, Question later)
{
	Question former = question_answered(probe);

	if (!former.hist_value || !later.hist_value)
		former.hist_value = later.hist_value;
	return !questions_are_equal(former, later);
}

/* The id of the probe that a request is for, which may have to be made. */
static char *choose_probe(const ProbeTable *table, const char *point_spec, const AttachRequest *wanted)
{
	if (wanted->probe_id)
		return g_strdup(wanted->probe_id);

	g_autoptr(GPtrArray) probes = probe_table_on_point(table, point_spec);
	Question question = question_of(wanted->spec, wanted->measures);
	const TracedProbe *chosen = NULL;

	for (guint i = probes->len; i-- > 0;) {
		Question theirs = question_answered(probes->pdata[i]);

		if (questions_are_equal(theirs, question))
			return g_strdup(probe_id(&((const TracedProbe *)probes->pdata[i])->shown));
		if (!accepted_spec(probes->pdata[i]) ||
		    (!(wanted->flags & ATTACH_BESIDE) &&
		     (wanted->flags & ATTACH_REPLACE || questions_can_share(theirs, question))))
			chosen = probes->pdata[i];
	}
	if (chosen || !probe_table_find(table, point_spec))
		return g_strdup(chosen ? probe_id(&chosen->shown) : point_spec);

	g_autofree char *spelt = question_spell_id(point_spec, question);
	char *id = g_strdup(spelt);

	/* A probe keeps its id when it is edited. */
	for (int number = 2; probe_table_find(table, id); number++) {
		g_free(id);
		id = g_strdup_printf("%s (%d)", spelt, number);
	}
	return id;
}

static void add_attachment(Changes *changes, TracedProbe *probe, const AttachRequest *wanted)
{
	if (!g_hash_table_add(changes->changed, probe))
		return;

	ProbeChange change = {
		.probe = probe,
		.measures = wanted->measures | MEASURE_COUNT | (fires(probe) ? probe->shown.measures : 0),
		.spec = combine_specs(probe, wanted),
		.required = wanted->flags & ATTACH_WHERE_POSSIBLE ? 0 : wanted->measures & ~MEASURE_COUNT,
	};

	if (accepted_spec(probe) && changes->options->run->has_begun &&
	    outdates(probe, question_of(change.spec, change.measures)))
		g_hash_table_add(changes->outdated, probe);
	g_ptr_array_add(changes->specs, change.spec);
	g_array_append_val(changes->list, change);
}

Point changes_list_point(const RequestsOptions *options, const Spec *spec, const Point *point)
{
	return spec->end ? parts_name_span(options->scope, options->store, spec, point) : *point;
}

static void add_matches(Changes *changes, const GArray *matches, const AttachRequest *wanted, bool is_late)
{
	bool is_running = changes->options->target->state != TARGET_HELD;

	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++) {
			const Point *point = &match->points->points[i];
			Point listed = changes_list_point(changes->options, wanted->spec, point);
			g_autofree char *id = choose_probe(changes->options->probes, listed.spec, wanted);
			TracedProbe *probe = probe_table_bind(changes->options->probes, match, point, &listed,
			                                      g_str_equal(id, listed.spec) ? NULL : id);

			if (!probe) {
				changes->without_room++;
				continue;
			}
			probe->came_late |= is_late && is_running && probe->shown.state != PROBE_DETACHED;
			if (!is_late || probe->shown.state == PROBE_PENDING || probe->shown.state == PROBE_FAILED)
				add_attachment(changes, probe, wanted);
			else if (probe->shown.state == PROBE_ATTACHED && g_hash_table_add(changes->changed, probe))
				g_array_append_vals(changes->list,
				                    &(ProbeChange){.probe = probe, .measures = probe->shown.measures}, 1);
		}
	}
}

void changes_attach(Changes *changes, const GArray *matches, const AttachRequest *wanted)
{
	add_matches(changes, matches, wanted, false);
}

void changes_extend(Changes *changes, const GArray *matches, const AttachRequest *wanted)
{
	add_matches(changes, matches, wanted, true);
}

bool changes_are_none(const Changes *changes)
{
	return changes->list->len == 0;
}

static void report_failures(Notices *notices, const Changes *changes, bool is_lenient)
{
	const ProbeChange *first = NULL;
	size_t failed = 0;

	ARRAY_FOREACH (const ProbeChange, change, changes->list) {
		if (change->error && failed++ == 0)
			first = change;
	}
	if (changes->without_room)
		notices_add(notices, NOTICE_WARNING,
		            "%zu points were left out, since there are %d probes already: detach some and clear",
		            changes->without_room, OWNER_PROFILE - 1);
	if (!first)
		return;

	NoticeLevel level = failed == changes->list->len && !is_lenient ? NOTICE_ERROR : NOTICE_WARNING;

	if (failed == 1)
		notices_add(notices, level, "cannot attach %s: %s", first->probe->shown.name, first->error->message);
	else
		notices_add(notices, level, "%zu of %u points cannot be attached, among them %s: %s", failed,
		            changes->list->len, first->probe->shown.name, first->error->message);
}

/* Hits that were counted, or calls that were opened, under one condition must not be shown under another. */
static void restart_outdated(const Changes *changes)
{
	g_autoptr(GArray) restarts = probe_changes_new();

	ARRAY_FOREACH (const ProbeChange, change, changes->list) {
		if (!change->error && g_hash_table_contains(changes->outdated, change->probe))
			g_array_append_val(restarts, *change);
	}
	restart_probes(changes->options->probes, changes->options->notices, restarts);
}

/* Probes that have never been attached go, so that thousands of them are not listed as failed. */
static void take_back(const Changes *changes)
{
	size_t count = 0;

	ARRAY_FOREACH (ProbeChange, change, changes->list) {
		count += change->error != NULL;
		if (change->error && !change->probe->shown.sites)
			probe_table_remove(changes->options->probes, g_steal_pointer(&change->probe));
	}
	notices_add(changes->options->notices, NOTICE_ERROR,
	            "attaching was cancelled: its %zu point%s left as before", count,
	            count == 1 ? " is" : "s are");
}

void changes_carry_out(Changes *changes, bool is_lenient)
{
	const RequestsOptions *options = changes->options;
	bool was_idle = !probe_table_has_attached(options->probes);
	bool is_cancelled = !probe_table_apply_unless_cancelled(options->probes, changes->list);

	ARRAY_FOREACH (const ProbeChange, change, changes->list) {
		if (change->error)
			g_hash_table_add(changes->refused, (char *)change->probe->shown.spec);
	}
	if (is_cancelled)
		take_back(changes);
	else
		report_failures(options->notices, changes, is_lenient);
	restart_outdated(changes);
	if (changes->list->len > 0)
		options->on_change(options->data, was_idle && probe_table_has_attached(options->probes));
}

bool changes_were_refused(const Changes *changes, const Spec *spec, const GArray *matches)
{
	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++)
			if (!g_hash_table_contains(
					changes->refused,
					changes_list_point(changes->options, spec, &match->points->points[i]).spec))
				return false;
	}
	return true;
}

Measures measures_without(Measures had, Measures taken)
{
	Measures left =
		taken & MEASURE_COUNT ? 0 : had & ~taken & ~(taken & MEASURE_LATENCY ? MEASURE_EXPLAIN : 0);

	return left == MEASURE_COUNT && had & taken ? 0 : left;
}

void changes_detach(Changes *changes, TracedProbe *probe, Measures measures)
{
	if (!probe || probe->shown.state == PROBE_DETACHED || !g_hash_table_add(changes->changed, probe))
		return;

	ProbeChange change = {.probe = probe,
	                      .measures = probe->shown.state == PROBE_ATTACHED
	                                      ? measures_without(probe->shown.measures, measures)
	                                      : 0};

	if (probe->bindings->len == 0)
		probe_table_remove(changes->options->probes, probe);
	else
		g_array_append_val(changes->list, change);
}
