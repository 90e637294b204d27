/* What Python's frames cost at a hit and at a sample, and how many samples have all of them. */
#include "tests/bench/bench.h"
#include "tests/support/python.h"

#define ROUNDS 41
#define HITS "20000"
/* About a tenth of a second, so that a round has several samples. */
#define WORK "60"
#define SHARE_WORK "3000"
#define WHOLE_GOAL_PERCENT 99.5

typedef struct {
	Child *script;
	Child *tracer;
	Samples nanoseconds;
} Subject;

static Subject *subject_start(const char *python, const char *script)
{
	Subject *subject = keep(g_new0(Subject, 1), g_free);

	subject->script = fixture_start(python, python_script(script));
	return subject;
}

static void run_round(Subject *subject, const char *count)
{
	child_send(subject->script, textf("%s\n", count));
	samples_add(&subject->nanoseconds,
	            (double)fixture_number(subject->script, textf("ns_%zu", subject->nanoseconds.count)));
}

static const char *spread_text(Samples *samples, const char *unit, double goal)
{
	return textf("%.2f%s (%.2f to %.2f) | %s", median(samples), unit, samples_at(samples, 0.1),
	             samples_at(samples, 0.9), goal_text(median(samples), unit, goal));
}

static Subject *trace_hits(const char *python)
{
	Subject *subject = subject_start(python, "deep.py");

	subject->tracer = probetop_start("-p", child_pid_text(subject->script), "--stacks", "libc:getppid");
	return subject;
}

/* The other is the same interpreter with a version that probetop refuses, so it has native stacks only. */
static void a_hit_with_20_frames(UNUSED_STATE)
{
	Subject *native = trace_hits(python_claiming_version(99)), *whole = trace_hits(SYSTEM_PYTHON);
	Samples added = {}, ratios = {};

	for (int i = 0; i < ROUNDS; i++) {
		run_round(native, HITS);
		run_round(whole, HITS);
		samples_add(&added, (whole->nanoseconds.values[i] - native->nanoseconds.values[i]) /
		                        g_ascii_strtod(HITS, NULL) / 1e3);
		samples_add(&ratios, whole->nanoseconds.values[i] / native->nanoseconds.values[i]);
	}

	const json_t *stacks = array_at(probetop_stop(whole->tracer), "probes.0.stacks");

	assert_all_complete(stacks, "ask<handle_request_0", ROUNDS * g_ascii_strtoll(HITS, NULL, 10));
	assert_all_complete(stacks, "handle_request_17<<module>", stacks_count(stacks, ""));
	assert_all_complete(array_at(probetop_stop(native->tracer), "probes.0.stacks"), "Py_BytesMain",
	                    stacks_count(stacks, ""));
	table_row("What 20 Python frames add to a hit with a stack | %s", spread_text(&added, " µs", 3));
	table_row("That hit, as a multiple of one with native frames only | %s", spread_text(&ratios, "×", 0));
}

static void compare_slowdown(const char *what, Subject *plain, Subject *sampled, double goal)
{
	Samples percents = {};

	for (size_t i = 0; i < plain->nanoseconds.count; i++)
		samples_add(&percents, 100 * (sampled->nanoseconds.values[i] / plain->nanoseconds.values[i] - 1));
	table_row("Slowdown of a busy interpreter, sampled at 99 Hz by %s | %s", what,
	          spread_text(&percents, "%", goal));
}

static void sampling_a_busy_interpreter(UNUSED_STATE)
{
	const char *peer = textf("%s/py-spy", python_download("py-spy")), *folded = scratch_path("folded");
	Subject *plain = subject_start(SYSTEM_PYTHON, "busy.py"), *ours = subject_start(SYSTEM_PYTHON, "busy.py");
	Subject *theirs = subject_start(SYSTEM_PYTHON, "busy.py"), *subjects[] = {plain, ours, theirs};

	ours->tracer = probetop_start("-p", child_pid_text(ours->script), "--profile=99");
	theirs->tracer = python_spy_start(peer, theirs->script, ARGV("--rate", "99"), folded);
	for (size_t i = 0; i < 3 * ROUNDS; i++)
		for (size_t j = 0; j < G_N_ELEMENTS(subjects); j++)
			run_round(subjects[(i + j) % G_N_ELEMENTS(subjects)], WORK);
	assert_true(stacks_count(array_at(probetop_stop(ours->tracer), "profile"), "add<work") > 0);
	child_signal(theirs->tracer, SIGINT);
	child_succeed(theirs->tracer);
	assert_contains(file_text(folded), ";add ");
	compare_slowdown("probetop", plain, ours, 1);
	compare_slowdown(text_match(output_of(peer, "--version"), "^.+"), plain, theirs, 0);
}

/* A lost sample counts as one that is not whole. */
static void samples_with_whole_stacks(UNUSED_STATE)
{
	Subject *subject = subject_start(SYSTEM_PYTHON, "busy.py");
	Child *probetop = probetop_start("-p", child_pid_text(subject->script), "--profile=997");

	run_round(subject, SHARE_WORK);

	json_t *report = probetop_stop(probetop), *stacks = array_at(report, "profile"), *stack;
	int64_t all =
		stacks_count(stacks, "") + number_at(report, "lost.samples") + number_at(report, "lost.stacks");
	int64_t whole = 0;
	size_t index;

	json_array_foreach (stacks, index, stack)
		if (flag_at(stack, "complete") &&
		    text_match(python_frames_text(stack), "<module> \\S+busy\\.py:\\d+$"))
			whole += number_at(stack, "count");
	assert_true(all > 0);

	double percent = 100.0 * (double)whole / (double)all;

	table_row("Samples with whole Python stacks | %.2f%% of %" G_GINT64_FORMAT " | at least %.1f%%%s",
	          percent, all, WHOLE_GOAL_PERCENT, percent < WHOLE_GOAL_PERCENT ? ", **missed**" : "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_hit_with_20_frames),
		TEST(sampling_a_busy_interpreter),
		TEST(samples_with_whole_stacks),
	};

	table_begin("Python", "Figure | Median (10th to 90th percentile) | Goal");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
