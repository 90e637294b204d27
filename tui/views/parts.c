#include "tui/views/parts.h"

#include "engine/results/baseline.h"
#include "engine/results/folding.h"
#include "engine/system/arrays.h"
#include "symbols/names.h"
#include "tui/core/keymap.h"
#include "tui/core/narrowing.h"
#include "tui/views/estimates.h"

#define SPAN_JOINT " .. "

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

Style frame_style(const Frame *frame)
{
	return frame_is_fold(frame) ? STYLE_DIM : frame->kernel ? STYLE_KERNEL : STYLE_TEXT;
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

static const char *innermost_scope(const char *name, const char *end)
{
	for (const char *inner; (inner = next_scope(name, end));)
		name = inner;
	return name;
}

void draw_scoped_name(Pen *pen, Style style, const char *name, const Filter *filter)
{
	/* Both ends of a span matter more than the scope of either. */
	const char *joint = strstr(name, SPAN_JOINT);
	if (joint) {
		const char *first = innermost_scope(name, joint);
		g_autofree char *brief =
			g_strdup_printf("%.*s%s%s", (int)(joint - first), first, SPAN_JOINT,
		                    innermost_scope(joint + strlen(SPAN_JOINT), joint + strlen(joint)));
		filter_write(filter, pen, style, text_width(name) <= pen_room(pen) / 2 ? name : brief);
		return;
	}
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
	Pen part =
		pen_take(pen, MIN(text_width(name), MAX(pen_room(pen) - 32, strstr(name, SPAN_JOINT) ? 28 : 16)));
	draw_scoped_name(&part, STYLE_STRONG, name, NULL);
	pen->x = part.x;
	pen_write(pen, STYLE_TEXT, " ");
}

/* What tells a probe from others on its point. */
static char *describe_question(const Probe *probe)
{
	GString *text = g_string_new(NULL);
	if (probe && probe->id && probe->hist)
		g_string_append_printf(text, " %s", probe->hist->value);
	if (probe && probe->by)
		g_string_append_printf(text, " by %s", probe->by);
	if (probe && probe->condition)
		g_string_append_printf(text, " if %s", probe->condition);
	return g_string_free(text, false);
}

uint64_t count_open_spans(const Probe *probe)
{
	uint64_t count = 0;
	ARRAY_FOREACH (const Stack, stack, probe->open)
		count += stack->count;
	return count;
}

int probe_name_width(const Probe *probe)
{
	g_autofree char *question = describe_question(probe);
	return text_width(probe->name) + text_width(question);
}

void draw_probe_name(Pen *pen, Style style, const char *name, const Probe *probe, const Filter *filter)
{
	g_autofree char *question = describe_question(probe);
	int end = pen->end;
	/* A condition changes what the figures mean, so part of it always shows. */
	if (probe && (probe->condition || probe->id))
		pen->end -= MIN(text_width(question), pen_room(pen) * 2 / 5);
	draw_scoped_name(pen, style, name, filter);
	pen->end = end;
	pen_write(pen, STYLE_MATCH, question);
}

void draw_probe_or_group(const Pane *pane, Pen *pen, Style style, const Probe *probe)
{
	const GroupKey *group = narrowing_group(pane->console, probe);
	if (group)
		pen_write(pen, STYLE_MATCH, text_skip_columns(group->label, pane->shift));
	else
		draw_probe_name(pen, style, text_skip_columns(probe->name, pane->shift), probe, pane->filter);
}

void draw_caption_probe(const Pane *pane, Pen *pen, const Probe *probe)
{
	const GroupKey *group = narrowing_group(pane->console, probe);
	if (!group)
		draw_caption_name(pen, probe->name);
	if (group || probe->condition) {
		g_autofree char *text =
			g_strconcat(group ? " only " : "if ", group ? group->label : probe->condition, NULL);
		Pen part = pen_take(pen, MIN(text_width(text), MAX(pen_room(pen) - 17, 16)));
		pen_write(&part, STYLE_MATCH, text);
		pen_write(pen, STYLE_TEXT, " ");
	}
	estimates_draw_caption(pane, pen, probe);
}

GraphKind stacks_graph_kind(const Pane *pane)
{
	const Console *console = pane->console;
	const Probe *probe = find_probe(pane->snapshot, console->selected_id);
	bool has_value =
		probe && probe->stacks ? probe->hist != NULL : graphs_measured(pane->snapshot) >> GRAPH_HIST & 1;
	return console->weighed && has_value ? GRAPH_HIST : GRAPH_STACKS;
}

void draw_weight(Pen *pen, GraphKind kind, const Probe *probe)
{
	if (kind == GRAPH_HIST)
		pen_format(pen, STYLE_MATCH, " weighed by %s ", probe && probe->hist ? probe->hist->value : "value");
}

Figure signed_count(int64_t number)
{
	Figure figure = {"-"};
	g_strlcpy(figure.text + (number < 0), units_count(number < 0 ? -(uint64_t)number : (uint64_t)number).text,
	          sizeof figure.text - 1);
	return figure;
}

Figure calls_per_second(const Pane *pane, const Probe *probe, uint64_t total, uint64_t recent)
{
	const Snapshot *snapshot = pane->snapshot;
	Figure rate = snapshot->finished ? units_rate(total, probe_time_ns(snapshot, probe))
	                                 : units_rate(recent, probe->recent_ns ?: snapshot->interval_ns);
	return units_marked(rate, probe_is_estimated(probe, !snapshot->finished));
}

double calls_rate(const Pane *pane, const Probe *probe, double total, double recent)
{
	const Snapshot *snapshot = pane->snapshot;
	uint64_t time_ns = snapshot->finished ? probe_time_ns(snapshot, probe) : probe->recent_ns ?: snapshot->interval_ns;
	return (snapshot->finished ? total : recent) / (double)MAX(time_ns, 1);
}

double change_factor(double before, double now)
{
	return before > 0 ? now / before : now > 0 ? G_MAXDOUBLE : 1;
}

const Probe *find_in_baseline(const Pane *pane, const Probe *probe)
{
	const Snapshot *baseline =
		narrowing_group(pane->console, probe) ? pane_baseline(pane) : pane->console->baseline;
	return baseline ? baseline_probe(baseline, probe) : NULL;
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
