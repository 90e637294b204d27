/* The share of complete stacks in real programs: at CPU samples, which fall anywhere, and at allocations. */
#include "tests/bench/bench.h"

#define MEASURES(allocator) "--profile=997", "--stacks", allocator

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

static const char *share_cell(const json_t *stacks)
{
	int64_t count = stacks_count(stacks, "");
	assert_true(count > 0);
	double percent = 100.0 * (double)stacks_count_complete(stacks) / (double)count;
	return textf("%.2f%% of %" G_GINT64_FORMAT "%s", percent, count,
	             percent < 99 ? textf(", **missed**%s", commonest_reason(stacks)) : "");
}

static void report_row(const char *what, const json_t *report)
{
	table_row("%s | %s | %s | %" G_GINT64_FORMAT, what, share_cell(array_at(report, "profile")),
	          share_cell(array_at(report, "probes.0.stacks")), number_at(report, "lost.stacks"));
}

static void sweep_command(const char *what, const char *const *command)
{
	json_t *report =
		probetop_finish(probetop_start_argv(argv_join(ARGV(MEASURES("libc:malloc"), "--"), command)));
	assert_int_equal(number_at(report, "target.exit_code"), 0);
	report_row(what, report);
}

static void bash(UNUSED_STATE)
{
	sweep_command("bash, running functions and loops",
	              ARGV("bash", "-c",
	                   "f() { local t=${1//1/one}; [[ $t =~ e+ ]]; a[$1]=$t; }; for ((i = 0; i < 4000; "
	                   "i++)); do f $i; done"));
}

static void python(UNUSED_STATE)
{
	sweep_command(
		"python3, importing and working on JSON and text",
		ARGV("/usr/bin/python3", "-c",
	         "import asyncio, decimal, json, re, zlib\n"
	         "for i in range(3000):\n"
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
		ARGV("env", "-C", scratch_path(""), "node", "-e",
	         "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);"
	         "for (let i = 0; i < 1500; i++)"
	         "  JSON.parse(JSON.stringify(Array.from({length: 500}, (_, k) => ({k, f: fib(k % 12)}))));"));
}

static void redis(UNUSED_STATE)
{
	Redis server = redis_start();
	Child *probetop = probetop_start("-p", child_pid_text(server.server), MEASURES("zmalloc"));
	child_succeed(redis_load(server, "set,get,lpush,zadd,lrange_100", 20000));
	report_row("redis, under redis-benchmark", probetop_stop(probetop));
}

static void nginx(UNUSED_STATE)
{
	Nginx server = nginx_start();
	Child *probetop = probetop_start("-p", child_pid_text(server.master), MEASURES("ngx_palloc"));
	child_succeed(nginx_load(server, 2));
	report_row("nginx, under wrk", probetop_stop(probetop));
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(bash),  TEST(python), TEST(nginx),
	                                   TEST(redis), TEST(clang),  TEST(node)};
	table_begin("Complete stacks", "Program | CPU samples | Calls of its allocator | Lost");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
