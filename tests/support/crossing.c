#include "tests/support/crossing.h"

#include "tests/support/support.h"

/* What lies between these is the runtime's business. A stripped file names only the C functions that it
 * exports. */
#define OUTER_FRAMES                                                                                         \
	"<c_inner<.*<main\\.goMiddle<.*<c_outer<.*<main\\.main<runtime\\.main<runtime\\.goexit[^<]*$"

static json_t *trace(const char *program, const char *const *words, int64_t *rounds)
{
	Child *fixture = fixture_start_argv(argv_join(ARGV(program), words));
	Child *probetop =
		probetop_start("-p", child_pid_text(fixture), "--stacks", "main.goLeaf", "--stacks", "c_leaf",
	                   "--latency", "c_leaf", "--latency", "c_inner", "--latency", "main.goMiddle");
	fixture_finish(fixture);
	*rounds = fixture_number(fixture, "rounds");
	return probetop_finish(probetop);
}

static int64_t count_matching(const json_t *stacks, const char *pattern, bool complete)
{
	int64_t count = 0;
	for (size_t i = 0; i < json_array_size(stacks); i++) {
		const json_t *stack = json_array_get(stacks, i);
		if (flag_at(stack, "complete") == complete && text_match(stack_text(stack), pattern))
			count += number_at(stack, "count");
	}
	return count;
}

static void assert_matching(const json_t *stacks, const char *pattern, bool complete, int64_t count)
{
	if (count_matching(stacks, pattern, complete) != count)
		fail_test("%d %s stacks should match %s:\n%s", (int)count, complete ? "complete" : "incomplete",
		          pattern, stacks_text(stacks));
}

static void assert_traced(const char *program, const char *word)
{
	int64_t rounds;
	json_t *report = trace(program, ARGV(word), &rounds), *in_go = report_stacks(report, "main.goLeaf");

	assert_nothing_lost(report);
	assert_int_equal(report_hits(report, "main.goLeaf"), rounds + 1);
	assert_matching(in_go, "^main\\.goLeaf<main\\.goInnermost<.*<qsort.*" OUTER_FRAMES, true, rounds);
	assert_matching(in_go, "^main\\.goLeaf<.*<crosscall2<goOnThread<(?!.*runtime)", true, 1);
	assert_matching(report_stacks(report, "c_leaf"), "^c_leaf<.*<qsort.*" OUTER_FRAMES, true, rounds);
	for (const char *const *name = ARGV("c_leaf", "c_inner", "main.goMiddle"); *name; name++) {
		assert_int_equal(report_hits(report, *name), rounds);
		assert_int_equal(number_at(report_probe(report, *name), "latency.count"), rounds);
		assert_int_equal(number_at(report_probe(report, *name), "latency.unfinished"), 0);
	}
}

void assert_crossings_traced(const char *program)
{
	assert_traced(program, "deep");
}

void assert_crossings_traced_in_copies(const char *program)
{
	assert_traced(program, "rare");
}

void assert_crossings_cut(const char *program)
{
	int64_t rounds;
	json_t *report = trace(program, ARGV("rare", "deep"), &rounds);

	assert_matching(report_stacks(report, "main.goLeaf"), "^main\\.goLeaf<main\\.goInnermost<", false,
	                rounds);
	assert_matching(report_stacks(report, "c_leaf"), "^c_leaf<", false, rounds);
}

void assert_crossings_sampled(const char *program)
{
	Child *fixture = fixture_start(program, "spin");
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--profile=5000");
	fixture_finish(fixture);
	json_t *stacks = array_at(probetop_finish(probetop), "profile");
	const char *inner = "c_spin|goSpun|goSpin|goInnermost";

	assert_true(count_matching(stacks, "goSpun<.*<c_spin<.*<main\\.goInnermost<.*" OUTER_FRAMES, true) > 0);
	assert_matching(stacks, textf("^(?=.*(%s))(?!.*goInnermost.*<qsort.*%s)", inner, OUTER_FRAMES), true, 0);
	assert_matching(stacks, "^(?=.*(goSpun|goSpin))(?!.*<c_spin<)", true, 0);
}
