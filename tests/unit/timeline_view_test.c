#include "tests/unit/stage.h"
#include "tui/views/probing.h"

static TimelineLog *new_log(void)
{
	return keep(timeline_log_new(), (GDestroyNotify)timeline_log_free);
}

/* Event N comes at N milliseconds. Every thousandth is a call of `rare`. */
static void publish_events(Console *console, TimelineLog *log, unsigned from, unsigned to)
{
	for (unsigned number = from; number < to; number++) {
		char arguments[32];
		g_snprintf(arguments, sizeof arguments, "n%c%u", '\0', number);
		timeline_log_append(log, &(Event){number * UINT64_C(1000000), 1500, 4121, 4122, 1, EVENT_RETURNED, 1,
		                                  .comm = "server", number % 1000 ? "tick" : "rare", arguments,
		                                  .result = "\"ok\""});
	}
	Snapshot *snapshot = stage_snapshot();
	snapshot->timeline = timeline_log_view(log);
	stage_publish(console, snapshot);
}

static Console *showing(TimelineLog *log, unsigned count)
{
	Console *console = stage_console(120, 30);
	stage_press(console, "4");
	publish_events(console, log, 0, count);
	return console;
}

static void a_row_has_every_part_of_its_event(UNUSED_STATE)
{
	assert_matches(stage_selected_row(showing(new_log(), 1235)),
	               "^ *1.234000 +1.00ms +1 server +4122 tick n=1234 = \"ok\" +1.50µs$");
}

static void it_follows_until_the_user_scrolls_back(UNUSED_STATE)
{
	TimelineLog *log = new_log();
	Console *console = showing(log, 100);
	publish_events(console, log, 100, 200);
	stage_press(console, "k");
	publish_events(console, log, 200, 300);
	assert_contains(stage_selected_row(console), "n=198 ");
	stage_press(console, "G");
	publish_events(console, log, 300, 400);
	assert_contains(stage_selected_row(console), "n=399 ");
}

static void a_filter_covers_old_and_new_events(UNUSED_STATE)
{
	TimelineLog *log = new_log();
	Console *console = showing(log, 100000);
	stage_press(console, "/ 'rare' Enter");
	publish_events(console, log, 100000, 102500);
	assert_contains(stage_screen(console), " 103 of 102500 events ");
	assert_matches(stage_selected_row(console), " 1.00s .* n=102000 ");
	stage_press(console, "g");
	assert_contains(stage_selected_row(console), "n=0 ");
}

static void enter_shows_the_events_around_a_match(UNUSED_STATE)
{
	Console *console = showing(new_log(), 3500);
	stage_press(console, "/ 'rare' Enter k Enter");
	assert_matches(stage_screen(console), "n=1999 .*\n.*rare n=2000 .*\n.*n=2001 ");
	stage_press(console, "N");
	assert_contains(stage_selected_row(console), "n=1000 ");
	stage_press(console, "j n n");
	assert_contains(stage_selected_row(console), "n=3000 ");
	stage_press(console, "Esc");
	assert_matches(stage_screen(console), "n=2000 .*\n.*n=3000 ");
}

static void evicted_events_leave_the_matches(UNUSED_STATE)
{
	TimelineLog *log = new_log();
	Console *console = showing(log, 20000);
	stage_press(console, "/ 'n=1000' Enter");
	stage_screen(console);
	publish_events(console, log, 20000, TIMELINE_CAPACITY + 50000);
	stage_press(console, "g");
	assert_contains(stage_screen(console), " 50.0k evicted ");
	stage_press(console, "g");
	assert_contains(stage_selected_row(console), "n=100000 ");
}

static void names_give_way_to_values(UNUSED_STATE)
{
	TimelineLog *log = new_log();
	timeline_log_append(
		log, &(Event){.argument_count = 2,
	                  .comm = "server",
	                  .probe = "query",
	                  .arguments = "+0(+56(arg0)):string\0\"UPDATE books SET n\"\0client->conn->fd\0-7"});
	Console *console = showing(log, 0);
	stage_resize(console, 160, 45);
	assert_contains(stage_selected_row(console),
	                "+0(+56(arg0)):string=\"UPDATE books SET n\" client->conn->fd=-7");
	stage_resize(console, 80, 24);
	assert_contains(stage_selected_row(console), "query \"UPDATE books SET n\" fd=-7");
}

static void a_spec_that_names_a_value_but_no_measure_gets_events(UNUSED_STATE)
{
	assert_int_equal(probing_usual_measures("query sql"), USUAL_MEASURES | MEASURE_EVENTS);
	assert_int_equal(probing_usual_measures("query by sql if rows > 1"), USUAL_MEASURES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_row_has_every_part_of_its_event),
		TEST(it_follows_until_the_user_scrolls_back),
		TEST(a_filter_covers_old_and_new_events),
		TEST(enter_shows_the_events_around_a_match),
		TEST(evicted_events_leave_the_matches),
		TEST(names_give_way_to_values),
		TEST(a_spec_that_names_a_value_but_no_measure_gets_events),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
