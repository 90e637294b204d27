#include "tui/serve/profiles.h"

#include "engine/export/graphs.h"
#include "engine/results/range.h"
#include "engine/system/arrays.h"
#include "engine/system/clock.h"

#define USUAL_SECONDS 30
#define SECONDS_MAX 240
/* Half of the connections, so that scrapes of /metrics always find room. */
#define WINDOWS_MAX 16
/* For the names of functions that were sampled for the first time. */
#define NAMING_NS (3 * NS_PER_SECOND)

static const struct {
	const char *name;
	GraphKind kind;
	const char *option;
} ENDPOINTS[] = {
	{"profile", GRAPH_PROFILE, "--profile"}, {"block", GRAPH_OFFCPU, "--offcpu"},
	{"mutex", GRAPH_WAKERS, "--wakers"},     {"heap", GRAPH_LEAKS, "--leaks"},
	{"allocs", GRAPH_LEAKS, "--leaks"},      {"threads", GRAPH_THREADS, "--threads"},
	{"stacks", GRAPH_STACKS, "--stacks"},    {"hist", GRAPH_HIST, "--stacks and --hist"},
};

typedef enum {
	WINDOW_OPENING, /* each of these three until the engine has ended an interval, or the time has come */
	WINDOW_OPEN,
	WINDOW_CLOSING,
	WINDOW_NAMING,
	WINDOW_DONE,
} WindowPhase;

/* The seconds that one request waits for. */
typedef struct {
	WindowPhase phase;
	Ticket ticket;
	uint64_t length_ns;
	uint64_t due_ns;
	TimeRange time;
	bool needs_samples;
} Window;

struct ServedProfiles {
	Engine *engine;
	GHashTable *windows;  /* by connection */
	bool started_samples; /* for requests, and so stops them once none is waiting */
};

ServedProfiles *served_profiles_new(Engine *engine)
{
	ServedProfiles profiles = {engine, .windows = g_hash_table_new_full(NULL, NULL, NULL, g_free)};

	return g_memdup2(&profiles, sizeof(profiles));
}

void served_profiles_free(ServedProfiles *profiles)
{
	g_hash_table_unref(profiles->windows);
	g_free(profiles);
}

static const char *argument_of(struct MHD_Connection *connection, const char *key)
{
	return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
}

/* By its id, or by the name that /metrics gives it. NULL if no such probe has stacks. */
static const char *find_probe_id(const Snapshot *snapshot, const char *name)
{
	const char *found = NULL;

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		if (probe->measures & MEASURE_STACKS &&
		    (g_str_equal(probe_id(probe), name) || (!found && g_str_equal(probe_event_name(probe), name))))
			found = probe_id(probe);
	}
	return found;
}

static enum MHD_Result reply_with_graph(struct MHD_Connection *connection, const Snapshot *snapshot,
                                        const GraphRequest *request)
{
	char *bytes = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&bytes, &length);

	if (!out)
		return MHD_NO;
	pprof_write(snapshot, request, out);
	fclose(out);
	return reply_with(connection, MHD_HTTP_OK, "application/octet-stream", bytes, length);
}

static enum MHD_Result reply_with_window(struct MHD_Connection *connection, const Window *window,
                                         const Snapshot *latest, const GraphRequest *request)
{
	g_autoptr(Snapshot) part = snapshot_range(latest, window->time);

	if (!part || !(graphs_measured(part) & 1U << request->kind))
		return reply_refusing(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
		                      "Nothing could be measured in that time; probetop's own output says why.");
	return reply_with_graph(connection, part, request);
}

static enum MHD_Result open_window(ServedProfiles *profiles, struct MHD_Connection *connection,
                                   GraphKind kind, uint64_t seconds, const Snapshot *latest)
{
	Window window = {.length_ns = seconds * NS_PER_SECOND, .needs_samples = kind == GRAPH_PROFILE};
	const Profile *samples = &latest->profiles[PROFILE_CPU];

	if (g_hash_table_size(profiles->windows) >= WINDOWS_MAX)
		return reply_refusing(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
		                      "%d profiles are being taken already.", WINDOWS_MAX);
	if (window.needs_samples && samples->paused)
		return reply_refusing(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "Sampling has been stopped: %s",
		                      samples->note);
	/* A snapshot may still show the samples of an earlier request as on. */
	if (window.needs_samples && (!samples->on || profiles->started_samples)) {
		engine_start_profile(profiles->engine, PROFILE_CPU, 0);
		profiles->started_samples = true;
	}
	window.ticket = engine_refresh(profiles->engine);
	g_hash_table_insert(profiles->windows, connection, g_memdup2(&window, sizeof(window)));
	MHD_suspend_connection(connection);
	return MHD_YES;
}

