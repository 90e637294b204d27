/* Which statement is slow, on the distribution's own PostgreSQL under pgbench. Its log is the witness. */
#include "tests/console/driver.h"
#include "tests/support/postgres.h"

#define TRANSACTIONS 150
#define KEY_BYTES 256

static void assert_groups_equal_the_log(const json_t *probe, const char *key, Postgres postgres)
{
	GHashTable *logged = postgres_logged(postgres, KEY_BYTES);
	const json_t *groups = array_at(probe, "groups");
	assert_int_equal(GPOINTER_TO_UINT(g_hash_table_lookup(logged, "BEGIN;")), 2 * TRANSACTIONS);
	assert_int_equal(number_at(probe, "ungrouped_hits"), 0);
	assert_int_equal(json_array_size(groups), g_hash_table_size(logged));
	for (size_t i = 0; i < json_array_size(groups); i++) {
		const json_t *group = json_array_get(groups, i);
		const char *text = text_at(group, key);
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(logged, text));
		if (number_at(group, "hits") != count || number_at(group, "latency.count") != count)
			fail_test("the log has %u of %s", count, describe_json(group));
	}
}

static void the_jobs_latency_by_statement_equals_the_log(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	Child *probetop = probetop_start("--job", "postgres", postgres.path);
	postgres_load(postgres, TRANSACTIONS);
	const json_t *report = probetop_stop(probetop);
	assert_groups_equal_the_log(report_probe(report, "postgresql:query__start .. postgresql:query__done"),
	                            "key.query", postgres);
}

static void latency_by_statement_is_four_keys_from_the_marker(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	Terminal *terminal = console_start(160, 45, "-i", "0.2", postgres.path);
	terminal_type(terminal, "/query__start\r");
	terminal_wait_for(terminal, "○ postgresql:query__start (.|\n)*q quit");

	terminal_keys(terminal, "t", "b", "Down", "Enter");
	terminal_wait_for(terminal, "● .*query__done by arg0:string");
	postgres_load(postgres, TRANSACTIONS);
	terminal_wait_for(terminal, textf("├ \"END;\" +%d .*s .*s", 2 * TRANSACTIONS));

	terminal_keys(terminal, "Down");
	terminal_wait_for(terminal,
	                  textf("Latency +only \"(BEGIN|END);\"(.|\n)* \"(BEGIN|END);\" +%d ", 2 * TRANSACTIONS));
	const char *report = scratch_path("report.json");
	console_command(terminal, textf("export %s", report));
	terminal_wait_for(terminal, "report.json");
	WAIT_UNTIL(g_file_test(report, G_FILE_TEST_EXISTS));
	console_quit(terminal);
	assert_groups_equal_the_log(member_at(parse_json(file_text(report)), "probes.0"), "key.arg0:string",
	                            postgres);
}

static void the_job_sorts_by_time_and_its_slowest_calls_show_their_text(UNUSED_STATE)
{
	Postgres postgres = postgres_start();
	Terminal *terminal = console_start(80, 24, "-i", "0.2", "--job", "postgres", postgres.path);
	terminal_wait_for(terminal, "▾time(.|\n)*● .*query__done");
	postgres_load(postgres, TRANSACTIONS);
	terminal_wait_for(terminal, textf("├ \"END;\" +%d ", 2 * TRANSACTIONS));
	terminal_keys(terminal, "3", "Enter");
	terminal_wait_for(terminal, "slowest calls(.|\n)*s .* \"(END;|UPDATE|SELECT|INSERT|select)");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_jobs_latency_by_statement_equals_the_log),
		TEST(latency_by_statement_is_four_keys_from_the_marker),
		TEST(the_job_sorts_by_time_and_its_slowest_calls_show_their_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
