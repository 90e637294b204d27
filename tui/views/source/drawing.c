/* Draws a sheet's rows, and the details below them. */
#include "tui/views/estimates.h"
#include "tui/views/source/sheet.h"

#include "engine/system/arrays.h"
#include "symbols/spec/interpreted.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/path_line.h"
#include "tui/views/probing.h"
#include "tui/views/source/blocked.h"

#include <inttypes.h>

#define SPLIT_COLUMNS_SPELT_OUT 76
#define ROOMY_LINES 30
#define ROOMY_BLOCKED_PATHS 4

enum {
	CALLS,
	TOTAL,
	MEAN,
	MAXIMUM,
	SHARE,
	BAR,
	BLOCKED,
	SAMPLES,
	HITS,
	LINE,
	TEXT
};

static const Column COLUMNS[] = {
	[CALLS] = {"calls", .width = 5, .right_aligned = true},
	[TOTAL] = {"total", .width = 6, .right_aligned = true},
	[MEAN] = {"mean", .width = 6, .drop = 2, .right_aligned = true},
	[MAXIMUM] = {"max", .width = 6, .drop = 1, .right_aligned = true},
	[SHARE] = {"share", .width = 6, .right_aligned = true},
	[BAR] = {"", .width = 4, .grow = 1, .limit = 20, .drop = 3},
	[BLOCKED] = {"blocked", .width = 7, .drop = 4, .right_aligned = true},
	[SAMPLES] = {"cpu", .width = 5, .right_aligned = true},
	[HITS] = {"hits", .width = 5, .right_aligned = true},
	[LINE] = {"line", .width = 4, .right_aligned = true},
	[TEXT] = {"source", .width = 37, .grow = 5},
};

void sheet_set_columns(const Sheet *sheet, const Pane *pane, Table *table)
{
	uint32_t last_line = 0;
	ARRAY_FOREACH (const Entry, entry, sheet->entries)
		last_line = MAX(last_line, entry->line);
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
	table->columns[HITS].width += estimates_room(pane);
	for (size_t column = CALLS; column <= BLOCKED; column++)
		table->columns[column].hidden = !sheet->is_timed;
	table->columns[BLOCKED].hidden |= !sheet->whole.blocked_ns;
	table->columns[SAMPLES].hidden = !sheet->samples;
	table->columns[HITS].hidden = !sheet->has_line_probes;
	table->columns[LINE].hidden = !sheet->has_text;
	table->columns[LINE].width = MAX(2 + (int)strlen(units_exact(last_line).text), COLUMNS[LINE].width);
	table->columns[TEXT].title = sheet->has_text ? "source" : "callee";
	table->columns[TEXT].width -= 6 * (!!sheet->samples + sheet->has_line_probes);
}

static void draw_figures(const Sheet *sheet, const Entry *entry, const TableRow *row)
{
	const Spent *spent = &entry->spent;
	bool is_part = entry->kind == ENTRY_CALL && entry->line;
	Style style = is_part ? STYLE_DIM : STYLE_TEXT;
	if (entry->samples)
		row_write(row, SAMPLES, style, units_share(entry->samples, sheet->samples).text);
	if (entry->call || entry->kind == ENTRY_SELF)
		row_write(row, CALLS, spent->count ? style : STYLE_DIM, units_count(spent->count).text);
	if (!spent->sum_ns && !entry->is_rough)
		return;
	row_write(row, TOTAL, is_part ? STYLE_DIM : STYLE_NUMBER, units_duration(spent->sum_ns).text);
	if (spent->count)
		row_write(row, MEAN, style, units_duration(spent->sum_ns / spent->count).text);
	if (spent->max_ns)
		row_write(row, MAXIMUM, style, units_duration(spent->max_ns).text);

	g_autofree char *share =
		g_strconcat(entry->is_rough ? "~" : "", units_share(spent->sum_ns, sheet->whole.sum_ns).text, NULL);

	row_write(row, SHARE, entry->is_rough ? STYLE_DIM : style, share);
	Pen bar = row_pen(row, BAR);
	pen_bar(&bar, is_part ? STYLE_DIM : STYLE_BAR,
	        (double)spent->sum_ns / (double)MAX(sheet->whole.sum_ns, 1));
	if (spent->blocked_ns)
		row_write(row, BLOCKED, style, units_share(spent->blocked_ns, spent->sum_ns).text);
}

