/* The kernel as the target, from the keyboard. */
#include "tests/support/support.h"

#define ROUNDS "7"

static void find(Terminal *terminal, const char *name)
{
	terminal_type(terminal, textf("1/%s\r", name));
	terminal_wait_for(terminal, textf("/%s .* of (.|\n)*^│ . %s ", name, name));
}

static void press_space_on(Terminal *terminal, const char *name, const char *mark)
{
	find(terminal, name);
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, textf("%s %s ", mark, name));
}

static void check_reads(Terminal *terminal)
{
	find(terminal, "vfs_read");
	terminal_wait_for(terminal, "● vfs_read if count == 1234 +\\w+ +" ROUNDS " ");
	terminal_wait_for(terminal, " " ROUNDS " +100[.0]*% .*main→read_zeros→read→.*ksys_read→vfs_read");
	terminal_wait_for(terminal, "3 Latency(.|\n)*│ vfs_read( if count == 1234)? +" ROUNDS " ");
	terminal_keys(terminal, "4");
	terminal_wait_for(terminal, "(before_read.*\n.*vfs_read.*count=1234.*\n.*){" ROUNDS "}");
}

static void check_module(Terminal *terminal)
{
	press_space_on(terminal, "v9fs_file_open", "●");
	file_text(source_path("Makefile"));
	terminal_wait_for(terminal, "● v9fs_file_open +\\w+ +[1-9].*9p");
}

static void a_kernel_function_is_found_measured_and_detached(UNUSED_STATE)
{
	const char *reader = private_copy(fixture_path("reader"));
	Child *fixture = fixture_start(reader, ROUNDS);
	Terminal *terminal = terminal_start(340, 45, ARGV(probetop_path(), "-i", "0.5", "--max-overhead", "0"));
	terminal_wait_for(terminal, "^ probetop +kernel");
	press_space_on(terminal, "vfs_read", "●");
	terminal_wait_for(terminal, "ssize_t vfs_read\\(struct file \\*file");
	terminal_type(terminal, textf(":events k:vfs_read if count == 1234\r:events %s:before_read\r", reader));
	terminal_wait_for(terminal, "2 attached");
	find(terminal, "vfs_read");
	terminal_keys(terminal, "c");
	terminal_wait_for(terminal, "● vfs_read if count == 1234 +\\w+ +0 ");
	fixture_go(fixture);
	check_reads(terminal);

	press_space_on(terminal, "vfs_read", "○");
	fixture_finish(fixture);
	check_module(terminal);
	find(terminal, "vfs_read");
	terminal_wait_for(terminal, "○ vfs_read if count == 1234 +\\w+ +" ROUNDS " ");

	terminal_type(terminal, ":count k:*\r");
	terminal_wait_for(terminal, "matches \\d{5} kernel points.*\\?");
	terminal_keys(terminal, "n");
	terminal_wait_until_gone(terminal, "them all");
	terminal_wait_for(terminal, "2 attached");
	terminal_keys(terminal, "q");
	assert_int_equal(terminal_wait_exit(terminal), 0);
}

static void the_machine_is_ranked_from_the_start(UNUSED_STATE)
{
	child_allow_sampling();
	fixture_start("planted", "hot");
	Terminal *terminal = terminal_start(160, 45, ARGV(probetop_path(), "-i", "0.5", "--max-overhead", "0"));
	terminal_wait_for(terminal, "^ probetop +kernel .* cpu [1-9](.|\n)*^│ ✗ checksum_block +\\d+% +\\d+% ");
	terminal_wait_for(terminal, "^│ ○ \\w+ +<?\\d+% ");
	terminal_keys(terminal, "q");
	assert_int_equal(terminal_wait_exit(terminal), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(a_kernel_function_is_found_measured_and_detached),
	                                   TEST(the_machine_is_ranked_from_the_start)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
