#include "tui/serve/server.h"

#include <unistd.h>

#include "engine/export/metrics.h"
#include "symbols/error.h"
#include "tui/serve/profiles.h"

#define IDLE_SECONDS 15
#define PPROF_PATH "/debug/pprof"
#define TYPE_METRICS "text/plain; version=0.0.4; charset=utf-8"

static const char INDEX[] =
	"probetop\n\n"
	"/metrics                         hits, latency and values, for Prometheus\n"
	"/debug/pprof/profile?seconds=N   CPU samples, for go tool pprof\n"
	"/debug/pprof/block               blocked time, with --offcpu\n"
	"/debug/pprof/mutex               the same with its wakers and locks, with --wakers\n"
	"/debug/pprof/heap                outstanding memory, with --leaks\n"
	"/debug/pprof/stacks?probe=NAME   the paths of the probes, with --stacks\n";

struct Server {
	struct MHD_Daemon *daemon;
	Metrics *metrics;
	ServedProfiles *profiles;
	Snapshot *latest; /* only while it runs */
};

static enum MHD_Result reply_with_metrics(const Server *server, struct MHD_Connection *connection)
{
	GString *text = metrics_write(server->metrics, server->latest);
	size_t length = text->len;

	return reply_with(connection, MHD_HTTP_OK, TYPE_METRICS, g_string_free(text, FALSE), length);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version,
                                  G_GNUC_UNUSED const char *body, size_t *body_length, void **state)
{
	Server *server = data;

	if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
		return reply_refusing(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "probetop only answers GET.");
	if (*body_length > 0)
		return MHD_NO;
	/* The first call comes before the request has ended, and an answer then would close the connection. */
	if (!*state) {
		*state = server;
		return MHD_YES;
	}
	if (g_str_equal(path, "/metrics"))
		return reply_with_metrics(server, connection);
	if (g_strv_contains((const char *const[]){"/", PPROF_PATH, PPROF_PATH "/", NULL}, path))
		return reply_with(connection, MHD_HTTP_OK, TYPE_TEXT, g_strdup(INDEX), strlen(INDEX));
	if (g_str_has_prefix(path, PPROF_PATH "/"))
		return served_profiles_answer(server->profiles, connection, path + strlen(PPROF_PATH "/"),
		                              server->latest);
	return reply_refusing(connection, MHD_HTTP_NOT_FOUND, "There is nothing here; / lists what there is.");
}

static void on_completed(void *data, struct MHD_Connection *connection, G_GNUC_UNUSED void **state,
                         G_GNUC_UNUSED enum MHD_RequestTerminationCode why)
{
	served_profiles_forget(((Server *)data)->profiles, connection);
}

Server *server_new(int socket, Engine *engine, GError **error)
{
	Server *server = g_new0(Server, 1);

	server->metrics = metrics_new(METRICS_SERIES_MAX);
	server->profiles = served_profiles_new(engine);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET,
		socket, MHD_OPTION_CONNECTION_LIMIT, (unsigned)SERVER_CONNECTIONS_MAX,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)SERVER_REQUEST_BYTES, MHD_OPTION_CONNECTION_TIMEOUT,
		(unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_completed, server, MHD_OPTION_END);
	if (!server->daemon) {
		g_set_error_literal(error, PROBETOP_ERROR, ERROR_FAILED, "The HTTP server cannot be started.");
		g_clear_pointer(&server, server_free);
	}
	return server;
}

void server_free(Server *server)
{
	if (!server)
		return;
	served_profiles_give_up(server->profiles);
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	served_profiles_free(server->profiles);
	metrics_free(server->metrics);
	g_free(server);
}

int server_fd(const Server *server)
{
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int server_wait_ms(const Server *server)
{
	MHD_UNSIGNED_LONG_LONG own_ms;
	uint64_t wait_ms = served_profiles_wait_ms(server->profiles);

	if (MHD_get_timeout(server->daemon, &own_ms) == MHD_YES)
		wait_ms = MIN(wait_ms, own_ms);
	return wait_ms > INT_MAX ? -1 : (int)wait_ms;
}

void server_run(Server *server, Snapshot *latest)
{
	server->latest = latest;
	served_profiles_advance(server->profiles, latest);
	MHD_run(server->daemon);
	/* A full server stops accepting, and looks at whether it has room again only when it next runs. */
	MHD_run(server->daemon);
	server->latest = NULL;
}
