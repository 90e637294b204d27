#include "engine/system/procfs_maps.h"
#include "tests/support/support.h"

#include <sys/stat.h>
#include <unistd.h>

/* A shell under a name that nothing else on the machine has. */
static const char *own_shell(const char *stem)
{
	return private_copy_as("/bin/sh", textf("%d%s", getpid(), stem));
}

static const char *name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

static Child *start_shell(const char *shell, const char *script)
{
	Child *child = child_start(ARGV(shell, "-c", script), NULL);

	child_wait_for_out(child, "ready");
	return child;
}

static const char *refusal(const char *name)
{
	g_autoptr(GError) error = NULL;
	uint32_t pid;

	assert_false(procfs_find_process(name, &pid, &error));
	return textf("%s", error->message);
}

static uint32_t found(const char *name)
{
	GError *error = NULL;
	uint32_t pid = 0;

	procfs_find_process(name, &pid, &error);
	assert_no_error(error);
	return pid;
}

static void a_name_with_brackets_and_spaces_is_read_whole(UNUSED_STATE)
{
	Child *child = start_shell(private_copy_as("/bin/sh", "a) Z (\033"), "echo ready; read x");
	ProcessFacts facts;

	assert_true(procfs_read_process((uint32_t)child_pid(child), &facts));
	assert_string_equal(facts.comm, "a) Z (\\x1b");
	assert_contains(facts.command, "\\x1b' -c 'echo ready; read x'");
	assert_true(facts.parent == (uint32_t)getpid() && facts.uid == getuid() && facts.threads == 1);
	assert_false(facts.zombie || facts.kernel_thread);
	process_facts_clear(&facts);
}

static void a_name_means_the_eldest_of_a_family(UNUSED_STATE)
{
	const char *shell = own_shell("-a-name-longer-than-the-kernel-keeps");
	Child *eldest = start_shell(shell, "( (echo ready; read x); : ); :");
	g_autoptr(GArray) descendants = procfs_list_descendants((uint32_t)child_pid(eldest));

	assert_int_equal(descendants->len, 2);
	assert_int_equal(found(name_of(shell)), child_pid(eldest));
	assert_int_equal(found(shell), child_pid(eldest));
	assert_contains(refusal(textf("%s-not", name_of(shell))), "No process is named");
}

static void unrelated_namesakes_are_listed(UNUSED_STATE)
{
	const char *shell = own_shell("twin");
	Child *first = start_shell(shell, "echo ready; read x");
	Child *second = start_shell(shell, "echo ready; read x");
	const char *message = refusal(name_of(shell));

	assert_contains(message, child_pid_text(first));
	assert_contains(message, child_pid_text(second));

	child_close_input(first);
	child_wait(first);
	assert_int_equal(found(name_of(shell)), child_pid(second));
	assert_contains(refusal(child_pid_text(first)), "already exited");
}

static void a_pid_that_cannot_exist_is_refused(UNUSED_STATE)
{
	assert_contains(refusal("0"), "No process has pid 0");
	assert_contains(refusal("4294967297"), "No process has pid");
}

static void a_replaced_file_is_still_the_one_that_is_opened(UNUSED_STATE)
{
	const char *shell = own_shell(" with spaces");
	Child *child = start_shell(shell, "echo ready; read x");
	uint32_t pid = (uint32_t)child_pid(child);
	struct stat original;
	struct stat opened;

	assert_int_equal(stat(shell, &original), 0);
	assert_int_equal(rename(scratch_write("newer", "newer"), shell), 0);

	g_autoptr(GArray) mappings = procfs_read_code_mappings(pid, NULL);
	const MappedCode *code = &g_array_index(mappings, MappedCode, 0);
	int fd = procfs_open_mapped_file(pid, code);

	assert_string_equal(code->path, shell);
	assert_int_equal(fstat(fd, &opened), 0);
	assert_int_equal(opened.st_size, original.st_size);
	child_reap(child);
	assert_int_equal(procfs_open_mapped_file(pid, code), -1);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_name_with_brackets_and_spaces_is_read_whole),
		TEST(a_name_means_the_eldest_of_a_family),
		TEST(unrelated_namesakes_are_listed),
		TEST(a_pid_that_cannot_exist_is_refused),
		TEST(a_replaced_file_is_still_the_one_that_is_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
