/* The Threads view: how each thread's time divides, and what it mostly waits in. */
#include "engine/results/threads.h"
#include "engine/results/path_key.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/profiles.h"
#include "tui/views/views.h"

#define WAITS_DETAILED 3
#define DETAILS_FROM_HEIGHT 12

typedef struct {
	const ThreadGroup *group;
	const ThreadGroup *parent; /* of a thread in an unfolded group; otherwise NULL */
} Line;

typedef struct {
	GArray *groups;
	GArray *lines;
	GHashTable *unfolded; /* the keys of groups */
	bool by_process;
} ThreadList;

enum {
	NAME,
	ID,
	CPU,
	RUN,
	QUEUE,
	BLOCKED,
	BAR,
	WAIT
};

static const Column COLUMNS[] = {
	[NAME] = {"name", .width = 14, .grow = 2, .limit = 24},
	[ID] = {"tid", .width = 7, .right_aligned = true, .drop = 3},
	[CPU] = {"cpu", .width = 5, .right_aligned = true, .drop = 2},
	[RUN] = {"run", .width = 4, .right_aligned = true},
	[QUEUE] = {"queue", .width = 5, .right_aligned = true, .drop = 1},
	[BLOCKED] = {"blocked", .width = 7, .right_aligned = true},
	[BAR] = {"", .width = 10, .grow = 1, .limit = 20, .drop = 4},
	[WAIT] = {"mostly in (~ sampled)", .width = 24, .grow = 8},
};

static const Line *line_at(const Pane *pane, size_t index)
{
	return &g_array_index(((ThreadList *)pane->state)->lines, Line, index);
}

static uint64_t group_key(const ThreadList *list, const ThreadGroup *group)
{
	return list->by_process && group->pid ? key_add(0, group->pid) : key_add_text(0, group->name);
}

static bool is_unfolded(const ThreadList *list, const ThreadGroup *group)
{
	return g_hash_table_contains(list->unfolded, GSIZE_TO_POINTER(group_key(list, group)));
}

static void clear_state(Pane *pane)
{
	ThreadList *list = pane->state;
	g_clear_pointer(&list->groups, g_array_unref);
	g_clear_pointer(&list->lines, g_array_unref);
	g_clear_pointer(&list->unfolded, g_hash_table_unref);
}

static bool shows_recent(const Pane *pane)
{
	const Snapshot *snapshot = pane->snapshot;
	return pane->console->recent_only && !snapshot->is_range;
}

static bool matches(const Pane *pane, const ThreadGroup *group)
{
	if (!pane->filter)
		return true;
	g_autofree char *wait = group->waits ? wait_describe(&g_array_index(group->waits, Wait, 0)) : NULL;
	g_autofree char *text = g_strdup_printf("%s %u %s", group->name, group->tid, wait ?: "");
	return filter_matches(pane->filter, text);
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	ThreadList *list = pane->state;
	if (!list->lines) {
		list->lines = g_array_new(FALSE, FALSE, sizeof(Line));
		list->unfolded = g_hash_table_new(NULL, NULL);
	}
	g_clear_pointer(&list->groups, g_array_unref);
	list->groups = thread_groups_new(pane->snapshot, (ThreadQuery){shows_recent(pane), list->by_process});
	g_array_set_size(list->lines, 0);
	ARRAY_FOREACH (const ThreadGroup, group, list->groups) {
		bool is_match = matches(pane, group);
		guint first = list->lines->len;
		g_array_append_vals(list->lines, &(Line){.group = group}, 1);
		ARRAY_FOREACH (const ThreadGroup, member, group->members)
			if (is_match ? is_unfolded(list, group) : matches(pane, member))
				g_array_append_vals(list->lines, &(Line){member, group}, 1);
		if (!is_match && list->lines->len == first + 1)
			g_array_set_size(list->lines, first);
	}
	pane->rows = list->lines->len;
}

