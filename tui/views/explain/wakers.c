/* The Wakers view: blocked time by who ended each wait, or by the lock that was waited on. */
#include "engine/export/explanation_words.h"
#include "engine/results/ranking.h"
#include "engine/results/waits.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/core/keymap.h"
#include "tui/views/explain/both_stacks.h"
#include "tui/views/frame_label.h"
#include "tui/views/parts.h"
#include "tui/views/profiles.h"
#include "tui/views/summary.h"
#include "tui/views/views.h"

typedef struct {
	GArray *stacks; /* one for each pair of a wait and a waker, longest first */
	GArray *waits;  /* Lock: those of them together that differ only in the kernel */
	GArray *locks;
} Ranked;

typedef struct {
	bool by_lock;
	bool came_from_locks; /* so Esc leads back there */
	Summary *summary;
} Woken;

enum {
	TIME,
	SHARE,
	BAR,
	WAITS,
	LOCK,
	WAITER,
	WAKER
};

static const Column COLUMNS[] = {
	[TIME] = {"time", .width = 6, .right_aligned = true},
	[SHARE] = {"share", .width = 5, .drop = 1, .right_aligned = true},
	[BAR] = {"", .width = 6, .grow = 1, .limit = 12, .drop = 3},
	[WAITS] = {"waits", .width = 5, .drop = 2, .right_aligned = true},
	[LOCK] = {"lock", .width = 14, .grow = 2, .limit = 32},
	[WAITER] = {"waits in", .width = 24, .grow = 6},
	[WAKER] = {"woken by", .width = 24, .grow = 6},
};

static uint64_t add_user_frames(uint64_t key, const Path *path)
{
	for (uint32_t i = 0; path && i < path->depth; i++)
		if (!path->frames[i]->kernel)
			key = key_add_text(key, path->frames[i]->function);
	return key;
}

static uint64_t key_of_wait(const Path *path)
{
	g_autofree char *waker = waker_words(path->waker);
	uint64_t key =
		key_add_text(key_add_text(key_add_text(0, waker), path->lock ?: wait_name(path)), path->thread ?: "");

	return add_user_frames(add_user_frames(key, path), path->waker);
}

/* A wait is shown as a lock that only it waited on. The stacks come longest first. */
static GArray *join_waits(const GArray *stacks)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	GArray *waits = g_array_new(FALSE, FALSE, sizeof(Lock));

	ARRAY_FOREACH (const Stack, stack, stacks) {
		void *key = GSIZE_TO_POINTER(key_of_wait(stack->path));
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

		if (!place) {
			place = g_array_append_vals(waits, &(Lock){stack->path->lock, .longest = stack}, 1)->len;
			g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
		}
		g_array_index(waits, Lock, place - 1).count += stack->count;
		g_array_index(waits, Lock, place - 1).sum_ns += stack->weight;
	}
	locks_sort(waits);
	return waits;
}

static void rank(Summary *summary)
{
	g_autoptr(Ranking) ranking = ranking_new(&summary->query);
	Ranked *ranked = summary->result = g_new(Ranked, 1);

	ranked->stacks = stacks_new();
	ARRAY_FOREACH (const RankedPath, path, ranking->paths)
		g_array_append_val(ranked->stacks, path->sum);
	ranked->waits = join_waits(ranked->stacks);
	ranked->locks = locks_rank(ranked->stacks);
}

static void ranked_free(void *ranked)
{
	g_array_unref(((Ranked *)ranked)->stacks);
	g_array_unref(((Ranked *)ranked)->waits);
	g_array_unref(((Ranked *)ranked)->locks);
	g_free(ranked);
}

static const SummaryKind RANKED = {rank, .free_result = ranked_free};

static Lock row_at(const Pane *pane, size_t index)
{
	const Woken *woken = pane->state;
	const Ranked *ranked = woken->summary->result;

	return g_array_index(woken->by_lock ? ranked->locks : ranked->waits, Lock, index);
}

