/* Groups, histograms and several probes on a point, from the keyboard. tests/fixtures/sales.c has the
 * figures. */
#include "tests/console/driver.h"

static Terminal *start_on_sell(Child *sales, int columns, int rows)
{
	Terminal *terminal = console_start_on(sales, columns, rows);
	console_attach(terminal, "sell");
	return terminal;
}

static void values_are_picked_and_the_other_views_follow_a_group(UNUSED_STATE)
{
	Child *sales = fixture_start("sales");
	Terminal *terminal = start_on_sell(sales, 160, 45);
	terminal_keys(terminal, "e", "b");
	terminal_wait_for(
		terminal, "shop +int (.|\n)* item +const char \\* (.|\n)* retval +int (.|\n)* errno (.|\n)* caller ");
	terminal_keys(terminal, "Space", "Down", "Space", "Enter");
	terminal_wait_for(terminal, "● sell by shop,item +ste ");
	fixture_finish(sales);
	terminal_wait_for(terminal, "sell by shop,item +ste +300 .*\n(.*[├└] .* 50 .*\n){6}");

	terminal_keys(terminal, "Down");
	const char *screen = terminal_wait_for(terminal, "Stacks +only ");
	const char *label = text_match(screen, "├ (.*?\") +50 ");
	assert_matches(screen, "│ +1[67] +3[24].0% .*sell_online→sell ");
	assert_matches(screen, textf("Latency +only \\Q%s\\E", label));
	terminal_keys(terminal, "4");
	terminal_wait_for(terminal, textf("Timeline +only \\Q%s\\E +50 events", label));
	terminal_keys(terminal, "5");
	terminal_wait_for(terminal, textf("Flame +only \\Q%s\\E(.|\n)* 50 hits", label));

	const char *folded = scratch_path("group.folded");
	console_command(terminal, textf("export %s", folded));
	terminal_wait_for(terminal, "of one group of");
	assert_matches(file_text(folded), "sell_online;sell 1[67]$");

	const char *session = scratch_path("session.json");
	console_command(terminal, textf("save %s", session));
	terminal_wait_for(terminal, "session.json");
	console_quit(terminal);
	terminal = console_start(80, 24, "--view", session);
	terminal_keys(terminal, "1");
	terminal_wait_for(terminal, "├ .* 50 ");
	terminal_keys(terminal, "Down");
	terminal_wait_for(terminal, "Latency +only (.|\n)*\" +50 ");
	console_quit(terminal);
}

static void a_group_becomes_the_condition(UNUSED_STATE)
{
	Terminal *terminal = console_start(160, 45, "-i", "0.2", private_copy(fixture_path("sales")));
	console_attach(terminal, "sell");
	console_command(terminal, "by shop");
	terminal_wait_for(terminal, "● sell by shop ");
	terminal_keys(terminal, "E");
	terminal_type(terminal, "if amount < 20\r");
	terminal_wait_for(terminal, "● sell by shop if amount < 20 ");
	fixture_finish(fixture_start(scratch_path("sales")));
	terminal_wait_for(terminal, "├ 0 +10 ");
	terminal_keys(terminal, "Down", "Enter");
	terminal_wait_for(terminal, "Keep only the hits where shop == 0");
	terminal_keys(terminal, "y");
	terminal_wait_for(terminal, "● sell if amount < 20 && shop == 0 ");
	fixture_finish(fixture_start(scratch_path("sales")));
	terminal_wait_for(terminal, "shop == 0 +st +10 ");
	console_quit(terminal);
}

static void a_histogram_has_negative_values_and_weighs_stacks(UNUSED_STATE)
{
	Child *sales = fixture_start("sales");
	Terminal *terminal = start_on_sell(sales, 160, 45);
	terminal_keys(terminal, "%");
	terminal_wait_for(terminal, " amount +long(.|\n)* retval ");
	terminal_keys(terminal, "Down", "Enter");
	terminal_wait_for(terminal, "● sell +sth ");
	fixture_finish(sales);
	terminal_keys(terminal, "9", "z");
	/* The amounts are -10 to 289, and those of the online sales -10 to 89. */
	terminal_wait_for(terminal,
	                  "sell +300 +41.9k +\\S+ +-10 +139 (.|\n)* -10 to +-8 +3 (.|\n)* 256 to +289 +34 ");
	terminal_keys(terminal, "W", "2");
	terminal_wait_for(terminal, "weighed by amount(.|\n)* 4.0[01]k .*sell_online→sell ");
	terminal_keys(terminal, "5");
	terminal_wait_for(terminal, "Flame .*weighed by amount(.|\n)* 41905 ");
	console_quit(terminal);
}

