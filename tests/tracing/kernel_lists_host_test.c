/* What can be said about kernel points without probing a kernel function. */
#include "tests/support/support.h"

static void functions_are_listed_with_their_signatures(UNUSED_STATE)
{
	const ChildOptions unprivileged = {.user = NOBODY};
	Child *listing =
		child_run(ARGV(private_copy(probetop_path()), "-f", "json", "-l", "k:vfs_rea*"), &unprivileged);
	child_succeed(listing);
	assert_string_equal(child_err(listing), "");
	json_t *point = find_by(array_at(parse_json(child_out(listing)), "points"), "spec", "k:vfs_read");
	assert_string_equal(text_at(point, "params.0.type"), "struct file *");
	assert_string_equal(text_at(point, "params.2.name"), "count");
}

static const char *miss(const char *point)
{
	Child *listing = probetop_run("-l", point, fixture_path("reader"));
	assert_int_not_equal(child_wait(listing), 0);
	return child_err(listing);
}

static void other_tracers_points_are_accepted_or_answered(UNUSED_STATE)
{
	assert_contains(output_of(probetop_path(), "-l", "kernel.function(\"vfs_read@fs/read_write.c\")"),
	                "k:vfs_read");
	assert_contains(
		output_of(probetop_path(), "-l", "kernel.function(\"vfs_read@fs/read_write.c:450\").return"),
		"k:vfs_read");
	assert_contains(miss("kernel.function(\"*@fs/read_write.c\")"), "vmlinux");
	assert_contains(miss("vfs_read"), "write k:vfs_read.");
	assert_lacks(miss("vfs_reed"), "k:");
	assert_contains(miss("timer.profile"), "use --profile or");
	assert_contains(miss("profile:hz:49"), "use --profile=49;");
	assert_contains(miss("profile:ms:5"), "use --profile=200;");
	assert_contains(miss("software:cpu-clock:100"), "use --profile or");
	assert_contains(miss("interval:s:1"), "-i SECONDS");
	assert_contains(miss("timer.ms(100)"), "-i SECONDS");
}

static void tracepoints_are_listed_with_their_fields_and_nothing_is_mounted(UNUSED_STATE)
{
	const char *mounts = file_text("/proc/self/mounts");
	json_t *points =
		array_at(parse_json(output_of(probetop_path(), "-f", "json", "-l", "t:sched_sw*")), "points");
	json_t *point = find_by(points, "spec", "t:sched:sched_switch");
	assert_string_equal(text_at(find_by(array_at(point, "params"), "name", "next_pid"), "type"), "pid_t");
	assert_int_equal(!strstr(file_text("/proc/self/mounts"), "tracefs"), !strstr(mounts, "tracefs"));
}

static const char *running_build_id(void)
{
	static const char header[] = "\4\0\0\0\24\0\0\0\3\0\0\0GNU";
	g_autofree char *notes = NULL;
	size_t size = 0;
	assert_true(g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL));
	const uint8_t *note = memmem(notes, size, header, sizeof header);
	assert_non_null(note);
	const char *id = "0x";
	for (size_t i = 0; i < 20; i++)
		id = textf("%s%02x", id, note[sizeof header + i]);
	return id;
}

/* A stand-in for the kernel's debug file, whose `schedule` is one long inlined function. */
static const char *folder_with_vmlinux(const char *name, const char *build_id)
{
	const char *source =
		scratch_write("core.c", "static inline void inner(void) { __asm__(\".fill 4096\"); }\n"
	                            "void schedule(void) { inner(); }\n");
	output_of("gcc", "-O2", "-g", "-static", "-nostdlib", "-Wl,-eschedule",
	          textf("-Wl,--build-id=%s", build_id), source, "-o", scratch_path(textf("%s/vmlinux", name)));
	return scratch_path(name);
}

static void only_this_kernels_vmlinux_adds_lines_and_inlined_frames(UNUSED_STATE)
{
	const char *right = folder_with_vmlinux("right", running_build_id()),
			   *wrong = folder_with_vmlinux("wrong", "0x01020304");
	assert_lacks(output_of(probetop_path(), "--debug-dir", wrong, "--doctor"), wrong);
	assert_contains(output_of(probetop_path(), "--debug-dir", right, "-l", "k:schedule"),
	                scratch_path("core.c:"));

	json_t *stacks = report_stacks(probetop_json("--debug-dir", right, "--stacks", "t:sched:sched_switch",
	                                             "--", fixture_path("reader"), "3"),
	                               "sched:sched_switch");
	assert_true(stacks_count(stacks, "inner<schedule<do_nanosleep") >= 2);
}

static void mistakes_get_the_valid_names(UNUSED_STATE)
{
	assert_contains(child_err(probetop_run("-l", "k:vfs_raed")), "did you mean vfs_read");
	assert_contains(child_err(probetop_run("-l", "t:sched:sched_swich")), "did you mean sched:sched_switch");

	Child *probetop = probetop_run("-b", "--events", "t:sched:sched_switch if next == 1", "--latency",
	                               "t:sched:sched_wakeup", "--count",
	                               "t:sched:sched_waking if duration > 1ms", "--", fixture_path("reader"));
	assert_int_equal(child_wait(probetop), 1);
	assert_matches(child_err(probetop), "Valid names: .*next_pid");
	assert_contains(child_err(probetop), "a tracepoint has no return");
	assert_contains(child_err(probetop), "a tracepoint has no duration");
}

static void the_doctor_gives_a_remedy_to_a_user_without_privileges(UNUSED_STATE)
{
	Child *doctor =
		child_run(ARGV(private_copy(probetop_path()), "--doctor"), &(ChildOptions){.user = NOBODY});
	child_succeed(doctor);
	assert_matches(child_out(doctor), "^BTF +yes ");
	assert_matches(child_out(doctor), "^BPF programs +no .*sudo");
	assert_matches(child_out(doctor), "^kernel functions +no .*: ");
	assert_string_equal(child_err(doctor), "");
}

static void the_doctor_names_a_missing_capability(UNUSED_STATE)
{
	const char *table =
		output_of("setpriv", "--bounding-set", "-sys_admin,-bpf,-perfmon", probetop_path(), "--doctor");
	assert_matches(table, "^BPF programs +no .*CAP_SYS_ADMIN.*--privileged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_are_listed_with_their_signatures),
		TEST(other_tracers_points_are_accepted_or_answered),
		TEST(tracepoints_are_listed_with_their_fields_and_nothing_is_mounted),
		TEST(only_this_kernels_vmlinux_adds_lines_and_inlined_frames),
		TEST(mistakes_get_the_valid_names),
		TEST(the_doctor_gives_a_remedy_to_a_user_without_privileges),
		TEST(the_doctor_names_a_missing_capability),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
