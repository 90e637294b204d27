/* Commands that move through the results' history. */
#include "engine/system/clock.h"
#include "symbols/error.h"
#include "tui/commands/commands.h"
#include "tui/core/keymap.h"
#include "tui/core/time_range.h"
#include "tui/views/strip.h"

#include <math.h>
#include <time.h>

#define MOVES "back|forward|widen|narrow|worst|live"
#define DAY_SECONDS 86400
#define SECONDS_MAX 1e9

typedef enum {
	MOVE_BACK,
	MOVE_FORWARD,
	MOVE_WIDEN,
	MOVE_NARROW,
	MOVE_WORST,
	MOVE_LIVE,
} Move;

/* A step is as long as the range. Widening doubles the range about its middle, and narrowing halves it. */
static PeriodSpan move_span(PeriodSpan span, Move move, guint last)
{
	guint count = span.last - span.first + 1;
	guint earlier = MIN(move == MOVE_BACK ? count : (count + 1) / 2, span.first);
	guint later = MIN(move == MOVE_FORWARD ? count : (count + 1) / 2, last - span.last);
	if (move == MOVE_BACK)
		return (PeriodSpan){span.first - earlier, span.last - earlier};
	if (move == MOVE_FORWARD)
		return (PeriodSpan){span.first + later, span.last + later};
	if (move == MOVE_WIDEN)
		return (PeriodSpan){span.first - earlier, span.last + later};
	return (PeriodSpan){span.first + (count + 2) / 4, span.last - (count + 1) / 4};
}

COMMAND(run_history)
{
	int move = choose(MOVES, argument, error);
	if (move == MOVE_LIVE) {
		time_range_show_all(console);
		console_freeze(console, false);
		return true;
	}
	const Activity *activity = move < 0 ? NULL : strip_activity(console, error);
	if (!activity)
		return false;
	if (move == MOVE_WORST && activity->peak <= 0)
		return refuse(error, ERROR_NOT_FOUND, "No interval is the worst, since the strip shows no activity.");

	guint last = activity->periods->len - 1;
	bool is_chosen = time_range_is_chosen(console);
	PeriodSpan span = is_chosen ? activity_span(activity, console->range) : (PeriodSpan){last, last};
	if (move == MOVE_WORST)
		time_range_show(console, activity_range(activity, activity_worst(activity)));
	else if (move == MOVE_FORWARD && span.last == last)
		time_range_show_all(console);
	else
		time_range_show(console, activity_range(activity, is_chosen ? move_span(span, move, last) : span));
	return true;
}

/* Seconds from the history's start to the first time that its clock reads HH:MM or HH:MM:SS; NAN if it is
 * neither. */
static double parse_clock(const Snapshot *whole, const char *text)
{
	struct tm asked = {0};
	struct tm start;
	const char *end = strptime(text, "%H:%M:%S", &asked) ?: strptime(text, "%H:%M", &asked);
	TimeRange extent = history_extent(whole->history);
	uint64_t start_ns = snapshot_unix_ns(whole, extent.from_ns);
	if (!end || *end || !start_ns || !localtime_r(&(time_t){(time_t)(start_ns / NS_PER_SECOND)}, &start))
		return NAN;
	double seconds = (asked.tm_hour - start.tm_hour) * 3600 + (asked.tm_min - start.tm_min) * 60 +
	                 asked.tm_sec - start.tm_sec - (double)(start_ns % NS_PER_SECOND) / 1e9;
	bool is_next_day = seconds < -1 && (seconds + DAY_SECONDS) * 1e9 <
	                                       (double)(extent.to_ns - extent.from_ns) + DAY_SECONDS * 1e9 / 2;
	return is_next_day ? seconds + DAY_SECONDS : fmax(seconds, 0);
}

static bool take_time(const Snapshot *whole, const char **text, uint64_t *offset_ns, GError **error)
{
	g_autofree char *word = take_word(text);
	char *end;
	double seconds = g_ascii_strtod(word, &end);
	if (end == word || (*end && !g_str_equal(end, "s")))
		seconds = parse_clock(whole, word);
	if (!(seconds >= 0))
		return refuse(error, ERROR_USAGE,
		              "\"%s\" is no time; give seconds from the start, or a time of day such as 14:02:30.",
		              word);
	*offset_ns = (uint64_t)(fmin(seconds, SECONDS_MAX) * 1e9);
	return true;
}

COMMAND(run_range)
{
	if (!*argument) {
		time_range_show_all(console);
		return true;
	}
	TimeRange offsets = {0, UINT64_MAX};
	if (!strip_activity(console, error) || !take_time(console->whole, &argument, &offsets.from_ns, error) ||
	    (*argument && !take_time(console->whole, &argument, &offsets.to_ns, error)))
		return false;
	if (*argument)
		return refuse(error, ERROR_USAGE, "range takes two times, but \"%s\" follows them.", argument);
	if (offsets.to_ns <= offsets.from_ns)
		return refuse(error, ERROR_USAGE, "The range must end after it begins.");
	return time_range_show_offsets(console, offsets, error);
}

COMMAND(run_compare)
{
	enum {
		WITH_RANGE,
		WITH_BEFORE,
		WITH_NOTHING
	};
	int choice = choose("range|before|off", argument, error);
	if (choice == WITH_NOTHING)
		console_set_baseline(console, NULL);
	if (choice < 0 || choice == WITH_NOTHING)
		return choice >= 0;
	if (!strip_activity(console, error))
		return false;
	if (!time_range_is_chosen(console))
		return refuse(error, ERROR_FAILED,
		              "Choose a range first: %s goes to the worst interval, and %s steps back.",
		              key_for(console, NULL, "history worst"), key_for(console, NULL, "history back"));

	TimeRange range = choice == WITH_RANGE ? console->range : (TimeRange){0, console->range.from_ns};
	g_autoptr(GPtrArray) intervals = history_select(console->whole->history, range);
	if (intervals->len == 0)
		return refuse(error, ERROR_NOT_FOUND, "The history has no interval %s this range.",
		              choice == WITH_RANGE ? "left within" : "before");
	TimeRange wanted = history_extent(intervals);
	TimeRange present = time_range_of_baseline(console);
	if (wanted.from_ns == present.from_ns && wanted.to_ns == present.to_ns)
		console_set_baseline(console, NULL);
	else
		time_range_compare(console, range);
	return true;
}

const Command history_commands[] = {
	{"history", MOVES, "choose the time that the views show; tracing goes on", .run = run_history},
	{"range", "[FROM [TO]]", "the same by seconds from the start, or times of day", .run = run_range},
	{"compare", "range|before|off", "make the range the baseline, or all before it; again ends it",
     .run = run_compare},
	{0},
};
