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