static void draw_line(const Sheet *sheet, const Pane *pane, const Entry *entry, const TableRow *row)
{
	bool is_attached = entry->has_code && entry->spec && probing_measures(pane->console, entry->spec);
	Pen number = row_pen(row, LINE);
	if (entry->has_code)
		pen_write(&number, is_attached ? STYLE_GOOD : STYLE_DIM, is_attached ? "●" : "○");
	pen_write_right(&number, entry->has_code ? STYLE_PLACE : STYLE_DIM, units_exact(entry->line).text);
	if (entry->probe)
		row_write(row, HITS, STYLE_NUMBER,
		          estimates_mark(pane, entry->probe,
		                         units_count(pane->console->recent_only ? entry->probe->recent_hits
		                                                                : entry->probe->hits))
		              .text);

	Style style = entry->is_context                               ? STYLE_DIM
	              : entry->spent.sum_ns * 2 > sheet->whole.sum_ns ? STYLE_STRONG
	                                                              : STYLE_TEXT;
	Pen text = row_pen(row, TEXT);
	int skipped = MIN(sheet->indent, (int)strlen(entry->text)) + pane->shift;
	filter_write(pane->filter, &text, style, text_skip_columns(entry->text, skipped));
}

static void draw_call_remarks(Pen *pen, const Call *call)
{
	if (call->kind != CALL_DIRECT && call->module)
		pen_format(pen, STYLE_DIM, "  %s", call->module);
	if (call->kind == CALL_INDIRECT && !g_str_equal(call->callee, UNSEEN_CALLEE))
		pen_write(pen, STYLE_DIM, "  indirect");
	if (call->is_tail)
		pen_write(pen, STYLE_DIM, "  tail call");
	if (call->via)
		pen_format(pen, STYLE_DIM, "  via %s", call->via);
}

static void draw_call(const Sheet *sheet, const Pane *pane, const Entry *entry, const TableRow *row)
{
	const Call *call = entry->call;
	Pen pen = row_pen(row, TEXT);
	if (entry->line) {
		pen_write(&pen, STYLE_DIM, "    └ ");
	} else {
		g_autofree char *place = call->file ? describe_place(call->file, call->line, NULL)
		                                    : g_strdup_printf("0x%" PRIx64, call->address);
		pen_format(&pen, STYLE_DIM, "%s  ", place);
	}
	bool is_idle = sheet->is_timed && !entry->spent.count && !entry->spent.unfinished;
	filter_write(pane->filter, &pen,
	             is_idle       ? STYLE_DIM
	             : entry->line ? STYLE_PLACE
	                           : STYLE_TEXT,
	             text_skip_columns(call->callee, pane->shift));
	if (call->note)
		pen_write(&pen, STYLE_WARNING, "  not timed");
	draw_call_remarks(&pen, call);
}

static void draw_idle(const Sheet *sheet, const Pane *pane, const TableRow *row)
{
	Pen pen = row_pen(row, TEXT);

	pen_write(&pen, STYLE_KEY, "▸ ");
	pen_format(&pen, STYLE_DIM, "%u that never ran; %s lists them", sheet->idle_calls,
	           key_for(pane->console, pane->view, "open"));
}

void sheet_draw_row(const Sheet *sheet, const Pane *pane, const Entry *entry, TableRow *row)
{
	if (!entry->is_repeated)
		draw_figures(sheet, entry, row);
	if (entry->kind == ENTRY_LINE)
		draw_line(sheet, pane, entry, row);
	else if (entry->kind == ENTRY_CALL)
		draw_call(sheet, pane, entry, row);
	else if (entry->kind == ENTRY_IDLE)
		draw_idle(sheet, pane, row);
	else
		row_write(row, TEXT, STYLE_DIM, "(self: its own code, between calls)");
}

/* What the reader must know before trusting the rows; NULL if there is nothing. The caller frees it. */
static char *warning_of(const Sheet *sheet, const Stop *stop)
{
	const Level *level = stop->level;
	const SourceText *text = stop->text;
	g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
	g_autofree char *missing =
		text && !sheet->has_text
			? g_strdup_printf("no source at %s (%s): `set source-map FROM=TO` says where it is", text->path,
	                          text->failure ?: "it is too short")
			: NULL;
	if (stop->probe && stop->probe->state == PROBE_PAUSED)
		g_strv_builder_add(parts, stop->probe->note);
	if (sheet->has_text && level->built_ns && text->modified_ns > level->built_ns)
		g_strv_builder_add(parts, "the source is newer than the binary, so its lines may have moved");
	if (level->note)
		g_strv_builder_add(parts, level->note);
	if (missing)
		g_strv_builder_add(parts, missing);

	g_auto(GStrv) all = g_strv_builder_end(parts);
	char *warning = *all ? g_strjoinv("; ", all) : NULL;
	if (warning)
		*warning = g_ascii_toupper(*warning);
	return warning;
}

static int blocked_paths_shown(const Stop *stop, Area area)
{
	return (int)MIN(array_length(stop->level->blocked), area.height >= ROOMY_LINES ? ROOMY_BLOCKED_PATHS : 1);
}

int sheet_details_height(const Sheet *sheet, const Stop *stop, Area area)
{
	g_autofree char *warning = warning_of(sheet, stop);
	return 2 + MIN(wrapped_height(warning, area.width), 3) + blocked_paths_shown(stop, area);
}

