/* The distribution's Prometheus scrapes three exporters on three servers, and agrees with their sessions. */
#include "tests/support/exporter.h"
#include "tests/support/support.h"

#include <math.h>

#define SERVERS 3
#define PROBE "{probe=\"getCommand\"}"

static const char *tool(const char *name)
{
	const char *unpacked = source_path(textf("build/servers/usr/bin/%s", name));

	return g_file_test(unpacked, G_FILE_TEST_EXISTS) ? unpacked : name;
}

/* The example that is shipped, with these targets and a shorter interval. */
static const char *start_prometheus(const Exporter *exporters)
{
	const char *address = textf("127.0.0.1:%s", free_port());
	const char *targets =
		textf("s/targets: .*/targets: ['%s', '%s', '%s']/; s/scrape_interval: .*/scrape_interval: 1s/",
	          exporters[0].address, exporters[1].address, exporters[2].address);
	const char *config = scratch_write(
		"prometheus.yml", output_of("sed", targets, source_path(".make/package/prometheus.yml")));
	Child *server = child_start(ARGV(tool("prometheus"), "--config.file", config, "--storage.tsdb.path",
	                                 scratch_path("data"), "--web.listen-address", address),
	                            NULL);

	child_wait_for_err(server, "Server is ready");
	return address;
}

/* NAN while there is no answer. */
static double ask(const char *prometheus, const char *query)
{
	g_autofree char *escaped = g_uri_escape_string(query, NULL, FALSE);
	const char *answer = http_get(textf("http://%s/api/v1/query?query=%s", prometheus, escaped));
	const char *figure = text_match(answer, "\"value\":\\[[^,]*,\"([^\"]*)\"\\]");

	return figure ? g_ascii_strtod(figure, NULL) : NAN;
}

static void assert_passes_promtool(Exporter exporter)
{
	const char *text = scratch_write("metrics", http_get(exporter_url(exporter, "/metrics")));

	assert_matches(file_text(text),
	               "^probetop_value_bucket\\{probe=\"(__GI_)?_*(libc_)?write\",fd=\"\\d+\",le=\"-1\"\\} 0$");
	output_of("sh", "-c", "\"$0\" check metrics <\"$1\"", tool("promtool"), text);
}

/* What histogram_quantile() is documented to give, from the session's finer buckets gathered into the
 * exported ones. */
static double quantile_of(const json_t *latency, double share)
{
	double rank = share * (double)number_at(latency, "count"), below = 0, low = 0;

	for (int step = 16;; step++) {
		int64_t high = ((int64_t)(2 + step % 2) << (step / 2 - 1)) - 1;
		double within = 0;
		json_t *bucket;
		size_t i;

		json_array_foreach (array_at(latency, "buckets"), i, bucket) {
			within += number_at(bucket, "high_ns") <= high ? (double)number_at(bucket, "count") : 0;
		}
		if (within >= rank)
			return low + ((double)high - low) * (rank - below) / (within - below);
		below = within;
		low = (double)high;
	}
}

static void sums_and_quantiles_over_a_fleet_equal_the_merged_sessions(UNUSED_STATE)
{
	Exporter exporters[SERVERS];
	Redis servers[SERVERS];
	int64_t calls = 0;

	for (int i = 0; i < SERVERS; i++) {
		servers[i] = redis_start();
		exporters[i] =
			exporter_start("-p", child_pid_text(servers[i].server), "--latency", "getCommand", "--hist",
		                   "libc:write arg2 by fd=arg0:int", "--save", scratch_path(textf("%d.json", i)));
	}

	const char *prometheus = start_prometheus(exporters);

	for (int i = 0; i < SERVERS; i++) {
		child_succeed(redis_load(servers[i], "get", 2000 * (i + 1)));
		calls += redis_calls(servers[i], "get");
	}
	WAIT_UNTIL(ask(prometheus, "sum(probetop_latency_seconds_count" PROBE ")") == (double)calls);
	assert_passes_promtool(exporters[0]);

	double hits = ask(prometheus, "sum(probetop_hits_total" PROBE ")");
	double seconds = ask(prometheus, "sum(probetop_latency_seconds_sum" PROBE ")");
	double median =
		ask(prometheus, "histogram_quantile(0.5, sum by (le) (probetop_latency_seconds_bucket" PROBE "))");
	double tail =
		ask(prometheus, "histogram_quantile(0.99, sum by (le) (probetop_latency_seconds_bucket" PROBE "))");

	for (int i = 0; i < SERVERS; i++)
		probetop_stop(exporters[i].probetop);

	const json_t *merged =
		report_probe(probetop_json("--view", scratch_path("0.json"), "--view", scratch_path("1.json"),
	                               "--view", scratch_path("2.json")),
	                 "getCommand");
	const json_t *latency = member_at(merged, "latency");

	assert_int_equal(number_at(merged, "hits"), calls);
	assert_int_equal(llround(hits), calls);
	assert_int_equal(llround(seconds * 1e9), number_at(latency, "sum_ns"));
	assert_true(fabs(median * 1e9 - quantile_of(latency, 0.5)) < 0.01);
	assert_true(fabs(tail * 1e9 - quantile_of(latency, 0.99)) < 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(sums_and_quantiles_over_a_fleet_equal_the_merged_sessions)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
