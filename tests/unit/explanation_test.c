/* Which call an error is blamed on, and what is said of where the time went, for made-up records. */
#include "engine/export/explanation_words.h"
#include "engine/export/words.h"
#include "engine/results/error_origin.h"
#include "engine/results/event_values.h"
#include "tests/support/support.h"

#define MS UINT64_C(1000000)

static void append_details(GString *details, const char *text, bool is_result)
{
	TypedForm form = g_str_has_prefix(text, "0x") ? FORM_TEXT : FORM_LITERAL;

	event_details_append(details, &(EventValue){"", is_result, text, text, form, text, strlen(text)});
}

/* `argument` may be NULL. */
static Event call_of(const char *argument, const char *result)
{
	GString *values = g_string_new(NULL);

	if (argument)
		g_string_append_len(g_string_append_len(values, "code", sizeof("code")), argument,
		                    (gssize)strlen(argument) + 1);

	size_t before = values->len;

	if (argument)
		append_details(values, argument, false);
	append_details(values, result, true);

	Event event = {.kind = EVENT_RETURNED,
	               .argument_count = argument != NULL,
	               .details_size = (uint32_t)(values->len - before),
	               .result = result};

	event.arguments = keep(g_string_free(values, FALSE), g_free);
	return event;
}

static Explanation *new_record(void)
{
	return keep(explanation_new(), (GDestroyNotify)explanation_unref);
}

/* Each call is "NAME FROM TO RESULT [ARGUMENT]". Gives the origin's name, or "none". */
static const char *origin_of(const char *result, bool is_judged, const char *const *calls)
{
	Explanation *record = new_record();
	Event failed = call_of(NULL, result);

	for (; *calls; calls++) {
		char **words = keep(g_strsplit(*calls, " ", -1), (GDestroyNotify)g_strfreev);
		uint64_t from = g_ascii_strtoull(words[1], NULL, 10), to = g_ascii_strtoull(words[2], NULL, 10);

		explanation_add(record,
		                &(Slice){SLICE_CALL, from, to - from, words[0], .call = call_of(words[4], words[3])});
	}
	explanation_finish(record);

	const Slice *origin = explanation_mark_origin(record, &failed, is_judged);

	return origin ? origin->name : "none";
}

static void the_last_call_that_returned_the_error_is_followed_down(UNUSED_STATE)
{
	assert_string_equal(origin_of("-2", false,
	                              ARGV("forgiven 1 10 -2", "deep_in_forgiven 2 9 -2", "load 20 50 -2",
	                                   "open 21 30 -2", "close 31 40 0")),
	                    "open");
	assert_string_equal(origin_of("-2", false, ARGV("open 1 10 -2", "log_error 11 20 -2 -2")), "open");
	assert_string_equal(origin_of("-2", false, ARGV("open 1 10 0xfffffffe")), "open");
}

static void an_error_that_was_translated_is_not_blamed_on_another(UNUSED_STATE)
{
	assert_string_equal(origin_of("-22", false, ARGV("open 1 10 -2")), "none");
	assert_string_equal(origin_of("-22", false, ARGV("check 1 10 -22", "open 2 9 -2")), "check");
}

static void a_result_that_only_says_failure_stands_for_any_error(UNUSED_STATE)
{
	assert_string_equal(origin_of("-1", false, ARGV("read 1 10 -5", "count 11 20 7")), "read");
	assert_string_equal(origin_of("0x0", true, ARGV("find 1 10 0x0", "unlock 11 20 0")), "find");
	assert_string_equal(origin_of("NULL", true, ARGV("read 1 10 -5")), "read");
}

static void only_a_condition_makes_another_result_an_error(UNUSED_STATE)
{
	assert_string_equal(origin_of("5", false, ARGV("lock 1 10 5")), "none");
	assert_string_equal(origin_of("5", true, ARGV("lock 1 10 5")), "lock");
	assert_string_equal(origin_of("0", true, ARGV("lock 1 10 0")), "none");
}

/* Innermost first, as in "fsync<commit<serve". */
static const Path *path_of(Store *store, const char *chain)
{
	g_auto(GStrv) names = g_strsplit(chain, "<", -1);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();

	for (char **name = names; *name; name++)
		g_ptr_array_add(
			frames,
			(void *)store_frame(store, &(Frame){*name, .module = name == names ? "libc.so.6" : "server"}));
	return store_path(store, &(Path){.depth = frames->len, .frames = (const Frame **)frames->pdata});
}

static void many_short_waits_outweigh_one_long_one(UNUSED_STATE)
{
	Store *store = keep(store_new(), (GDestroyNotify)store_unref);
	Explanation *record = new_record();

	explanation_add(record, &(Slice){SLICE_BLOCKED, 0, 20 * MS, .path = path_of(store, "read<fetch<serve")});
	for (uint64_t i = 0; i < 20; i++)
		explanation_add(record, &(Slice){SLICE_BLOCKED, (21 + 11 * i) * MS, 10 * MS,
		                                 .path = path_of(store, i % 2 ? "fsync<sync_log<checkpoint<serve"
		                                                              : "fsync<sync_data<checkpoint<serve")});
	record->blocked_ns = 220 * MS;
	record->running_ns = 22 * MS;
	explanation_finish(record);

	SlowCall call = {.event = {.duration_ns = 242 * MS, .kind = EVENT_RETURNED}, .explanation = record};

	assert_matches(keep(explanation_sentence(&call), g_free),
	               "^200ms of 242ms blocked in fsync under checkpoint\\b");
}

static const char *title_of(uint64_t listed, uint64_t returned)
{
	return keep(words_for_explained(listed, returned, false), g_free);
}

static void only_calls_that_are_sure_to_be_the_slowest_are_called_so(UNUSED_STATE)
{
	assert_string_equal(title_of(7, 7), "7 of 7");
	assert_string_equal(title_of(10, 5000), "the slowest 10 of 5000");
	assert_string_equal(title_of(20, 100), "the slowest 20 of 100");
	assert_string_equal(title_of(100, 5000), "the slowest 10 and 90 others of 5000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_calls_that_are_sure_to_be_the_slowest_are_called_so),
		TEST(the_last_call_that_returned_the_error_is_followed_down),
		TEST(an_error_that_was_translated_is_not_blamed_on_another),
		TEST(a_result_that_only_says_failure_stands_for_any_error),
		TEST(only_a_condition_makes_another_result_an_error),
		TEST(many_short_waits_outweigh_one_long_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
