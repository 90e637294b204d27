/* Spans that end in an interrupt or in another task, against delays that the test plants. */
#include "tests/support/support.h"

#define BLOCK_SPAN "t:block:block_rq_issue .. t:block:block_rq_complete on dev,sector by dev"
#define MS 1000000

/* 30 reads of a disk that takes 10 ms, and 20 of one that takes 40. */
#define READS                                                                                                \
	"dd if=/dev/quick of=/dev/null iflag=direct bs=4k count=30 2>/dev/null;"                                 \
	"dd if=/dev/slow of=/dev/null iflag=direct bs=4k count=20 2>/dev/null"

static void make_disks(void)
{
	output_of(
		"sh", "-ec",
		"test -e /dev/slow && exit; modprobe null_blk nr_devices=0; mount -t configfs none "
		"/sys/kernel/config;"
		"cd /sys/kernel/config/nullb; for disk in quick:10 slow:40; do name=${disk%:*}; mkdir $name;"
		"echo 2 >$name/irqmode; echo ${disk#*:}000000 >$name/completion_nsec; echo 1 >$name/power; done");
}

/* Emulation adds to every delay, so the fastest and the median are held to it. */
static void assert_planted(const json_t *group, int64_t count, int64_t delay_ns)
{
	assert_int_equal(number_at(group, "latency.count"), count);
	assert_in_range(number_at(group, "latency.min_ns"), delay_ns, delay_ns + 5 * MS);
	assert_in_range(number_at(group, "latency.p50_ns"), delay_ns * 98 / 100, delay_ns + 10 * MS);
}

static void check_disks(const json_t *report)
{
	const json_t *span = report_probe(report, "block:block_rq_issue .. block:block_rq_complete");

	assert_planted(member_at(span, "groups.0"), 30, 10 * MS);
	assert_planted(member_at(span, "groups.1"), 20, 40 * MS);
	assert_int_equal(number_at(span, "latency.unmatched_ends"), 0);
}

static void block_latency_by_device_is_what_was_planted(UNUSED_STATE)
{
	make_disks();
	check_disks(probetop_json("--latency", BLOCK_SPAN, "--", "sh", "-c", READS));

	Child *probetop = probetop_start("--latency", BLOCK_SPAN);

	output_of("sh", "-c", READS);
	check_disks(probetop_stop(probetop));
}

/* The timer's tick interrupts whatever runs, and probetop is made to run a lot. */
static void interrupts_on_probetop_are_counted(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--count", "t:timer:hrtimer_expire_entry by comm", "-i", "0.05", "-d", "2");
	const json_t *groups = array_at(report, "probes.0.groups");
	const json_t *own = find_by(groups, "key.comm", "probetop") ?: find_by(groups, "key.comm", "engine");

	if (!own)
		fail_test("no tick landed on probetop: %s", describe_json(groups));
}

static void run_queue_latency_by_process_is_what_was_planted(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "t:sched:sched_wakeup .. t:sched:sched_switch on pid=next_pid by comm",
	                  "--", fixture_path("hog"));
	const json_t *span = report_probe(report, "sched:sched_wakeup .. sched:sched_switch");

	assert_planted(find_by(array_at(span, "groups"), "key.comm", "starved"), 10, 30 * MS);
	assert_true(number_at(find_by(array_at(span, "groups"), "key.comm", "hog"), "latency.count") >= 10);
}

static void kernel_functions_begin_end_and_enclose(UNUSED_STATE)
{
	const json_t *report =
		probetop_json("--latency", "k:vfs_read .. k:vfs_read%return if count == 777", "--count",
	                  "k:read_zero if in(k:vfs_read)", "--count", "k:read_zero if in(k:vfs_write)", "--",
	                  "dd", "if=/dev/zero", "of=/dev/null", "bs=777", "count=9");

	assert_int_equal(number_at(report_probe(report, "vfs_read .. vfs_read%return"), "latency.count"), 9);
	assert_int_equal(number_at(find_by(array_at(report, "probes"), "condition", "in(k:vfs_read)"), "hits"),
	                 9);
	assert_int_equal(number_at(find_by(array_at(report, "probes"), "condition", "in(k:vfs_write)"), "hits"),
	                 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(block_latency_by_device_is_what_was_planted),
		TEST(run_queue_latency_by_process_is_what_was_planted),
		TEST(kernel_functions_begin_end_and_enclose),
		TEST(interrupts_on_probetop_are_counted),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
