/* Python's own functions are in the stacks of any process that runs it, or the report says why not. */
#include "tests/support/python.h"
#include "tests/support/support.h"

#define ASKS "--stacks", "libc:getppid"

static const json_t *stacks_of(const json_t *report)
{
	return array_at(report, "probes.0.stacks");
}

static void stacks_equal_tracebacks(UNUSED_STATE)
{
	const json_t *stacks = stacks_of(python_assert_stacks(ARGV(SYSTEM_PYTHON)));

	/* Other libraries' frames keep their places between Python's. */
	assert_matches(stacks_text(stacks), "mark<.*<sqlite3_step<.*through_c<work");
	assert_matches(stacks_text(stacks), "mark<through_c.<locals>.<lambda><.*qsort.*<through_c<work");
	assert_lacks(stacks_text(stacks), "_PyEval_EvalFrameDefault");
}

static void an_embedded_interpreter_lies_within_its_host(UNUSED_STATE)
{
	const json_t *stacks = stacks_of(python_assert_stacks(python_embedded(SYSTEM_PYTHON)));

	assert_true(stacks_count(stacks, "work<<module><run_scripts<main") > 0);
}

static void the_first_stack_in_the_kernel_finds_a_shared_interpreter(UNUSED_STATE)
{
	Child *script = fixture_start_argv(
		argv_join(python_embedded(SYSTEM_PYTHON), ARGV(python_script("scenes.py"), "calls")));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--stacks", "syscall:getppid");

	fixture_finish(script);
	assert_int_equal(python_sum(stacks_of(probetop_finish(probetop)), "ask:asks<calls", "count"), 100);
}

static void a_launched_command_has_them_from_its_first_call(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "-f", "json", "-o", scratch_path("report"), ASKS, "--",
	                               python_stripped(), python_script("stacks.py"));

	child_succeed(probetop);
	python_assert_same_stacks(stacks_of(parse_json(file_text(scratch_path("report")))), child_out(probetop));
}

static void names_outlive_a_forked_child(UNUSED_STATE)
{
	const json_t *report = probetop_json("--stacks", "syscall:getppid", "--", python_stripped(),
	                                     python_script("scenes.py"), "fork");

	assert_int_equal(python_sum(stacks_of(report), "ask:asks<fork", "count"), 1);
	assert_int_equal(python_sum(stacks_of(report), "ask:asks<in_child:in the child<fork", "count"), 100);
}

static void a_stack_that_is_copied_keeps_them(UNUSED_STATE)
{
	Child *script = fixture_start(python_stripped(), python_script("scenes.py"), "load",
	                              private_copy(fixture_path("libcallback.so")));
	Child *probetop = probetop_start("-p", child_pid_text(script), ASKS);

	fixture_finish(script);

	const json_t *stacks = stacks_of(probetop_finish(probetop));

	/* The two have the same native frames, which must not make them one stack. */
	assert_int_equal(python_sum(stacks, "ask:asks<load:first way", "count"), 50);
	assert_int_equal(python_sum(stacks, "ask:asks<load:second way", "count"), 50);
	assert_all_complete(stacks, "call_back", 100);
}

static void native_keeps_the_interpreters_frames(UNUSED_STATE)
{
	const json_t *stacks = stacks_of(python_trace_scene("calls", ARGV(ASKS, "--native")));

	assert_all_complete(stacks, "ask<calls<<module><_PyEval_EvalFrameDefault", 100);
	assert_all_complete(stacks, "PyObject_Vectorcall<ask", 100);
}

static void deep_recursion_keeps_its_innermost_frames_and_is_marked(UNUSED_STATE)
{
	const json_t *stacks = stacks_of(python_trace_scene("recurse", ARGV(ASKS)));

	assert_int_equal(stacks_count(stacks, "ask<descend<descend"), 1);
	assert_int_equal(stacks_count(stacks, "ask<descend_through_c<descend_through_c"), 1);
	assert_int_equal(stacks_count_complete(stacks), 0);
	assert_matches(text_at(stacks, "0.reason"), "^cut");
	assert_matches(text_at(stacks, "1.reason"), "^cut");
}

static void odd_names_stay_text(UNUSED_STATE)
{
	const json_t *stacks = stacks_of(python_trace_scene("odd_names", ARGV(ASKS)));
	const json_t *control = find_by(stacks, "frames.1.function", "\\x1b[2J;\\n\\x00x");
	const json_t *wide = find_by(stacks, "frames.1.function", "\uFFFD🐍");
	const json_t *lineless = find_by(stacks, "frames.1.function", "lineless");

	assert_all_complete(stacks, "odd_names", 4);
	assert_true(control && wide && lineless);
	assert_string_equal(text_at(control, "frames.1.file"), "/tmp/\\xff\\x07.py");
	assert_matches(text_at(wide, "frames.1.file"), "^(é)+\\.\\.\\.$");
	assert_int_equal(json_integer_value(member_at(lineless, "frames.1.line")), 0);
	assert_int_equal(stacks_count(stacks, "?<odd_names"), 1);
}

static void an_unknown_version_has_native_stacks_and_a_warning(UNUSED_STATE)
{
	python_assert_refused(python_claiming_version(99), "no Python from 3\\.9 to");
}

static void a_build_with_another_layout_has_the_same(UNUSED_STATE)
{
	python_assert_refused(python_claiming_version(10), "another layout");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(stacks_equal_tracebacks),
		TEST(an_embedded_interpreter_lies_within_its_host),
		TEST(the_first_stack_in_the_kernel_finds_a_shared_interpreter),
		TEST(a_launched_command_has_them_from_its_first_call),
		TEST(names_outlive_a_forked_child),
		TEST(a_stack_that_is_copied_keeps_them),
		TEST(native_keeps_the_interpreters_frames),
		TEST(deep_recursion_keeps_its_innermost_frames_and_is_marked),
		TEST(odd_names_stay_text),
		TEST(an_unknown_version_has_native_stacks_and_a_warning),
		TEST(a_build_with_another_layout_has_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
