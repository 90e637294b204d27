/* The jobs that need kernel functions or the whole machine, against planted events. */
#include "tests/support/planted.h"
#include "tests/support/support.h"

#define MS 1000000
#define STARVED                                                                                              \
	"mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup;"               \
	"echo +memory >cgroup.subtree_control; mkdir -p small; echo 20M >small/memory.max;"                      \
	"echo $$ >small/cgroup.procs; exec \"$@\""

/* Kprobes share one program, which an emulated verifier gets through far sooner than one for each function.
 */
static Child *start_jobs(const char *const *arguments)
{
	const ChildOptions options = {.environment = ARGV("PROBETOP_KERNEL_MECHANISM=kprobe")};
	Child *probetop = child_start(argv_join(ARGV(probetop_path(), "-f", "json"), arguments), &options);

	probetop_wait_until_tracing(probetop);
	return probetop;
}

static void check_network(const json_t *report, Child *fixture)
{
	const char *port = textf("%" G_GINT64_FORMAT, fixture_number(fixture, "port"));
	const char *full_port = textf("%" G_GINT64_FORMAT, fixture_number(fixture, "full_port"));
	const json_t *accepted = event_with(report, "inet_csk_accept", "values.local_port", port);
	const json_t *life = event_with(report, "sock:", "values.port", port);
	const char *to_server = textf("\"127.0.0.1\",\"port\":%s,\"comm\":\"deeds\"", port);

	assert_int_equal(number_at(accepted, "values.port"), number_at(life, "values.local_port"));
	assert_int_equal(number_at(life, "values.sent"), 5000);
	assert_true(number_at(life, "duration_ns") >= 50 * MS);
	assert_int_equal(number_at(group_with(report, "tcp_sendmsg", to_server), "hist.sum"), 5000);
	assert_int_equal(number_at(group_with(report, "tcp_recvmsg", "\"deeds\""), "hist.sum"), 5000);
	assert_string_equal(
		text_at(events_with(report, "tcp:tcp_retransmit_skb", "values.port", full_port), "0.values.peer"),
		"::ffff:127.0.0.1");
}

static void check_files(const json_t *report)
{
	assert_int_equal(number_at(group_with(report, "vfs_write", "\"planted.data\""), "hist.sum"), 3000);
	assert_int_equal(number_at(group_with(report, "vfs_read", "\"planted.data\""), "hist.sum"), 700);
	assert_int_equal(
		number_at(event_with(report, "vfs_write", "values.name", "planted.large"), "values.count"), 48 << 20);
	assert_true(number_at(event_with(report, "syscall:openat", "values.filename", "./planted.fifo"),
	                      "duration_ns") > 10 * MS);
}

static void files_connections_and_kills_are_what_was_planted(UNUSED_STATE)
{
	Child *probetop =
		start_jobs(ARGV("--job", "files", "--job", "slow-files", "--job", "tcp-accepts", "--job", "tcp-bytes",
	                    "--job", "tcp-life", "--job", "tcp-retransmits", "--job", "oom"));
	Child *fixture = fixture_start("deeds", scratch_path(""), "files", "slow", "talk", "retransmit");

	fixture_finish(fixture);

	Child *victim = child_run(ARGV("sh", "-ec", STARVED, "sh", fixture_path("deeds"), "/", "exhaust"), NULL);
	const json_t *report = probetop_stop(probetop);

	check_network(report, fixture);
	check_files(report);
	assert_int_equal(child_wait(victim), 128 + SIGKILL);
	assert_string_equal(
		text_at(event_with(report, "oom:", "values.victim", child_pid_text(victim)), "values.cgroup"),
		"/small");
}

/* The column of /proc/softirqs for each CPU, added up. */
static int64_t count_block_softirqs(void)
{
	return g_ascii_strtoll(output_of("awk", "$1 == \"BLOCK:\" { print $2 + $3 }", "/proc/softirqs"), NULL,
	                       10);
}

static void disks_interrupts_and_waits_for_a_cpu_are_what_was_planted(UNUSED_STATE)
{
	output_of("sh", "-ec",
	          "modprobe null_blk nr_devices=0; mountpoint -q /sys/kernel/config || mount -t configfs none "
	          "/sys/kernel/config;"
	          "cd /sys/kernel/config/nullb; mkdir planted; echo 1 >planted/irqmode; echo 1 >planted/power");

	Child *probetop = start_jobs(ARGV("--job", "block", "--job", "interrupts", "--job", "runqueue"));
	const char *device = textf("\"%s\"", text_match(output_of("cat", "/sys/block/planted/dev"), "\\S+"));
	int64_t softirqs = -count_block_softirqs();

	output_of("dd", "if=/dev/planted", "of=/dev/null", "iflag=direct", "bs=8k", "count=30");
	output_of(fixture_path("hog"));
	softirqs += count_block_softirqs();

	const json_t *report = probetop_stop(probetop);
	const json_t *starved = group_with(report, "sched:sched_wakeup .. sched:sched_switch", "\"starved\"");

	/* Later tests in this guest set the module up in their own ways. */
	output_of("sh", "-ec",
	          "rmdir /sys/kernel/config/nullb/planted; umount /sys/kernel/config; modprobe -r null_blk");
	assert_int_equal(number_at(group_with(report, "block:block_rq_issue", device), "hist.sum"), 30 * 8192);
	assert_int_equal(number_at(group_with(report, "block:block_rq_issue .. block:block_rq_complete", device),
	                           "latency.count"),
	                 30);
	assert_true(number_at(starved, "latency.p50_ns") >= 29 * MS);
	assert_true(report_hits(report, "irq:softirq_entry .. irq:softirq_exit") > softirqs);
	assert_true(number_at(report_probe(report, "irq:irq_handler_entry .. irq:irq_handler_exit"),
	                      "latency.count") > 0);
}

static void the_kernels_objects_are_listed_until_they_are_freed(UNUSED_STATE)
{
	Child *fixture = fixture_start("deeds", "/", "kernel");
	Child *probetop = start_jobs(ARGV("--job", "kernel-leaks"));

	fixture_go(fixture);

	int64_t kept = fixture_number(fixture, "eventfds");
	const json_t *stacks = array_at(probetop_stop(probetop), "leaks.stacks");

	assert_int_equal(stacks_count(stacks, "kmalloc_trace<do_eventfd") +
	                     stacks_count(stacks, "__kmalloc_cache_noprof<do_eventfd"),
	                 kept);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(files_connections_and_kills_are_what_was_planted),
		TEST(disks_interrupts_and_waits_for_a_cpu_are_what_was_planted),
		TEST(the_kernels_objects_are_listed_until_they_are_freed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
