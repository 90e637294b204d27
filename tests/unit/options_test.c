#include "symbols/error.h"
#include "tests/support/support.h"
#include "tui/options.h"

static Options *parse(const char *const *arguments, GError **error)
{
	Options *options = keep(keep(g_new0(Options, 1), g_free), (GDestroyNotify)options_clear);

	options_parse(options, (char *const *)argv_join(ARGV("probetop"), arguments), error);
	return options;
}

static const Options *accepted(const char *const *arguments)
{
	GError *error = NULL;
	const Options *options = parse(arguments, &error);

	assert_no_error(error);
	return options;
}

static const char *refusal(const char *const *arguments)
{
	g_autoptr(GError) error = NULL;

	parse(arguments, &error);
	assert_true(g_error_matches(error, PROBETOP_ERROR, ERROR_USAGE));
	return textf("%s", error->message);
}

static void each_kind_of_target_is_told_apart(UNUSED_STATE)
{
	assert_int_equal(accepted(ARGV("-b"))->target_kind, TARGET_KERNEL);
	assert_int_equal(accepted(ARGV("./a.out", "-b"))->target_kind, TARGET_BINARY);
	assert_int_equal(accepted(ARGV("-p", "redis"))->target_kind, TARGET_PROCESS);
	assert_int_equal(accepted(ARGV("--", "ls"))->target_kind, TARGET_COMMAND);
}

static void a_command_keeps_its_own_options_and_bytes(UNUSED_STATE)
{
	const Options *options = accepted(ARGV("--", "ls", "--help", "--", "\xff"));

	assert_false(options->help);
	assert_true(g_strv_equal((const char *const *)options->command, ARGV("ls", "--help", "--", "\xff")));
}

static void measures_are_kept_in_order(UNUSED_STATE)
{
	const Options *options = accepted(ARGV("--stacks", "größe", "--count=b", "-d", "0.25", "-i", "1s"));
	const ProbeOption *probes = (const ProbeOption *)options->probes->data;

	assert_int_equal(options->probes->len, 2);
	assert_string_equal(probes[0].spec, "größe");
	assert_int_equal(probes[0].measures, MEASURE_COUNT | MEASURE_STACKS);
	assert_int_equal(probes[1].measures, MEASURE_COUNT);
	assert_int_equal(options->duration_ns, 250000000);
	assert_int_equal(options->settings.interval_ns, 1000000000);
}

static void a_bare_profile_does_not_take_the_binary_for_its_rate(UNUSED_STATE)
{
	const Options *options = accepted(ARGV("--profile", "./a.out"));

	assert_int_equal(options->profile_hz, 99);
	assert_string_equal(options->target_name, "./a.out");
	assert_int_equal(accepted(ARGV("--profile=500"))->profile_hz, 500);
}

static void batch_mode_has_a_budget_only_when_asked(UNUSED_STATE)
{
	assert_true(accepted(ARGV("-b", "-p", "1"))->settings.max_overhead == 0);
	assert_true(accepted(ARGV("-b", "--max-overhead", "50%"))->settings.max_overhead == 0.5);
}

static void mistakes_are_named(UNUSED_STATE)
{
	assert_contains(refusal(ARGV("--stack", "f")), "--stack;");
	assert_contains(refusal(ARGV("--stacks")), "--stacks");
	assert_contains(refusal(ARGV("-f", "xml")), "text, json, folded");
	assert_contains(refusal(ARGV("-d", "5m")), "seconds");
	assert_contains(refusal(ARGV("-d", "nan")), "seconds");
	assert_contains(refusal(ARGV("-i", "0")), "seconds");
	assert_contains(refusal(ARGV("--max-hits", "-1")), "whole number");
	assert_contains(refusal(ARGV("ls", "/tmp")), "put -- before");
	assert_contains(refusal(ARGV("-p", "1", "--", "ls")), "one target");
	assert_contains(refusal(ARGV("-p", "1", "-p", "2")), "only once");
	assert_contains(refusal(ARGV("--profile=0")), "Hz");
	assert_contains(refusal(ARGV("--view", "a", "b")), "its own --view");
	assert_contains(refusal(ARGV("--view", "-", "--baseline", "-")), "standard input");
	assert_contains(refusal(ARGV("--save", "-", "-f", "json")), "-o FILE");
	assert_contains(refusal(ARGV("--")), "must follow");
	assert_contains(refusal(ARGV("-l", "f", "-f", "folded")), "text or json");
}

static void the_manual_describes_every_option(UNUSED_STATE)
{
	const char *manual = file_text(source_path("docs/command-line.md"));

	for (const GOptionEntry *option = option_table; option->long_name; option++)
		assert_matches(manual, textf("--%s\\b", option->long_name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_kind_of_target_is_told_apart),
		TEST(a_command_keeps_its_own_options_and_bytes),
		TEST(measures_are_kept_in_order),
		TEST(mistakes_are_named),
		TEST(a_bare_profile_does_not_take_the_binary_for_its_rate),
		TEST(batch_mode_has_a_budget_only_when_asked),
		TEST(the_manual_describes_every_option),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