static bool is_wanted(const Console *console)
{
	return console->whole->profiles[PROFILE_THREADS].stacks;
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Profile *profile = &pane->snapshot->profiles[PROFILE_THREADS];
	if (!profile->stacks)
		return;
	if (((ThreadList *)pane->state)->by_process)
		pen_write(pen, STYLE_MATCH, " by process ");
	if (!profile->on && !pane->console->viewing)
		pen_write(pen, STYLE_WARNING, " off ");
	draw_window(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	const Console *console = pane->console;
	const Profile *profile = &pane->snapshot->profiles[PROFILE_THREADS];
	if (((ThreadList *)pane->state)->groups->len)
		return NULL;
	if (pane->snapshot->is_range && profile->stacks)
		return explain_range(pane, "threads");
	if (console->viewing)
		return g_strdup("No threads were saved.");
	if (!profile->on)
		return g_strdup_printf("%s shows how much each thread runs, and where it waits.",
		                       key_for(console, &threads_view, "threads"));
	return explain_idle(pane) ?: g_strdup("No threads have been seen yet.");
}

static void set_columns(Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->usual = CPU;
	if (((ThreadList *)pane->state)->by_process)
		table->columns[ID].title = "pid/tid";
}

/* Only all is 100%, and only nothing is 0%. */
static void draw_percent(const TableRow *row, size_t column, Style style, uint64_t part, uint64_t whole)
{
	double percent = 100 * (double)part / (double)MAX(whole, 1);
	g_autofree char *text = g_strdup_printf("%.0f%%", part < whole ? MIN(percent, 99) : percent);
	row_write(row, column, percent < 1 ? STYLE_DIM : style, part && percent < 1 ? "<1%" : text);
}

static void draw_bar(Pen pen, const ThreadTime *time)
{
	double cells = (double)pen_room(&pen) / (double)MAX(thread_time_ns(time), 1);
	int running = (int)((double)time->running_ns * cells + 0.5);
	int runnable = (int)((double)(time->running_ns + time->waiting_ns) * cells + 0.5);
	Pen part = pen_take(&pen, running);
	pen_fill(&part, STYLE_GOOD, "█");
	part = pen_take(&pen, runnable - running);
	pen_fill(&part, STYLE_WARNING, "▒");
	pen_fill(&pen, STYLE_DIM, "·");
}

/* The kind of wait keeps its room when the function's name is long. */
static void draw_wait(const Pane *pane, Pen *pen, const ThreadGroup *group, const Wait *wait)
{
	pen_write(pen, STYLE_DIM, group->is_exact ? "" : "~");
	if (!wait->function) {
		g_autofree char *text = wait_describe(wait);
		pen_write(pen, STYLE_PLACE, text);
		return;
	}
	g_autofree char *name = frame_label(wait->function, false);
	g_autofree char *kind = wait->kind ? g_strdup_printf(" (%s)", wait->kind) : g_strdup("");
	Pen function = pen_take(pen, MIN(text_width(name), MAX(pen_room(pen) - text_width(kind), 8)));
	draw_scoped_name(&function, STYLE_TEXT, name, pane->filter);
	pen_write(pen, STYLE_PLACE, kind);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const ThreadList *list = pane->state;
	const Threads *threads = &pane->snapshot->threads;
	const Line *line = line_at(pane, index);
	const ThreadGroup *group = line->group;
	uint64_t all_ns = thread_time_ns(&group->time);
	uint32_t id = list->by_process && !line->parent ? group->pid : group->tid;
	g_autofree char *title = thread_group_title(group);
	Pen name = row_pen(row, NAME);
	pen_write(&name, STYLE_DIM,
	          line->parent               ? "   "
	          : !group->members          ? "  "
	          : is_unfolded(list, group) ? "▾ "
	                                     : "▸ ");
	filter_write(pane->filter, &name, line->parent ? STYLE_TEXT : STYLE_STRONG, title);
	if (id)
		row_write(row, ID, STYLE_DIM, units_exact(id).text);
	draw_percent(row, CPU, STYLE_NUMBER, group->time.running_ns,
	             shows_recent(pane) ? threads->recent_watched_ns : threads->watched_ns);
	draw_percent(row, RUN, STYLE_GOOD, group->time.running_ns, all_ns);
	draw_percent(row, QUEUE, STYLE_WARNING, group->time.waiting_ns, all_ns);
	draw_percent(row, BLOCKED, STYLE_TEXT, group->time.blocked_ns, all_ns);
	draw_bar(row_pen(row, BAR), &group->time);
	Pen wait = row_pen(row, WAIT);
	if (group->waits)
		draw_wait(pane, &wait, group, &g_array_index(group->waits, Wait, 0));
}

static int details_height(Pane *pane, Area area)
{
	const char *note = pane->snapshot->profiles[PROFILE_THREADS].note;
	return area.height < DETAILS_FROM_HEIGHT ? 0 : WAITS_DETAILED + MIN(wrapped_height(note, area.width), 2);
}

static ListedPath path_of_wait(const Wait *wait)
{
	const Path *path = wait->path;
	ListedPath listed = {.path = {path->incomplete, .depth = path->depth, .frames = path->frames}};
	while (wait->function && listed.focus + 1 < path->depth && path->frames[listed.focus] != wait->function)
		listed.focus++;
	return listed;
}

static void draw_details(Pane *pane, Area area)
{
	const ThreadGroup *group = line_at(pane, pane->selected)->group;
	if (!group->waits)
		area_write(&area, STYLE_DIM, "No sample has found it blocked.");
	guint count = MIN(array_length(group->waits), WAITS_DETAILED);
	ListedPath paths[WAITS_DETAILED];
	for (guint i = 0; i < count; i++)
		paths[i] = path_of_wait(&g_array_index(group->waits, Wait, i));
	ElisionOptions options = {.columns = area.width - text_width("~100% kindname "), .first_number = 1};
	g_autoptr(GPtrArray) lines = elide_paths(paths, count, &options);
	for (guint i = 0; i < count; i++) {
		const Wait *wait = &g_array_index(group->waits, Wait, i);
		Pen pen = area_take_line(&area);
		pen_format(&pen, STYLE_NUMBER, "%s%3.0f%% ", group->is_exact ? " " : "~",
		           100 * thread_group_share(group, wait));
		pen_format(&pen, STYLE_PLACE, "%-8s ", wait->kind ?: "");
		path_pieces_draw(&pen, lines->pdata[i], pane->filter);
	}
	area_write(&area, STYLE_WARNING, pane->snapshot->profiles[PROFILE_THREADS].note);
}

/* A group's threads have its key, and so stay beneath it. */
static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const ThreadGroup *group = line_at(pane, index)->parent ?: line_at(pane, index)->group;
	const Wait *wait = group->waits ? &g_array_index(group->waits, Wait, 0) : &(Wait){0};
	double all_ns = (double)MAX(thread_time_ns(&group->time), 1);
	const SortKey keys[] = {
		[NAME] = {.text = group->name},
		[ID] = {.number = group->tid ?: group->pid},
		[CPU] = {.number = (double)group->time.running_ns},
		[RUN] = {.number = (double)group->time.running_ns / all_ns},
		[QUEUE] = {.number = (double)group->time.waiting_ns / all_ns},
		[BLOCKED] = {.number = (double)group->time.blocked_ns / all_ns},
		[WAIT] = {.text = wait->function ? wait->function->function : wait->kind},
	};
	return keys[column];
}

