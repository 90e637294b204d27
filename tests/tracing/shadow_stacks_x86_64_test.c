/* No test machine has shadow stacks, so a stand-in for /proc/PID/status says that a process has one. */
#include "tests/support/support.h"

#include <sys/utsname.h>

#include "engine/links/shadow_stacks.h"

#define FEATURES "x86_Thread_features:\tshstk wrss \n"

static void only_an_enabled_shadow_stack_on_an_older_kernel_bars_calls(UNUSED_STATE)
{
	assert_true(shadow_stack_bars_calls("Name:\tx\n" FEATURES, "6.12.48+deb13-amd64"));
	assert_true(shadow_stack_bars_calls("Name:\tx\n" FEATURES, "7.1.9"));
	assert_false(shadow_stack_bars_calls("Name:\tx\n" FEATURES, "7.2.0"));
	assert_false(shadow_stack_bars_calls("Name:\tx\n" FEATURES, "7.10.0"));
	assert_false(shadow_stack_bars_calls(
		"Name:\tshstk\nx86_Thread_features:\t\nx86_Thread_features_locked:\tshstk\n", "6.12.0"));
}

static const char *sites_with(const char *features)
{
	Child *fixture = fixture_start("prompt_x86_64");
	const char *status = textf("/proc/%d/status", child_pid(fixture));
	const char *stand_in = scratch_write("status", textf("%s%s", file_text(status), features));
	Child *probetop = child_start(
		ARGV("unshare", "--mount", "sh", "-c", "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"", stand_in,
	         status, probetop_path(), "-f", "json", "--count", "caller", "-p", child_pid_text(fixture)),
		NULL);

	probetop_wait_until_tracing(probetop);
	fixture_finish(fixture);

	json_t *report = probetop_finish(probetop);

	assert_int_equal(report_hits(report, "caller"), 1);
	return text_at(report_probe(report, "caller"), "sites");
}

static void a_probe_stays_off_the_call_where_that_would_kill(UNUSED_STATE)
{
	struct utsname system;

	uname(&system);
	assert_contains(sites_with(""), "+4 (emulated)");
	assert_contains(sites_with(FEATURES),
	                strverscmp(system.release, "7.2") < 0 ? "(single-stepped)" : "+4 (emulated)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_an_enabled_shadow_stack_on_an_older_kernel_bars_calls),
		TEST(a_probe_stays_off_the_call_where_that_would_kill),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
