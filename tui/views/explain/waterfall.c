/* One explained call's waterfall, opened from the Explain view. */
#include "engine/export/explanation_words.h"
#include "engine/results/cause.h"
#include "engine/system/arrays.h"
#include "tui/views/event_line.h"
#include "tui/views/explain/drawing.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

#define DETAILS_LINES 3

typedef struct {
	Store *store; /* these two keep the call, which may leave the results while it is looked at */
	GArray *kept;
	GHashTable *flipped;
	GArray *rows;
} Waterfall;

void waterfall_view_open(Pane *parent, const SlowCall *call)
{
	Waterfall *waterfall = pane_push(parent, &waterfall_view)->state;

	*waterfall =
		(Waterfall){store_ref(parent->snapshot->store), slow_calls_new(), g_hash_table_new(NULL, NULL), NULL};
	slow_calls_add(waterfall->kept, call);
}

static void clear_state(Pane *pane)
{
	Waterfall *waterfall = pane->state;

	g_clear_pointer(&waterfall->rows, g_array_unref);
	g_clear_pointer(&waterfall->flipped, g_hash_table_unref);
	g_clear_pointer(&waterfall->kept, g_array_unref);
	g_clear_pointer(&waterfall->store, store_unref);
}

static const SlowCall *call_of(const Pane *pane)
{
	return &g_array_index(((Waterfall *)pane->state)->kept, SlowCall, 0);
}

static const WaterfallRow *row_at(const Pane *pane, size_t index)
{
	return &g_array_index(((Waterfall *)pane->state)->rows, WaterfallRow, index);
}

static const Slice *slice_at(const Pane *pane, size_t index)
{
	return slices_longest(row_at(pane, index)->slices);
}

static bool matches(const WaterfallRow *row, const void *filter)
{
	g_autofree char *label = waterfall_label(row);
	g_autoptr(GString) text = g_string_new(label);

	event_append_values(text, &((const Slice *)row->slices->pdata[0])->call);
	return filter_matches(filter, text->str);
}

/* The error's origin, or else the row with the wait that the sentence is about, or else the longest. */
static size_t first_choice(const Pane *pane)
{
	const Explanation *explanation = call_of(pane)->explanation;
	const Slice *wanted = explanation_origin(explanation) ?: explanation_cause(explanation).slice;
	size_t longest = 0;

	for (size_t i = 0; i < pane->rows; i++) {
		if (g_ptr_array_find(row_at(pane, i)->slices, wanted, NULL))
			return i;
		longest = row_at(pane, i)->sum_ns > row_at(pane, longest)->sum_ns ? i : longest;
	}
	return longest;
}

static void update(Pane *pane, const Snapshot *before)
{
	Waterfall *waterfall = pane->state;

	if (before)
		return;
	g_clear_pointer(&waterfall->rows, g_array_unref);
	waterfall->rows = pane->filter ? waterfall_search(call_of(pane), matches, pane->filter)
	                               : waterfall_rows(call_of(pane), waterfall->flipped);
	pane->rows = waterfall->rows->len;
	pane->default_row = first_choice(pane);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Event *event = &call_of(pane)->event;

	pen_format(pen, STYLE_NUMBER, " %s", units_duration(event->duration_ns).text);
	draw_caption_name(pen, event->probe);
	pen_format(pen, STYLE_DIM, " %s %u ", event->comm, event->tid);
}

static char *explain_empty(Pane *pane)
{
	g_autofree char *sentence = explanation_sentence(call_of(pane));

	return pane->filter ? NULL : g_strconcat(sentence, ".\nNothing else was recorded in it.", NULL);
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	waterfall_set_columns(table);
}

static void draw_heading(Pane *pane, Area *area)
{
	if (area->height >= explained_summary_height(call_of(pane), area->width) + 4)
		explained_draw_summary(area, call_of(pane));
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	waterfall_draw_row(row, call_of(pane), row_at(pane, index), pane->filter);
}

static int details_height(G_GNUC_UNUSED Pane *pane, Area area)
{
	return area.height >= 5 * DETAILS_LINES ? DETAILS_LINES : 0;
}

