/* Every measure that has a stack, and every export, has Python's functions with their lines. */
#include "tests/support/python.h"
#include "tests/support/support.h"

/* Three times the longest usual pause between two looks at the threads. */
#define NAP_NS 900000000LL

static void probes_and_kernel_points_have_them_also_in_exports(UNUSED_STATE)
{
	const char *session = scratch_path("session"), *profile = scratch_path("pprof");
	const json_t *live = python_trace_scene(
		"calls", ARGV("--stacks", "libc:getppid", "--stacks", "syscall:getppid", "--save", session));
	const json_t *saved = probetop_json("--view", session);

	for (int i = 0; i < 2; i++) {
		const char *path = textf("probes.%d.stacks", i);

		assert_int_equal(python_sum(array_at(live, path), "ask:asks<calls:calls ask<<module>:plays", "count"),
		                 100);
		assert_true(json_equal(array_at(live, path), array_at(saved, path)));
	}
	assert_matches(output_of(probetop_path(), "--view", session, "-f", "folded"),
	               ";<module>;calls;ask;\\w*getppid 100$");
	child_succeed(probetop_run("--view", session, "-f", "pprof", "-o", profile));
	assert_contains(output_of("go", "tool", "pprof", "-raw", profile),
	                textf(" ask %s:%d", python_script("scenes.py"), python_scene_line("asks")));
}

static void samples_land_on_the_line_that_spins(UNUSED_STATE)
{
	const json_t *stacks = array_at(python_trace_scene("busy", ARGV("--profile=997")), "profile");
	int64_t spinning = stacks_count(stacks, "spin<busy");

	assert_sampled(stacks, "spin<busy", 997 / 2);
	assert_true(python_sum(stacks, "spin:spins<busy:calls spin", "count") > spinning * 9 / 10);
}

/* The report is taken while the early reader still waits. */
static json_t *trace_waits(const char *const *measures)
{
	Child *script = fixture_start(python_stripped(), python_script("scenes.py"), "waits");
	Child *probetop = probetop_start_argv(argv_join(ARGV("-p", child_pid_text(script)), measures));

	fixture_go(script);
	child_wait_for_out(script, "^done$");
	return probetop_stop(probetop);
}

static void assert_waits(const json_t *stacks, int64_t least_ns)
{
	assert_true(python_sum(stacks, "nap:naps<waits", "sum_ns") >= least_ns);
	assert_true(python_sum(stacks, "await_byte:reads<late_reader:waits later", "sum_ns") >= least_ns);
	assert_true(python_sum(stacks, "await_byte:reads<early_reader:waits from the start", "sum_ns") >=
	            least_ns);
}

static void blocked_time_has_them_even_for_a_wait_older_than_the_trace(UNUSED_STATE)
{
	assert_waits(array_at(trace_waits(ARGV("--offcpu")), "offcpu"), NAP_NS * 9 / 10);
}

static void sampled_waits_have_them(UNUSED_STATE)
{
	assert_waits(array_at(trace_waits(ARGV("--threads")), "threads.sampled_stacks"), NAP_NS / 2);
}

static void a_waker_has_them(UNUSED_STATE)
{
	json_t *waits = array_at(trace_waits(ARGV("--wakers")), "offcpu"), *wait;
	int64_t woken = 0;
	size_t index;

	json_array_foreach (waits, index, wait)
		if (strstr(stack_text(wait), "late_reader") && strstr(stack_text(wait), "pipe_read"))
			woken += python_sum(array_at(wait, "wakers"), "waits:wakes<<module>", "count");
	assert_int_equal(woken, 1);
}

static void an_explained_call_has_them(UNUSED_STATE)
{
	const json_t *calls = array_at(trace_waits(ARGV("--explain", "libc:select")), "probes.0.explained");

	assert_int_equal(python_sum(calls, "nap:naps<waits", "duration_ns"), number_at(calls, "0.duration_ns"));
	assert_true(python_sum(array_at(calls, "0.blocked"), "nap:naps<waits", "sum_ns") >= NAP_NS * 9 / 10);
}

static void a_wait_for_the_gil_is_named(UNUSED_STATE)
{
	python_assert_gil_is_named(python_trace_scene("contend", ARGV("--offcpu")));
}

static void a_leak_is_allocated_by_its_python_line(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *stacks =
		array_at(python_trace_scene("leak", ARGV("--leaks", "--save", session)), "leaks.stacks");

	assert_in_range(python_sum(stacks, "hoard:leaks<leak", "bytes"), 30 * 100000, 31 * 100000);
	assert_matches(output_of(probetop_path(), "-b", "--view", session),
	               textf("from hoard at .*scenes\\.py:%d", python_scene_line("leaks")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(probes_and_kernel_points_have_them_also_in_exports),
		TEST(samples_land_on_the_line_that_spins),
		TEST(blocked_time_has_them_even_for_a_wait_older_than_the_trace),
		TEST(sampled_waits_have_them),
		TEST(a_waker_has_them),
		TEST(an_explained_call_has_them),
		TEST(a_wait_for_the_gil_is_named),
		TEST(a_leak_is_allocated_by_its_python_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
