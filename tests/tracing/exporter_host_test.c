/* --listen: profiles for go tool pprof, a target that restarts, and clients that misbehave. */
#include "tests/support/exporter.h"
#include "tests/support/support.h"
#include "tui/serve/server.h"

#include <arpa/inet.h>
#include <unistd.h>

#define GETS "probetop_hits_total{probe=\"getCommand\"}"

static const char *pprof_top(Exporter exporter, const char *path)
{
	const ChildOptions options = {.environment =
	                                  ARGV(textf("PPROF_TMPDIR=%s", scratch_path("")), "no_proxy=*",
	                                       textf("GOCACHE=%s", source_path("build/go-cache")))};
	Child *pprof = child_run(
		ARGV("go", "tool", "pprof", "-top", "-nodefraction=0", exporter_url(exporter, path)), &options);

	return textf("%s%s", child_out(pprof), child_err(pprof));
}

static void go_tool_pprof_reads_live_profiles_by_url(UNUSED_STATE)
{
	Redis redis = redis_start();
	Exporter exporter =
		exporter_start("-p", child_pid_text(redis.server), "--stacks", "getCommand", "--offcpu");

	child_succeed(redis_load(redis, "get", 500));
	WAIT_UNTIL(exporter_figure(exporter, GETS) == 500);
	assert_matches(pprof_top(exporter, "/debug/pprof/stacks?probe=getCommand"),
	               "^ +500 +100% .* getCommand$");
	assert_matches(pprof_top(exporter, "/debug/pprof/block"), "Type: delay(.|\n)* epoll_wait$");
	assert_contains(pprof_top(exporter, "/debug/pprof/heap"), "start probetop with --leaks");

	Child *load = redis_load(redis, "set", 100000000);
	const char *top = pprof_top(exporter, "/debug/pprof/profile?seconds=2");

	child_reap(load);
	assert_matches(top, "^Type: cpu$(.|\n)*^Duration: [2-9](.|\n)* aeMain$");
	assert_lacks(pprof_top(exporter, "/debug/pprof/stacks?seconds=1"), "getCommand");
}

static void a_restarted_target_is_traced_again_and_its_counters_go_on(UNUSED_STATE)
{
	Redis redis = redis_start();
	const char *session = scratch_path("session");

	probetop_stop(
		probetop_start("-p", child_pid_text(redis.server), "--latency", "getCommand", "--save", session));

	Exporter exporter = exporter_start("--load", session);

	child_succeed(redis_load(redis, "get", 300));
	child_reap(redis.server);
	WAIT_UNTIL(exporter_figure(exporter, "probetop_target_up") == 0);
	WAIT_UNTIL(exporter_figure(exporter, GETS) == 300);

	/* As a package's upgrade does, this puts a new file at the path. */
	output_of("cp", redis.path, textf("%s.new", redis.path));
	output_of("mv", textf("%s.new", redis.path), redis.path);
	redis.server =
		child_start(ARGV(redis.path, "--bind", "127.0.0.1", "--port", redis.port, "--save", ""), NULL);
	child_wait_for_out(redis.server, "Ready to accept connections");
	child_wait_for_err(exporter.probetop, textf("restarted as process %d", child_pid(redis.server)));
	WAIT_UNTIL(redis_cli(redis, "get", "key") && exporter_figure(exporter, GETS) != 300);
	assert_in_range(exporter_figure(exporter, GETS), 301, 300 + redis_calls(redis, "get"));
	assert_int_equal(exporter_figure(exporter, "probetop_target_restarts_total"), 1);
	assert_int_equal(exporter_figure(exporter, "probetop_target_up"), 1);
	assert_int_equal(number_at(probetop_stop(exporter.probetop), "target.pid"), child_pid(redis.server));
}

static void close_socket(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

static int connect_and_send(Exporter exporter, const char *text)
{
	uint16_t port = (uint16_t)g_ascii_strtoull(strchr(exporter.address, ':') + 1, NULL, 10);
	struct sockaddr_in address = {AF_INET, htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int fd =
		GPOINTER_TO_INT(keep(GINT_TO_POINTER(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), close_socket));

	assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
	return fd;
}

static const char *status_for(Exporter exporter, const char *request)
{
	char answer[16] = "";

	assert_int_equal(recv(connect_and_send(exporter, request), answer, strlen("HTTP/1.1 200"), MSG_WAITALL),
	                 strlen("HTTP/1.1 200"));
	return textf("%s", answer + strlen("HTTP/1.1 "));
}

static void it_is_read_only_and_gives_no_values_but_the_keys(UNUSED_STATE)
{
	Child *fixture = fixture_start("deeds", scratch_path(""), "files", "kernel");
	Exporter exporter =
		exporter_start("-p", child_pid_text(fixture), "--events", "syscall:openat filename by errno");
	g_autofree char *padding = g_strnfill(SERVER_REQUEST_BYTES, 'x');

	fixture_go(fixture);
	WAIT_UNTIL(exporter_figure(exporter, "probetop_hits_total{probe=\"syscall:openat\",errno=\"2\"}") == 4);
	assert_lacks(http_get(exporter_url(exporter, "/metrics")), "planted.");
	assert_string_equal(status_for(exporter, "POST /metrics HTTP/1.0\r\n\r\n"), "405");
	assert_string_equal(status_for(exporter, "GET /debug/pprof/cmdline HTTP/1.0\r\n\r\n"), "404");
	assert_string_equal(status_for(exporter, "GET /debug/pprof/profile?seconds=999 HTTP/1.0\r\n\r\n"), "400");
	assert_string_equal(status_for(exporter, textf("GET /metrics HTTP/1.0\r\nX: %s\r\n\r\n", padding)),
	                    "431");
	assert_lacks(child_err(exporter.probetop), "anyone who can reach");
}

static void clients_that_stall_hold_up_neither_tracing_nor_its_end(UNUSED_STATE)
{
	Redis redis = redis_start();
	Exporter exporter = exporter_start("-p", child_pid_text(redis.server), "--latency", "getCommand");

	connect_and_send(exporter, "GET /debug/pprof/profile?seconds=200 HTTP/1.0\r\n\r\n");
	for (int i = 0; i < 2 * SERVER_CONNECTIONS_MAX; i++)
		connect_and_send(exporter, i % 2 ? "GET /metr" : "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n");
	child_succeed(redis_load(redis, "get", 1000));
	assert_int_equal(report_hits(probetop_stop(exporter.probetop), "getCommand"), 1000);
}

static void an_address_that_cannot_be_used_is_refused_before_tracing(UNUSED_STATE)
{
	Child *fixture = fixture_start("deeds", scratch_path(""));
	Exporter first = exporter_start("-p", child_pid_text(fixture));
	Child *second = probetop_run("--listen", first.address, "-p", child_pid_text(fixture));

	assert_int_equal(child_wait(second), 1);
	assert_contains(child_err(second), "Address already in use");
	assert_int_equal(child_wait(probetop_run("--listen", "example:80", "-p", child_pid_text(fixture))), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(go_tool_pprof_reads_live_profiles_by_url),
		TEST(a_restarted_target_is_traced_again_and_its_counters_go_on),
		TEST(it_is_read_only_and_gives_no_values_but_the_keys),
		TEST(clients_that_stall_hold_up_neither_tracing_nor_its_end),
		TEST(an_address_that_cannot_be_used_is_refused_before_tracing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
