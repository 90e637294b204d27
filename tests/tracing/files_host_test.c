/* What probetop makes of odd files, and of files that change under it. */
#include "tests/support/support.h"

#include <unistd.h>

static void shared_code_is_noted_everywhere_and_its_values_are_not_named(UNUSED_STATE)
{
	const char *session = scratch_path("session"), *program = fixture_path("twins-lld");
	json_t *report =
		probetop_json("--save", session, "--events", "add_metres", "--events", "first_shift", "--", program);
	json_t *probe = report_probe(report, "add_seconds");
	const char *events = describe_json(array_at(report, "events"));

	/* Each of the two is called three times. */
	assert_int_equal(number_at(probe, "hits"), 6);
	assert_contains(text_at(probe, "note"), "add_seconds shares its code with add_metres");
	assert_lacks(events, "\"metres\"");
	assert_lacks(events, "\"seconds\"");
	assert_contains(events, "\"bits\"");
	assert_contains(child_out(probetop_run("-b", "--view", session)),
	                "add_seconds shares its code with add_metres");
}

static void a_report_is_complete_after_its_files_have_shrunk(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("paths"));
	const char *libc = private_copy_as(loaded_library("libc.so.6"), "lib/libc.so.6");
	Child *probetop = probetop_start(program, "--stacks", "leaf");
	Child *fixture =
		child_start(ARGV(program, "10"),
	                &(ChildOptions){.environment = ARGV(textf("LD_LIBRARY_PATH=%s", scratch_path("lib")))});

	fixture_finish(fixture);
	assert_int_equal(truncate(libc, 0), 0);
	assert_int_equal(truncate(program, 0), 0);
	json_t *report = probetop_stop(probetop);

	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "main"), fixture_number(fixture, "leaf"));
}

static void a_process_in_a_chroot_has_its_debug_file_read(UNUSED_STATE)
{
	const char *program = private_copy_as(fixture_path("chrooted"), "jail/bin/app");
	const char *debug = scratch_path("jail/bin/.debug/app.dbg");

	output_of("objcopy", "--only-keep-debug", program, scratch_path("jail/store/app.dbg"));
	output_of("objcopy", "--strip-all", textf("--add-gnu-debuglink=%s", scratch_path("jail/store/app.dbg")),
	          program);
	assert_int_equal(symlink("/store/app.dbg", debug), 0);
	Child *fixture = child_start(ARGV("chroot", scratch_path("jail"), "/bin/app", "10"), NULL);

	child_wait_for_out(fixture, "^ready$");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--count", "leaf");

	fixture_finish(fixture);
	assert_int_equal(report_hits(probetop_finish(probetop), "leaf"), fixture_number(fixture, "leaf"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(shared_code_is_noted_everywhere_and_its_values_are_not_named),
		TEST(a_report_is_complete_after_its_files_have_shrunk),
		TEST(a_process_in_a_chroot_has_its_debug_file_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