static void draw_details(Pane *pane, Area area)
{
	const WaterfallRow *row = row_at(pane, pane->selected);
	const Slice *slice = slice_at(pane, pane->selected);
	g_autofree char *label = waterfall_label(row);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s %s in: %s", row->count > 1 ? "From" : "At",
	                units_duration(((const Slice *)row->slices->pdata[0])->start_ns).text, label);
	if (row->count == 1)
		event_append_values(text, &slice->call);
	if (slice->path) {
		Pen last = {.x = area.x, .y = area.y + --area.height, .end = area.x + area.width};

		Path own = *slice->path;

		while (own.depth > 1 && own.frames[0]->kernel && !own.frames[own.depth - 1]->kernel) {
			own.frames++;
			own.depth--;
		}
		path_line_draw(&last, &own, NULL, 0);
	}
	area_write(&area, STYLE_TEXT, text->str);
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return row_at(pane, index)->key;
}

static const char *row_spec(Pane *pane, size_t index)
{
	return slice_at(pane, index)->spec;
}

/* False if the selected row is like that already. */
static bool set_unfolded(Pane *pane, bool unfolded)
{
	const WaterfallRow *row = row_at(pane, pane->selected);
	GHashTable *flipped = ((Waterfall *)pane->state)->flipped;

	if (!row->has_children || row->is_unfolded == unfolded)
		return false;
	if (!g_hash_table_remove(flipped, GSIZE_TO_POINTER(row->key)))
		g_hash_table_add(flipped, GSIZE_TO_POINTER(row->key));
	pane_select(pane, pane->selected);
	pane_changed(pane);
	return true;
}

static bool move(Pane *pane, Motion motion)
{
	size_t above = pane->selected;

	if (motion != MOTION_LEFT && motion != MOTION_RIGHT)
		return false;
	if (set_unfolded(pane, motion == MOTION_RIGHT) || motion == MOTION_RIGHT)
		return true;
	while (above > 0 && row_at(pane, above)->depth >= MAX(row_at(pane, pane->selected)->depth, 1))
		above--;
	pane_select(pane, above);
	return true;
}

/* A call is left to the Source view. */
static bool open_row(Pane *pane)
{
	const Slice *slice = slice_at(pane, pane->selected);
	g_autofree char *caption =
		slice->kind == SLICE_SAMPLE
			? g_strdup("a CPU sample")
			: g_strdup_printf("%s for %s", slice->kind == SLICE_BLOCKED ? "blocked" : "waiting for a CPU",
	                          units_duration(slice->duration_ns).text);

	pane_select(pane, pane->selected);
	if (slice->kind == SLICE_BLOCKED && !slice->summed)
		both_stacks_view_open(pane, slice->path, caption);
	else if (slice->path)
		path_view_open(pane, slice->path, caption);
	else if (slice->kind == SLICE_SYSCALL)
		set_unfolded(pane, !row_at(pane, pane->selected)->is_unfolded);
	return slice->kind != SLICE_CALL;
}

COMMAND(run_callers)
{
	Pane *pane = console_active_pane(console);

	if (pane->view == &waterfall_view && call_of(pane)->path)
		path_view_open(pane, call_of(pane)->path, "called from");
	else
		console_say(console, NOTICE_INFO, "Open an explained call first.");
	return true;
}

const View waterfall_view = {
	.name = "waterfall",
	.title = "Waterfall",
	.timeless = true,
	.placement = PLACEMENT_INSIDE,
	.commands =
		(const Command[]){
			{"callers", NULL, "show the stack that made the open explained call", .run = run_callers}, {0}},
	.bindings = "bind waterfall T calls\n"
				"bind waterfall v callers\n",
	.hints = (const Hint[]){{"open", "stacks or source"},
                            {"move right", "unfold"},
                            {"back", "back"},
                            {"calls", "callees"},
                            {"callers", "callers"},
                            {"search", "search"},
                            {0}},
	.state_size = sizeof(Waterfall),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.draw_heading = draw_heading,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.open = open_row,
	.move = move,
};
