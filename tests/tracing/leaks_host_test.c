#include "tests/tracing/heap_report.h"

#include <inttypes.h>

static Child *start_with_allocator(const char *fixture, const char *library)
{
	Child *child = child_start(ARGV(fixture_path(fixture)),
	                           &(ChildOptions){.environment = ARGV(textf("LD_PRELOAD=%s", library))});
	child_wait_for_out(child, "^ready$");
	assert_contains(file_text(textf("/proc/%d/maps", child_pid(child))), library);
	return child;
}

/* The version that this distribution has. */
static const char *mimalloc(void)
{
	const char *name = text_match(output_of("/sbin/ldconfig", "-p"), "libmimalloc\\.so\\.\\d+");
	assert_non_null(name);
	return name;
}

static void check_allocator(const char *library)
{
	assert_contains(text_at(check_leaks_of(start_with_allocator("heap", library)), "leaks.allocator"),
	                library);
	assert_int_equal(
		number_at(check_leaks_of(start_with_allocator("heap_objects", library)), "leaks.older_frees"), 0);
}

static void jemalloc_is_tracked(UNUSED_STATE)
{
	check_allocator("libjemalloc.so.2");
}

static void tcmalloc_is_tracked(UNUSED_STATE)
{
	check_allocator("libtcmalloc_minimal.so.4");
}

/* Built as C, its operator new aborts where it should throw, so the C++ fixture is told not to try that. */
static void mimalloc_is_tracked(UNUSED_STATE)
{
	const char *library = mimalloc();
	assert_contains(text_at(check_leaks_of(start_with_allocator("heap", library)), "leaks.allocator"),
	                library);
	check_leaks_of(fixture_start("/usr/bin/env", textf("LD_PRELOAD=%s", library),
	                             fixture_path("heap_objects"), "quietly"));
}

static void own_entry_points_are_tracked_once(UNUSED_STATE)
{
	const char *const libraries[][2] = {
		{"libjemalloc.so.2", "left by_jemalloc"},
		{"libtcmalloc_minimal.so.4", "left by_tcmalloc"},
		{mimalloc(), "left by_mimalloc_strings"},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
		Child *fixture = start_with_allocator("heap_extensions", libraries[i][0]);
		json_t *report = check_leaks_of(fixture);
		assert_contains(child_out(fixture), libraries[i][1]);
		assert_int_equal(number_at(report, "leaks.allocations"), fixture_number(fixture, "allocations"));
		assert_int_equal(number_at(report, "leaks.older_frees"), 0);
		assert_null(member_at(report, "leaks_note"));
	}
}

static void a_heap_that_is_destroyed_at_once_is_noted(UNUSED_STATE)
{
	Child *fixture = start_with_allocator("heap_extensions", mimalloc());
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--leaks");
	child_send(fixture, "\n\n");
	fixture_finish(fixture);
	assert_contains(text_at(probetop_finish(probetop), "leaks_note"), "heap was destroyed");
}

static void tracking_goes_on_when_a_library_makes_return_probes_unsafe(UNUSED_STATE)
{
	json_t *report = check_leaks_of(fixture_start("heap_plugin", fixture_path("libside_stack.so")));
	assert_contains(describe_json(array_at(report, "warnings")), "return probes");
	assert_null(member_at(report, "leaks_note"));
	assert_int_equal(number_at(report, "leaks.older_frees"), 0);
}

static void a_static_program_is_tracked(UNUSED_STATE)
{
	check_leaks_of(fixture_start("heap-static"));
}

static void a_sandboxed_process_is_tracked_unharmed(UNUSED_STATE)
{
	check_leaks_of(fixture_start("heap", "sandboxed"));
}

static void new_may_throw_through_the_cpp_runtime(UNUSED_STATE)
{
	check_leaks_of(fixture_start("heap_objects"));
}

/* Line -> figure, of the first frame in the fixture's own source. */
typedef struct {
	int64_t bytes[1000];
	int64_t blocks[1000];
} ByLine;

static int64_t figure_of(const char *text)
{
	g_autoptr(GString) digits = g_string_new(text);
	g_string_replace(digits, ",", "", 0);
	return g_ascii_strtoll(digits->str, NULL, 10);
}

static void add_valgrind_records(ByLine *lines, const char *log, const char *source)
{
	char **records =
		keep(g_regex_split_simple("^==\\d+== $", log, G_REGEX_MULTILINE, 0), (GDestroyNotify)g_strfreev);
	for (; *records; records++) {
		char *record = keep(g_strdup(*records), g_free);
		const char *line = text_match(record, textf("\\(%s:(\\d+)\\)", source));
		const char *bytes =
			text_match(record, "([\\d,]+) direct,") ?: text_match(record, "([\\d,]+) bytes in");
		if (!line || !strstr(record, "in loss record"))
			continue;
		lines->bytes[figure_of(line)] += figure_of(bytes);
		lines->blocks[figure_of(line)] += figure_of(text_match(record, "bytes in ([\\d,]+) blocks"));
	}
}

static void add_report_stacks(ByLine *lines, const json_t *stacks, const char *source)
{
	size_t index;
	json_t *stack;
	json_array_foreach (stacks, index, stack) {
		size_t depth;
		json_t *frame;
		json_array_foreach (array_at(stack, "frames"), depth, frame) {
			if (!g_str_has_suffix(json_string_value(member_at(frame, "file")) ?: "", source))
				continue;
			lines->bytes[number_at(frame, "line")] += number_at(stack, "bytes");
			lines->blocks[number_at(frame, "line")] += number_at(stack, "count");
			break;
		}
	}
}

