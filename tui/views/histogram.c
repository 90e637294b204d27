#include "tui/views/histogram.h"

#include "engine/export/units.h"
#include "engine/system/arrays.h"

#define BINS_MAX 64
#define FINEST_SPLIT 3
#define COARSEST_SPLIT (-6)

/* Each doubling of the duration is cut into 2^split bins; with a negative split, bins span several. */
typedef struct {
	int split;
	uint64_t first;
	size_t count;
	uint64_t calls[BINS_MAX];
	uint64_t most;
} Bins;

static uint64_t bin_of(uint64_t ns, int split)
{
	int bits = MAX(split, 0);
	ns = MAX(ns, UINT64_C(1) << bits);
	uint64_t octave = g_bit_storage(ns) - 1;
	if (split < 0)
		return octave >> -split;
	return octave << bits | ((ns >> (octave - bits)) - (UINT64_C(1) << bits));
}

static uint64_t bin_start(uint64_t bin, int split)
{
	int bits = MAX(split, 0);
	uint64_t octave = split < 0 ? bin << -split : bin >> bits;
	uint64_t steps = (UINT64_C(1) << bits) + (bin & ((UINT64_C(1) << bits) - 1));
	return octave > 63 ? UINT64_MAX : steps << (octave - bits);
}

static Bins sort_into_bins(const Histogram *histogram, size_t room)
{
	Bins bins = {.split = FINEST_SPLIT + 1};
	if (array_length(histogram->buckets) == 0)
		return bins;
	uint64_t lowest = g_array_index(histogram->buckets, Bucket, 0).low;
	uint64_t highest = g_array_index(histogram->buckets, Bucket, histogram->buckets->len - 1).low;
	do {
		bins.first = bin_of(lowest, --bins.split);
		bins.count = bin_of(MAX(highest, lowest), bins.split) - bins.first + 1;
	} while (bins.count > MIN(room, BINS_MAX) && bins.split > COARSEST_SPLIT);
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets) {
		uint64_t *calls = &bins.calls[MIN(bin_of(bucket->low, bins.split) - bins.first, bins.count - 1)];
		*calls += bucket->count;
		bins.most = MAX(bins.most, *calls);
	}
	return bins;
}

static void write_figure(Pen *line, int columns, Style style, Figure figure)
{
	Pen cell = pen_take(line, columns);
	pen_write_right(&cell, style, figure.text);
}

void histogram_draw(const Histogram *histogram, uint64_t floor_ns, Area area)
{
	Bins bins = sort_into_bins(histogram, MAX(area.height, 1));
	for (size_t i = 0; i < bins.count; i++) {
		uint64_t start = i ? bin_start(bins.first + i, bins.split) : (uint64_t)histogram->min;
		uint64_t end =
			i + 1 < bins.count ? bin_start(bins.first + i + 1, bins.split) : (uint64_t)histogram->max;
		Pen line = area_take_line(&area);
		write_figure(&line, 6, STYLE_TEXT, units_duration(start));
		pen_write(&line, STYLE_DIM, " - ");
		write_figure(&line, 6, STYLE_TEXT, units_duration(end));
		if (bins.calls[i] == 0)
			continue;
		write_figure(&line, 7, STYLE_NUMBER, units_count(bins.calls[i]));
		write_figure(&line, 6, STYLE_DIM, units_share(bins.calls[i], histogram->count));
		pen_skip(&line, 1);
		pen_bar(&line, end <= floor_ns ? STYLE_DIM : STYLE_BAR, (double)bins.calls[i] / (double)bins.most);
	}
}

void histogram_draw_small(const Histogram *histogram, Pen *pen, int columns)
{
	Bins bins = sort_into_bins(histogram, MAX(columns - 14, 1));
	pen_format(pen, STYLE_DIM, "%s ", units_duration(histogram->min).text);
	sparkline_draw(pen, bins.calls, bins.count);
	pen_format(pen, STYLE_DIM, " %s", units_duration(histogram->max).text);
}

void sparkline_draw(Pen *pen, const uint64_t *values, size_t count)
{
	static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
	const size_t highest = G_N_ELEMENTS(levels) - 1;
	uint64_t most = 1;
	for (size_t i = 0; i < count; i++)
		most = MAX(most, values[i]);
	for (size_t i = 0; i < count; i++)
		pen_write(pen, STYLE_BAR,
		          values[i] ? levels[(size_t)((double)values[i] / (double)most * highest)] : " ");
}
