/* Links for a whole file: a child's first call is counted, and no other process gets a breakpoint unasked. */
#include "tests/support/support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define CALLS_PER_CHILD 5

static void breed(Child *brood, int children, int line)
{
	child_send(brood, textf("%d\n", children));
	child_wait_for_out(brood, textf("^done %d$", line));
}

static int64_t finish_brood(Child *brood, const char *calls)
{
	child_close_input(brood);
	child_succeed(brood);
	return fixture_number(brood, calls);
}

static void assert_no_gap(const json_t *report, const char *function, const char *path, int children)
{
	int64_t calls = (int64_t)children * CALLS_PER_CHILD;
	assert_int_equal(report_hits(report, function), calls);
	assert_all_complete(report_stacks(report, function), path, calls);
	assert_int_equal(number_at(report, "target.children"), children);
	assert_int_equal(number_at(report, "target.missed_children"), 0);
	assert_int_equal(number_at(report, "target.unobserved_ns"), 0);
	assert_nothing_lost(report);
}

/* The BPF links that a process holds on user code: those with the kernel's type for perf events or uprobes.
 */
static const char *probe_links_of(Child *probetop)
{
	return output_of("sh", "-c", "grep -sl '^link_type:.*\\(perf\\|probe_multi\\)' /proc/$0/fdinfo/* | wc -l",
	                 child_pid_text(probetop));
}

static pid_t gate_of(Child *probetop)
{
	pid_t gate = (pid_t)g_ascii_strtoll(
		output_of("sh", "-c", "cat /proc/$0/task/*/children", child_pid_text(probetop)), NULL, 10);
	assert_true(gate > 0);
	return gate;
}

static void every_call_of_children_that_exit_at_once_is_counted_and_timed(UNUSED_STATE)
{
	Child *brood = fixture_start(private_copy(fixture_path("brood")));
	Child *probetop =
		probetop_start("-p", child_pid_text(brood), "--stacks", "first_call", "--latency", "first_call");
	breed(brood, 200, 1);
	int64_t calls = finish_brood(brood, "first_calls");
	json_t *report = probetop_finish(probetop);
	assert_no_gap(report, "first_call", "first_call<live_briefly", 200);
	assert_int_equal(number_at(report_probe(report, "first_call"), "latency.count"), calls);
}

static void a_library_that_children_load_is_counted_from_its_constructor(UNUSED_STATE)
{
	const char *library = private_copy(fixture_path("libalpha.so"));
	Child *probetop =
		probetop_start("--stacks", textf("%s:alpha_step", library), "--", fixture_path("brood"), library);
	child_send(probetop, "20\n");
	assert_no_gap(probetop_finish(probetop), "alpha_step", "live_briefly", 20);
}

/* The child calls all the while that the links change, there and back. */
static void a_stranger_gets_no_breakpoint_and_the_change_over_costs_no_hit(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("brood"));
	Child *brood = fixture_start(program);
	Child *probetop =
		probetop_start("-p", child_pid_text(brood), "--count", "steady_call", "--max-overhead", "0");
	child_send(brood, "spin\n");
	fixture_number(brood, "spinner");
	WAIT_UNTIL(g_str_equal(probe_links_of(probetop), "1\n"));

	Child *stranger = fixture_start(program);
	assert_int_equal(process_patched_bytes(child_pid(stranger)), 0);
	child_wait_for_err(probetop, textf("stepped back.* process %d ", child_pid(stranger)));
	WAIT_UNTIL(g_str_equal(probe_links_of(probetop), "2\n"));
	finish_brood(stranger, "steady_calls");
	WAIT_UNTIL(g_str_equal(probe_links_of(probetop), "1\n"));
	breed(brood, 0, 1);
	breed(brood, 20, 2);

	int64_t calls = finish_brood(brood, "steady_calls");
	json_t *report = probetop_finish(probetop);
	assert_nothing_lost(report);
	assert_int_equal(report_hits(report, "steady_call"), calls);
	assert_int_equal(number_at(report, "target.missed_children"), 0);
	assert_contains(text_at(report, "warnings.0"), "stepped back to links for each process");
}

typedef struct {
	const char *bytes;
	size_t size;
} Contents;

static Contents read_contents(const char *path)
{
	char *bytes = NULL;
	size_t size = 0;
	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	return (Contents){keep(bytes, g_free), size};
}

/* The kernel puts breakpoints in such a mapping too, and git or a linker would take them for the file. */
static bool maps_as_it_is(int fd, Contents contents)
{
	void *mapped = mmap(NULL, contents.size, PROT_READ, MAP_PRIVATE, fd, 0);
	assert_true(mapped != MAP_FAILED);
	bool is_same = memcmp(mapped, contents.bytes, contents.size) == 0;
	munmap(mapped, contents.size);
	close(fd);
	return is_same;
}

static void a_reader_that_maps_the_file_sees_its_true_bytes(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("brood"));
	Contents contents = read_contents(program);
	Child *brood = fixture_start(program);
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--count", "first_call");
	assert_true(maps_as_it_is(open(program, O_RDONLY), contents));
	child_wait_for_err(probetop, textf("process %d .* opened it", getpid()));
}

static void a_stranger_that_had_the_file_open_before_is_found(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("brood"));
	Contents contents = read_contents(program);
	Child *brood = fixture_start(program);
	int fd = open(program, O_RDONLY | O_CLOEXEC);
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--count", "first_call");
	void *mapped = mmap(NULL, contents.size, PROT_READ, MAP_PRIVATE, fd, 0);
	child_wait_for_err(probetop, textf("process %d .* maps it", getpid()));
	assert_memory_equal(mapped, contents.bytes, contents.size);
	munmap(mapped, contents.size);
	close(fd);
}

