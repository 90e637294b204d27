#include "tui/views/explain/drawing.h"

#include "engine/export/explanation_words.h"
#include "engine/system/arrays.h"
#include "engine/system/clock.h"
#include "tui/views/event_line.h"
#include "tui/views/parts.h"

#define TEXT_LINES_MAX 2
#define BAR_COLUMNS_MAX 60
/* In a preview that is short of room, only rows that take this part of the call stay. */
#define NOTABLE_PART 20

enum {
	TOOK,
	BAR,
	WHAT
};

static const Column COLUMNS[] = {
	[TOOK] = {"took", .width = 6, .right_aligned = true},
	[BAR] = {"when", .width = 12, .grow = 1, .limit = BAR_COLUMNS_MAX},
	[WHAT] = {"what", .width = 44, .grow = 3},
};

/* Without colours, the characters still tell them apart. */
static const struct {
	Style style;
	const char *cell;
} LOOKS[] = {
	[SLICE_CALL] = {STYLE_TEXT, "━"},   [SLICE_SYSCALL] = {STYLE_KERNEL, "─"},
	[SLICE_BLOCKED] = {STYLE_BAR, "█"}, [SLICE_WAITING] = {STYLE_WARNING, "▒"},
	[SLICE_SAMPLE] = {STYLE_GOOD, "■"},
};

typedef struct {
	const char *label;
	uint64_t ns;
	Style style;
	const char *cell;
} Part;

#define PARTS 4

static void list_parts(const Explanation *explanation, Part parts[PARTS])
{
	parts[0] =
		(Part){"running", explanation->running_ns, LOOKS[SLICE_SAMPLE].style, LOOKS[SLICE_SAMPLE].cell};
	parts[1] =
		(Part){"waiting", explanation->waiting_ns, LOOKS[SLICE_WAITING].style, LOOKS[SLICE_WAITING].cell};
	parts[2] =
		(Part){"blocked", explanation->blocked_ns, LOOKS[SLICE_BLOCKED].style, LOOKS[SLICE_BLOCKED].cell};
	parts[3] = (Part){"not known", explanation->unsplit_ns, STYLE_DIM, "·"};
}

void explained_draw_split(Pen pen, const SlowCall *call)
{
	double cells = pen_room(&pen) / (double)MAX(call->event.duration_ns, 1), so_far_ns = 0;
	int left = pen.x;
	Part parts[PARTS];

	list_parts(call->explanation, parts);
	for (int i = 0; i < PARTS; i++) {
		so_far_ns += (double)parts[i].ns;

		Pen part = pen_take(&pen, (int)MIN(so_far_ns * cells + 0.5, pen.end - left) - (pen.x - left));

		pen_fill(&part, parts[i].style, parts[i].cell);
	}
}

static int text_height(const char *text, int width)
{
	return MIN(wrapped_height(text, width), TEXT_LINES_MAX);
}

int explained_summary_height(const SlowCall *call, int width)
{
	g_autofree char *sentence = explanation_sentence(call);
	g_autofree char *shortfalls = explanation_shortfalls(call->explanation);

	return text_height(sentence, width) + 1 + text_height(shortfalls, width);
}

static void draw_text(Area *area, Style style, const char *text)
{
	Area part = *area;

	part.height = MIN(text_height(text, area->width), area->height);
	area->y += part.height;
	area->height -= part.height;
	if (part.height > 0)
		area_write(&part, style, text);
}

void explained_draw_summary(Area *area, const SlowCall *call)
{
	g_autofree char *sentence = explanation_sentence(call);
	g_autofree char *shortfalls = explanation_shortfalls(call->explanation);
	g_autofree char *counts = explanation_counts(call->explanation);
	Part parts[PARTS];

	draw_text(area, STYLE_STRONG, sentence);

	Pen pen = area_take_line(area);

	list_parts(call->explanation, parts);
	for (int i = 0; i < PARTS; i++) {
		if (!parts[i].ns)
			continue;
		pen_write(&pen, parts[i].style, parts[i].cell);
		pen_format(&pen, STYLE_DIM, " %s ", parts[i].label);
		pen_format(&pen, STYLE_NUMBER, "%s  ", units_duration(parts[i].ns).text);
	}
	pen_write(&pen, STYLE_DIM, counts);
	draw_text(area, STYLE_WARNING, shortfalls);
}