static void compare_with_valgrind(const char *fixture, const char *source)
{
	ByLine *expected = keep(g_new0(ByLine, 1), g_free);
	ByLine *found = keep(g_new0(ByLine, 1), g_free);
	Child *valgrind =
		child_run(ARGV("valgrind", "--leak-check=full", "--show-leak-kinds=all", "--run-libc-freeres=no",
	                   "--num-callers=40", fixture_path(fixture), "quietly"),
	              NULL);
	child_succeed(valgrind);
	add_valgrind_records(expected, child_err(valgrind), source);
	add_report_stacks(
		found, array_at(probetop_json("--leaks", "--", fixture_path(fixture), "quietly"), "leaks.stacks"),
		source);

	int sites = 0;
	for (size_t line = 0; line < G_N_ELEMENTS(found->bytes); line++) {
		sites += expected->blocks[line] > 0;
		if (found->bytes[line] != expected->bytes[line] || found->blocks[line] != expected->blocks[line])
			fail_test("%s:%zu has %" PRId64 " bytes in %" PRId64 " blocks, but valgrind says %" PRId64
			          " in %" PRId64,
			          source, line, found->bytes[line], found->blocks[line], expected->bytes[line],
			          expected->blocks[line]);
	}
	assert_true(sites >= 8);
}

static void each_call_site_has_the_bytes_and_blocks_that_valgrind_finds(UNUSED_STATE)
{
	compare_with_valgrind("heap", "heap.c");
	compare_with_valgrind("heap_objects", "heap_objects.cc");
}

/* A child is traced by the time that a second one of the engine's refreshes has seen it. */
static void let_child_go(Child *probetop, Child *fixture, const char *which)
{
	fixture_number(fixture, which);
	const char *pattern = "^== ";
	size_t seen = strlen(child_out(probetop));
	for (int refresh = 0; refresh < 2; refresh++) {
		WAIT_UNTIL(text_match(child_out(probetop) + seen, pattern));
		seen = strlen(child_out(probetop));
	}
	fixture_go(fixture);
}

static void a_child_has_a_heap_of_its_own_until_it_execs(UNUSED_STATE)
{
	Child *fixture = fixture_start("heap", "fork");
	const char *session = scratch_path("session.json");
	Child *probetop = child_start(
		ARGV(probetop_path(), "-b", "-i", "0.1", "--leaks", "--save", session, "-p", child_pid_text(fixture)),
		NULL);
	probetop_wait_until_tracing(probetop);
	fixture_go(fixture);
	let_child_go(probetop, fixture, "first");
	let_child_go(probetop, fixture, "second");
	child_succeed(fixture);
	child_succeed(probetop);
	json_t *report = probetop_json("--view", session);
	assert_leaks_as_told(report, child_out(fixture));
	assert_int_equal(number_at(report, "leaks.older_frees"), fixture_number(fixture, "older") + 2);
	assert_contains(child_out(probetop), "exited children");
}

static void redis_keeps_a_block_for_each_value(UNUSED_STATE)
{
	const int keys = 50;
	const int value_bytes = 30000;
	Redis redis = redis_start();
	Child *probetop = probetop_start("-p", child_pid_text(redis.server), "--leaks");
	for (int key = 0; key < keys; key++)
		redis_cli(redis, "setrange", textf("key%d", key), textf("%d", value_bytes - 1), "x");
	for (int key = 0; key < keys; key += 2)
		redis_cli(redis, "del", textf("key%d", key));
	json_t *report = probetop_stop(probetop);
	const json_t *largest = member_at(report, "leaks.stacks.0");
	assert_contains(text_at(report, "leaks.allocator"), "libjemalloc");
	assert_contains(stack_text(largest), "setrangeCommand");
	assert_int_equal(number_at(largest, "count"), keys / 2);
	assert_in_range(number_at(largest, "bytes") / (keys / 2), value_bytes, value_bytes + 16);
}

static void a_target_without_malloc_is_refused(UNUSED_STATE)
{
	Child *probetop = probetop_run("-b", "--leaks", "--", fixture_path("goroutines"));
	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "no malloc that can be probed");
	probetop = probetop_run("-b", "--leaks", private_copy(fixture_path("heap")));
	assert_int_equal(child_wait(probetop), 2);
	assert_contains(child_err(probetop), "give one with -p");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_call_site_has_the_bytes_and_blocks_that_valgrind_finds),
		TEST(jemalloc_is_tracked),
		TEST(tcmalloc_is_tracked),
		TEST(mimalloc_is_tracked),
		TEST(own_entry_points_are_tracked_once),
		TEST(a_heap_that_is_destroyed_at_once_is_noted),
		TEST(tracking_goes_on_when_a_library_makes_return_probes_unsafe),
		TEST(a_static_program_is_tracked),
		TEST(a_sandboxed_process_is_tracked_unharmed),
		TEST(new_may_throw_through_the_cpp_runtime),
		TEST(a_child_has_a_heap_of_its_own_until_it_execs),
		TEST(redis_keeps_a_block_for_each_value),
		TEST(a_target_without_malloc_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
