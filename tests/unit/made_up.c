#include "tests/unit/made_up.h"

#include "tests/support/support.h"

Snapshot *made_up_snapshot(void)
{
	g_autoptr(Store) store = store_new();
	Snapshot *snapshot = keep(snapshot_new(store), (GDestroyNotify)snapshot_unref);

	snapshot->target.kind = TARGET_PROCESS;
	snapshot->target.name = "server";
	snapshot->target.command = "./server --port 1";
	snapshot->target.pid = 4121;
	snapshot->elapsed_ns = 4000000000;
	snapshot->interval_ns = 2000000000;
	snapshot->probes = probe_array_new();
	return snapshot;
}

Probe *made_up_probe(Snapshot *snapshot, const char *name, uint64_t hits)
{
	Probe probe = {
		.name = store_text(snapshot->store, name),
		.spec = store_text(snapshot->store, textf("server:%s", name)),
		.module = store_text(snapshot->store, "server"),
		.measures = MEASURE_COUNT,
		.state = PROBE_ATTACHED,
		.hits = hits,
	};

	g_array_append_val(snapshot->probes, probe);
	return &g_array_index(snapshot->probes, Probe, snapshot->probes->len - 1);
}

const Path *made_up_path(Snapshot *snapshot, const char *chain)
{
	g_auto(GStrv) names = g_strsplit(chain, "<", -1);
	g_autofree const Frame **frames = g_new(const Frame *, g_strv_length(names));
	Path path = {.frames = frames};

	for (char **name = names; *name; name++) {
		char *colon = strrchr(*name, ':');
		Frame frame = {.function = *name, .module = "server"};

		if (colon && g_ascii_isdigit(colon[1])) {
			*colon = '\0';
			frame.file = "server.c";
			frame.line = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
		}
		if (strcmp(*name, "?") == 0)
			path.incomplete = "no unwind information";
		else
			frames[path.depth++] = store_frame(snapshot->store, &frame);
	}
	return store_path(snapshot->store, &path);
}

Stack *made_up_stack(Snapshot *snapshot, GArray **stacks, const char *chain, uint64_t count)
{
	Stack stack = {.path = made_up_path(snapshot, chain), .count = count};

	if (!*stacks)
		*stacks = g_array_new(FALSE, FALSE, sizeof(Stack));
	g_array_append_val(*stacks, stack);
	return &g_array_index(*stacks, Stack, (*stacks)->len - 1);
}

static GArray *array_of(const void *elements, guint size, guint count)
{
	return g_array_append_vals(g_array_new(FALSE, FALSE, size), elements, count);
}

static const Event query = {
	.time_ns = 1000009000,
	.duration_ns = 8000,
	.pid = 4121,
	.tid = 4122,
	.cpu = 1,
	.kind = EVENT_RETURNED,
	.argument_count = 2,
	.comm = "worker",
	.probe = "query",
	.arguments = "sql\0\"größe <b>\\x1b\"\0rows\0-7",
	.result = "0x7f10",
};

static void make_up_latency(Snapshot *snapshot, Probe *probe)
{
	const Bucket buckets[] = {{1000, 1015, 99}, {7936, 8063, 1}};
	SlowCall slowest = {query, .path = made_up_path(snapshot, "query:3<serve:20<main:40")};

	probe->latency = g_new(Latency, 1);
	*probe->latency = (Latency){
		.total = {100, 107000, 1000, 8000, array_of(buckets, sizeof(Bucket), 2)},
		.recent = {99, 99000, 1000, 1015, array_of(buckets, sizeof(Bucket), 1)},
		.unfinished = 1,
		.floor_ns = 700,
		.trend_ns = {[TREND_LENGTH - 1] = 1000},
		.slowest = array_of(&slowest, sizeof slowest, 1),
	};
}