static enum MHD_Result answer_for(ServedProfiles *profiles, struct MHD_Connection *connection, GraphKind kind,
                                  const Snapshot *latest)
{
	const Window *window = g_hash_table_lookup(profiles->windows, connection);
	const char *probe = kind >= GRAPH_STACKS ? argument_of(connection, "probe") : NULL;
	const char *typed = argument_of(connection, "seconds");
	GraphRequest request = {.kind = kind, .spec = probe ? find_probe_id(latest, probe) : NULL};
	guint64 seconds = kind == GRAPH_PROFILE ? USUAL_SECONDS : 0;

	if (probe && !request.spec)
		return reply_refusing(connection, MHD_HTTP_NOT_FOUND, "No probe of that name has stacks.");
	if (typed && !g_ascii_string_to_unsigned(typed, 10, 1, SECONDS_MAX, &seconds, NULL))
		return reply_refusing(connection, MHD_HTTP_BAD_REQUEST, "seconds is a whole number from 1 to %d.",
		                      SECONDS_MAX);
	if (window)
		return reply_with_window(connection, window, latest, &request);
	return seconds ? open_window(profiles, connection, kind, seconds, latest)
	               : reply_with_graph(connection, latest, &request);
}

enum MHD_Result served_profiles_answer(ServedProfiles *profiles, struct MHD_Connection *connection,
                                       const char *name, const Snapshot *latest)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ENDPOINTS); i++) {
		GraphKind kind = ENDPOINTS[i].kind;

		if (!g_str_equal(name, ENDPOINTS[i].name))
			continue;
		if (kind != GRAPH_PROFILE && !(graphs_measured(latest) & 1U << kind))
			return reply_refusing(connection, MHD_HTTP_NOT_FOUND,
			                      "This is not measured; start probetop with %s.", ENDPOINTS[i].option);
		return answer_for(profiles, connection, kind, latest);
	}
	return reply_refusing(connection, MHD_HTTP_NOT_FOUND,
	                      "There is no such profile; /debug/pprof/ lists them.");
}

static gboolean needs_samples(G_GNUC_UNUSED void *connection, void *window, G_GNUC_UNUSED void *data)
{
	return ((const Window *)window)->needs_samples;
}

void served_profiles_forget(ServedProfiles *profiles, struct MHD_Connection *connection)
{
	const Window *window = g_hash_table_lookup(profiles->windows, connection);
	bool needed_samples = window && window->needs_samples;

	g_hash_table_remove(profiles->windows, connection);
	if (needed_samples && profiles->started_samples &&
	    !g_hash_table_find(profiles->windows, needs_samples, NULL))
		engine_stop_profile(profiles->engine, PROFILE_CPU);
}

static void advance(Engine *engine, Window *window, const Snapshot *latest, uint64_t now_ns)
{
	bool has_refreshed = latest->requests_done >= window->ticket;
	uint64_t refreshed_ns = latest->started_ns + latest->elapsed_ns;

	if (window->phase == WINDOW_OPENING && has_refreshed) {
		window->phase = WINDOW_OPEN;
		window->time.from_ns = refreshed_ns;
		window->due_ns = now_ns + window->length_ns;
	} else if (window->phase == WINDOW_OPEN && now_ns >= window->due_ns) {
		window->phase = WINDOW_CLOSING;
		window->ticket = engine_refresh(engine);
	} else if (window->phase == WINDOW_CLOSING && has_refreshed) {
		window->phase = WINDOW_NAMING;
		window->time.to_ns = refreshed_ns;
		window->due_ns = now_ns + NAMING_NS;
	}
	if (window->phase == WINDOW_NAMING && (!latest->progress || now_ns >= window->due_ns))
		window->phase = WINDOW_DONE;
}

void served_profiles_advance(ServedProfiles *profiles, const Snapshot *latest)
{
	GHashTableIter each;
	void *connection, *value;

	g_hash_table_iter_init(&each, profiles->windows);
	while (g_hash_table_iter_next(&each, &connection, &value)) {
		Window *window = value;

		if (window->phase == WINDOW_DONE)
			continue;
		advance(profiles->engine, window, latest, clock_ns(CLOCK_MONOTONIC));
		if (window->phase == WINDOW_DONE)
			MHD_resume_connection(connection);
	}
}

uint64_t served_profiles_wait_ms(const ServedProfiles *profiles)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), wait_ms = UINT64_MAX;
	GHashTableIter each;
	void *value;

	g_hash_table_iter_init(&each, profiles->windows);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		const Window *window = value;

		if (window->phase == WINDOW_OPEN || window->phase == WINDOW_NAMING)
			wait_ms = MIN(wait_ms, (MAX(window->due_ns, now_ns) - now_ns) / NS_PER_MS + 1);
	}
	return wait_ms;
}

void served_profiles_give_up(ServedProfiles *profiles)
{
	GHashTableIter each;
	void *connection, *window;

	g_hash_table_iter_init(&each, profiles->windows);
	while (g_hash_table_iter_next(&each, &connection, &window)) {
		if (((const Window *)window)->phase != WINDOW_DONE)
			MHD_resume_connection(connection);
		g_hash_table_iter_remove(&each);
	}
}
