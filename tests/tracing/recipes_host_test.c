/* Every recipe in docs/recipes.md, but those of kernel functions, gives what it promises. */
#include "tests/support/postgres.h"
#include "tests/support/recipe.h"
#include "tests/support/support.h"

#define BOOKSHOP_WORKERS 3

static const char *on_bookshop(const char *heading)
{
	private_copy(source_path("build/demo/bookshop"));
	return recipe_output(heading, 0);
}

static void functions_are_listed_with_their_parameters(UNUSED_STATE)
{
	const char *output = on_bookshop("List a binary's functions");

	assert_contains(output, "int handle_search(const Request *request)");
	assert_contains(output,
	                textf("handlers.c:%d", source_line("tests/demo/handlers.c", "int handle_search(")));
}

static void the_callers_of_malloc_and_the_leak_are_found(UNUSED_STATE)
{
	const char *output = on_bookshop("Find who calls malloc, and what leaks");

	assert_contains(output, "Stacks of malloc");
	assert_matches(
		output, textf("write_receipt +\\S*handlers.c:%d", source_line("tests/demo/handlers.c", "asprintf(")));
}

static void a_glob_shows_paths_into_each_function(UNUSED_STATE)
{
	const char *output = on_bookshop("Watch the top paths into a glob of functions");

	assert_matches(output, "load_book .*\\n +score_similarity ");
	assert_matches(output, "render_book .*\\n +render_results ");
}

static void a_typed_line_is_on_the_timeline_with_the_scheduler(UNUSED_STATE)
{
	Terminal *bash =
		terminal_start(80, 24, ARGV("env", "PS1=ready>", "HISTFILE=", private_copy("bash"), "--norc", "-i"));

	terminal_wait_for(bash, "^ready>$");

	Child *recipe = recipe_start("Put readline and the scheduler on one timeline", terminal_pid(bash));

	child_wait_for_err(recipe, "probetop: tracing");
	terminal_type(bash, "echo hello\r");
	child_succeed(recipe);
	assert_matches(child_out(recipe), "(?s)sched:sched_switch.*readline.*\"echo hello\"");
}

static void one_overload_is_timed(UNUSED_STATE)
{
	private_copy(fixture_path("panel"));

	const char *output = recipe_output("Time one C++ method", 0);
	const char *calls = text_match(output, "^Panel::onToggle\\(bool\\) (\\d+)$");

	assert_non_null(calls);
	assert_matches(output, textf("^ +%s( +\\S+s){7} +0 +net::Panel::onToggle\\(bool\\)$", calls));
	assert_contains(output, "on=true");
}

static void each_request_has_its_own_latency(UNUSED_STATE)
{
	assert_matches(on_bookshop("Find which request is slow"), "\\d\\S*s +\"/search\\?q=atlas\"");
}

static void each_statement_has_its_own_latency(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	Child *recipe = recipe_start("Find which SQL statement is slow", child_pid(postgres.server));

	child_wait_for_err(recipe, "probetop: tracing");
	postgres_load(postgres, 100);
	child_succeed(recipe);
	assert_matches(child_out(recipe), "\\d\\S*s +\"BEGIN;\"");
}

static void the_slow_line_is_named(UNUSED_STATE)
{
	const char *output = on_bookshop("Find the slow line of a function");
	int line = source_line("tests/demo/handlers.c", "if (!charge_card(");

	assert_matches(output, textf("charge_card.*handlers.c:%d|handlers.c:%d.*charge_card", line, line));
}

static void the_flame_graph_shows_the_worker(UNUSED_STATE)
{
	Nginx nginx = nginx_start();

	nginx_load(nginx, 30);
	recipe_output("Draw nginx's flame graph", child_pid(nginx.master));
	assert_contains(file_text(scratch_path("cpu.svg")), "ngx_process_events_and_timers");
}

static void a_session_is_saved_loaded_and_compared(UNUSED_STATE)
{
	const char *output = on_bookshop("Save, load and compare");

	const json_t *probe = report_probe(parse_json(file_text(scratch_path("after.json"))), "handle_search");

	assert_true(number_at(probe, "hits") >= 10);
	assert_in_range(number_at(probe, "latency.count"), number_at(probe, "hits") - BOOKSHOP_WORKERS,
	                number_at(probe, "hits"));
	assert_matches(output, "(?si)baseline.*handle_search");
}

static void a_second_of_a_run_is_looked_at_afterwards(UNUSED_STATE)
{
	assert_matches(on_bookshop("Go back to a spike"), "Stacks of handle_search: [1-9]");
}

static void put_on_disk(const char *name)
{
	output_of("ln", "-s", disk_path(name), scratch_path(name));
}

static void a_slow_call_and_a_lock_are_explained(UNUSED_STATE)
{
	private_copy(fixture_path("stalls"));
	put_on_disk("journal");
	assert_matches(recipe_output("Find why one call was slow", 0),
	               "serve\\(request=2000\\).*\\n.* woken by auditor in audit_ledger$");
	assert_matches(recipe_output("Find who holds a lock", 0),
	               "ledger_lock +update_ledger +auditor in audit_ledger$");
}

static void sqlites_checkpoint_is_found(UNUSED_STATE)
{
	put_on_disk("shop.db");
	assert_matches(
		recipe_output("Find SQLite's checkpoint stall", 0),
		"sqlite3_wal_checkpoint_v2\\(\\).*\\n(.*\\n)*.* blocked in f(data)?sync under \\w*[cC]heckpoint");
}

static void the_origin_of_an_error_is_marked(UNUSED_STATE)
{
	private_copy(fixture_path("lookups"));
	private_copy(fixture_path("libcatalogue.so"));
	assert_matches(recipe_output("Find where an error came from", 0),
	               "resolve_alias\\(book=997\\) = -2 +<-- the error's origin$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_are_listed_with_their_parameters),
		TEST(the_callers_of_malloc_and_the_leak_are_found),
		TEST(a_glob_shows_paths_into_each_function),
		TEST(a_typed_line_is_on_the_timeline_with_the_scheduler),
		TEST(one_overload_is_timed),
		TEST(each_request_has_its_own_latency),
		TEST(each_statement_has_its_own_latency),
		TEST(the_slow_line_is_named),
		TEST(a_slow_call_and_a_lock_are_explained),
		TEST(sqlites_checkpoint_is_found),
		TEST(the_origin_of_an_error_is_marked),
		TEST(the_flame_graph_shows_the_worker),
		TEST(a_second_of_a_run_is_looked_at_afterwards),
		TEST(a_session_is_saved_loaded_and_compared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
