#include "engine/export/units.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "engine/system/clock.h"

G_GNUC_PRINTF(1, 2) static Figure figure_of(const char *format, ...)
{
	Figure figure;
	va_list arguments;

	va_start(arguments, format);
	g_vsnprintf(figure.text, sizeof figure.text, format, arguments);
	va_end(arguments);
	return figure;
}

/* The limits are where printf's rounding would add a digit. */
static Figure with_three_digits(double value, const char *unit)
{
	return figure_of("%.*f%s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
}

static Figure scaled(double value, double step, const char *const *units)
{
	for (; value >= 999.5 && units[1]; units++)
		value /= step;
	return with_three_digits(value, *units);
}

static const char *const count_units[] = {"", "k", "M", "G", "T", "P", "E", NULL};

Figure units_exact(uint64_t count)
{
	return figure_of("%" PRIu64, count);
}

Figure units_count(uint64_t count)
{
	return count < 1000 ? units_exact(count) : scaled((double)count, 1000, count_units);
}

Figure units_rate(uint64_t count, uint64_t elapsed_ns)
{
	if (!count || !elapsed_ns)
		return figure_of("0");

	double rate = (double)count * NS_PER_SECOND / (double)elapsed_ns;

	return rate < 0.005 ? figure_of("<0.01") : scaled(rate, 1000, count_units);
}

Figure units_duration(uint64_t ns)
{
	uint64_t seconds = ns / NS_PER_SECOND;

	if (ns < 1000)
		return figure_of("%" PRIu64 "ns", ns);
	if (seconds < 100)
		return scaled((double)ns, 1000,
		              (const char *const[]){"ns", g_get_charset(NULL) ? "µs" : "us", "ms", "s", NULL});
	if (seconds < 3600)
		return figure_of("%" PRIu64 "m%02" PRIu64 "s", seconds / 60, seconds % 60);
	if (seconds / 3600 < 100)
		return figure_of("%" PRIu64 "h%02" PRIu64 "m", seconds / 3600, seconds / 60 % 60);
	return scaled((double)seconds / 86400, 365.25, (const char *const[]){"d", "y", NULL});
}

Figure units_bytes(uint64_t bytes)
{
	if (bytes < 1000)
		return figure_of("%" PRIu64 "B", bytes);
	return scaled((double)bytes, 1024,
	              (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL});
}

Figure units_share(uint64_t part, uint64_t whole)
{
	if (!part || !whole)
		return figure_of("0%%");
	if (part >= whole)
		return figure_of("100%%");

	double percent = 100.0 * (double)part / (double)whole;

	return percent < 0.05 ? figure_of("<0.1%%") : figure_of("%.1f%%", MIN(percent, 99.9));
}

Figure units_change(double before, double after)
{
	if (before == after)
		return figure_of("0%%");
	if (before <= 0 || after <= 0)
		return figure_of(after > 0 ? "new" : "gone");

	double percent = 100 * (after / before - 1);

	if (percent >= 900)
		return figure_of("x%s", scaled(after / before, 1000, count_units).text);
	return figure_of("%+.*f%%", ABS(percent) < 9.95 || percent < -99 ? 1 : 0, MAX(percent, -99.9));
}

Figure units_percent(double share)
{
	return share > 0 && share < 0.00005 ? figure_of("<0.01%%") : with_three_digits(100 * share, "%");
}

Figure units_date_and_time(uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / 1000000000);
	Figure figure = {"?"};
	struct tm local;

	if (unix_ns && localtime_r(&seconds, &local))
		strftime(figure.text, sizeof(figure.text), "%F %T", &local);
	return figure;
}

Figure units_signed(int64_t number)
{
	Figure figure;

	snprintf(figure.text, sizeof figure.text, "%" PRId64, number);
	return figure;
}

Figure units_signed_duration(int64_t ns)
{
	return units_duration((uint64_t)MAX(ns, 0));
}

Figure units_marked(Figure figure, bool is_estimate)
{
	Figure marked = {"~"};

	g_strlcat(marked.text, figure.text, sizeof(marked.text));
	return is_estimate ? marked : figure;
}
