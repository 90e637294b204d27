/* Debug files from a debuginfod server. The real one listens on every address, so the test plays its part. */
#include "tests/support/support.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
	int listener;
	int client;
	const char *app;
	const char *const *environment;
} Server;

static void server_free(void *data)
{
	Server *server = data;

	close(server->listener);
	close(server->client);
	g_free(server);
}

static Server *server_start(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	Server *server = keep(g_new(Server, 1), server_free);

	*server = (Server){
		.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), .client = -1, .app = scratch_path("app")};
	assert_int_equal(bind(server->listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(server->listener, 16), 0);
	assert_int_equal(getsockname(server->listener, (struct sockaddr *)&address, &size), 0);
	server->environment =
		argv_join(ARGV("env", "no_proxy=127.0.0.1",
	                   textf("DEBUGINFOD_URLS=http://127.0.0.1:%d", ntohs(address.sin_port))),
	              ARGV(textf("DEBUGINFOD_CACHE_PATH=%s", scratch_path("cache")), probetop_path()));
	output_of("strip", "-o", server->app, fixture_path("names-static"));
	return server;
}

static void await_request(Server *server)
{
	const char *id = text_match(output_of("readelf", "-n", server->app), "Build ID: (\\w+)");
	char request[4096] = {0};

	WAIT_UNTIL(poll(&(struct pollfd){server->listener, POLLIN, 0}, 1, 0) == 1);
	server->client = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	assert_true(read(server->client, request, sizeof request - 1) > 0);
	assert_contains(request, textf("GET /buildid/%s/debuginfo ", id));
}

static void send_fixture(const Server *server, const char *fixture, size_t percent)
{
	g_autofree char *contents = NULL;
	size_t size;

	assert_true(g_file_get_contents(fixture_path(fixture), &contents, &size, NULL));
	dprintf(server->client, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n", size);
	size = (size * percent + 99) / 100;
	assert_int_equal(send(server->client, contents, size, MSG_NOSIGNAL), size);
}

static Child *start_tracing(const Server *server)
{
	Child *probetop = child_start(argv_join(server->environment, ARGV("-b", "-f", "json", "--stacks",
	                                                                  "helper@right.c", "--", server->app)),
	                              NULL);

	child_close_input(probetop);
	return probetop;
}

static void a_stripped_program_is_traced_by_its_downloaded_names(UNUSED_STATE)
{
	Server *server = server_start();
	Child *probetop = start_tracing(server);

	await_request(server);
	send_fixture(server, "names-static", 100);
	json_t *stacks = report_stacks(probetop_finish(probetop), "helper");

	assert_int_equal(stacks_count(stacks, "helper<right_side<main"), fixture_number(probetop, "right.c"));
	assert_string_equal(text_at(stacks, "0.frames.0.file"), source_path("tests/fixtures/names/right.c"));
	/* Nothing answers a second request, so this comes from the cache. */
	assert_contains(command_output(argv_join(server->environment, ARGV("-l", "helper", server->app))),
	                "long helper(long amount)");
}

static const char *owner_of_download(void)
{
	Server *server = server_start();
	Child *probetop = child_start(argv_join(server->environment, ARGV("-l", "helper", server->app)),
	                              &(ChildOptions){.environment = ARGV("SUDO_UID=65534", "SUDO_GID=65534")});

	await_request(server);
	send_fixture(server, "names-static", 100);
	child_succeed(probetop);
	return output_of("find", scratch_path("cache"), "-name", "debuginfo", "-printf", "%U");
}

static void under_sudo_the_users_cache_is_written_as_them(UNUSED_STATE)
{
	assert_string_equal(owner_of_download(), "65534");
}

static void under_sudo_roots_cache_is_written_as_root(UNUSED_STATE)
{
	output_of("chmod", "755", scratch_path(""));
	assert_string_equal(owner_of_download(), "0");
}

static void a_download_of_another_build_is_refused(UNUSED_STATE)
{
	Server *server = server_start();
	Child *probetop = start_tracing(server);

	await_request(server);
	send_fixture(server, "names-other", 100);
	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "is from another build");
}

static void a_file_that_the_server_lacks_is_reported(UNUSED_STATE)
{
	Server *server = server_start();
	Child *probetop = start_tracing(server);

	await_request(server);
	dprintf(server->client, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "no debuginfod server has its debug file");
}

static void an_interrupt_ends_a_download_that_hangs(UNUSED_STATE)
{
	Server *server = server_start();
	Child *probetop = start_tracing(server);

	await_request(server);
	child_signal(probetop, SIGINT);
	WAIT_UNTIL(!child_running(probetop));
}

static void the_console_shows_progress_and_cancels(UNUSED_STATE)
{
	Server *server = server_start();
	Terminal *terminal = terminal_start(120, 30, argv_join(server->environment, ARGV(server->app)));

	await_request(server);
	send_fixture(server, "names-static", 40);
	terminal_wait_for(terminal, "downloading the debug file of app: 40% of");
	terminal_type(terminal, ":cancel");
	terminal_keys(terminal, "Enter");
	terminal_wait_for(terminal, "app is stripped");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stripped_program_is_traced_by_its_downloaded_names),
		TEST(under_sudo_the_users_cache_is_written_as_them),
		TEST(under_sudo_roots_cache_is_written_as_root),
		TEST(a_download_of_another_build_is_refused),
		TEST(a_file_that_the_server_lacks_is_reported),
		TEST(an_interrupt_ends_a_download_that_hangs),
		TEST(the_console_shows_progress_and_cancels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
