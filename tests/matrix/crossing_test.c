/* Go and C call each other. From Go 1.26 on, the function table no longer says where the code starts. */
#include "tests/support/crossing.h"
#include "tests/support/support.h"

static void check(const char *toolchain, const char *mode, const char *linker_flags)
{
	const char *program = scratch_path("crossing");
	ChildOptions options = {
		.directory = source_path("tests/fixtures/crossing"),
		.environment = ARGV("CGO_ENABLED=1", textf("GOCACHE=%s", source_path("build/go-cache"))),
	};

	child_succeed(
		child_run(ARGV(toolchain_command(toolchain, "go"), "build", "-buildvcs=false",
	                   textf("-buildmode=%s", mode), textf("-ldflags=%s", linker_flags), "-o", program, "."),
	              &options));
	assert_crossings_traced(program);
	assert_crossings_traced_in_copies(program);
	assert_crossings_cut(program);
	assert_crossings_sampled(program);
}

static void the_oldest_go_stripped(UNUSED_STATE)
{
	check("go-oldest", "exe", "-s -w");
}

static void the_newest_go(UNUSED_STATE)
{
	check("go-newest", "exe", "");
}

static void the_newest_go_stripped(UNUSED_STATE)
{
	check("go-newest", "exe", "-s -w");
	check("go-newest", "pie", "-s -w");
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_oldest_go_stripped), TEST(the_newest_go),
	                                   TEST(the_newest_go_stripped)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