static void draw_split(Pen *pen, const Spent *spent)
{
	const struct {
		const char *label;
		uint64_t ns;
	} parts[] = {
		{"running", spent_running_ns(spent)},
		{pen_room(pen) > SPLIT_COLUMNS_SPELT_OUT ? "waiting for a CPU" : "waiting", spent->waiting_ns},
		{"blocked", spent->blocked_ns},
		{"not split", spent->unsplit_ns},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (!parts[i].ns)
			continue;
		pen_format(pen, STYLE_DIM, "  %s ", parts[i].label);
		pen_write(pen, STYLE_NUMBER, units_share(MIN(parts[i].ns, spent->sum_ns), spent->sum_ns).text);
	}
}

/* While tracing goes on, most such calls are merely under way. */
static void draw_unfinished(Pen *pen, const Stop *stop, const Spent *spent)
{
	if (spent->unfinished)
		pen_format(pen, STYLE_DIM, "  %s %s", units_count(spent->unfinished).text,
		           stop->level->is_live ? "open" : "unfinished");
}

static void draw_summary(const Sheet *sheet, const Stop *stop, const Pane *pane, Pen pen)
{
	const Spent *whole = &sheet->whole;
	if (spec_is_interpreted(stop->spec)) {
		pen_write(&pen, STYLE_NUMBER, units_count(sheet->samples).text);
		pen_write(&pen, STYLE_DIM, " CPU samples fell in this function and in what it calls.");
	} else if (!sheet->is_timed && !pane->console->viewing) {
		pen_write(&pen, STYLE_KEY, key_for(pane->console, pane->view, "inside"));
		pen_write(&pen, STYLE_DIM, " times every call in this function.");
		if (sheet->has_text)
			pen_write(&pen, STYLE_DIM, " ○ marks the lines that can be probed.");
	}
	if (!sheet->is_timed)
		return;
	pen_write(&pen, STYLE_NUMBER, units_count(whole->count).text);
	pen_write(&pen, STYLE_DIM, whole->count == 1 ? " call" : " calls");
	if (whole->count) {
		pen_write(&pen, STYLE_DIM, " of ");
		pen_write(&pen, STYLE_NUMBER, units_duration(whole->sum_ns / whole->count).text);
	}
	draw_split(&pen, whole);
	draw_unfinished(&pen, stop, whole);
}

static void draw_selection(const Stop *stop, const Pane *pane, const Entry *entry, Pen pen)
{
	const Call *call = entry->call;
	if (entry->probe && entry->probe->note) {
		pen_write(&pen, STYLE_WARNING, entry->probe->note);
	} else if (call) {
		pen_write(&pen, STYLE_DIM, "→ ");
		Pen name = pen_take(&pen, MIN(text_width(call->callee), pen_room(&pen) / 2));
		pen_write(&name, STYLE_STRONG, call->callee);
		if (call->note)
			pen_format(&pen, STYLE_WARNING, "  %s", call->note);

		Spent net = spent_without_probes(pane->console->recent_only ? &call->recent : &call->total);

		draw_split(&pen, &net);
		draw_unfinished(&pen, stop, &call->total);
		draw_call_remarks(&pen, call);
	} else {
		pen_write_tail(&pen, STYLE_DIM,
		               stop->text && !stop->text->failure ? stop->text->path : stop->level->module);
	}
}

static void draw_blocked_paths(const GArray *stacks, Area area)
{
	size_t count = MIN(array_length(stacks), (size_t)MAX(area.height, 0));
	g_autofree ListedPath *paths = g_new(ListedPath, count);
	for (size_t i = 0; i < count; i++)
		paths[i] = blocked_path(g_array_index(stacks, Stack, i).path);
	ElisionOptions options = {DETAIL_ORIGIN | DETAIL_LINE,
	                          .columns = area.width - text_width("blocked 1.00ms in "), .first_number = 1};
	g_autoptr(GPtrArray) lines = elide_paths(paths, count, &options);
	for (size_t i = 0; i < count; i++) {
		Pen pen = area_take_line(&area);
		pen_write(&pen, STYLE_DIM, "blocked ");
		Pen time = pen_take(&pen, 6);
		pen_write_right(&time, STYLE_NUMBER, units_duration(g_array_index(stacks, Stack, i).weight).text);
		pen_write(&pen, STYLE_DIM, " in ");
		path_pieces_draw(&pen, lines->pdata[i], NULL);
	}
}

void sheet_draw_details(const Sheet *sheet, const Stop *stop, const Pane *pane, Area area)
{
	g_autofree char *warning = warning_of(sheet, stop);
	draw_selection(stop, pane, &g_array_index(sheet->entries, Entry, pane->selected), area_take_line(&area));
	draw_summary(sheet, stop, pane, area_take_line(&area));
	if (warning)
		area_write(&area, STYLE_WARNING, warning);
	draw_blocked_paths(stop->level->blocked, area);
}
