/* From a slow or failed call to its cause, by the keyboard. */
#include "tests/console/driver.h"

static void a_slow_call_leads_to_the_holder_of_its_lock(UNUSED_STATE)
{
	Child *fixture = fixture_start("stalls");
	Terminal *terminal = console_start_on(fixture, 120, 36);

	console_find(terminal, "serve");
	terminal_keys(terminal, "X");
	terminal_wait_for(terminal, "No call has returned yet");
	terminal_keys(terminal, "Y");
	terminal_wait_for(terminal, "┌ Wakers");
	console_command(terminal, "explain");
	fixture_go(fixture);
	terminal_wait_for(terminal, "request=8000 .* waiting for a CPU");
	terminal_type(terminal, "/ledger_lock\r\r");
	terminal_wait_for(terminal, "█ +blocked in pthread_mutex_lock on ledger_lock under update_ledger");
	terminal_keys(terminal, "Enter");
	assert_matches(terminal_wait_for(terminal, "it waits on ledger_lock +woken by auditor"),
	               "(?s)audit_ledger +stalls.c.*update_ledger +stalls.c");

	console_command(terminal, "locks");
	terminal_wait_for(terminal, "ledger_lock +update_ledger +auditor in audit_ledger");
	console_quit(terminal);
}

static void an_error_leads_to_the_source_of_its_origin(UNUSED_STATE)
{
	Child *fixture = fixture_start("lookups", "for_ever");
	Terminal *terminal = console_start_on(fixture, 80, 24);

	fixture_go(fixture);
	console_command(terminal, "explain catalogue_find if retval < 0");
	terminal_wait_for(terminal, "book=997 = -2");
	terminal_keys(terminal, "T");
	terminal_wait_for(terminal, "Record 2 callees");
	terminal_keys(terminal, "y");
	terminal_wait_for(terminal, "3 attached");
	terminal_keys(terminal, "c");
	terminal_wait_for(terminal, "-2 came back from load_shard");

	console_command(terminal, "calls libcatalogue:*");
	terminal_type(terminal, "/from resolve_alias\r");
	terminal_wait_for(terminal, "resolve_alias .* ✗ origin");
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, "Enter stacks or source");
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, "book % CATALOGUE_MISSING");
	console_quit(terminal);
}

static void sqlites_checkpoint_is_found_with_one_key(UNUSED_STATE)
{
	Child *sqlite = child_start(ARGV("sqlite3", disk_path("shop.db")), NULL);

	child_send(sqlite,
	           "pragma journal_mode=wal; pragma synchronous=normal; create table t(v); select 'ready';\n");
	child_wait_for_out(sqlite, "ready");

	Terminal *terminal = console_start_on(sqlite, 160, 45);

	console_find(terminal, "sqlite3_step");
	terminal_keys(terminal, "X");
	terminal_wait_for(terminal, "No call has returned yet");
	for (int i = 0; i < 3000; i++)
		child_send(sqlite, "insert into t values(randomblob(3000));\n");
	terminal_wait_for(terminal, "blocked in f(data)?sync under \\w*[cC]heckpoint");
	console_quit(terminal);
}

static void the_timeline_nests_a_threads_calls(UNUSED_STATE)
{
	Child *fixture = fixture_start("lookups", "scan");
	Terminal *terminal = console_start_on(fixture, 120, 30);

	console_command(terminal, "events load_shard");
	console_command(terminal, "events resolve_alias");
	console_command(terminal, "events open_index");
	terminal_wait_for(terminal, "3 attached");
	fixture_go(fixture);
	terminal_keys(terminal, "4");
	terminal_wait_for(terminal, "┌ open_index .*\\n.*  └ resolve_alias .*\\n.*\\d load_shard");
	console_quit(terminal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_slow_call_leads_to_the_holder_of_its_lock),
		TEST(an_error_leads_to_the_source_of_its_origin),
		TEST(sqlites_checkpoint_is_found_with_one_key),
		TEST(the_timeline_nests_a_threads_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
