#include "tests/bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void samples_add(Samples *samples, double value)
{
	assert_true(samples->count < G_N_ELEMENTS(samples->values));
	samples->values[samples->count++] = value;
}

static int compare_doubles(const void *left, const void *right)
{
	double difference = *(const double *)left - *(const double *)right;
	return (difference > 0) - (difference < 0);
}

double samples_at(Samples *samples, double share)
{
	assert_true(samples->count > 0);

	Samples sorted = *samples;

	qsort(sorted.values, sorted.count, sizeof(double), compare_doubles);
	return sorted.values[lround(share * (double)(sorted.count - 1))];
}

double median(Samples *samples)
{
	return samples_at(samples, 0.5);
}

double now_ms(void)
{
	return (double)g_get_monotonic_time() / 1e3;
}

double cpu_ms(pid_t pid)
{
	clockid_t clock;
	struct timespec time;
	assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
	assert_int_equal(clock_gettime(clock, &time), 0);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* It keeps nothing, since a benchmark may ask about itself at every step. */
double resident_mb(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid), *pages = NULL;
	assert_true(g_file_get_contents(path, &pages, NULL, NULL));
	return g_ascii_strtod(pages + strcspn(pages, " "), NULL) * getpagesize() / 1e6;
}

double map_memory_mb(pid_t pid)
{
	const char *folder = textf("/proc/%d/fdinfo", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	double bytes = 0;
	for (const char *name; (name = g_dir_read_name(descriptors));) {
		g_autofree char *facts = NULL;
		if (!g_file_get_contents(textf("%s/%s", folder, name), &facts, NULL, NULL))
			continue;
		const char *id = text_match(facts, "^map_id:\\s+(\\d+)");
		const char *size = text_match(facts, "^memlock:\\s+(\\d+)");
		if (id && size && g_hash_table_add(seen, (char *)id))
			bytes += g_ascii_strtod(size, NULL);
	}
	return bytes / 1e6;
}

void table_begin(const char *title, const char *headings)
{
	printf("\n## %s\n\n| %s |\n|---|", title, headings);
	for (const char *bar = headings; (bar = strchr(bar, '|')); bar++)
		printf("---|");
	printf("\n");
}

void table_row(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *cells = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	printf("| %s |\n", cells);
}

static const char *with_unit(const char *number, const char *unit)
{
	return textf("%s%s%s", number, g_ascii_isalpha(*unit) ? " " : "", unit);
}

const char *goal_text(double value, const char *unit, double goal)
{
	return goal ? textf("%s%s", with_unit(textf("%g", goal), unit), value > goal ? ", **missed**" : "") : "";
}

void figure(const char *what, double value, const char *unit, double goal)
{
	int decimals = fabs(value) < 1 ? 2 : fabs(value) < 10;
	table_row("%s | %s | %s", what, with_unit(textf("%.*f", decimals, value), unit),
	          goal_text(value, unit, goal));
}

const char *generate_program(int functions)
{
	static const char *const words[] = {"parse",  "buffer", "client", "request", "hash",  "table",
	                                    "insert", "stream", "render", "socket",  "queue", "update",
	                                    "lookup", "object", "commit", "window",  "cache"};
	const int count = G_N_ELEMENTS(words);
	g_autoptr(GString) code = g_string_new(".section .note.GNU-stack, \"\", @progbits\n.text\n");
	for (int i = 0; i < functions; i++) {
		g_autofree char *name = g_strdup_printf("%s_%s_%s_n%05d", words[i % count], words[i / count % count],
		                                        words[i / count / count % count], i);
		g_string_append_printf(code,
		                       ".p2align 4\n.globl %1$s\n.type %1$s, @function\n%1$s:\n.cfi_startproc\n"
		                       "nop\nret\n.cfi_endproc\n.size %1$s, . - %1$s\n",
		                       name);
	}
	const char *program = scratch_path("generated");
	output_of("cc", "-O2", "-pthread", "-I", source_path(""), "-o", program,
	          source_path("tests/fixtures/timed.c"), scratch_write("generated.s", code->str));
	return program;
}
