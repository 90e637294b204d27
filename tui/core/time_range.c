#include "tui/core/time_range.h"

#include "engine/results/range.h"
#include "tui/core/errands.h"

/* Up to so many rows and events are gone through within a few milliseconds. */
#define ROWS_AT_ONCE 5000
#define EVENTS_AT_ONCE 50000

typedef struct {
	Snapshot *whole;
	TimeRange range;
	Snapshot *part; /* NULL if the range holds no interval */
} Extract;

static bool extract(void *data, G_GNUC_UNUSED GError **error)
{
	Extract *errand = data;
	errand->part = snapshot_range(errand->whole, errand->range);
	return true;
}

static void extract_free(void *data)
{
	Extract *errand = data;
	snapshot_unref(errand->whole);
	snapshot_unref(errand->part);
	g_free(errand);
}

static bool is_quick(const Snapshot *whole, TimeRange range)
{
	g_autoptr(GPtrArray) intervals = history_select(whole->history, range);
	size_t rows = 0;
	for (guint i = 0; i < intervals->len; i++)
		rows += ((const Interval *)intervals->pdata[i])->rows->len;
	return rows <= ROWS_AT_ONCE && timeline_length(whole->timeline) <= EVENTS_AT_ONCE;
}

static void start_extract(Console *console, TimeRange range, void (*done)(Console *console, void *errand))
{
	Extract *errand = g_memdup2(&(Extract){snapshot_ref(console->whole), .range = range}, sizeof *errand);
	if (!is_quick(console->whole, range)) {
		errands_start(console->view_errands, (Errand){"adding up", extract, done, errand, extract_free});
		return;
	}
	extract(errand, NULL);
	done(console, errand);
	extract_free(errand);
}

static bool is_same_run(const Snapshot *a, const Snapshot *b)
{
	return a->store == b->store && a->started_ns == b->started_ns;
}

static void show(Console *console, Snapshot *snapshot)
{
	g_autoptr(Snapshot) former = console->shown;
	console->shown = snapshot_ref(snapshot);
	if (former->is_range || snapshot->is_range) {
		console->time_changes++;
		console_changed(console);
	}
}

static void show_extract(Console *console, void *data);

/* One at a time, so that a key that is held down leaves no queue behind. */
static void catch_up(Console *console)
{
	if (console->range_is_loading || !time_range_is_chosen(console))
		return;
	console->range_is_loading = true;
	start_extract(console, console->range, show_extract);
}

static void show_extract(Console *console, void *data)
{
	const Extract *errand = data;
	console->range_is_loading = false;
	if (errand->range.from_ns != console->range.from_ns || errand->range.to_ns != console->range.to_ns ||
	    !is_same_run(errand->whole, console->whole) ||
	    errand->whole->requests_done != console->whole->requests_done)
		catch_up(console);
	else if (errand->part)
		show(console, errand->part);
	else
		time_range_show_all(console);
}

bool time_range_is_chosen(const Console *console)
{
	return console->range.to_ns != 0;
}

void time_range_show(Console *console, TimeRange range)
{
	console->range = range;
	catch_up(console);
}

bool time_range_show_offsets(Console *console, TimeRange offsets, GError **error)
{
	TimeRange all = history_extent(console->whole->history);
	uint64_t length_ns = all.to_ns - all.from_ns;
	TimeRange range = {all.from_ns + MIN(offsets.from_ns, length_ns),
	                   all.from_ns + MIN(offsets.to_ns, length_ns + 1)};
	g_autoptr(GPtrArray) intervals = history_select(console->whole->history, range);
	if (intervals->len == 0) {
		snapshot_unref(snapshot_range_from_start(console->whole, offsets, error));
		return false;
	}
	/* Out to the intervals' own ends, unless that would take in one of an overlapping run. */
	TimeRange extent = history_extent(intervals);
	g_autoptr(GPtrArray) within = history_select(console->whole->history, extent);
	time_range_show(console, within->len == intervals->len ? extent : range);
	return true;
}

void time_range_show_all(Console *console)
{
	console->range = (TimeRange){0};
	show(console, console->whole);
}

/* A range's figures never change, but a request may have changed the probes that it lists. */
void time_range_follow(Console *console, Snapshot *whole)
{
	g_autoptr(Snapshot) former = console->whole;
	console->whole = whole;
	if (!time_range_is_chosen(console) || !is_same_run(former, whole))
		time_range_show_all(console);
	else if (former->requests_done != whole->requests_done)
		catch_up(console);
}

Snapshot *time_range_await(Console *console)
{
	while (console->range_is_loading)
		g_main_context_iteration(console->context, true);
	return console->shown;
}

static void compare_with_extract(Console *console, void *errand)
{
	console_set_baseline(console, ((Extract *)errand)->part);
}

void time_range_compare(Console *console, TimeRange range)
{
	start_extract(console, range, compare_with_extract);
}

TimeRange time_range_of_baseline(const Console *console)
{
	const Snapshot *baseline = console->baseline;
	bool is_ours = baseline && baseline->is_range && baseline->store == console->whole->store &&
	               baseline->started_ns >= history_extent(console->whole->history).from_ns;
	return is_ours ? history_extent(baseline->history) : (TimeRange){0};
}
