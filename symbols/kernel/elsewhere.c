#include "symbols/kernel/elsewhere.h"

#include "symbols/kernel/kallsyms.h"
#include "symbols/text.h"

#define SAMPLES "To sample the CPU, use --profile or --profile=HZ; in the console, press C."
#define INTERVAL                                                                                             \
	"Results are refreshed without a probe: -i SECONDS sets how often, and -d SECONDS when to stop."

/* The rate that bpftrace's profile:UNIT:N or SystemTap's timer.profile.freq.hz(N) asks for; 0 if none. */
static double rate_of(const char *point)
{
	static const struct {
		const char *before;
		double per_second; /* 0 if the number is the rate */
	} units[] = {{":hz:", 0}, {".hz(", 0}, {":s:", 1}, {":ms:", 1e3}, {":us:", 1e6}};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		const char *found = strstr(point, units[i].before);
		double number = found ? g_ascii_strtod(found + strlen(units[i].before), NULL) : 0;

		if (number > 0)
			return units[i].per_second > 0 ? units[i].per_second / number : number;
	}
	return 0;
}

static char *advise_on_timer(const Spec *spec)
{
	static const struct {
		const char *pattern;
		const char *advice;
		bool has_rate;
	} points[] = {
		{"^(timer\\.profile\\b|(profile|p):(hz|s|ms|us):|profile:\\d)", SAMPLES, true},
		{"^((software|s):(cpu|cpu-clock|task-clock)\\b|(hardware|h):(cpu-)?cycles\\b)", SAMPLES, false},
		{"^(perf\\.(sw\\.(cpu|task)_clock|hw\\.cpu_cycles)\\b|(cpu-clock|cpu-cycles)$)", SAMPLES, false},
		{"^(timer\\.(s|sec|ms|msec|us|usec|ns|nsec|hz|jiffies)\\(|(interval|i):(hz|s|ms|us):)", INTERVAL,
	     false},
		{"^(BEGIN|END)$",
	     "There are no scripts: tracing begins at once, and the report is written at its end.", false},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(points); i++) {
		if (!g_regex_match_simple(points[i].pattern, spec->point_text, 0, 0))
			continue;

		double rate = points[i].has_rate ? rate_of(spec->point_text) : 0;

		return rate >= 1
		           ? g_strdup_printf("To sample the CPU, use --profile=%.0f; in the console, press C.", rate)
		           : g_strdup(points[i].advice);
	}
	return NULL;
}

static bool is_kernel_function(const Spec *spec)
{
	if (spec->kind != POINT_FUNCTION || spec->module || strpbrk(spec->pattern, "*?[:"))
		return false;

	g_autoptr(Kallsyms) kallsyms = kallsyms_read(KALLSYMS_PATH);

	for (size_t i = 0; i < kallsyms->count; i++)
		if (g_str_equal(kallsyms->symbols[i].name, spec->pattern))
			return true;
	return false;
}

void elsewhere_advise(const Spec *spec, GError **error)
{
	g_autofree char *advice = advise_on_timer(spec);

	if (!advice && !is_kernel_function(spec))
		return;

	g_autofree char *point = text_escape(spec->point_text), *miss = (*error)->message;
	bool has_stop = g_str_has_suffix(miss, ".") || g_str_has_suffix(miss, "?");

	(*error)->message = advice ? g_strdup_printf("%s is no probe point here. %s", point, advice)
	                           : g_strdup_printf("%s%s The kernel has a function of that name: write k:%s.",
	                                             miss, has_stop ? "" : ".", point);
}
