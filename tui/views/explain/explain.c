/* The Explain view: the calls that were kept, with the selected one's waterfall. */
#include "engine/export/explanation_words.h"
#include "engine/export/words.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/core/keymap.h"
#include "tui/views/event_line.h"
#include "tui/views/explain/callees.h"
#include "tui/views/explain/drawing.h"
#include "tui/views/parts.h"
#include "tui/views/probing.h"
#include "tui/views/views.h"

#define LIST_LINES_MIN 5

typedef struct {
	const Probe *probe;
	const SlowCall *call;
} Kept;

typedef struct {
	GArray *calls;      /* Kept, slowest first */
	const Probe *probe; /* the only one that explains, or the selected one if that does; otherwise NULL */
	uint64_t returned;  /* of the listed probes' calls, kept or not */
	bool is_estimate;   /* that number is */
} Explained;

enum {
	DURATION,
	SPLIT,
	TIME,
	THREAD,
	CALL,
	WHY
};

static const Column COLUMNS[] = {
	[DURATION] = {"took", .width = 6, .right_aligned = true},
	[SPLIT] = {"split", .width = 6, .grow = 1, .limit = 12},
	[TIME] = {"time", .width = 11, .drop = 2, .right_aligned = true},
	[THREAD] = {"thread", .width = 14, .grow = 1, .limit = 22, .drop = 3},
	[CALL] = {"call", .width = 20, .grow = 3},
	[WHY] = {"why", .width = 40, .grow = 8},
};

static const Kept *kept_at(const Pane *pane, size_t index)
{
	return &g_array_index(((Explained *)pane->state)->calls, Kept, index);
}

static void clear_state(Pane *pane)
{
	g_clear_pointer(&((Explained *)pane->state)->calls, g_array_unref);
}

static bool explains(const Probe *probe)
{
	return probe && (probe->explained || (probe_is_live(probe) && probe->measures & MEASURE_EXPLAIN));
}

static const Probe *choose_probe(const Pane *pane)
{
	const Probe *selected = find_probe(pane->snapshot, pane->console->selected_id), *last = NULL;
	size_t count = 0;

	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		last = explains(probe) ? probe : last;
		count += explains(probe);
	}
	return explains(selected) ? selected : count == 1 ? last : NULL;
}

static bool matches(const Filter *filter, const SlowCall *call)
{
	g_autofree char *sentence = filter ? explanation_sentence(call) : NULL;
	g_autoptr(GString) text = g_string_new(call->event.probe);

	event_append_values(text, &call->event);
	return filter_matches(filter, text->str) || filter_matches(filter, sentence) ||
	       filter_matches(filter, call->event.comm);
}

static int compare_kept(const void *left, const void *right)
{
	return COMPARE(((const Kept *)right)->call->event.duration_ns,
	               ((const Kept *)left)->call->event.duration_ns);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Explained *explained = pane->state;

	clear_state(pane);
	*explained = (Explained){g_array_new(FALSE, FALSE, sizeof(Kept)), choose_probe(pane), 0, false};
	ARRAY_FOREACH (const Probe, probe, pane->snapshot->probes) {
		if (!explains(probe) || (explained->probe && probe != explained->probe))
			continue;
		explained->returned += probe->latency ? probe->latency->total.count : 0;
		explained->is_estimate |= probe_is_estimated(probe, false);
		ARRAY_FOREACH (const SlowCall, call, probe->explained)
			if (matches(pane->filter, call))
				g_array_append_vals(explained->calls, &(Kept){probe, call}, 1);
	}
	g_array_sort(explained->calls, compare_kept);
	pane->rows = explained->calls->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Explained *explained = pane->state;
	const Probe *probe = explained->probe;
	g_autofree char *which = words_for_explained(pane->rows, explained->returned, explained->is_estimate);

	if (probe)
		draw_caption_probe(pane, pen, probe);
	if (pane->rows && !pane->filter)
		pen_format(pen, STYLE_DIM, " %s calls ", which);
	if (probe && !pane->console->viewing && !(probe_is_live(probe) && probe->measures & MEASURE_EXPLAIN))
		pen_write(pen, STYLE_WARNING, probe->state == PROBE_PAUSED ? " paused " : " stopped ");
}

