/* The Leaks view: outstanding bytes and blocks by the stack that allocated them. */
#include "engine/results/own_code.h"
#include "engine/results/ranking.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/profiles.h"
#include "tui/views/summary.h"
#include "tui/views/views.h"

#include <inttypes.h>

typedef struct {
	Summary *summary;
} Leaks;

enum {
	BYTES,
	SHARE,
	BAR,
	CHANGE,
	BLOCKS,
	GROWTH,
	AGE,
	PATH,
	WHERE
};

static const Column COLUMNS[] = {
	[BYTES] = {"bytes", .width = 7, .right_aligned = true},
	[SHARE] = {"share", .width = 6, .right_aligned = true, .drop = 3},
	[BAR] = {"", .width = 6, .grow = 1, .limit = 12, .drop = 4},
	[CHANGE] = {"change", .width = 6, .right_aligned = true},
	[BLOCKS] = {"blocks", .width = 6, .right_aligned = true},
	[GROWTH] = {"growth", .width = 8, .right_aligned = true},
	[AGE] = {"oldest", .width = 6, .right_aligned = true, .drop = 2},
	[PATH] = {"allocated by", .width = 29, .grow = 10},
	[WHERE] = {"where", .width = 14, .grow = 2, .limit = 30, .drop = 1},
};

static const GArray *shown_stacks(const Snapshot *snapshot)
{
	return snapshot->heap.since_mark ?: snapshot->profiles[PROFILE_LEAKS].stacks;
}

static const Summary *summary_of(const Pane *pane)
{
	return ((Leaks *)pane->state)->summary;
}

static const Ranking *ranking_of(const Pane *pane)
{
	return summary_of(pane)->result;
}

static const RankedPath *ranked_at(const Pane *pane, size_t index)
{
	return &g_array_index(ranking_of(pane)->paths, RankedPath, index);
}

static const Stack *stack_at(const Pane *pane, size_t index)
{
	return &ranked_at(pane, index)->sum;
}

/* NULL for a stack without frames. */
static const Frame *head_of(const Pane *pane, const Path *path)
{
	return path->depth ? path->frames[path_first_own_frame(path, &pane->snapshot->target)] : NULL;
}

static void clear_state(Pane *pane)
{
	summary_free(((Leaks *)pane->state)->summary);
}

static void rank_by_size(Summary *summary)
{
	GArray *paths = ((Ranking *)(summary->result = ranking_new(&summary->query)))->paths;
	while (paths->len && !g_array_index(paths, RankedPath, paths->len - 1).merged)
		g_array_set_size(paths, paths->len - 1);
}

static int compare_growth(const void *left, const void *right)
{
	const Stack *a = &((const RankedPath *)left)->sum;
	const Stack *b = &((const RankedPath *)right)->sum;
	return (a->recent_weight < b->recent_weight) - (a->recent_weight > b->recent_weight);
}

static void rank_by_growth(Summary *summary)
{
	rank_by_size(summary);
	g_array_sort(((Ranking *)summary->result)->paths, compare_growth);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	static const SummaryKind by_size = {rank_by_size, (GDestroyNotify)ranking_free, .searches_files = true};
	static const SummaryKind by_growth = {rank_by_growth, (GDestroyNotify)ranking_free,
	                                      .searches_files = true};
	summary_update(&((Leaks *)pane->state)->summary, pane, pane->console->recent_only ? &by_growth : &by_size,
	               &(GraphRequest){GRAPH_LEAKS, .since_mark = true, .by_line = true},
	               pane->console->baseline);
	pane->rows = ranking_of(pane)->paths->len;
}

static bool is_compared(const Pane *pane)
{
	const Snapshot *baseline = pane->console->baseline;
	return baseline && baseline->profiles[PROFILE_LEAKS].stacks;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Stack *all = &ranking_of(pane)->all;
	const Snapshot *snapshot = pane->snapshot;
	if (!shown_stacks(snapshot) || summary_of(pane)->is_pending)
		return;
	pen_format(pen, STYLE_STRONG, snapshot->is_range ? " grew by %s " : " %s ",
	           units_bytes(all->weight).text);
	pen_format(pen, STYLE_TEXT, "in %s block%s ", units_count(all->count).text, all->count == 1 ? "" : "s");
	if (!snapshot->profiles[PROFILE_LEAKS].on && !pane->console->viewing)
		pen_write(pen, STYLE_WARNING, " off ");
	uint64_t now_ns = snapshot->started_ns + snapshot->elapsed_ns;
	if (snapshot->heap.since_mark && snapshot->is_range)
		pen_write(pen, STYLE_MATCH, " since the mark ");
	else if (snapshot->heap.since_mark)
		pen_format(pen, STYLE_MATCH, " since the mark, %s ago ",
		           units_duration(now_ns - MIN(now_ns, snapshot->heap.marked_ns)).text);
	if (pane->console->recent_only)
		pen_write(pen, STYLE_MATCH, " by growth ");
}

