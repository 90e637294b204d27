#include "tests/support/support.h"
#include "tests/unit/made_up.h"

static void equal_things_are_one_pointer(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();
	const Path *path = made_up_path(snapshot, "leaf:3<main:9");

	assert_ptr_equal(made_up_path(snapshot, "leaf:3<main:9"), path);
	assert_ptr_equal(made_up_path(snapshot, "other<main:9")->frames[1], path->frames[1]);
	assert_ptr_not_equal(made_up_path(snapshot, "leaf:3<main:10"), path);
	assert_ptr_not_equal(made_up_path(snapshot, "leaf:3<main:9<?"), path);
	assert_ptr_equal(store_text(snapshot->store, textf("le%s", "af")), path->frames[0]->function);
	assert_null(store_text(snapshot->store, NULL));
}

static void stacks_go_by_weight_then_count_then_name(UNUSED_STATE)
{
	Snapshot *snapshot = made_up_snapshot();
	GArray **stacks = &made_up_probe(snapshot, "leaf", 0)->stacks;
	const char *const expected[] = {"leaf<heavy", "leaf<often", "leaf:9<a", "leaf:1<b"};

	made_up_stack(snapshot, stacks, "leaf:1<b", 5);
	made_up_stack(snapshot, stacks, "leaf:9<a", 5);
	made_up_stack(snapshot, stacks, "leaf<often", UINT64_C(1) << 40);
	made_up_stack(snapshot, stacks, "leaf<heavy", 1)->weight = 1;
	stacks_sort(*stacks);
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		assert_ptr_equal(g_array_index(*stacks, Stack, i).path, made_up_path(snapshot, expected[i]));
}

static void percentiles_stay_within_what_was_seen(UNUSED_STATE)
{
	const Bucket buckets[] = {{100, 109, 50}, {200, 219, 49}, {1000, 1099, 1}};
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(Bucket));
	Histogram histogram = {.count = 100, .min = 108, .max = 1001, .buckets = array};

	g_array_append_vals(array, buckets, G_N_ELEMENTS(buckets));
	assert_in_range(histogram_percentile(&histogram, 0.5), 108, 109);
	assert_in_range(histogram_percentile(&histogram, 0.51), 200, 219);
	assert_in_range(histogram_percentile(&histogram, 0.99), 200, 219);
	assert_int_equal(histogram_percentile(&histogram, 1), 1001);
	assert_int_equal(histogram_percentile(&(Histogram){0}, 0.5), 0);
}

static void append_events(TimelineLog *log, uint64_t first, uint64_t count)
{
	for (uint64_t time = first; time < first + count; time++)
		timeline_log_append(log, &(Event){.time_ns = time});
}

static void an_event_keeps_its_own_copy_of_its_values(UNUSED_STATE)
{
	char arguments[] = "fd\0-7\0name\0";
	TimelineLog *log = timeline_log_new();
	const char *name;
	const char *value;

	timeline_log_append(log, &(Event){.argument_count = 2, .arguments = arguments, .result = arguments + 3});
	memset(arguments, 'x', sizeof arguments);

	Timeline *view = keep(timeline_log_view(log), (GDestroyNotify)timeline_free);
	const char *cursor = timeline_at(view, 0)->arguments;

	timeline_log_free(log);
	event_next_argument(&cursor, &name, &value);
	assert_string_equal(value, "-7");
	event_next_argument(&cursor, &name, &value);
	assert_string_equal(name, "name");
	assert_string_equal(value, "");
	assert_string_equal(timeline_at(view, 0)->result, "-7");
}

static void the_oldest_events_are_evicted_but_not_from_earlier_views(UNUSED_STATE)
{
	TimelineLog *log = keep(timeline_log_new(), (GDestroyNotify)timeline_log_free);

	append_events(log, 0, 5000);

	Timeline *early = keep(timeline_log_view(log), (GDestroyNotify)timeline_free);

	append_events(log, 5000, TIMELINE_CAPACITY + 5000);

	Timeline *late = keep(timeline_log_view(log), (GDestroyNotify)timeline_free);

	assert_int_equal(timeline_length(early), 5000);
	assert_int_equal(timeline_at(early, 4999)->time_ns, 4999);
	assert_int_equal(timeline_length(late), TIMELINE_CAPACITY);
	assert_int_equal(timeline_evicted(late), 10000);
	for (size_t i = 0; i < TIMELINE_CAPACITY; i++)
		assert_int_equal(timeline_at(late, i)->time_ns, 10000 + i);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(equal_things_are_one_pointer),
		TEST(stacks_go_by_weight_then_count_then_name),
		TEST(percentiles_stay_within_what_was_seen),
		TEST(an_event_keeps_its_own_copy_of_its_values),
		TEST(the_oldest_events_are_evicted_but_not_from_earlier_views),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
