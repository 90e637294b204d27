/* Whole numbers drawn as bars: one for each number if they are few, and otherwise by powers of two. */
#include "engine/system/arrays.h"
#include "tui/views/histogram.h"
#include "tui/views/parts.h"

#define BINS_MAX 64

/* Each is a Bucket from the least to the greatest number that fell into it, or may have. */
typedef struct {
	Bucket bins[BINS_MAX];
	size_t count;
	uint64_t most;
} Bins;

/* A bin spans so many doublings, away from 0 on both sides. With none, each bucket is its own. */
static int64_t bin_of(int64_t number, int doublings)
{
	if (doublings == 0 || number == 0)
		return number;
	uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;
	int64_t bin = ((int)g_bit_storage(size) - 1) / doublings + 1;
	return number < 0 ? -bin : bin;
}

/* False if they need more room. */
static bool fill_bins(Bins *bins, const Histogram *histogram, int doublings, size_t room)
{
	*bins = (Bins){0};
	int64_t last = 0;
	ARRAY_FOREACH (const Bucket, bucket, histogram->buckets) {
		int64_t number = bin_of(bucket->low < 0 ? bucket->high : bucket->low, doublings);
		if (bins->count == 0 || number != last) {
			if (bins->count == room)
				return false;
			bins->bins[bins->count++].low = MAX(bucket->low, histogram->min);
		}
		last = number;
		Bucket *bin = &bins->bins[bins->count - 1];
		bin->high = MIN(bucket->high, histogram->max);
		bin->count += bucket->count;
		bins->most = MAX(bins->most, bin->count);
	}
	return true;
}

/* Three bins always do: the negative numbers, 0 and the positive ones. */
static Bins sort_into_bins(const Histogram *histogram, int room)
{
	Bins bins;
	for (int doublings = 0; !fill_bins(&bins, histogram, doublings, CLAMP(room, 3, BINS_MAX));)
		doublings++;
	return bins;
}

static void write_figure(Pen *line, int columns, Style style, Figure figure)
{
	Pen cell = pen_take(line, columns);
	pen_write_right(&cell, style, figure.text);
}

static Figure spell_bound(int64_t number)
{
	return number > -100000 && number < 1000000 ? units_signed(number) : signed_count(number);
}

void value_histogram_draw(const Histogram *histogram, Area area)
{
	Bins bins = sort_into_bins(histogram, area.height);
	for (const Bucket *bin = bins.bins; bin < bins.bins + bins.count; bin++) {
		Pen line = area_take_line(&area);
		bool is_range = bin->low != bin->high;
		write_figure(&line, 6, STYLE_TEXT, spell_bound(bin->low));
		pen_write(&line, STYLE_DIM, is_range ? " to " : "    ");
		write_figure(&line, 6, STYLE_TEXT, is_range ? spell_bound(bin->high) : (Figure){""});
		write_figure(&line, 7, STYLE_NUMBER, units_count(bin->count));
		write_figure(&line, 6, STYLE_DIM, units_share(bin->count, histogram->count));
		pen_skip(&line, 1);
		pen_bar(&line, STYLE_BAR, (double)bin->count / (double)MAX(bins.most, 1));
	}
}

void value_histogram_draw_small(const Histogram *histogram, Pen *pen)
{
	Bins bins = sort_into_bins(histogram, pen_room(pen) - 14);
	uint64_t counts[BINS_MAX];
	for (size_t i = 0; i < bins.count; i++)
		counts[i] = bins.bins[i].count;
	pen_format(pen, STYLE_DIM, "%s ", spell_bound(histogram->min).text);
	sparkline_draw(pen, counts, bins.count);
	pen_format(pen, STYLE_DIM, " %s", spell_bound(histogram->max).text);
}
