/* The installed program, its manual page, and its completion in real shells. */
#include "tests/support/support.h"
#include "tui/options.h"

/* Without the flags of the make that runs the tests; it installs the program that is being tested. */
static void make(const char *target, const char *setting)
{
	const char *build = keep(g_path_get_dirname(probetop_path()), g_free);

	child_succeed(
		child_run(ARGV("make", "-C", source_path("."), "-o", probetop_path(), textf("BUILD=%s", build),
	                   textf("MANUAL=%s", scratch_path("probetop.1")), "PREFIX=/usr", target, setting),
	              &(ChildOptions){.environment = ARGV("MAKEFLAGS", "MAKELEVEL")}));
}

static const char *install(void)
{
	make("install", textf("DESTDIR=%s", scratch_path("root")));
	return scratch_path("root/usr");
}

static void uninstall_removes_what_install_put(UNUSED_STATE)
{
	const char *manual = file_text(textf("%s/share/man/man1/probetop.1", install()));

	for (const GOptionEntry *option = option_table; option->long_name; option++)
		assert_matches(manual,
		               textf("\\\\-\\\\-%.*s", (int)strcspn(option->long_name, "-"), option->long_name));
	assert_matches(manual, "toggle.*Space");
	make("uninstall", textf("DESTDIR=%s", scratch_path("root")));
	assert_string_equal(output_of("find", scratch_path("root"), "-type", "f"), "");
}

static void the_package_traces_outside_the_checkout(UNUSED_STATE)
{
	const char *folder = keep(g_path_get_dirname(scratch_path("packages/x")), g_free);

	make("deb", textf("DEB_DIR=%s", folder));

	const char *package = text_match(output_of("find", folder, "-name", "*.deb"), "^.+$");

	assert_matches(output_of("dpkg-deb", "--field", package, "Depends"), "libbpf.*libdw.*libreadline");
	output_of("dpkg-deb", "--extract", package, scratch_path("unpacked"));

	json_t *report =
		probetop_finish(child_run(ARGV(scratch_path("unpacked/usr/bin/probetop"), "-f", "json", "--stacks",
	                                   "leaf", "--", private_copy(fixture_path("paths")), "10"),
	                              &(ChildOptions){.directory = "/"}));

	assert_int_equal(stacks_count(report_stacks(report, "leaf"), "leaf<proc_often<main"), 30);
}

static void assert_completes(Terminal *terminal, const char *typed, const char *pattern)
{
	terminal_type(terminal, typed);
	terminal_keys(terminal, "Tab");
	terminal_wait_for(terminal, pattern);
	terminal_keys(terminal, "C-e", "C-u");
}

static void check_completion(const char *prefix, const char *const *shell, const char *set_up)
{
	const char *program = fixture_path("paths");
	Terminal *terminal = terminal_start(
		200, 24, argv_join(ARGV("env", textf("PATH=%s/bin:%s", prefix, g_getenv("PATH"))), shell));

	terminal_type(terminal, textf("%s; echo rea''dy\n", set_up));
	terminal_wait_for(terminal, "^ready");
	assert_completes(terminal, "probetop --late", "--latency");
	assert_completes(terminal, "probetop -f perf", "-f perfetto");
	assert_completes(terminal, textf("probetop %s --stacks proc_o", program), "--stacks proc_often");
	assert_completes(terminal, "probetop --count libc:posix_memal", "--count libc:posix_memalign");
	assert_completes(terminal, "probetop --count='libc:posix_memal", "--count='?libc:posix_memalign");
	assert_completes(terminal, textf("probetop --events proc_s -- %s\033[D\001\033f\033f\033f\033f", program),
	                 "proc_seldom +--");
	assert_completes(terminal, textf("probetop --view %s/bin/pro", prefix), "--view \\S*/bin/probetop");
}

static void bash_completes_options_and_probe_points(UNUSED_STATE)
{
	const char *prefix = install();

	check_completion(prefix, ARGV("HISTFILE=", "bash", "--norc"),
	                 textf(". %s/share/bash-completion/completions/probetop", prefix));
}

static void zsh_completes_options_and_probe_points(UNUSED_STATE)
{
	const char *prefix = install();

	check_completion(prefix, ARGV("zsh", "-f"),
	                 textf("bindkey -e; bindkey '^[f' emacs-forward-word; WORDCHARS=; "
	                       "fpath+=(%s/share/zsh/vendor-completions); autoload compinit; compinit -uD",
	                       prefix));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(uninstall_removes_what_install_put),
		TEST(the_package_traces_outside_the_checkout),
		TEST(bash_completes_options_and_probe_points),
		TEST(zsh_completes_options_and_probe_points),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
