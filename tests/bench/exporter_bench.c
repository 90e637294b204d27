/* How long a large scrape takes, and whether the exporter's memory stays level. SOAK_SECONDS sets how long.
 */
#include "tests/bench/bench.h"
#include "tests/support/exporter.h"

#include <unistd.h>

#define KEYS 10000
#define SCRAPES 21
#define USUAL_SOAK_SECONDS 120

/* Each key has a counter, and the probe of all GETs a histogram. The usual memory budget would take hours to
 * fill. */
static Exporter start_with_keys(Redis redis)
{
	return exporter_start("-p", child_pid_text(redis.server), "-i", "2", "--history-memory", "16", "--count",
	                      "lookupKey by key=+0(+8(arg1)):string", "--latency", "getCommand", "--stacks",
	                      "getCommand");
}

static void load_keys(Redis redis, int requests)
{
	Child *load = child_run(ARGV("redis-benchmark", "-h", "127.0.0.1", "-p", redis.port, "-q", "-c", "1",
	                             "-r", G_STRINGIFY(KEYS), "-n", textf("%d", requests), "-t", "get"),
	                        NULL);

	child_succeed(load);
	child_reap(load);
}

/* By curl's own clock, from before it connects until the last byte. */
static double time_scrape(Exporter exporter, const char *path)
{
	Child *curl = child_run(ARGV("curl", "-sf", "--noproxy", "*", "-o", scratch_path("body"), "-w",
	                             "%{time_total}", exporter_url(exporter, path)),
	                        NULL);
	double ms = 1000 * g_ascii_strtod(child_out(curl), NULL);

	child_succeed(curl);
	child_reap(curl);
	return ms;
}

static void a_scrape_of_many_series(UNUSED_STATE)
{
	Redis redis = redis_start();
	Exporter exporter = start_with_keys(redis);
	Samples times = {0};

	load_keys(redis, 10 * KEYS);
	WAIT_UNTIL(exporter_figure(exporter, "probetop_hits_total{probe=\"getCommand\"}") == 10 * KEYS);
	for (int i = 0; i < SCRAPES; i++)
		samples_add(&times, time_scrape(exporter, "/metrics"));

	int64_t series = g_ascii_strtoll(output_of("grep", "-c", "^probetop_", scratch_path("body")), NULL, 10);

	assert_true(series >= KEYS);
	table_begin("The exporter", FIGURE_HEADINGS);
	figure(textf("A scrape of %" G_GINT64_FORMAT " series, median", series), median(&times), " ms", 100);
	figure("The slowest of " G_STRINGIFY(SCRAPES), samples_at(&times, 1), " ms", 100);
}

/* Every 5 s: 2,000 requests, a scrape, and a profile of a second. */
static void memory_under_steady_scraping(UNUSED_STATE)
{
	double seconds = g_ascii_strtod(g_getenv("SOAK_SECONDS") ?: G_STRINGIFY(USUAL_SOAK_SECONDS), NULL);
	Redis redis = redis_start();
	Exporter exporter = start_with_keys(redis);
	double began_ms = now_ms(), most_mb[4] = {0};

	alarm(0);
	load_keys(redis, 10 * KEYS);
	for (int round = 1, quarter; (quarter = (int)((now_ms() - began_ms) / 250 / seconds)) < 4; round++) {
		load_keys(redis, 2000);
		time_scrape(exporter, "/metrics");
		time_scrape(exporter, "/debug/pprof/profile?seconds=1");
		most_mb[quarter] = MAX(most_mb[quarter], resident_mb(child_pid(exporter.probetop)));
		g_usleep((gulong)(1000 * MAX(began_ms + 5000.0 * round - now_ms(), 0)));
	}
	table_begin(textf("The exporter's memory over %.0f minutes of scrapes and profiles", seconds / 60),
	            FIGURE_HEADINGS);
	for (int quarter = 0; quarter < 4; quarter++)
		figure(textf("Most resident memory in quarter %d", quarter + 1), most_mb[quarter], " MB", 0);
	figure("The last quarter's as a multiple of the third's", most_mb[3] / most_mb[2], "", 1.05);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_scrape_of_many_series), TEST(memory_under_steady_scraping)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