void waterfall_set_columns(Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

/* A cell that slices fill less than half of gets a thin mark, and a sum is somewhere after its start. */
static void draw_bar(Pen pen, const SlowCall *call, const WaterfallRow *row)
{
	const Slice *first = row->slices->pdata[0];
	int cells = MIN(pen_room(&pen), BAR_COLUMNS_MAX);
	double cell_ns = (double)MAX(call->event.duration_ns, 1) / MAX(cells, 1);
	double filled[BAR_COLUMNS_MAX] = {0};

	for (guint i = 0; cells > 0 && i < row->slices->len; i++) {
		const Slice *slice = row->slices->pdata[i];
		double from = MIN((double)slice->start_ns / cell_ns, cells - 1e-6);
		double to = slice->summed ? cells : MAX(from + (double)slice->duration_ns / cell_ns, from + 1e-9);

		for (int cell = (int)from; cell < cells && cell < to; cell++)
			filled[cell] += slice->kind == SLICE_SAMPLE ? 1 : MIN(to, cell + 1) - MAX(from, cell);
	}
	for (int cell = 0; cell < cells; cell++) {
		const char *mark = first->summed ? "·" : filled[cell] >= 0.5 ? LOOKS[first->kind].cell : "│";

		pen_write(&pen, row->leads_to_origin ? STYLE_ERROR : LOOKS[first->kind].style,
		          filled[cell] > 0 ? mark : " ");
	}
}

static Style label_style(const WaterfallRow *row)
{
	const Slice *first = row->slices->pdata[0];

	if (first->is_origin || slice_has_failed(first))
		return STYLE_ERROR;
	return first->kind == SLICE_CALL      ? STYLE_STRONG
	       : first->kind == SLICE_SYSCALL ? STYLE_KERNEL
	                                      : STYLE_TEXT;
}

void waterfall_draw_row(const TableRow *line, const SlowCall *call, const WaterfallRow *row,
                        const Filter *filter)
{
	const Slice *first = row->slices->pdata[0];
	g_autofree char *label = waterfall_label(row);
	Pen pen = row_pen(line, WHAT);

	if (first->kind != SLICE_SAMPLE)
		row_write(line, TOOK,
		          row->sum_ns >= call->event.duration_ns / NOTABLE_PART ? STYLE_NUMBER : STYLE_DIM,
		          units_duration(row->sum_ns).text);
	draw_bar(row_pen(line, BAR), call, row);
	pen_skip(&pen, MIN((int)row->depth, pen_room(&pen) / 3));
	pen_write(&pen, STYLE_KEY, !row->has_children ? "  " : row->is_unfolded ? "▾ " : "▸ ");
	if (first->is_origin)
		pen_write_right(&pen, STYLE_ERROR, " ✗ origin");
	filter_write(filter, &pen, label_style(row), label);
	if (first->kind == SLICE_CALL && row->count == 1)
		event_draw_values(&pen, &first->call, filter, 0);
}

static bool is_notable(const SlowCall *call, const WaterfallRow *row)
{
	const Slice *first = row->slices->pdata[0];
	uint64_t sampled_ns =
		first->kind == SLICE_SAMPLE ? row->count * NS_PER_SECOND / MAX(call->explanation->sample_hz, 1) : 0;

	return explanation_origin(call->explanation)
	           ? row->leads_to_origin
	           : row->sum_ns + sampled_ns >= call->event.duration_ns / NOTABLE_PART;
}

void waterfall_draw_preview(Area area, const SlowCall *call)
{
	g_autoptr(GArray) rows = waterfall_rows(call, NULL);
	bool all_fit = (int)rows->len < area.height;
	guint left_out = rows->len;
	Table table = {0};

	if (rows->len == 0 || area.height < 2)
		return;
	waterfall_set_columns(&table);
	table_fit(&table, area.width);
	table_draw_heading(&table, area_take_line(&area));
	ARRAY_FOREACH (const WaterfallRow, row, rows) {
		if (all_fit || (area.height > 1 && is_notable(call, row))) {
			waterfall_draw_row(&(TableRow){&table, area_take_line(&area)}, call, row, NULL);
			left_out--;
		}
	}
	if (left_out) {
		Pen pen = row_pen(&(TableRow){&table, area_take_line(&area)}, WHAT);

		pen_format(&pen, STYLE_DIM, "  … and %u more row%s", left_out, left_out == 1 ? "" : "s");
	}
}