static char *explain_empty(Pane *pane)
{
	const Console *console = pane->console;
	const Heap *heap = &pane->snapshot->heap;
	if (ranking_of(pane)->all.count || summary_of(pane)->is_pending)
		return summary_explain_wait(summary_of(pane));
	if (pane->snapshot->is_range && shown_stacks(pane->snapshot))
		return explain_range(pane, "growth");
	if (console->viewing && !shown_stacks(pane->snapshot))
		return g_strdup("No leaks were saved.");
	if (heap->since_mark)
		return g_strdup_printf(
			"Nothing that was allocated since the mark is outstanding; %s removes the mark.",
			key_for(console, &leaks_view, "mark off"));
	if (heap->allocations)
		return g_strdup_printf("None of the %s blocks that were allocated is outstanding.",
		                       units_count(heap->allocations).text);
	if (!pane->snapshot->profiles[PROFILE_LEAKS].on)
		return g_strdup_printf("%s tracks every allocation, and lists the stacks whose blocks are not freed.",
		                       key_for(console, &leaks_view, "leaks"));
	return explain_idle(pane) ?: g_strdup("Nothing has been allocated yet.");
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[CHANGE].hidden = !is_compared(pane);
}

static Figure growth_figure(int64_t bytes)
{
	Figure figure = {"0"};
	if (bytes)
		g_snprintf(figure.text, sizeof figure.text, "%c%s", bytes > 0 ? '+' : '-',
		           units_bytes(ABS(bytes)).text);
	return figure;
}

static Style growth_style(int64_t bytes)
{
	return bytes > 0 ? STYLE_WARNING : bytes < 0 ? STYLE_GOOD : STYLE_DIM;
}

static ListedPath listed_at(const Pane *pane, size_t index)
{
	const Path *path = stack_at(pane, index)->path;
	return (ListedPath){summary_path(summary_of(pane), path),
	                    .focus = path_first_own_frame(path, &pane->snapshot->target)};
}

static void draw_origin(Pane *pane, size_t index, const TableRow *row)
{
	path_list_draw(pane, index, row_pen(row, PATH),
	               &(PathList){listed_at, .detail = query_detail(&summary_of(pane)->query)});
	const Frame *frame = head_of(pane, stack_at(pane, index)->path);
	g_autofree char *place = frame ? describe_place(frame->file, frame->line, frame->module) : NULL;
	Pen where = row_pen(row, WHERE);
	pen_write_tail(&where, STYLE_PLACE, place);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Stack *all = &ranking_of(pane)->all;
	const Stack *stack = stack_at(pane, index);
	row_write(row, BYTES, STYLE_NUMBER, units_bytes(stack->weight).text);
	row_write(row, SHARE, STYLE_TEXT, units_share(stack->weight, all->weight).text);
	Pen bar = row_pen(row, BAR);
	pen_bar(&bar, STYLE_BAR, (double)stack->weight / (double)MAX(all->weight, 1));
	if (is_compared(pane))
		draw_change(row, CHANGE, (double)ranked_at(pane, index)->baseline_amount, (double)stack->weight);
	row_write(row, BLOCKS, STYLE_NUMBER, units_count(stack->count).text);
	row_write(row, GROWTH, growth_style(stack->recent_weight), growth_figure(stack->recent_weight).text);
	row_write(row, AGE, STYLE_TEXT, units_duration(stack->age_ns).text);
	draw_origin(pane, index, row);
}

static int details_height(Pane *pane, Area area)
{
	return 3 + MIN(wrapped_height(pane->snapshot->profiles[PROFILE_LEAKS].note, area.width), 2);
}

static void draw_calls(const Pane *pane, Pen *pen, const char *label, uint64_t total, uint64_t recent)
{
	const Snapshot *snapshot = pane->snapshot;
	Figure rate = snapshot->finished ? units_rate(total, snapshot->elapsed_ns)
	                                 : units_rate(recent, snapshot->heap.recent_ns ?: snapshot->interval_ns);
	pen_write(pen, STYLE_NUMBER, units_count(total).text);
	pen_format(pen, STYLE_DIM, " %s, ", label);
	pen_format(pen, STYLE_TEXT, "%s/s   ", rate.text);
}