static uint64_t row_key(Pane *pane, size_t index)
{
	const Line *line = line_at(pane, index);
	return line->parent ? key_add(key_add_text(1, line->group->name), line->group->tid)
	                    : group_key(pane->state, line->group);
}

static const char *row_spec(Pane *pane, size_t index)
{
	const GArray *waits = line_at(pane, index)->group->waits;
	const Frame *function = waits ? g_array_index(waits, Wait, 0).function : NULL;
	return function ? function->spec : NULL;
}

static void describe_graph(G_GNUC_UNUSED Pane *pane, GraphRequest *request)
{
	request->kind = GRAPH_THREADS;
}

static bool move(Pane *pane, Motion motion)
{
	ThreadList *list = pane->state;
	if (!pane->rows || (motion != MOTION_LEFT && motion != MOTION_RIGHT))
		return false;
	size_t head = pane->selected;
	while (line_at(pane, head)->parent)
		head--;
	void *key = GSIZE_TO_POINTER(row_key(pane, head));
	if (motion == MOTION_RIGHT)
		g_hash_table_add(list->unfolded, key);
	else
		g_hash_table_remove(list->unfolded, key);
	pane_select(pane, motion == MOTION_LEFT ? head : pane->selected);
	pane_changed(pane);
	return true;
}

