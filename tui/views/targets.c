/*
 * The target picker: the running processes and their units, the kernel, and the way to a binary or a command.
 * Processes are listed busiest first, and a search looks at their name, pid, unit and command line.
 */
#include "engine/export/units.h"
#include "engine/system/arrays.h"
#include "engine/system/procfs.h"
#include "symbols/cgroups/names.h"
#include "symbols/error.h"
#include "symbols/text.h"
#include "tui/views/views.h"

#include <pwd.h>
#include <unistd.h>

/* The rows before the processes. */
static const struct {
	const char *name;
	const char *description;
	const char *command;
} OTHERS[] = {
	{"kernel", "its functions and tracepoints, for every process", "target kernel"},
	{"a binary…", "every process that runs or loads it", "prompt target"},
	{"a command…", "launch it, held until its probes are on", "prompt target --"},
};

typedef struct {
	const ProcessFacts *process; /* NULL for one of the others */
	size_t other;
} Choice;

typedef struct {
	GArray *processes; /* ProcessFacts, busiest first; NULL until they are read */
	GHashTable *units; /* the name of each one's unit or container, by pid */
	GArray *choices;
} Targets;

enum {
	PID,
	USER,
	TIME,
	MEMORY,
	NAME,
	UNIT,
	COMMAND_LINE
};

static const Column COLUMNS[] = {
	[PID] = {"pid", .width = 7, .right_aligned = true},
	[USER] = {"user", .width = 8, .drop = 2},
	[TIME] = {"cpu time", .width = 8, .drop = 1, .right_aligned = true},
	[MEMORY] = {"memory", .width = 7, .drop = 3, .right_aligned = true},
	[NAME] = {" name", .width = 16},
	[UNIT] = {"unit", .width = 19, .grow = 1, .limit = 32},
	[COMMAND_LINE] = {"command", .width = 12, .grow = 3},
};

static void clear_state(Pane *pane)
{
	Targets *targets = pane->state;
	g_clear_pointer(&targets->processes, g_array_unref);
	g_clear_pointer(&targets->units, g_hash_table_unref);
	g_clear_pointer(&targets->choices, g_array_unref);
}

/* The list is read once for each visit, so that it holds still while the user chooses. */
static void enter(Pane *pane)
{
	clear_state(pane);
	pane->rows = 0;
	pane_search(pane, NULL);
	pane_restart(pane);
}

static int compare_busiest(const void *left, const void *right)
{
	const ProcessFacts *a = left, *b = right;
	return (a->cpu_ticks < b->cpu_ticks) - (a->cpu_ticks > b->cpu_ticks);
}

/* The path of the whole unit or container that a process is in; NULL in the root. */
static char *find_unit(uint32_t pid)
{
	g_autofree char *path = procfs_read_cgroup(pid);
	return path && !g_str_equal(path, "/") ? cgroup_whole(path) : NULL;
}

static GHashTable *name_units(const GArray *processes)
{
	GHashTable *units = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	ARRAY_FOREACH (const ProcessFacts, process, processes) {
		g_autofree char *path = find_unit(process->pid);
		g_autofree char *name = path ? cgroup_name(path) : NULL;
		if (name)
			g_hash_table_insert(units, GUINT_TO_POINTER(process->pid), text_escape(name));
	}
	return units;
}

static const char *unit_of(const Targets *targets, const ProcessFacts *process)
{
	return g_hash_table_lookup(targets->units, GUINT_TO_POINTER(process->pid)) ?: "";
}

/* 0 is the best match; -1 is none. */
static int rank_process(const Filter *filter, const ProcessFacts *process, const char *unit)
{
	if (process->kernel_thread || process->pid == (uint32_t)getpid() ||
	    (process->zombie && process->threads < 2))
		return -1;
	g_autofree char *pid = g_strdup_printf("%u", process->pid);
	if (!filter || g_str_equal(filter_text(filter), pid) || g_str_equal(filter_text(filter), process->comm))
		return 0;
	if (filter_matches(filter, process->comm) || g_str_has_prefix(pid, filter_text(filter)))
		return 1;
	return filter_matches(filter, process->command) || filter_matches(filter, unit) ? 2 : -1;
}

static void update(Pane *pane, const Snapshot *before)
{
	Targets *targets = pane->state;
	if (before)
		return;
	if (!targets->processes) {
		targets->processes = procfs_list_processes();
		g_array_sort(targets->processes, compare_busiest);
		targets->units = name_units(targets->processes);
		targets->choices = g_array_new(false, false, sizeof(Choice));
	}
	g_array_set_size(targets->choices, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(OTHERS); i++)
		if (!pane->filter || strstr(OTHERS[i].name, filter_text(pane->filter)))
			g_array_append_vals(targets->choices, &(Choice){.other = i}, 1);
	pane->default_row = pane->filter ? 0 : G_N_ELEMENTS(OTHERS);
	for (int rank = 0; rank <= (pane->filter ? 2 : 0); rank++) {
		ARRAY_FOREACH (const ProcessFacts, process, targets->processes) {
			if (rank_process(pane->filter, process, unit_of(targets, process)) == rank)
				g_array_append_vals(targets->choices, &(Choice){.process = process}, 1);
		}
	}
	pane->rows = targets->choices->len;
}