static void make_up_inside(Snapshot *snapshot, Probe *probe)
{
	const Call calls[] = {
		{"parse", "server", "server:parse", .file = "server.c", .line = 4, .address = 0x1100,
	     .total = {100, .sum_ns = 7000}},
		{"fetch", "libdb.so", "libdb.so:fetch", .file = "server.c", .line = 5, .address = 0x1108,
	     .kind = CALL_INDIRECT, .total = {100, .sum_ns = 90000, .blocked_ns = 50000}},
	};
	const Call deeper = {"read", .address = 0x20, .kind = CALL_PLT, .total = {100, .sum_ns = 60000}};
	Level levels[] = {
		{.id = 1,
	     .name = "query",
	     .spec = "server:query",
	     .module = "server",
	     .file = "server.c",
	     .first_line = 3,
	     .last_line = 6,
	     .lines = array_of((uint32_t[]){4, 5}, sizeof(uint32_t), 2),
	     .calls = array_of(calls, sizeof(Call), 2),
	     .self = {100, .sum_ns = 10000}},
		{.id = 2,
	     .parent = 1,
	     .call_address = 0x1108,
	     .name = "fetch",
	     .spec = "libdb.so:fetch",
	     .module = "libdb.so",
	     .calls = array_of(&deeper, sizeof deeper, 1),
	     .self = {100, .sum_ns = 30000}},
	};

	made_up_stack(snapshot, &levels[0].blocked, "read<fetch<query:5", 10)->weight = 50000;
	probe->inside = g_array_append_vals(levels_new(), levels, G_N_ELEMENTS(levels));
}

static void make_up_timeline(Snapshot *snapshot)
{
	TimelineLog *log = timeline_log_new_after(5);
	Event event = {
		.time_ns = 1000000500, .pid = 4121, .tid = 4121, .comm = "server", .probe = "sched:sched_switch"};

	timeline_log_append(log, &query);
	timeline_log_append(log, &event);
	event = (Event){.time_ns = 1000020000,
	                .pid = 4121,
	                .tid = 4122,
	                .kind = EVENT_UNFINISHED,
	                .comm = "worker",
	                .probe = "query"};
	timeline_log_append(log, &event);
	snapshot->timeline = timeline_log_view(log);
	timeline_log_free(log);
}

static void make_up_profiles(Snapshot *snapshot)
{
	Profile *profiles = snapshot->profiles;

	profiles[PROFILE_CPU] = (Profile){.on = true, .hz = 100};
	made_up_stack(snapshot, &profiles[PROFILE_CPU].stacks, "hash:9<query:4<main:40", 30);
	made_up_stack(snapshot, &profiles[PROFILE_CPU].stacks, "serve:22<main:40", 10);
	profiles[PROFILE_OFFCPU].note = "waits in progress are left out";
	made_up_stack(snapshot, &profiles[PROFILE_OFFCPU].stacks, "poll<main:41", 4)->weight = 3000000000;
	profiles[PROFILE_LEAKS].on = true;

	Stack *leak = made_up_stack(snapshot, &profiles[PROFILE_LEAKS].stacks, "malloc<remember:30<main:42", 3);

	*leak = (Stack){leak->path, 3, 4096, -1, -64, 2500000000};
	snapshot->heap = (Heap){.allocator = "libc.so.6", .allocations = 10, .frees = 7, .older_frees = 2};
}

Snapshot *made_up_investigation(void)
{
	Snapshot *snapshot = made_up_snapshot();
	Probe *probe = made_up_probe(snapshot, "query", 101);

	snapshot->started_ns = 1000000000;
	snapshot->lost.events = 6;
	probe->measures |= MEASURE_STACKS | MEASURE_LATENCY | MEASURE_EVENTS | MEASURE_INSIDE;
	probe->values = "sql rows retval";
	probe->condition = "rows != 0";
	probe->cost_ns = 1500;
	probe->recent_hits = 99;
	probe->by_process = array_of(&(ProcessHits){"server (4121)", 101}, sizeof(ProcessHits), 1);
	made_up_stack(snapshot, &probe->stacks, "query:3<serve:20<main:40", 76)->recent_count = 74;
	made_up_stack(snapshot, &probe->stacks, "query:3<cron:50<?", 25)->recent_count = 25;
	make_up_latency(snapshot, probe);
	make_up_inside(snapshot, probe);
	make_up_timeline(snapshot);
	make_up_profiles(snapshot);
	probe = made_up_probe(snapshot, "locked", 0);
	probe->state = PROBE_FAILED;
	probe->note = "no safe instruction";
	snapshot->output = g_ptr_array_new();
	g_ptr_array_add(snapshot->output, "listening");
	return snapshot;
}

const char *exported_file(const Snapshot *snapshot, ExportRequest request)
{
	const char *path = scratch_path(textf("report.%s", export_format_names[request.format]));
	GError *error = NULL;
	Output *output = output_open(path, &error);

	assert_no_error(error);
	export_write(snapshot, &request, output, &error);
	output_free(output);
	assert_no_error(error);
	return path;
}

const char *exported(const Snapshot *snapshot, ExportFormat format)
{
	return file_text(exported_file(snapshot, (ExportRequest){.format = format, .graph.kind = GRAPH_STACKS}));
}
