/* The kernel closes a process's perf events when it runs a set-user-ID program. */
#include "tests/support/support.h"

#include <sys/stat.h>
#include <unistd.h>

#define HZ 250
#define EACH_MS 100

static const char *setuid_copy(const char *fixture)
{
	const char *program = private_copy(fixture_path(fixture));

	assert_int_equal(chown(program, NOBODY, NOBODY), 0);
	assert_int_equal(chmod(program, S_ISUID | 0755), 0);
	return program;
}

static void its_threads_and_children_are_sampled_once_and_the_gap_is_noted(UNUSED_STATE)
{
	Child *probetop =
		probetop_start(textf("--profile=%d", HZ), "--", setuid_copy("busy"), textf("%d", EACH_MS));

	child_wait_for_err(probetop, "set-user-ID");

	json_t *report = probetop_finish(probetop);
	const json_t *stacks = array_at(report, "profile");

	assert_contains(text_at(report, "profile_note"), "set-user-ID");
	assert_sampled(stacks, "compute<render", HZ * 2 * EACH_MS / 1000);
	assert_sampled(stacks, "compute<in_child<main", HZ * EACH_MS / 1000);
}

static void an_ordinary_exec_gets_no_note(UNUSED_STATE)
{
	assert_null(
		member_at(probetop_json("--profile", "--", "env", fixture_path("busy"), "1"), "profile_note"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(its_threads_and_children_are_sampled_once_and_the_gap_is_noted),
		TEST(an_ordinary_exec_gets_no_note),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