static void clear_state(Pane *pane)
{
	summary_free(((Woken *)pane->state)->summary);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Woken *woken = pane->state;

	summary_update(&woken->summary, pane, &RANKED,
	               &(GraphRequest){GRAPH_WAKERS, .recent_only = pane->console->recent_only}, NULL);

	const Ranked *ranked = woken->summary->result;

	pane->rows = (woken->by_lock ? ranked->locks : ranked->waits)->len;
}

static bool has_results(const Console *console)
{
	return console->whole->profiles[PROFILE_WAKERS].stacks;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Woken *woken = pane->state;

	pen_write(pen, STYLE_STRONG, woken->by_lock ? " by lock " : " by wait ");
	if (woken->summary->total)
		pen_format(pen, STYLE_DIM, " %s in waits that have ended ",
		           units_duration(woken->summary->total).text);
	draw_window(pane, pen);
	if (has_results(pane->console) && !pane->console->viewing && !pane->snapshot->profiles[PROFILE_WAKERS].on)
		pen_write(pen, STYLE_WARNING, " stopped ");
}

static char *explain_empty(Pane *pane)
{
	const Woken *woken = pane->state;
	const Console *console = pane->console;

	if (woken->summary->is_pending || pane->filter)
		return summary_explain_wait(woken->summary);
	if (woken->summary->total)
		return g_strdup("No thread has waited on a futex.");
	if (has_results(console))
		return explain_range(pane, "waits") ?: explain_idle(pane) ?: g_strdup("No wait has ended yet.");
	return console->viewing ? g_strdup("No wakers were saved.")
	                        : g_strdup_printf("%s names the thread that ends each wait.",
	                                          key_for(console, pane->view, "wakers"));
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[LOCK].hidden = !((Woken *)pane->state)->by_lock;
	if (!table->columns[LOCK].hidden) {
		table->columns[WAITER] = (Column){"mostly waits in", .width = 18, .grow = 6};
		table->columns[WAKER].title = "released by";
	}
}

static void draw_waiter(Pen pen, const Pane *pane, const Path *path)
{
	const Frame *landmark = path_landmark(path);
	g_autofree char *function = landmark ? frame_label(landmark, false) : NULL;

	filter_write(pane->filter, &pen, STYLE_STRONG, function ?: path->thread ?: "?");
	if (((Woken *)pane->state)->by_lock)
		return;
	pen_write(&pen, STYLE_DIM, path->lock ? " on " : " → ");
	filter_write(pane->filter, &pen, path->lock ? STYLE_PLACE : STYLE_TEXT, path->lock ?: wait_name(path));
	if (path->thread)
		pen_format(&pen, STYLE_DIM, "  %s", path->thread);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	Lock lock = row_at(pane, index);
	const Path *path = lock.longest->path;
	uint64_t total = ((Woken *)pane->state)->summary->total;
	g_autofree char *waker = waker_words(path->waker);
	Pen bar = row_pen(row, BAR), name = row_pen(row, LOCK), woken_by = row_pen(row, WAKER);

	row_write(row, TIME, STYLE_NUMBER, units_duration(lock.sum_ns).text);
	row_write(row, SHARE, STYLE_TEXT, units_share(lock.sum_ns, total).text);
	pen_bar(&bar, STYLE_BAR, (double)lock.sum_ns / (double)MAX(total, 1));
	row_write(row, WAITS, STYLE_TEXT, units_count(lock.count).text);
	filter_write(pane->filter, &name, STYLE_PLACE, lock.name ?: "");
	draw_waiter(row_pen(row, WAITER), pane, path);
	filter_write(pane->filter, &woken_by,
	             !path->waker                   ? STYLE_WARNING
	             : waker_is_thread(path->waker) ? STYLE_TEXT
	                                            : STYLE_KERNEL,
	             path->waker ? waker : "unknown");
}

