#include "tui/views/probe_details.h"

#include "engine/export/units.h"
#include "engine/export/words.h"
#include "engine/system/arrays.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"

#include <inttypes.h>

const char *stripped_advice(const Snapshot *snapshot)
{
	const GPtrArray *lists = snapshot->catalogue;
	return lists && lists->len ? ((const PointList *)lists->pdata[0])->advice : NULL;
}

static const char *module_advice(const Snapshot *snapshot, const Point *point)
{
	for (guint i = 0; snapshot->catalogue && i < snapshot->catalogue->len; i++) {
		const PointList *list = snapshot->catalogue->pdata[i];
		if (point >= list->points && point < list->points + list->count)
			return list->advice;
	}
	return NULL;
}

static const char *caveat(const Point *point, const Probe *probe)
{
	return probe && probe->note ? probe->note : point ? point->obstacle ?: point->caveat : NULL;
}

/* Why a point cannot be attached is always given whole; a mere caution must leave the list some room. */
static int caveat_height(const Point *point, const Probe *probe, Area pane_area)
{
	bool stops = probe ? probe->state >= PROBE_PAUSED : point && point->obstacle;
	int height = wrapped_height(caveat(point, probe), pane_area.width);
	return stops ? height : MIN(height, MAX(pane_area.height / 6, 1));
}

/* It matters most while the user is still looking for something to probe. No debug file names generated code.
 */
static const char *urgent_advice(const Pane *pane)
{
	return count_probes(pane->snapshot) == 0 && !pane->snapshot->advice ? stripped_advice(pane->snapshot)
	                                                                    : NULL;
}

int probe_details_height(const Pane *pane, const Point *point, const Probe *probe, Area area)
{
	int usual = area.height >= 30 ? 8 : area.height >= 14 ? 3 : area.height >= 7 ? 1 : 0;
	int needed = caveat_height(point, probe, area) + wrapped_height(urgent_advice(pane), area.width);
	return MAX(usual, needed + MIN(usual, area.height >= 30 ? 6 : 2));
}

static void draw_totals(const Snapshot *snapshot, Area area)
{
	size_t counts[PROBE_FAILED + 1] = {0};
	uint64_t hits = 0;
	bool is_estimate = false;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		counts[probe->state]++;
		hits += probe->hits;
		is_estimate |= probe_is_estimated(probe, false);
	}
	Pen pen = area_take_line(&area);
	pen_format(&pen, STYLE_TEXT, "%s hits", units_marked(units_exact(hits), is_estimate).text);
	for (ProbeState state = 0; state < G_N_ELEMENTS(counts); state++)
		if (counts[state])
			pen_format(&pen, state >= PROBE_PAUSED ? STYLE_WARNING : STYLE_DIM, " · %zu %s", counts[state],
			           probe_state_words[state]);
	g_auto(GStrv) shortfalls = words_for_shortfalls(snapshot);
	for (char **sentence = shortfalls; *sentence; sentence++)
		area_write(&area, STYLE_WARNING, *sentence);
}

static char *describe_signature(const Point *point)
{
	if (point->signature)
		return g_strdup(point->signature);
	GString *text = g_string_new(point->name);
	for (uint32_t i = 0; i < point->parameter_count; i++)
		g_string_append_printf(text, "%s%s %s", i ? ", " : "(", point->parameters[i].type ?: "",
		                       point->parameters[i].name ?: "");
	if (point->parameter_count)
		g_string_append_c(text, ')');
	return g_string_free(text, false);
}

static void draw_place(const Point *point, Area *area)
{
	Pen pen = area_take_line(area);
	if (point->module)
		pen_format(&pen, STYLE_PLACE, "%s  ", point->module);
	g_autofree char *place = point->file ? g_strdup_printf("%s:%u", point->file, point->line) : NULL;
	pen_write_tail(&pen, STYLE_PLACE, place);
}

