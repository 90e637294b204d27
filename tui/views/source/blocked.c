#include "tui/views/source/blocked.h"

#include "engine/system/arrays.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/views.h"

typedef struct {
	char *spec;
	uint32_t id;
	const Level *level; /* NULL once it is gone */
	GPtrArray *stacks;
	uint64_t sum_ns;
} Waits;

enum {
	WAITS,
	TOTAL,
	SHARE,
	BAR,
	PATH
};

static const Column COLUMNS[] = {
	[WAITS] = {"waits", .width = 5, .right_aligned = true},
	[TOTAL] = {"total", .width = 6, .right_aligned = true},
	[SHARE] = {"share", .width = 5, .right_aligned = true},
	[BAR] = {"", .width = 4, .grow = 1, .limit = 20, .drop = 1},
	[PATH] = {"path", .width = 30, .grow = 6},
};

ListedPath blocked_path(const Path *path)
{
	ListedPath listed = {.path = *path};
	while (listed.focus + 1 < path->depth && path->frames[listed.focus]->kernel)
		listed.focus++;
	return listed;
}

void blocked_view_open(Pane *parent, const Probe *probe, uint32_t level)
{
	Pane *pane = pane_push(parent, &blocked_view);
	*(Waits *)pane->state = (Waits){g_strdup(probe->spec), level, .stacks = g_ptr_array_new()};
}

static void clear_state(Pane *pane)
{
	Waits *waits = pane->state;
	g_free(waits->spec);
	g_clear_pointer(&waits->stacks, g_ptr_array_unref);
}

static const Stack *stack_at(const Pane *pane, size_t index)
{
	return ((Waits *)pane->state)->stacks->pdata[index];
}

static uint64_t time_of(const Pane *pane, const Stack *stack)
{
	return pane->console->recent_only ? (uint64_t)stack->recent_weight : stack->weight;
}

static bool is_wanted(const Pane *pane, const Stack *stack)
{
	for (uint32_t i = 0; pane->filter && i < stack->path->depth; i++)
		if (filter_matches(pane->filter, stack->path->frames[i]->function))
			return true;
	return !pane->filter;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Waits *waits = pane->state;
	const Probe *probe = waits->spec ? find_probe(pane->snapshot, waits->spec) : NULL;
	const GArray *levels = probe ? probe->inside : NULL;
	waits->level = NULL;
	waits->sum_ns = pane->rows = 0;
	ARRAY_FOREACH (const Level, level, levels)
		waits->level = level->id == waits->id ? level : waits->level;
	if (!waits->level)
		return;
	g_ptr_array_set_size(waits->stacks, 0);
	ARRAY_FOREACH (const Stack, stack, waits->level->blocked) {
		waits->sum_ns += time_of(pane, stack);
		if (time_of(pane, stack) && is_wanted(pane, stack))
			g_ptr_array_add(waits->stacks, (void *)stack);
	}
	pane->rows = waits->stacks->len;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Waits *waits = pane->state;
	pen_write(pen, STYLE_TEXT, " blocked inside");
	draw_caption_name(pen, waits->level ? waits->level->name : waits->spec);
	draw_window(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	return pane->filter ? NULL : g_strdup("It has not blocked.");
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->usual = TOTAL;
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Stack *stack = stack_at(pane, index);
	uint32_t own = blocked_path(stack->path).focus;
	if (column == PATH)
		return (SortKey){.text = stack->path->depth ? stack->path->frames[own]->function : NULL};
	uint64_t waits = pane->console->recent_only ? (uint64_t)stack->recent_count : stack->count;
	return (SortKey){.number = (double)(column == WAITS ? waits : time_of(pane, stack))};
}

static ListedPath listed_at(const Pane *pane, size_t index)
{
	return blocked_path(stack_at(pane, index)->path);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Waits *waits = pane->state;
	const Stack *stack = stack_at(pane, index);
	uint64_t ns = time_of(pane, stack);
	row_write(row, WAITS, STYLE_TEXT,
	          units_count(pane->console->recent_only ? (uint64_t)stack->recent_count : stack->count).text);
	row_write(row, TOTAL, STYLE_NUMBER, units_duration(ns).text);
	row_write(row, SHARE, STYLE_TEXT, units_share(ns, waits->sum_ns).text);
	Pen pen = row_pen(row, BAR);
	pen_bar(&pen, STYLE_BAR, (double)ns / (double)waits->sum_ns);
	path_list_draw(pane, index, row_pen(row, PATH),
	               &(PathList){listed_at, DETAIL_ORIGIN, .with_lines = true});
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return (uintptr_t)stack_at(pane, index)->path;
}

static bool open_row(Pane *pane)
{
	const Stack *stack = stack_at(pane, pane->selected);
	g_autofree char *caption = g_strdup_printf("blocked for %s", units_duration(time_of(pane, stack)).text);
	path_view_open(pane, stack->path, caption);
	return true;
}

const View blocked_view = {
	.name = "blocked",
	.title = "Blocked",
	.placement = PLACEMENT_INSIDE,
	.hints =
		(const Hint[]){{"open", "frames"}, {"back", "back"}, {"search", "search"}, {"window", "window"}, {0}},
	.state_size = sizeof(Waits),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.row_key = row_key,
	.open = open_row,
};