static const Choice *choice_at(const Pane *pane, size_t index)
{
	return &g_array_index(((Targets *)pane->state)->choices, Choice, index);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	if (count_probes(pane->snapshot))
		pen_write(pen, STYLE_WARNING, " a new target drops the present probes and results ");
}

static void set_columns(Pane *pane, Table *table)
{
	const Targets *targets = pane->state;
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[UNIT].hidden = !targets->units || g_hash_table_size(targets->units) == 0;
	table->usual = TIME;
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Choice *choice = choice_at(pane, index);
	const ProcessFacts *process = choice->process;
	Pen name = row_pen(row, NAME);
	pen_skip(&name, 1);
	if (!process) {
		pen_write(&name, STYLE_KEY, OTHERS[choice->other].name);
		Pen rest = row_pen(row, COMMAND_LINE), unit = row_pen(row, UNIT);
		rest.x = pen_room(&unit) > 0 ? unit.x : rest.x;
		pen_write(&rest, STYLE_DIM, OTHERS[choice->other].description);
		return;
	}
	g_autofree char *pid = g_strdup_printf("%u", process->pid);
	row_write(row, PID, STYLE_NUMBER, pid);
	const struct passwd *owner = getpwuid(process->uid);
	g_autofree char *user = owner ? g_strdup(owner->pw_name) : g_strdup_printf("%u", process->uid);
	row_write(row, USER, STYLE_DIM, user);
	uint64_t cpu_ns = process->cpu_ticks * (1000000000 / sysconf(_SC_CLK_TCK));
	row_write(row, TIME, STYLE_TEXT, cpu_ns ? units_duration(cpu_ns).text : "0");
	row_write(row, MEMORY, STYLE_TEXT, units_bytes(process->resident_bytes).text);
	filter_write(pane->filter, &name, STYLE_STRONG, process->comm);
	Pen unit = row_pen(row, UNIT);
	filter_write(pane->filter, &unit, STYLE_PLACE, unit_of(pane->state, process));
	Pen command = row_pen(row, COMMAND_LINE);
	filter_write(pane->filter, &command, STYLE_DIM, text_skip_columns(process->command, pane->shift));
}

static SortKey sort_key(Pane *pane, size_t index, size_t column)
{
	const ProcessFacts *process = choice_at(pane, index)->process;
	if (!process)
		return (SortKey){.number = G_MAXDOUBLE};
	const double figures[] = {[PID] = process->pid,
	                          [USER] = -(double)process->uid,
	                          [TIME] = (double)process->cpu_ticks,
	                          [MEMORY] = (double)process->resident_bytes,
	                          [COMMAND_LINE] = 0};
	return (SortKey){figures[column], column == NAME           ? process->comm
	                                  : column == UNIT         ? unit_of(pane->state, process)
	                                  : column == COMMAND_LINE ? process->command
	                                                           : NULL};
}

static uint64_t row_key(Pane *pane, size_t index)
{
	const Choice *choice = choice_at(pane, index);
	return choice->process ? G_N_ELEMENTS(OTHERS) + choice->process->pid : choice->other;
}

static bool open_row(Pane *pane)
{
	const Choice *choice = choice_at(pane, pane->selected);
	g_autofree char *line = choice->process ? g_strdup_printf("target %u", choice->process->pid)
	                                        : g_strdup(OTHERS[choice->other].command);
	command_obey(pane->console, line);
	return true;
}

COMMAND(run_unit)
{
	Pane *pane = console_active_pane(console);
	const ProcessFacts *process =
		pane->view == &targets_view && pane->rows ? choice_at(pane, pane->selected)->process : NULL;
	g_autofree char *path = find_unit(process ? process->pid : console->latest->target.pid);
	if (!path)
		return refuse(error, ERROR_NOT_FOUND, "Select a process that is in a unit or a container.");
	g_autofree char *line = g_strconcat("target --cgroup ", path, NULL);
	return command_run(console, line, error);
}

const View targets_view = {
	.name = "targets",
	.title = "Targets",
	.timeless = true,
	.placement = PLACEMENT_DIALOGUE,
	.commands = (const Command[]){{"unit", NULL, "trace the selected process's whole unit or container",
                                   run_unit, NULL, COMMAND_TRACES},
                                  {0}},
	.bindings = "bind targets u unit\n",
	.hints = (const Hint[]){{"open", "trace"},
                            {"unit", "whole unit"},
                            {"search", "search"},
                            {"target", "refresh"},
                            {"back", "back"},
                            {0}},
	.state_size = sizeof(Targets),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.sort_key = sort_key,
	.row_key = row_key,
	.open = open_row,
	.enter = enter,
};