static void draw_details(Pane *pane, Area area)
{
	const Heap *heap = &pane->snapshot->heap;
	Pen path = area_take_line(&area);
	Path selected = summary_path(summary_of(pane), stack_at(pane, pane->selected)->path);
	path_line_draw(&path, &selected, pane->filter, pane->shift);

	Pen balance = area_take_line(&area);
	draw_calls(pane, &balance, "allocations", heap->allocations, heap->recent_allocations);
	draw_calls(pane, &balance, "frees", heap->frees, heap->recent_frees);
	pen_write(&balance, growth_style(heap->recent_bytes), growth_figure(heap->recent_bytes).text);
	if (pane->snapshot->is_range)
		pen_write(&balance, STYLE_DIM, " in the range");
	else
		pen_format(&balance, STYLE_DIM, " in the last %.2g s",
		           (double)(heap->recent_ns ?: pane->snapshot->interval_ns) / 1e9);

	Pen rest = area_take_line(&area);
	pen_write(&rest, STYLE_NUMBER, units_count(heap->older_frees).text);
	pen_write(&rest, STYLE_DIM, " frees of older blocks   ");
	pen_write(&rest, STYLE_PLACE, heap->allocator);
	area_write(&area, STYLE_WARNING, pane->snapshot->profiles[PROFILE_LEAKS].note);
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const Stack *stack = stack_at(pane, index);
	const Path *path = stack->path;
	if (column < PATH) {
		const double figures[] = {
			[BYTES] = (double)stack->weight,
			[SHARE] = (double)stack->weight,
			[CHANGE] = change_factor((double)ranked_at(pane, index)->baseline_amount, (double)stack->weight),
			[BLOCKS] = (double)stack->count,
			[GROWTH] = (double)stack->recent_weight,
			[AGE] = (double)stack->age_ns,
		};
		return (SortKey){.number = figures[column]};
	}
	uint32_t place = path_first_own_frame(path, &pane->snapshot->target);
	if (place >= path->depth)
		return (SortKey){0};
	const Frame *frame = path->frames[place];
	return (SortKey){-(double)frame->line, column == WHERE ? frame->file ?: frame->module : frame->function};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return ranked_at(pane, index)->key;
}

static const char *row_spec(Pane *pane, size_t index)
{
	const Frame *head = head_of(pane, stack_at(pane, index)->path);
	return head ? head->spec : NULL;
}

static void describe_graph(G_GNUC_UNUSED Pane *pane, GraphRequest *request)
{
	request->kind = GRAPH_LEAKS;
}

static bool open_row(Pane *pane)
{
	const Stack *stack = stack_at(pane, pane->selected);
	g_autofree char *caption = g_strdup_printf("%" PRIu64 " bytes in %" PRIu64 " block%s", stack->weight,
	                                           stack->count, stack->count == 1 ? "" : "s");
	pane_select(pane, pane->selected);
	Path path = summary_path(summary_of(pane), stack->path);
	path_view_open(pane, &path, caption);
	return true;
}

COMMAND(run_leaks)
{
	bool on;
	if (!profile_switch(console, PROFILE_LEAKS, argument, &on, error))
		return false;
	if (on)
		console_show(console, &leaks_view);
	return true;
}

COMMAND(run_mark)
{
	bool marked = false;
	if (!switch_flag(&marked, argument, error))
		return false;
	engine_mark_leaks(console->engine, marked);
	return true;
}

const View leaks_view = {
	.name = "leaks",
	.title = "Leaks",
	.placement = PLACEMENT_SCREEN,
	.commands = (const Command[]){{"leaks", "[on|off]", "track the heap blocks that are not freed",
                                   .run = run_leaks, .flags = COMMAND_TRACES},
                                  {"mark", "[on|off]", "show only the blocks that are allocated from now on",
                                   .run = run_mark, .flags = COMMAND_TRACES},
                                  {0}},
	.bindings = "bind 6 view leaks\n"
				"bind A leaks\n"
				"bind leaks m mark\n"
				"bind leaks u mark off\n",
	.hints = (const Hint[]){{"open", "open"},
                            {"mark", "from now"},
                            {"mark off", "unmark"},
                            {"leaks", "on/off"},
                            {"window", "by growth"},
                            {"search", "search"},
                            {"toggle", "attach"},
                            {"freeze", "freeze"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Leaks),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.describe_graph = describe_graph,
	.row_spec = row_spec,
	.open = open_row,
};
