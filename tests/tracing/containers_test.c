/* Targets in other namespaces than probetop's, and probetop in a namespace of its own. */
#include "tests/support/support.h"

#define NEW_NAMESPACES "unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"

/* Outside the container, the target's path holds another program and its libc does not exist. */
static void a_target_on_overlayfs_in_other_namespaces_is_traced(UNUSED_STATE)
{
	private_copy_as(fixture_path("paths"), "image/service");
	private_copy_as(loaded_library("libc.so.6"), "base/libc.so.6");
	private_copy_as(fixture_path("branches"), "root/service");
	const char *script = "mkdir layers && mount -t tmpfs layers layers && cp -r image base layers/ &&"
						 "mount -t overlay -o lowerdir=layers/image:layers/base overlay root &&"
						 "LD_LIBRARY_PATH=$PWD/root exec root/service";
	Child *container =
		child_start(ARGV(NEW_NAMESPACES, "sh", "-c", script), &(ChildOptions){.directory = scratch_path("")});
	child_wait_for_out(container, "^ready$");
	pid_t pid = process_first_child(child_pid(container));
	Child *probetop = probetop_start("-p", textf("%d", pid), "--stacks", "leaf", "--stacks", "libc:write",
	                                 "--events", "proc_seldom");
	fixture_finish(container);
	json_t *report = probetop_finish(probetop);
	assert_all_complete(report_stacks(report, "leaf"), "main", fixture_number(container, "leaf"));
	assert_all_complete(report_stacks(report, "write"), "main", 4);
	assert_int_equal(number_at(report, "events.0.pid"), pid);
}

/* Pids in the report are those that ps shows beside probetop. */
static void probetop_works_inside_a_pid_namespace(UNUSED_STATE)
{
	const char *script = "exec 3<&0; \"$1\" <&3 >&2 & read -r go <\"$2\"; echo target $! >&2;"
						 "\"$0\" -f json -p $! --stacks task --events work";
	const char *gate = scratch_path("gate");
	output_of("mkfifo", gate);
	Child *container = child_start(
		ARGV(NEW_NAMESPACES, "sh", "-c", script, probetop_path(), fixture_path("crowd"), gate), NULL);
	child_send(container, "tf\n");
	child_wait_for_err(container, "^obeyed 1$");
	output_of("sh", "-c", "echo >\"$0\"", gate);
	probetop_wait_until_tracing(container);
	child_send(container, "bw\n");
	json_t *report = probetop_finish(container);
	int64_t calls = fixture_number(container, "own") + fixture_number(container, "children");
	assert_all_complete(report_stacks(report, "task"), "task<work", calls - 1);
	assert_int_equal(number_at(report, "target.pid"), fixture_number(container, "target"));
	assert_int_equal(number_at(report, "target.children"), 1);

	json_t *events = array_at(report, "events");
	int64_t pid_sum = 0;
	assert_int_equal(json_array_size(events), 3);
	for (size_t i = 0; i < json_array_size(events); i++)
		pid_sum += number_at(json_array_get(events, i), "pid");
	assert_int_equal(pid_sum, 2 * fixture_number(container, "target") + fixture_number(container, "forked"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_target_on_overlayfs_in_other_namespaces_is_traced),
		TEST(probetop_works_inside_a_pid_namespace),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