static int details_height(Pane *pane, Area area)
{
	return area.height < 10
	           ? 0
	           : MAX(area.height * 2 / 5, area.height - 2 - (int)MIN(pane->rows, (size_t)area.height));
}

static void draw_details(Pane *pane, Area area)
{
	both_stacks_draw(area, row_at(pane, pane->selected).longest->path);
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	Lock lock = row_at(pane, index);
	const Path *path = lock.longest->path;
	const Frame *landmark = column == WAITER ? path_landmark(path) : NULL;
	const char *texts[G_N_ELEMENTS(COLUMNS)] = {[LOCK] = lock.name,
	                                            [WAITER] = landmark ? landmark->function : NULL,
	                                            [WAKER] = path->waker ? path->waker->thread : NULL};

	return (SortKey){(double)(column == WAITS ? lock.count : lock.sum_ns), texts[column]};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	Lock lock = row_at(pane, index);

	return ((Woken *)pane->state)->by_lock ? (uintptr_t)lock.name : (uintptr_t)lock.longest->path;
}

static void turn_to(Pane *pane, bool by_lock, const char *search)
{
	Woken *woken = pane->state;

	woken->by_lock = by_lock;
	woken->came_from_locks = search != NULL;
	g_clear_pointer(&pane->child, pane_free);
	pane_search(pane, search);
	pane_restart(pane);
}

static bool open_row(Pane *pane)
{
	Lock lock = row_at(pane, pane->selected);
	g_autofree char *caption = g_strdup_printf("blocked for %s", units_duration(lock.sum_ns).text);

	pane_select(pane, pane->selected);
	if (((Woken *)pane->state)->by_lock)
		turn_to(pane, false, lock.name);
	else
		both_stacks_view_open(pane, lock.longest->path, caption);
	return true;
}

static bool back(Pane *pane)
{
	if (!((Woken *)pane->state)->came_from_locks)
		return false;
	turn_to(pane, true, NULL);
	return true;
}

static void describe_graph(G_GNUC_UNUSED Pane *pane, GraphRequest *graph)
{
	graph->kind = GRAPH_WAKERS;
}

/* Away from its view, the key only leads there while the measure is on. */
COMMAND(run_wakers)
{
	bool only_shows =
		!*argument && console->focus->view != &wakers_view && console->latest->profiles[PROFILE_WAKERS].on;
	bool on = true;

	if (console->viewing && *argument)
		return refuse(error, ERROR_UNSUPPORTED, "Saved results cannot be traced further.");
	if (!console->viewing && !only_shows && !profile_switch(console, PROFILE_WAKERS, argument, &on, error))
		return false;
	if (on)
		console_show(console, &wakers_view);
	return true;
}

COMMAND(run_locks)
{
	Pane *pane = console_show(console, &wakers_view);
	bool by_lock = ((Woken *)pane->state)->by_lock;

	if (!switch_flag(&by_lock, argument, error))
		return false;
	turn_to(pane, by_lock, NULL);
	return true;
}

const View wakers_view = {
	.name = "wakers",
	.title = "Wakers",
	.commands =
		(const Command[]){
			{"wakers", "[on|off]", "add up blocked time by who ends each wait", .run = run_wakers},
			{"locks", "[on|off]", "rank those waits by the futex that they are on", .run = run_locks},
			{0}},
	.bindings = "bind Y wakers\n"
				"bind wakers v locks\n",
	.hints = (const Hint[]){{"open", "open"},
                            {"locks", "locks or waits"},
                            {"search", "search"},
                            {"window", "window"},
                            {"back", "back"},
                            {"wakers", "stop"},
                            {"clear", "clear"},
                            {0}},
	.state_size = sizeof(Woken),
	.flags = (const ViewFlag[]){{"locks", offsetof(Woken, by_lock)}, {0}},
	.clear_state = clear_state,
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
	.open = open_row,
	.back = back,
	.describe_graph = describe_graph,
};
