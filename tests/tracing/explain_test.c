/* Explained calls, on every kernel. tests/fixtures/lookups.c and libcatalogue.c say what is planted. */
#include "tests/support/support.h"

#define LOOKUPS(scene) "--", fixture_path("lookups"), scene
#define NAP_NS 20000000

static const json_t *explained(const json_t *report, const char *name, size_t count)
{
	const json_t *calls = array_at(report_probe(report, name), "explained");

	assert_int_equal(json_array_size(calls), count);
	return calls;
}

/* As in "a(b c)! d", where ! marks the error's origin. */
static const char *tree_text(const json_t *calls)
{
	const char *text = "";
	size_t index;
	json_t *call;

	json_array_foreach (calls, index, call) {
		const char *beneath = tree_text(array_at(call, "calls"));

		text =
			textf("%s%s%s%s%s", text, index ? " " : "", text_at(call, "name"),
		          json_is_true(member_at(call, "origin")) ? "!" : "", *beneath ? textf("(%s)", beneath) : "");
	}
	return text;
}

static void check_failed_lookups(const json_t *report)
{
	const json_t *calls = explained(report, "catalogue_find", 2);

	for (size_t i = 0; i < 2; i++) {
		const json_t *call = find_by(calls, "args.book", i ? "1994" : "997");

		assert_string_equal(tree_text(array_at(call, "calls")),
		                    "read_override load_shard(open_index(resolve_alias!(hash_title)) close_shard)");
		assert_string_equal(text_at(call, "calls.0.return"), "-2");
		assert_string_equal(
			text_at(call, "summary"),
			"-2 came back from resolve_alias under open_index; earlier, also from read_override");
	}
}

static void an_error_is_followed_to_its_origin_and_survives_a_session(UNUSED_STATE)
{
	const char *session = scratch_path("session");
	const json_t *report = probetop_json("--explain", "catalogue_find if retval < 0", "--calls",
	                                     "libcatalogue:*", "--save", session, LOOKUPS("find"));

	check_failed_lookups(report);
	assert_int_equal(report_hits(report, "hash_title"), 2000);
	assert_true(json_equal(explained(probetop_json("--view", session), "catalogue_find", 2),
	                       explained(report, "catalogue_find", 2)));
	check_failed_lookups(probetop_json("--load", session, LOOKUPS("find")));
}

static int64_t end_of(const json_t *slice)
{
	return number_at(slice, "start_ns") + number_at(slice, "duration_ns");
}

static void a_record_has_its_faults_its_system_calls_and_its_timer(UNUSED_STATE)
{
	const json_t *report = probetop_json("--explain", "start_up", "--wakers", LOOKUPS("start"));
	const json_t *call = json_array_get(explained(report, "start_up", 1), 0);
	const json_t *nap = find_by(array_at(call, "blocked"), "waker.kind", "timer");
	const json_t *sleep = member_at(find_by(array_at(call, "syscalls"), "name", "clock_nanosleep"), "each.0");

	/* The first call of a function in the C library faults too. */
	assert_in_range(number_at(call, "minor_faults"), 100, 110);
	assert_int_equal(number_at(find_by(array_at(call, "syscalls"), "name", "openat"), "each.0.result"), -2);
	assert_contains(stack_text(nap), "nap<start_up");
	assert_matches(text_at(call, "summary"), "; openat had failed with ENOENT$");
	assert_in_range(end_of(member_at(nap, "each.0")), number_at(sleep, "start_ns") + NAP_NS, end_of(sleep));
	assert_contains(stack_text(find_by(array_at(report, "wakers"), "waker.kind", "timer")), "nap<start_up");
}

static void a_span_that_changes_threads_says_what_is_not_known(UNUSED_STATE)
{
	const json_t *report = probetop_json("--explain", "submit .. complete on job", LOOKUPS("hand_over"));
	const json_t *spans = explained(report, "submit .. complete", 2);
	const json_t *moved = find_by(spans, "args.job", "2");

	assert_contains(stacks_text(array_at(find_by(spans, "args.job", "1"), "blocked")), "nap<hand_over");
	assert_int_equal(number_at(moved, "unsplit_ns"), number_at(moved, "duration_ns"));
	assert_contains(text_at(moved, "note"), "ended on another");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_error_is_followed_to_its_origin_and_survives_a_session),
		TEST(a_record_has_its_faults_its_system_calls_and_its_timer),
		TEST(a_span_that_changes_threads_says_what_is_not_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
