#include "tui/views/parts.h"

#include "engine/results/baseline.h"
#include "symbols/names.h"
#include "tui/core/keymap.h"

char *describe_place(const char *file, uint32_t line, const char *module)
{
	if (!file)
		return g_strdup(module);
	const char *slash = strrchr(file, '/');
	return g_strdup_printf(line ? "%s:%u" : "%s", slash ? slash + 1 : file, line);
}

void draw_window(const Pane *pane, Pen *pen)
{
	if (pane->snapshot->is_range)
		return;
	if (pane->console->recent_only)
		pen_format(pen, STYLE_MATCH, " last %.2g s ", (double)pane->snapshot->interval_ns / 1e9);
	else
		pen_write(pen, STYLE_DIM, " since start ");
}

void draw_share(const TableRow *row, size_t first_column, uint64_t count, uint64_t whole)
{
	row_write(row, first_column, STYLE_NUMBER, units_count(count).text);
	row_write(row, first_column + 1, STYLE_TEXT, units_share(count, whole).text);
	Pen bar = row_pen(row, first_column + 2);
	pen_bar(&bar, STYLE_BAR, whole ? (double)count / (double)whole : 0);
}

Style frame_style(const Frame *frame)
{
	return frame->kernel ? STYLE_KERNEL : STYLE_TEXT;
}

char *explain_range(const Pane *pane, const char *missing)
{
	if (!pane->snapshot->is_range)
		return NULL;
	return g_strdup_printf("No %s in this range; %s shows all of the time.", missing,
	                       key_for(pane->console, pane->view, "history live"));
}

char *explain_idle(const Pane *pane)
{
	const Console *console = pane->console;
	if (console->viewing)
		return NULL;
	if (console->frozen)
		return g_strdup_printf("The display is frozen; %s lets it go on.",
		                       key_for(console, pane->view, "freeze"));
	if (pane->snapshot->target.state == TARGET_HELD)
		return g_strdup_printf("The command has not started; %s starts it.",
		                       key_for(console, pane->view, "run"));
	return NULL;
}

void draw_following(const Pane *pane, Pen *pen)
{
	if (pane->rows && pane->anchored)
		pen_format(pen, STYLE_MATCH, " held; %s follows ", key_for(pane->console, pane->view, "move last"));
	else if (pane->rows)
		pen_write(pen, STYLE_DIM, " following ");
}

/* What follows the next `::`, or a tracepoint's `:`, outside brackets; NULL in the last scope. */
static const char *next_scope(const char *name, const char *end)
{
	for (int depth = 0; name < end; name++) {
		depth += (strchr("<([{", *name) != NULL) - (strchr(">)]}", *name) != NULL);
		if (depth == 0 && name[0] == ':' && name[1] != ':' && name + 1 < end)
			return name + 1;
	}
	return NULL;
}

void draw_scoped_name(Pen *pen, Style style, const char *name, const Filter *filter)
{
	const char *end = name + name_bare_length(name);
	int room = pen_room(pen) + text_width(end) - (*end != '\0');
	const char *shown = name;
	for (const char *inner; text_width(shown) + (shown != name) > room && (inner = next_scope(shown, end));)
		shown = inner;
	if (shown != name)
		pen_write(pen, STYLE_DIM, "…");
	filter_write(filter, pen, style, shown);
}

void draw_caption_name(Pen *pen, const char *name)
{
	pen_write(pen, STYLE_TEXT, " ");
	Pen part = pen_take(pen, MIN(text_width(name), MAX(pen_room(pen) - 32, 16)));
	draw_scoped_name(&part, STYLE_STRONG, name, NULL);
	pen_write(pen, STYLE_TEXT, " ");
}

Figure calls_per_second(const Pane *pane, const Probe *probe, uint64_t total, uint64_t recent)
{
	const Snapshot *snapshot = pane->snapshot;
	return snapshot->finished ? units_rate(total, probe_time_ns(snapshot, probe))
	                          : units_rate(recent, probe->recent_ns ?: snapshot->interval_ns);
}

const Probe *find_in_baseline(const Console *console, const Probe *probe)
{
	return console->baseline ? baseline_probe(console->baseline, probe) : NULL;
}

void draw_change(const TableRow *row, size_t column, double before, double now)
{
	const double noticeable = 1.05;
	Style style = now > before * noticeable   ? STYLE_WARNING
	              : now * noticeable < before ? STYLE_GOOD
	                                          : STYLE_DIM;
	row_write(row, column, style, units_change(before, now).text);
}

Style notice_style(NoticeLevel level)
{
	return level == NOTICE_ERROR ? STYLE_ERROR : level == NOTICE_WARNING ? STYLE_WARNING : STYLE_TEXT;
}

Style cost_style(double cost)
{
	return cost >= 0.1 ? STYLE_WARNING : STYLE_DIM;
}
