/* Code that comes, goes and moves while it is traced: libraries, replaced files and generated code. */
#include "tests/support/support.h"

#include <unistd.h>

#include <stdio.h>

static void load(Child *host, const char *library)
{
	child_send(host, textf("%s\n", library));
}

/* The nth library to be loaded steps once in its constructor, and then 10n times. */
static void libraries_at_one_address_keep_their_own_names_and_probes(UNUSED_STATE)
{
	const char *alpha = private_copy(fixture_path("libalpha.so"));
	const char *beta = private_copy(fixture_path("libbeta.so"));
	Child *host = fixture_start("loading");
	Child *probetop = probetop_start("-p", child_pid_text(host), "--stacks", "visit", "--stacks",
	                                 textf("%s:alpha_step", alpha));
	load(host, alpha);
	load(host, beta);
	load(host, alpha);
	load(host, beta);
	fixture_finish(host);
	assert_int_equal(fixture_number(host, "address3") / getpagesize(),
	                 fixture_number(host, "address4") / getpagesize());

	json_t *report = probetop_finish(probetop);
	assert_int_equal(report_hits(report, "visit"), fixture_number(host, "visits"));
	assert_all_complete(report_stacks(report, "visit"), "visit<alpha_step<extension_run<main", 10 + 30);
	assert_all_complete(report_stacks(report, "visit"), "visit<beta_step<extension_run<main", 20 + 40);
	assert_all_complete(report_stacks(report, "visit"), "visit<beta_step<extension_start", 2);
	assert_int_equal(report_hits(report, "alpha_step"), 11 + 31);
	assert_all_complete(report_stacks(report, "alpha_step"), "alpha_step<extension_run<main", 10 + 30);
	assert_nothing_lost(report);
}

static void a_library_on_the_targets_own_path_is_counted_from_its_constructor(UNUSED_STATE)
{
	private_copy_as(fixture_path("libalpha.so"), "plugins/libalpha.so");
	Child *host = child_start(
		ARGV(fixture_path("loading")),
		&(ChildOptions){.environment = ARGV(textf("LD_LIBRARY_PATH=%s", scratch_path("plugins")))});
	child_wait_for_out(host, "^ready$");
	Child *probetop = probetop_start("-p", child_pid_text(host), "--stacks", "libalpha:alpha_step");
	load(host, "libalpha.so");
	child_close_input(host);
	json_t *report = probetop_finish(probetop);
	assert_all_complete(report_stacks(report, "alpha_step"), "alpha_step<extension_start", 1);
	assert_int_equal(report_hits(report, "alpha_step"), fixture_number(host, "visits"));
}

/* Stopped, the engine can neither read the library's rules nor take copies of stacks from their ring. */
static void stacks_in_a_new_library_are_kept_though_their_pointers_differ(UNUSED_STATE)
{
	Child *host = fixture_start("loading");
	Child *probetop = probetop_start("-p", child_pid_text(host), "--stacks", "visit");
	child_signal(probetop, SIGSTOP);
	WAIT_UNTIL(process_state(child_pid(probetop)) == 'T');
	load(host, fixture_path("libhoarding.so"));
	fixture_number(host, "address1");
	child_signal(probetop, SIGCONT);
	fixture_finish(host);
	json_t *report = probetop_finish(probetop);
	int64_t visits = fixture_number(host, "visits");
	assert_all_complete(report_stacks(report, "visit"), "visit<hoard_left<extension_run<main", visits / 2);
	assert_all_complete(report_stacks(report, "visit"), "visit<hoard_right<extension_run<main", visits / 2);
	assert_nothing_lost(report);
}

static void destructors_are_unwound_through_the_c_runtime(UNUSED_STATE)
{
	Child *host = fixture_start("loading");
	Child *probetop = probetop_start("-p", child_pid_text(host), "--stacks", "libc:__cxa_finalize");
	load(host, fixture_path("libalpha.so"));
	fixture_finish(host);
	assert_all_complete(report_stacks(probetop_finish(probetop), "__cxa_finalize"), "dlclose<main", 1);
}

static void a_library_is_a_target_in_whichever_process_loads_it(UNUSED_STATE)
{
	const char *alpha = private_copy(fixture_path("libalpha.so"));
	Child *earlier = fixture_start("loading");
	Child *probetop = probetop_start(alpha, "--stacks", "alpha_step");
	Child *later = fixture_start("loading");
	load(earlier, alpha);
	load(later, alpha);
	fixture_finish(earlier);
	fixture_finish(later);
	assert_all_complete(report_stacks(probetop_stop(probetop), "alpha_step"), "alpha_step<extension_run<main",
	                    20);
}

static void check_traced_whole(Child *fixture)
{
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "leaf");
	fixture_finish(fixture);
	json_t *stacks = report_stacks(probetop_finish(probetop), "leaf");
	assert_all_complete(stacks, "main", fixture_number(fixture, "leaf"));
	assert_contains(text_at(stacks, "0.frames.1.file"), "paths.c");
}

static void a_deleted_binary_with_an_odd_path_is_traced(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("paths"), "my programs/größe: 大 (deleted)");
	Child *fixture = fixture_start(binary);
	assert_int_equal(remove(binary), 0);
	check_traced_whole(fixture);
}

static void a_replaced_binary_is_traced_as_it_runs(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("paths"), "service");
	Child *fixture = fixture_start(binary);
	assert_int_equal(rename(private_copy(fixture_path("branches")), binary), 0);
	check_traced_whole(fixture);
}

static void a_path_with_spaces_and_accents_works_as_target_and_in_a_spec(UNUSED_STATE)
{
	const char *binary = private_copy_as(fixture_path("paths"), "mes données/été 日本");
	Child *probetop =
		probetop_start(binary, "--stacks", "leaf", "--count", textf("\"%s\":proc_often", binary));
	Child *fixture = fixture_start(binary);
	fixture_finish(fixture);
	json_t *report = probetop_stop(probetop);
	assert_all_complete(report_stacks(report, "leaf"), "main", fixture_number(fixture, "leaf"));
	assert_int_equal(report_hits(report, "proc_often"), fixture_number(fixture, "proc_often"));
	assert_string_equal(text_at(report_probe(report, "leaf"), "module"), "été 日本");
}

static void remove_file(void *path)
{
	remove(path);
}

static void generated_code_is_named_from_the_perf_map(UNUSED_STATE)
{
	Child *fixture = fixture_start("jitted");
	keep((char *)textf("/tmp/perf-%d.map", child_pid(fixture)), remove_file);
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--stacks", "callee");
	fixture_finish(fixture);
	json_t *stacks = report_stacks(probetop_finish(probetop), "callee");
	int64_t calls = fixture_number(fixture, "calls");
	assert_all_complete(stacks, "callee<JS:*first app.js:1<compile_and_run<main", calls);
	assert_all_complete(stacks, "callee<second\\x1b[2J<compile_and_run<main", calls);
	assert_all_complete(stacks, "compile_and_run<main", 3 * calls);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(libraries_at_one_address_keep_their_own_names_and_probes),
		TEST(a_library_on_the_targets_own_path_is_counted_from_its_constructor),
		TEST(stacks_in_a_new_library_are_kept_though_their_pointers_differ),
		TEST(destructors_are_unwound_through_the_c_runtime),
		TEST(a_library_is_a_target_in_whichever_process_loads_it),
		TEST(a_deleted_binary_with_an_odd_path_is_traced),
		TEST(a_replaced_binary_is_traced_as_it_runs),
		TEST(a_path_with_spaces_and_accents_works_as_target_and_in_a_spec),
		TEST(generated_code_is_named_from_the_perf_map),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