static bool narrow_to_row(Pane *pane)
{
	ThreadList *list = pane->state;
	const Line *line = line_at(pane, pane->selected);
	const ThreadGroup *group = line->group;
	g_autofree char *command = line->parent && group->tid ? g_strdup_printf("narrow tid %u", group->tid)
	                           : list->by_process && group->pid && !line->parent
	                               ? g_strdup_printf("narrow pid %u", group->pid)
	                               : NULL;
	if (!command) {
		g_autofree char *name = g_shell_quote(group->name);
		command = g_strconcat("narrow ", name, NULL);
	}
	g_hash_table_add(list->unfolded, GSIZE_TO_POINTER(group_key(list, line->parent ?: group)));
	command_obey(pane->console, command);
	return true;
}

COMMAND(run_threads)
{
	bool on;
	if (!profile_switch(console, PROFILE_THREADS, argument, &on, error))
		return false;
	if (on)
		console_show(console, &threads_view);
	return true;
}

COMMAND(run_processes)
{
	Pane *pane = console_show(console, &threads_view);
	pane_restart(pane);
	return switch_flag(&((ThreadList *)pane->state)->by_process, argument, error);
}

COMMAND(run_wait)
{
	Pane *pane = console_show(console, &threads_view);
	g_clear_pointer(&pane->child, pane_free);
	pane_update(pane);
	const ThreadGroup *group = pane->rows ? line_at(pane, pane->selected)->group : NULL;
	if (!group || !group->waits)
		return refuse(error, ERROR_NOT_FOUND, "No sample has found %s blocked.",
		              group ? group->name : "a thread");
	const Wait *wait = &g_array_index(group->waits, Wait, 0);
	g_autofree char *caption =
		g_strdup_printf("%.0f%% of its blocked time, %s", 100 * thread_group_share(group, wait),
	                    group->is_exact ? "traced" : "sampled");
	pane_select(pane, pane->selected);
	path_view_open(pane, wait->path, caption);
	return true;
}

const View threads_view = {
	.name = "threads",
	.title = "Threads",
	.placement = PLACEMENT_TILE,
	.commands =
		(const Command[]){
			{"threads", "[on|off]", "split each thread's time, and sample where it blocks",
             .run = run_threads, .flags = COMMAND_TRACES},
			{"processes", "[on|off]", "group the threads by process, not by name", .run = run_processes},
			{"blocked-stack", NULL, "show the stack that the selected thread mostly waits in",
             .run = run_wait},
			{0}},
	.bindings = "bind 0 view threads\n"
				"bind U widen\n"
				"bind threads T threads\n"
				"bind threads v processes\n"
				"bind threads b blocked-stack\n",
	.hints = (const Hint[]){{"open", "only this"},
                            {"blocked-stack", "blocked stack"},
                            {"move right", "unfold"},
                            {"processes", "by process"},
                            {"offcpu", "trace waits"},
                            {"window", "window"},
                            {"search", "search"},
                            {"threads", "on/off"},
                            {0}},
	.state_size = sizeof(ThreadList),
	.flags = (const ViewFlag[]){{"processes", offsetof(ThreadList, by_process)}, {0}},
	.clear_state = clear_state,
	.update = update,
	.is_wanted = is_wanted,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.describe_graph = describe_graph,
	.open = narrow_to_row,
	.move = move,
};
