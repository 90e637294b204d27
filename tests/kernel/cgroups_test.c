/* A unit or a container as the target, with cgroups and namespaces that the guest makes itself. */
#include "tests/support/planted.h"
#include "tests/support/support.h"

#define ROOT "/sys/fs/cgroup"
#define WEB "/system.slice/web.service"
#define ID "3f2a1b9c0d12e4f5a6b7c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3"
#define CONTAINER "/system.slice/docker-" ID ".scope"

static void make_cgroups(void)
{
	output_of("sh", "-ec",
	          "mountpoint -q " ROOT " || mount -t cgroup2 none " ROOT "; cd " ROOT "; mkdir -p ." WEB
	          "/worker ." CONTAINER " other.slice/web2.service");
}

/* A shell that moves into the cgroup and then becomes the command, as a service manager's child does. */
static Child *start_in(const char *cgroup, const char *const *argv)
{
	return child_start(
		argv_join(ARGV("sh", "-c", "echo $$ >" ROOT "$0/cgroup.procs && exec \"$@\"", cgroup), argv), NULL);
}

static void move(Child *child, const char *cgroup)
{
	output_of("sh", "-c", "echo $0 >" ROOT "$1/cgroup.procs", child_pid_text(child), cgroup);
}

/* A copy under this name opens planted.absent four times and starts one shell. */
static const char *const *deeds_as(const char *name)
{
	return argv_join(ARGV(private_copy_as(fixture_path("deeds"), name)),
	                 ARGV(scratch_path(""), "programs", "files"));
}

static Child *ready(Child *fixture)
{
	child_wait_for_out(fixture, "^ready$");
	return fixture;
}

static size_t count_opens(const json_t *report, const char *comm)
{
	const json_t *absent = events_with(report, "syscall:open", "values.filename", "planted.absent");
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(absent); i++)
		count += g_str_equal(text_at(json_array_get(absent, i), "comm"), comm);
	return count;
}

static void open_and_exec_show_exactly_what_happens_in_the_unit(UNUSED_STATE)
{
	make_cgroups();

	Child *early = ready(start_in(WEB "/worker", deeds_as("early"))),
		  *leaver = ready(start_in(WEB, deeds_as("leaver")));
	Child *joiner = ready(start_in("/", deeds_as("joiner")));
	Child *probetop = probetop_start("--cgroup", "web", "--job", "open", "--job", "exec", "--count",
	                                 "syscall:write if cgroup == \"web.service/worker\" && count == 1000");

	move(leaver, "/");
	move(joiner, WEB);
	fixture_finish(early);
	fixture_finish(leaver);
	fixture_finish(joiner);
	fixture_finish(start_in("/other.slice/web2.service", deeds_as("stranger")));
	/* A unit that restarts gets a new cgroup of the same name. */
	output_of("sh", "-ec", "cd " ROOT "; rmdir ." WEB "/worker ." WEB "; mkdir ." WEB);

	Child *late = start_in(WEB, deeds_as("late"));

	fixture_finish(late);

	const json_t *report = probetop_stop(probetop);

	assert_int_equal(count_opens(report, "early"), 4);
	assert_int_equal(count_opens(report, "joiner"), 4);
	assert_int_equal(count_opens(report, "late"), 4);
	assert_int_equal(
		json_array_size(events_with(report, "syscall:open", "values.filename", "planted.absent")), 3 * 4);
	assert_int_equal(
		json_array_size(events_with(report, "syscall:execve", "values.argv", "sh -c exit 3 two words")), 3);
	assert_matches(
		text_at(event_with(report, "syscall:execve", "pid", child_pid_text(late)), "values.filename"),
		"/late$");
	assert_int_equal(report_hits(report, "syscall:execve"), 3 + 1);
	assert_int_equal(report_hits(report, "syscall:write"), 3);
	assert_string_equal(text_at(report, "target.kind"), "cgroup");
	assert_string_equal(text_at(report, "target.name"), "web.service");
	assert_nothing_lost(report);
}

/* Its program is at a path that only its own mount namespace has. */
static void a_container_is_found_by_its_id_and_its_own_program_is_probed(UNUSED_STATE)
{
	const char *session = scratch_path("session");

	make_cgroups();

	Child *container =
		ready(start_in(CONTAINER, ARGV("unshare", "--pid", "--fork", "--mount", "--cgroup", "sh", "-ec",
	                                   "mount -t tmpfs none /run; cp $0 /run/app; exec /run/app /run pages",
	                                   fixture_path("deeds"))));
	Terminal *picker = terminal_start(100, 24, ARGV(probetop_path()));

	terminal_wait_for(picker, "Probes");
	terminal_type(picker, "p/docker\r");
	terminal_wait_for(picker, " app +docker:3f2a1b9c0d12 ");
	terminal_keys(picker, "u");
	terminal_wait_for(picker, "docker:3f2a1b9c0d12 \\(cgroup, 2 processes\\)");
	terminal_keys(picker, "q");
	assert_int_equal(terminal_wait_exit(picker), 0);

	Child *probetop =
		probetop_start("--cgroup", "3f2a1b", "--stacks", "fault_pages by cgroup", "--save", session);

	fixture_finish(container);
	probetop_stop(probetop);

	const json_t *report = probetop_json("--view", session);

	assert_string_equal(text_at(report, "target.name"), "docker:3f2a1b9c0d12");
	assert_all_complete(report_stacks(report, "fault_pages"), "fault_pages<main", 1);
	assert_int_equal(number_at(group_with(report, "fault_pages", "\"docker:3f2a1b9c0d12\""), "hits"), 1);
}

static void a_name_that_means_none_or_several_is_refused(UNUSED_STATE)
{
	make_cgroups();
	output_of("mkdir", "-p", ROOT "/other.slice/twin.service", ROOT "/system.slice/twin.service");
	assert_contains(child_err(probetop_run("-l", "*", "--cgroup", "twin")), "2 cgroups are called twin");
	assert_contains(child_err(probetop_run("-l", "*", "--cgroup", "absent")), "No cgroup is called absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(open_and_exec_show_exactly_what_happens_in_the_unit),
		TEST(a_container_is_found_by_its_id_and_its_own_program_is_probed),
		TEST(a_name_that_means_none_or_several_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
