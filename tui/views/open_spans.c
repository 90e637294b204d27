/* A span probe's spans that have not ended, by the stack that began them, in the place of the Stacks pane. */
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

#include <inttypes.h>

typedef struct {
	const Probe *probe; /* the selected one; NULL unless it is a span */
	GPtrArray *stacks;  /* oldest first */
} OpenSpans;

enum {
	COUNT,
	AGE,
	PATH
};

static const Column COLUMNS[] = {
	[COUNT] = {"open", .width = 5, .right_aligned = true},
	[AGE] = {"oldest", .width = 6, .right_aligned = true},
	[PATH] = {"begun by", .width = 20, .grow = 1},
};

static const Stack *stack_at(const Pane *pane, size_t index)
{
	return ((OpenSpans *)pane->state)->stacks->pdata[index];
}

static void clear_state(Pane *pane)
{
	g_clear_pointer(&((OpenSpans *)pane->state)->stacks, g_ptr_array_unref);
}

static int compare_ages(const void *left, const void *right)
{
	return COMPARE((*(const Stack *const *)right)->age_ns, (*(const Stack *const *)left)->age_ns);
}

static bool passes_through(const Path *path, const Filter *filter)
{
	for (uint32_t i = 0; filter && i < path->depth; i++)
		if (filter_matches(filter, path->frames[i]->function))
			return true;
	return !filter;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	OpenSpans *spans = pane->state;
	const Probe *probe = find_probe(pane->snapshot, pane->console->selected_id);
	clear_state(pane);
	*spans = (OpenSpans){probe && probe->end ? probe : NULL, g_ptr_array_new()};
	ARRAY_FOREACH (const Stack, stack, probe ? probe->open : NULL)
		if (passes_through(stack->path, pane->filter))
			g_ptr_array_add(spans->stacks, (void *)stack);
	g_ptr_array_sort(spans->stacks, compare_ages);
	pane->rows = spans->stacks->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Probe *probe = ((OpenSpans *)pane->state)->probe;
	if (!probe)
		return;
	pen_format(pen, STYLE_MATCH, " %" PRIu64 " still open ", count_open_spans(probe));
	draw_caption_name(pen, probe->name);
}

static char *explain_empty(Pane *pane)
{
	return pane->filter ? NULL : g_strdup("Every span that began has ended.");
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->usual = AGE;
}

static ListedPath listed_at(const Pane *pane, size_t index)
{
	return (ListedPath){.path = *stack_at(pane, index)->path};
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Stack *stack = stack_at(pane, index);
	row_write(row, COUNT, STYLE_NUMBER, units_count(stack->count).text);
	row_write(row, AGE, STYLE_NUMBER, units_duration(stack->age_ns).text);
	path_list_draw(pane, index, row_pen(row, PATH),
	               &(PathList){listed_at, .detail = DETAIL_ORIGIN | DETAIL_LINE});
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Stack *stack = stack_at(pane, index);
	if (column == PATH)
		return (SortKey){.text = stack->path->depth ? stack->path->frames[0]->function : NULL};
	return (SortKey){.number = (double)(column == COUNT ? stack->count : stack->age_ns)};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return (uintptr_t)stack_at(pane, index)->path;
}

static const char *row_spec(Pane *pane, G_GNUC_UNUSED size_t index)
{
	return probe_id(((OpenSpans *)pane->state)->probe);
}

static bool open_row(Pane *pane)
{
	const Stack *stack = stack_at(pane, pane->selected);
	g_autofree char *caption =
		g_strdup_printf("%" PRIu64 " open, for up to %s", stack->count, units_duration(stack->age_ns).text);
	pane_select(pane, pane->selected);
	path_view_open(pane, stack->path, caption);
	return true;
}

COMMAND(run_open_spans)
{
	console_update_panes(console);
	const Probe *probe = find_probe(console->shown, console->selected_id);
	if (!probe || !probe->end)
		return refuse(error, ERROR_FAILED, "The selected probe is no span; :span makes one.");
	Pane *pane = console_show(console, &stacks_view);
	pane_update(pane);
	pane_push(pane, &open_spans_view);
	return true;
}

const View open_spans_view = {
	.name = "open-spans",
	.title = "Open spans",
	.placement = PLACEMENT_INSIDE,
	.commands =
		(const Command[]){
			{"open-spans", NULL, "list the selected span's that have not ended", .run = run_open_spans}, {0}},
	.bindings = "bind O open-spans\n",
	.hints =
		(const Hint[]){{"open", "frames"}, {"back", "back"}, {"search", "search"}, {"zoom", "zoom"}, {0}},
	.state_size = sizeof(OpenSpans),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.row_key = row_key,
	.row_spec = row_spec,
	.open = open_row,
};
