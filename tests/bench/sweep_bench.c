/* The share of complete stacks in real programs: at CPU samples, which fall anywhere, and at allocations. */
#include "tests/bench/bench.h"

/* In runs of their own, or most samples would fall in the allocator's probe. */
#define SAMPLES "--profile=997"
#define MOST_HITS "200000"
#define GOAL_PERCENT 99.9

static const char *commonest_reason(const json_t *stacks)
{
	for (size_t i = 0; i < json_array_size(stacks); i++) {
		const json_t *stack = json_array_get(stacks, i);
		const json_t *frames = array_at(stack, "frames");
		if (!flag_at(stack, "complete"))
			return textf("; %s, in %s", text_at(stack, "reason"),
			             json_array_size(frames)
			                 ? text_at(json_array_get(frames, json_array_size(frames) - 1), "module")
			                 : "no frame");
	}
	return "";
}

static int64_t lost_in(const json_t *report)
{
	return number_at(report, "lost.stacks") + number_at(report, "lost.samples");
}

/* A lost stack counts as one that is not complete. */
static const char *share_cell(const json_t *report, const char *path)
{
	const json_t *stacks = array_at(report, path);
	int64_t kept = stacks_count(stacks, "");
	int64_t complete = stacks_count_complete(stacks);
	int64_t lost = lost_in(report);
	assert_true(kept > 0);
	double percent = 100.0 * (double)complete / (double)(kept + lost);
	const char *cause = lost > kept - complete ? "; most of the rest were lost" : commonest_reason(stacks);
	return textf("%.2f%% of %" G_GINT64_FORMAT "%s", percent, kept + lost,
	             percent < GOAL_PERCENT ? textf(", **missed**%s", cause) : "");
}

static void report_row(const char *what, const json_t *sampled, const json_t *probed)
{
	table_row("%s | %s | %s | %" G_GINT64_FORMAT, what, share_cell(sampled, "profile"),
	          share_cell(probed, "probes.0.stacks"), lost_in(sampled) + lost_in(probed));
}

static void sweep_command(const char *what, const char *const *command)
{
	json_t *sampled = probetop_finish(probetop_start_argv(argv_join(ARGV(SAMPLES, "--"), command)));
	assert_int_equal(number_at(sampled, "target.exit_code"), 0);
	const char *const *probing = ARGV("--stacks", "libc:malloc", "--max-hits", MOST_HITS, "--");
	report_row(what, sampled, probetop_finish(probetop_start_argv(argv_join(probing, command))));
}

static void bash(UNUSED_STATE)
{
	sweep_command("bash, running functions and loops",
	              ARGV("bash", "-c",
	                   "f() { local t=${1//1/one}; [[ $t =~ e+ ]]; a[$1]=$t; }; for ((i = 0; i < 20000; "
	                   "i++)); do f $i; done"));
}

static void python(UNUSED_STATE)
{
	sweep_command(
		"python3, importing and working on JSON and text",
		ARGV("/usr/bin/python3", "-c",
	         "import asyncio, decimal, json, re, zlib\n"
	         "for i in range(1500):\n"
	         "    text = json.dumps({str(k): [k, k / 3] for k in range(100)})\n"
	         "    json.loads(zlib.decompress(zlib.compress(text.encode()))); re.findall(r'\\d+', text)"));
}

static void clang(UNUSED_STATE)
{
	sweep_command("clang, compiling C at -O2",
	              ARGV("clang", "-O2", "-g", "-D_GNU_SOURCE", "-I", source_path(""), "-c",
	                   source_path("tests/fixtures/lives.c"), "-o", scratch_path("lives.o")));
}

static void node(UNUSED_STATE)
{
	sweep_command(
		"node, running compiled JavaScript",
		ARGV("node", "-e",
	         "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);"
	         "for (let i = 0; i < 1500; i++)"
	         "  JSON.parse(JSON.stringify(Array.from({length: 500}, (_, k) => ({k, f: fib(k % 12)}))));"));
}

static json_t *trace_redis(Redis server, const char *const *measure)
{
	Child *probetop = probetop_start_argv(argv_join(ARGV("-p", child_pid_text(server.server)), measure));
	child_succeed(redis_load(server, "set,get,lpush,zadd,lrange_100", 10000));
	return probetop_stop(probetop);
}

static void redis(UNUSED_STATE)
{
	Redis server = redis_start();
	json_t *sampled = trace_redis(server, ARGV(SAMPLES));
	report_row("redis, under redis-benchmark", sampled, trace_redis(server, ARGV("--stacks", "zmalloc")));
}

static json_t *trace_nginx(Nginx server, const char *const *measure)
{
	Child *probetop = probetop_start_argv(argv_join(ARGV("-p", child_pid_text(server.master)), measure));
	child_succeed(nginx_load(server, 2));
	return probetop_stop(probetop);
}

static void nginx(UNUSED_STATE)
{
	Nginx server = nginx_start();
	json_t *sampled = trace_nginx(server, ARGV(SAMPLES));
	report_row("nginx, under wrk", sampled, trace_nginx(server, ARGV("--stacks", "ngx_palloc")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(bash),  TEST(python), TEST(nginx),
	                                   TEST(redis), TEST(clang),  TEST(node)};
	table_begin("Complete stacks", "Program | CPU samples | Calls of its allocator | Lost");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
