/* Each supported Python, as conda-forge builds it: a static executable, and a shared library beside it. */
#include "engine/interpreters/python_layout.h"
#include "tests/support/python.h"
#include "tests/support/support.h"

#include <math.h>

#define MOST_POINTS 3
/* Of about a second each. */
#define TURNS 8

static const char *python_of(void **state)
{
	return textf("%s/python3", python_download(*state));
}

static void static_stacks(void **state)
{
	assert_lacks(output_of("ldd", python_of(state)), "libpython");
	python_assert_stacks(ARGV(python_of(state)));
}

static void shared_stacks(void **state)
{
	python_assert_stacks(python_embedded(python_of(state)));
}

static void gil(void **state)
{
	Child *script = fixture_start(python_of(state), python_script("scenes.py"), "contend");
	Child *probetop = probetop_start("-p", child_pid_text(script), "--offcpu");

	fixture_finish(script);
	python_assert_gil_is_named(probetop_finish(probetop));
}

#define ASSERT_MEMBER(name) assert_int_equal(layout->name, fixture_number(offsets, #name))

static void headers(void **state)
{
	const char *version = *state, *program = scratch_path("offsets");
	const char *folder = textf("%s/../include/python%s", python_download(version), version);
	const struct python_layout *layout =
		python_known_layout((unsigned)g_ascii_strtoull(version + 2, NULL, 10));

	output_of("cc", "-I", folder, "-o", program, "-x", "c", python_script("offsets.c.in"));

	Child *offsets = child_run(ARGV(program), NULL);

	ASSERT_MEMBER(first_interpreter);
	ASSERT_MEMBER(next_interpreter);
	ASSERT_MEMBER(first_thread);
	ASSERT_MEMBER(next_thread);
	ASSERT_MEMBER(thread_id);
	ASSERT_MEMBER(thread_frame);
	ASSERT_MEMBER(frame_in_holder);
	ASSERT_MEMBER(frame_previous);
	ASSERT_MEMBER(frame_code);
	ASSERT_MEMBER(frame_instruction);
	ASSERT_MEMBER(frame_mark);
	ASSERT_MEMBER(code_name);
	ASSERT_MEMBER(code_file);
	ASSERT_MEMBER(code_lines);
	ASSERT_MEMBER(code_first_line);
	ASSERT_MEMBER(code_instructions);
	ASSERT_MEMBER(ascii_characters);
	ASSERT_MEMBER(other_characters);
}

static double folded_count(const char *folded, const char *function)
{
	char **lines = keep(g_strsplit(folded, "\n", -1), (GDestroyNotify)g_strfreev);
	double sum = 0;

	for (; *lines; lines++)
		if (strstr(*lines, textf(";%s (busy.py", function)))
			sum += g_ascii_strtod(strrchr(*lines, ' '), NULL);
	return sum;
}

/*
 * Both sample one process at the same time, at rates that keep them out of step. It needs a quiet machine:
 * py-spy also counts the time that the script waits for a CPU, which moves its shares by several points.
 */
static void shares(void **state)
{
	static const char *const functions[] = {"add", "encode", "rank"};
	const char *spy_path = textf("%s/py-spy", python_download("py-spy")), *path = scratch_path("folded");
	Child *script = fixture_start(python_of(state), python_script("busy.py"));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--profile=997");
	Child *spy = python_spy_start(spy_path, script, ARGV("--rate", "249"), path);

	for (int turn = 0; turn < TURNS; turn++) {
		child_send(script, "500\n");
		fixture_number(script, textf("ns_%d", turn));
	}
	child_signal(spy, SIGINT);
	child_succeed(spy);

	const json_t *stacks = array_at(probetop_stop(probetop), "profile");
	const char *folded = file_text(path);

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		double ours = 100.0 * (double)stacks_count(stacks, textf("%s<work", functions[i])) /
		              (double)stacks_count(stacks, "work");
		double theirs = 100 * folded_count(folded, functions[i]) / folded_count(folded, "work");

		print_message("%s: %.1f%%, and %.1f%% of py-spy's %.0f samples\n", functions[i], ours, theirs,
		              folded_count(folded, "work"));
		assert_true(fabs(ours - theirs) <= MOST_POINTS);
	}
}

static void refused(void **state)
{
	python_assert_refused(python_of(state), "free-threaded");
}

#define CASE(function, version)                                                                              \
	{                                                                                                        \
#function "_" version, function, scope_begin, scope_end, version                                     \
	}
#define CASES(version)                                                                                       \
	CASE(static_stacks, version), CASE(shared_stacks, version), CASE(gil, version), CASE(shares, version)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(headers, "3.9"), CASE(headers, "3.10"), CASE(headers, "3.11"),  CASE(headers, "3.12"),
		CASES("3.9"),         CASES("3.10"),         CASES("3.11"),          CASES("3.12"),
		CASES("3.13"),        CASES("3.14"),         CASE(refused, "3.14t"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