static void each_probe_on_a_point_takes_its_own_commands(UNUSED_STATE)
{
	Child *sales = fixture_start("sales");
	Terminal *terminal = start_on_sell(sales, 160, 45);
	console_command(terminal, "refine if shop == 1");
	terminal_wait_for(terminal, "● sell if shop == 1 +st ");
	console_command(terminal, "another if amount < 0");
	terminal_wait_for(terminal, "Stacks +sell if amount < 0 ");
	terminal_keys(terminal, "t", "E", "BSpace", "5", "Enter");
	terminal_wait_for(terminal, "● sell if shop == 1 +st .*\n.*● sell if amount < 5 +s ");
	terminal_keys(terminal, "Up", "s");
	terminal_wait_for(terminal, "● sell if shop == 1 +t .*\n.*● sell if amount < 5 +s ");
	terminal_keys(terminal, "Down", "Space");
	terminal_wait_for(terminal, "● sell if shop == 1 +t .*\n.*○ sell if amount < 5 ");
	terminal_keys(terminal, "Space");
	terminal_wait_for(terminal, "● sell if amount < 5 ");
	fixture_finish(sales);
	terminal_wait_for(terminal, "sell if shop == 1 +t +100 .*\n.*sell if amount < 5 +st +15 ");
	terminal_wait_for(terminal, "│ +15 +100% .*sell_online→sell ");
	console_quit(terminal);
}

static void open_spans_show_their_age_and_where_they_began(UNUSED_STATE)
{
	Terminal *terminal = console_start(160, 45, "-i", "0.2", "--", fixture_path("errands"), "in_turn");
	console_find(terminal, "start");
	console_command(terminal, "span");
	terminal_wait_for(terminal, "● start \\.\\. done (.|\n)*Latency +start \\.\\. done ");
	terminal_keys(terminal, "b");
	terminal_wait_for(terminal, " name (.|\n)* end ▸");
	terminal_keys(terminal, "G", "Right");
	terminal_wait_for(terminal, " end.outcome +const char ");
	terminal_keys(terminal, "Down", "Enter");
	terminal_wait_for(terminal, "● start \\.\\. done by end.outcome ");
	terminal_keys(terminal, "r");
	terminal_wait_for(terminal, "\"good\" +15 .*\n.*\"bad\" +5 ");
	terminal_keys(terminal, "O");
	terminal_wait_for(terminal, "1 still open (.|\n)*│ +1 +\\S+s .*main→in_turn→start ");
	console_quit(terminal);
}

static void assert_completes(Terminal *terminal, const char *typed, const char *completed)
{
	terminal_type(terminal, textf("%s\t", typed));
	terminal_wait_for(terminal, textf("^:\\Q%s\\E *$", completed));
	terminal_keys(terminal, "C-c");
}

static void every_part_of_a_spec_is_completed(UNUSED_STATE)
{
	Terminal *terminal = console_start(120, 30, "--", source_path("build/demo/bookshop"));
	console_find(terminal, "handle_search");
	assert_completes(terminal, ":by pid,req", "by pid,request");
	assert_completes(terminal, ":by request", "by request->");
	assert_completes(terminal, ":by request->cu", "by request->customer");
	assert_completes(terminal, ":hist request->q", "hist request->quantity");
	assert_completes(terminal, ":refine retval:er", "refine retval:errno");
	assert_completes(terminal, ":count route by cg", "count route by cgroup");
	assert_completes(terminal, ":refine if retval == -EINV", "refine if retval == -EINVAL");
	assert_completes(terminal, ":refine if in(handle_ch", "refine if in(handle_checkout");
	assert_completes(terminal, ":latency route .. handle_ch", "latency route .. handle_checkout");
	assert_completes(terminal, ":latency handle_search .. route on request->b",
	                 "latency handle_search .. route on request->book");
	assert_completes(terminal, ":latency route .. load_book on pid=numbe",
	                 "latency route .. load_book on pid=number");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(values_are_picked_and_the_other_views_follow_a_group),
		TEST(a_group_becomes_the_condition),
		TEST(a_histogram_has_negative_values_and_weighs_stacks),
		TEST(each_probe_on_a_point_takes_its_own_commands),
		TEST(open_spans_show_their_age_and_where_they_began),
		TEST(every_part_of_a_spec_is_completed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