static void draw_probe(const Probe *probe, Area *area)
{
	g_autoptr(GString) text = g_string_new(probe_state_words[probe->state]);
	const char *separator = ": ";
	for (size_t bit = probe->measures == MEASURE_COUNT ? 0 : 1; measure_words[bit]; bit++) {
		if (probe->measures & 1U << bit) {
			g_string_append_printf(text, "%s%s", separator, measure_words[bit]);
			separator = ", ";
		}
	}
	if (probe->values)
		g_string_append_printf(text, " of %s", probe->values);
	if (probe->by)
		g_string_append_printf(text, " by %s", probe->by);
	if (probe->condition)
		g_string_append_printf(text, " if %s", probe->condition);
	g_string_append_printf(text, " · %s hit%s",
	                       units_marked(units_exact(probe->hits), probe_is_estimated(probe, false)).text,
	                       probe->hits == 1 ? "" : "s");
	if (probe->groups)
		g_string_append_printf(text, " in %u group%s", probe->groups->len,
		                       probe->groups->len == 1 ? "" : "s");
	area_write(area, probe_is_live(probe) ? STYLE_GOOD : STYLE_DIM, text->str);
	g_string_assign(text, probe->sites ?: "");
	if (probe->cost_ns)
		g_string_append_printf(text, "%s%s a hit", text->len ? " · " : "",
		                       units_duration(probe->cost_ns).text);
	area_write(area, STYLE_DIM, text->str);
}

static void write_within(Area *area, int lines, Style style, const char *text)
{
	Area part = *area;
	part.height = CLAMP(lines, 0, area->height);
	area_write(&part, style, text);
	area->height -= part.y - area->y;
	area->y = part.y;
}

static void draw_processes(const Probe *probe, Area *area, int lines)
{
	g_autoptr(GString) text = g_string_new(NULL);
	ARRAY_FOREACH (const ProcessHits, process, probe->by_process) {
		if (text->len < (size_t)area->width * lines * 2)
			g_string_append_printf(
				text, "%s%s %s", text->len ? " · " : "", process->process,
				units_marked(units_count(process->hits), probe_is_estimated(probe, false)).text);
	}
	write_within(area, lines, STYLE_PLACE, text->str);
}

static void draw_estimate(const Pane *pane, const Probe *probe, Area *area)
{
	bool is_now = !pane->snapshot->finished && probe_is_estimated(probe, true) &&
	              probe_duty(pane->snapshot, probe, true) > 0;
	g_autofree char *estimate = words_for_estimate(pane->snapshot, probe, is_now);
	g_autofree char *text = estimate ? g_strconcat("~ ", estimate, NULL) : NULL;
	write_within(area, MAX(area->height / 3, 1), STYLE_WARNING, text);
}

void probe_details_draw(const Pane *pane, const Point *point, const Probe *probe, Area area)
{
	if (!point) {
		draw_totals(pane->snapshot, area);
		return;
	}
	bool fatal = probe ? probe->state == PROBE_FAILED : point->obstacle != NULL;
	write_within(&area,
	             caveat_height(point, probe, (Area){.width = area.width, .height = pane->frame.height - 1}),
	             fatal ? STYLE_ERROR : STYLE_WARNING, caveat(point, probe));

	if (probe && probe->state == PROBE_PAUSED && !pane->console->viewing) {
		Pen pen = area_take_line(&area);
		pen_format(&pen, STYLE_MATCH, "%s resumes it; :set max-overhead changes the budget.",
		           key_for(pane->console, pane->view, "toggle"));
	}
	if (probe)
		draw_estimate(pane, probe, &area);
	if (probe && count_open_spans(probe)) {
		Pen pen = area_take_line(&area);
		pen_format(&pen, STYLE_MATCH, "%" PRIu64 " still open; %s lists them with their age and stacks.",
		           count_open_spans(probe), key_for(pane->console, pane->view, "open-spans"));
	}
	if (probe)
		draw_processes(probe, &area, MAX(area.height / 2, 1));

	const char *urgent = urgent_advice(pane);
	Area foot = area;
	foot.height = MIN(wrapped_height(urgent, area.width), area.height);
	area.height -= foot.height;
	foot.y += area.height;
	area_write(&foot, STYLE_WARNING, urgent);

	g_autofree char *signature = describe_signature(point);
	/* Where room is short, what the row says already gives way. */
	bool roomy = area.height > 3 || !probe;
	if (roomy || !g_str_equal(signature, point->name))
		write_within(&area, MAX(area.height / 2, MIN(area.height - 1, 2) ?: 1), STYLE_TEXT, signature);
	if (point->file || (roomy && point->module))
		draw_place(point, &area);
	if (probe)
		draw_probe(probe, &area);
	if (point->aliases && *point->aliases) {
		g_autofree char *names = g_strjoinv(", ", (char **)point->aliases);
		Pen pen = area_take_line(&area);
		pen_format(&pen, STYLE_DIM, "also called %s", names);
	}
	const char *advice = module_advice(pane->snapshot, point);
	if (advice != urgent && wrapped_height(advice, area.width) <= area.height)
		area_write(&area, STYLE_DIM, advice);
}