static char *explain_empty(Pane *pane)
{
	const Console *console = pane->console;
	const Probe *probe = ((Explained *)pane->state)->probe;

	if (pane->filter)
		return NULL;
	if (pane->snapshot->is_range || console->viewing)
		return explain_range(pane, "explained calls") ?: g_strdup("No explained calls were saved.");
	if (probe)
		return explain_idle(pane)
		           ?: g_strdup(probe->condition ? "No call has passed the condition yet."
		                                        : "No call has returned yet.");
	if (console->selected_id && probing_awaits(console, console->selected_id))
		return g_strdup("Attaching…");
	return g_strdup_printf("%s on a function in any view keeps a full record of its slowest calls.\nOr type "
	                       "a spec, as in :explain serve if retval < 0",
	                       key_for(console, &probes_view, "explain"));
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

/* The sentence without the durations that the row has already. */
static const char *gist_of(const char *sentence, const SlowCall *call)
{
	g_autofree char *whole = g_strdup_printf(" of %s ", units_duration(call->event.duration_ns).text);
	const char *found = explanation_origin(call->explanation) ? NULL : strstr(sentence, whole);

	return found ? found + strlen(whole) : sentence;
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const SlowCall *call = kept_at(pane, index)->call;
	g_autofree char *sentence = explanation_sentence(call);
	Pen values = row_pen(row, CALL), why = row_pen(row, WHY);

	row_write(row, DURATION, STYLE_NUMBER, units_duration(call->event.duration_ns).text);
	explained_draw_split(row_pen(row, SPLIT), call);
	event_draw_time(row_pen(row, TIME), &call->event, pane->console->whole);
	event_draw_thread(row_pen(row, THREAD), &call->event, pane->filter);
	if (!((Explained *)pane->state)->probe || !event_values_width(&call->event))
		filter_write(pane->filter, &values, STYLE_STRONG, call->event.probe);
	event_draw_values(&values, &call->event, pane->filter, 0);
	filter_write(pane->filter, &why, STYLE_TEXT, text_skip_columns(gist_of(sentence, call), pane->shift));
}

static int details_height(Pane *pane, Area area)
{
	int list_lines = MIN((int)pane->rows, MAX(area.height / 3, LIST_LINES_MIN)) + 1;

	return area.height - list_lines - 1;
}

static void draw_details(Pane *pane, Area area)
{
	const SlowCall *call = kept_at(pane, pane->selected)->call;

	explained_draw_summary(&area, call);
	waterfall_draw_preview(area, call);
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const SlowCall *call = kept_at(pane, index)->call;
	const Event *event = &call->event;
	const Slice *origin = explanation_origin(call->explanation);

	if (column == THREAD || column == CALL)
		return column == THREAD ? (SortKey){-(double)event->tid, event->comm}
		                        : (SortKey){(double)event->duration_ns, event->probe};
	if (column == SPLIT || column == WHY)
		return (SortKey){(double)call->explanation->blocked_ns / (double)MAX(event->duration_ns, 1),
		                 column == WHY && origin ? origin->name : NULL};
	return (SortKey){.number = (double)(column == TIME ? event->time_ns : event->duration_ns)};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	const Event *event = &kept_at(pane, index)->call->event;

	return key_add_text(key_add(event->time_ns, event->tid), event->probe);
}

static const char *row_spec(Pane *pane, size_t index)
{
	return probe_id(kept_at(pane, index)->probe);
}

static bool open_row(Pane *pane)
{
	pane_select(pane, pane->selected);
	waterfall_view_open(pane, kept_at(pane, pane->selected)->call);
	return true;
}

static bool has_results(const Console *console)
{
	ARRAY_FOREACH (const Probe, probe, console->whole->probes)
		if (explains(probe))
			return true;
	return false;
}

/* In the Explain view without a row, the probe that it is about; otherwise as probing_selected_point(). */
static const char *subject_of(Console *console, GError **error)
{
	Pane *pane = console_active_pane(console);
	const Probe *probe =
		console->focus->view == &explain_view ? ((Explained *)console->focus->state)->probe : NULL;

	return probe && !pane_selected_id(pane) ? probe_id(probe) : probing_selected_point(console, error);
}

COMMAND(run_explain)
{
	if (console->viewing && *argument)
		return refuse(error, ERROR_UNSUPPORTED, "Saved results cannot be traced further.");

	bool is_shown = console_active_pane(console)->view == &explain_view;
	g_autofree char *id = console->viewing || *argument
	                          ? NULL
	                          : g_strdup(subject_of(console, has_results(console) ? NULL : error));

	if (!id && !*argument && !console->viewing && !has_results(console))
		return false;
	if (*argument)
		probing_reveal(console, probing_attach(console, argument, MEASURE_EXPLAIN, 0));
	else if (id && !(probing_measures(console, id) & MEASURE_EXPLAIN))
		probing_attach_selected(console, id, MEASURE_EXPLAIN, 0);
	else if (id && is_shown)
		probing_detach_selected(console, id, MEASURE_EXPLAIN);
	g_clear_pointer(&console_show(console, &explain_view)->child, pane_free);
	return true;
}

COMMAND(run_calls)
{
	if (g_str_equal(argument, "off")) {
		callees_stop(console);
		return true;
	}
	if (*argument) {
		probing_attach(console, argument, MEASURE_CALLS, 0);
		console_say(console, NOTICE_INFO, "Calls that are explained from now on show %s beneath them.",
		            argument);
		return true;
	}

	const char *id = subject_of(console, error);

	return id && callees_offer(console, point_spec_of(console->latest, id), error);
}

const View explain_view = {
	.name = "explain",
	.title = "Explain",
	.commands =
		(const Command[]){
			{"explain", "[SPEC]", "keep a full record of the selected function's slowest calls; here, stop",
             run_explain, complete_point, 0},
			{"calls", "[POINT|off]", "record POINT, or the selected function's callees, beneath those",
             run_calls, complete_point, COMMAND_TRACES},
			{0}},
	.bindings = "bind X explain\n"
				"bind explain T calls\n",
	.hints = (const Hint[]){{"open", "waterfall"},
                            {"calls", "callees"},
                            {"edit", "condition"},
                            {"clear", "clear"},
                            {"back", "back"},
                            {"explain", "stop"},
                            {"search", "search"},
                            {0}},
	.state_size = sizeof(Explained),
	.clear_state = clear_state,
	.group_use = SHOWS_GROUP_FIGURES,
	.update = update,
	.is_wanted = has_results,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.open = open_row,
};
