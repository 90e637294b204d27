#include "engine/attach/changes.h"

#include "engine/attach/restart.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

struct Changes {
	const RequestsOptions *options;
	GArray *list;         /* ProbeChange */
	GHashTable *changed;  /* TracedProbe */
	GHashTable *refused;  /* TracedProbe, once the changes are carried out */
	GHashTable *outdated; /* TracedProbe, whose figures were gathered under another condition */
	GPtrArray *specs;     /* that the list borrows */
	size_t without_room;
	const TracedProbe *replaced; /* the first whose condition gives way to another */
};

Changes *changes_new(const RequestsOptions *options)
{
	Changes *changes = g_new(Changes, 1);

	*changes = (Changes){
		.options = options,
		.list = probe_changes_new(),
		.changed = g_hash_table_new(NULL, NULL),
		.refused = g_hash_table_new(NULL, NULL),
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

/* A probe keeps the values and the condition that a later spec is silent about. */
static Spec *combine_specs(const TracedProbe *probe, Spec *spec, AttachFlags flags)
{
	const Spec *former = accepted_spec(probe);

	if (!former || flags & ATTACH_REPLACE ||
	    (!former->values_text && !former->condition_text && !former->at_return))
		return spec_ref(spec);
	return spec_combine(former, spec);
}

static bool replaces_condition(const TracedProbe *probe, const AttachRequest *wanted)
{
	const char *former = probe->shown.condition;
	const char *later = wanted->spec->condition_text;

	return fires(probe) && !(wanted->flags & ATTACH_REPLACE) && former && later &&
	       !g_str_equal(former, later);
}

/* In the console the later condition is an edit. On one command line, both cannot be meant. */
static void report_replaced_condition(const RequestsOptions *options, const Probe *probe)
{
	g_autoptr(GError) error = g_error_new(
		PROBETOP_ERROR, ERROR_USAGE,
		"%s has the condition '%s' already, and one holds for all of a point's measures: give it once",
		probe->name, probe->condition);

	if (options->browsing)
		notices_add(options->notices, NOTICE_INFO, "%s no longer has the condition '%s'", probe->name,
		            probe->condition);
	else
		notices_add_error(options->notices, error);
}

static void add_attachment(Changes *changes, TracedProbe *probe, const AttachRequest *wanted)
{
	if (!g_hash_table_add(changes->changed, probe))
		return;
	if (!changes->replaced && replaces_condition(probe, wanted))
		changes->replaced = probe;

	ProbeChange change = {
		.probe = probe,
		.measures = wanted->measures | MEASURE_COUNT | (fires(probe) ? probe->shown.measures : 0),
		.spec = combine_specs(probe, wanted->spec, wanted->flags),
		.required = wanted->flags & ATTACH_WHERE_POSSIBLE ? 0 : wanted->measures & ~MEASURE_COUNT,
	};

	if (accepted_spec(probe) && changes->options->run->has_begun &&
	    g_strcmp0(probe->shown.condition, change.spec->condition_text) != 0)
		g_hash_table_add(changes->outdated, probe);
	g_ptr_array_add(changes->specs, change.spec);
	g_array_append_val(changes->list, change);
}

static void add_matches(Changes *changes, const GArray *matches, const AttachRequest *wanted, bool is_late)
{
	bool is_running = changes->options->target->state != TARGET_HELD;

	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++) {
			TracedProbe *probe = probe_table_bind(changes->options->probes, match, &match->points->points[i]);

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

void changes_carry_out(Changes *changes, bool is_lenient)
{
	const RequestsOptions *options = changes->options;
	bool was_idle = !probe_table_has_attached(options->probes);

	if (changes->replaced)
		report_replaced_condition(options, &changes->replaced->shown);
	probe_table_apply(options->probes, changes->list);
	report_failures(options->notices, changes, is_lenient);
	ARRAY_FOREACH (const ProbeChange, change, changes->list) {
		if (change->error)
			g_hash_table_add(changes->refused, change->probe);
	}
	restart_outdated(changes);
	if (changes->list->len > 0)
		options->on_change(options->data, was_idle && probe_table_has_attached(options->probes));
}

bool changes_were_refused(const Changes *changes, const GArray *matches)
{
	ARRAY_FOREACH (const Match, match, matches) {
		for (size_t i = 0; i < match->points->count; i++)
			if (!g_hash_table_contains(changes->refused, probe_table_find(changes->options->probes,
			                                                              match->points->points[i].spec)))
				return false;
	}
	return true;
}

Measures measures_without(Measures had, Measures taken)
{
	Measures left = taken & MEASURE_COUNT ? 0 : had & ~taken;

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
