/* The share of calls that is counted in children that exit at once, and what tracing adds to each child. */
#include "tests/bench/bench.h"

#define CHILDREN 200
#define RUNS 7

typedef struct {
	Samples counted; /* these two in percent of the calls */
	Samples complete;
	Samples child_us;
} Runs;

static void run_once(Runs *runs, const char *program, const char *links)
{
	Child *brood = fixture_start(program);
	Child *probetop =
		links ? probetop_start("-p", child_pid_text(brood), "--links", links, "--stacks", "first_call")
			  : NULL;
	child_send(brood, textf("%d\n", CHILDREN));
	child_close_input(brood);
	child_succeed(brood);
	samples_add(&runs->child_us, (double)fixture_number(brood, "breeding_ns") / 1000 / CHILDREN);
	if (!probetop)
		return;

	json_t *report = probetop_finish(probetop);
	double calls = (double)fixture_number(brood, "first_calls");
	assert_int_equal(number_at(report, "target.children"), CHILDREN);
	samples_add(&runs->counted, 100 * (double)report_hits(report, "first_call") / calls);
	samples_add(&runs->complete,
	            100 * (double)stacks_count_complete(report_stacks(report, "first_call")) / calls);
}

static const char *spread(Samples *samples, const char *unit)
{
	return samples->count ? textf("%.0f%s (%.0f to %.0f)", median(samples), unit, samples_at(samples, 0),
	                              samples_at(samples, 1))
	                      : "";
}

/* Without `links`, untraced. */
static void measure(const char *what, const char *links, bool is_shared)
{
	const char *program = private_copy(fixture_path("brood"));
	Runs runs = {0};
	if (is_shared)
		fixture_start(program);
	for (int run = 0; run < RUNS; run++)
		run_once(&runs, program, links);
	bool has_goal = links && (!is_shared || g_str_equal(links, "file"));
	table_row("%s | %s%s | %s | %s", what, spread(&runs.counted, "%"),
	          has_goal && samples_at(&runs.complete, 0) < 100 ? ", **missed**" : "",
	          spread(&runs.complete, "%"), spread(&runs.child_us, " µs"));
}

static void untraced(UNUSED_STATE)
{
	measure("untraced", NULL, false);
}

static void alone(UNUSED_STATE)
{
	measure("the default, on a file that only the target maps", "auto", false);
}

static void shared_by_file(UNUSED_STATE)
{
	measure("`--links file`, on a shared file", "file", true);
}

static void shared(UNUSED_STATE)
{
	measure("the default, on a shared file: links for each process", "auto", true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(untraced), TEST(alone), TEST(shared_by_file), TEST(shared)};
	table_begin(
		"Children that exit at once",
		"200 children of 5 calls; median and range of 7 runs | Calls counted | With a complete stack | "
		"From fork to wait");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