static void a_shared_file_has_links_for_each_process_and_the_gap_is_explained(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("brood"));
	Child *stranger = fixture_start(program);
	Child *brood = fixture_start(program);
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--count", "first_call");
	assert_int_equal(process_patched_bytes(child_pid(stranger)), 0);
	child_signal(probetop, SIGSTOP);
	WAIT_UNTIL(process_state(child_pid(probetop)) == 'T');
	breed(brood, 3, 1);
	child_signal(probetop, SIGCONT);
	child_wait_for_err(probetop, "other processes map it too: --links file");
	json_t *report = probetop_stop(probetop);
	assert_int_equal(number_at(report, "target.missed_children"), 3);
	assert_int_equal(report_hits(report, "first_call"), 0);
}

static void links_by_file_state_their_cost_and_count_only_the_target(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("brood"));
	Child *stranger = fixture_start(program);
	Child *brood = fixture_start(program);
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--links", "file", "--stacks", "first_call",
	                                 "--latency", "first_call");
	assert_true(process_patched_bytes(child_pid(stranger)) > 0);
	breed(stranger, 7, 1);
	breed(brood, 20, 1);
	json_t *report = probetop_stop(probetop);
	assert_no_gap(report, "first_call", "first_call<live_briefly", 20);
	assert_contains(text_at(report, "warnings.0"), "every process on this machine that maps brood");
	assert_int_equal(process_patched_bytes(child_pid(stranger)), 0);
}

static void links_by_file_spare_a_stranger_that_has_hooked_the_function(UNUSED_STATE)
{
	const char *program = private_copy(fixture_path("shifty"));
	Child *stranger = fixture_start(program, "h");
	long hook_bytes = process_patched_bytes(child_pid(stranger));
	Child *target = fixture_start(program);
	Child *probetop = probetop_start("-p", child_pid_text(target), "--links", "file", "--count", "scaled");
	child_wait_for_err(probetop, "--links file does not suit");
	assert_int_equal(process_patched_bytes(child_pid(stranger)), hook_bytes);
	assert_true(process_patched_bytes(child_pid(target)) > 0);
}

static void a_link_by_file_leaves_a_library_that_is_overwritten(UNUSED_STATE)
{
	const char *library = private_copy(fixture_path("libalpha.so"));
	Contents rebuilt = read_contents(fixture_path("libbeta.so"));
	Child *brood = fixture_start("brood");
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--links", "file", "--count",
	                                 textf("%s:alpha_step", library));
	assert_false(maps_as_it_is(open(library, O_RDONLY), read_contents(library)));
	output_of("cp", fixture_path("libbeta.so"), library);
	assert_true(maps_as_it_is(open(library, O_RDONLY), rebuilt));
	probetop_stop(probetop);
}

static void a_hook_over_a_link_for_the_file_is_noted_and_left_whole(UNUSED_STATE)
{
	Child *shifty = fixture_start(private_copy(fixture_path("shifty")));
	Child *probetop = probetop_start("-p", child_pid_text(shifty), "--count", "scaled");
	gate_of(probetop);
	child_send(shifty, "hw\n");
	int64_t hooked_sum = fixture_number(shifty, "sum");
	child_wait_for_err(probetop, "has other code here than its file has");
	WAIT_UNTIL(g_str_equal(probe_links_of(probetop), "0\n"));
	child_send(shifty, "w\n");
	child_wait_for_out(shifty, textf("^done 1\nsum %" G_GINT64_FORMAT "\ndone 2$", hooked_sum));
}

static void a_stopped_probetop_holds_up_nobody_for_good_and_a_killed_one_leaves_nothing(UNUSED_STATE)
{
	const char *library = private_copy(fixture_path("libalpha.so"));
	Child *brood = fixture_start("brood", library);
	Child *probetop = probetop_start("-p", child_pid_text(brood), "--count", textf("%s:alpha_step", library));
	pid_t gate = gate_of(probetop);
	child_signal(probetop, SIGSTOP);
	breed(brood, 3, 1);
	assert_true(process_alive(gate));
	output_of("cksum", library);
	child_signal(probetop, SIGCONT);
	child_wait_for_err(probetop, "stepped back");
	assert_int_equal(report_hits(probetop_stop(probetop), "alpha_step"), 3 * CALLS_PER_CHILD);

	probetop = probetop_start("-p", child_pid_text(brood), "--count", textf("%s:alpha_step", library));
	gate = gate_of(probetop);
	child_signal(probetop, SIGKILL);
	WAIT_UNTIL(!process_alive(gate));
	output_of("cksum", library);
	breed(brood, 3, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_call_of_children_that_exit_at_once_is_counted_and_timed),
		TEST(a_library_that_children_load_is_counted_from_its_constructor),
		TEST(a_stranger_gets_no_breakpoint_and_the_change_over_costs_no_hit),
		TEST(a_reader_that_maps_the_file_sees_its_true_bytes),
		TEST(a_stranger_that_had_the_file_open_before_is_found),
		TEST(a_shared_file_has_links_for_each_process_and_the_gap_is_explained),
		TEST(links_by_file_state_their_cost_and_count_only_the_target),
		TEST(links_by_file_spare_a_stranger_that_has_hooked_the_function),
		TEST(a_link_by_file_leaves_a_library_that_is_overwritten),
		TEST(a_hook_over_a_link_for_the_file_is_noted_and_left_whole),
		TEST(a_stopped_probetop_holds_up_nobody_for_good_and_a_killed_one_leaves_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
