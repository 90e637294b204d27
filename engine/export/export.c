#include "engine/export/export.h"

#include "engine/export/graphs.h"
#include "engine/export/json.h"
#include "engine/export/perfetto.h"
#include "engine/export/text.h"
#include "symbols/error.h"

/* More would scroll the largest out of sight. */
#define PATHS_ON_A_TERMINAL 10

const char *const export_format_names[] = {
	[EXPORT_TEXT] = "text",
	[EXPORT_JSON] = "json",
	[EXPORT_FOLDED] = "folded",
	[EXPORT_SVG] = "svg",
	[EXPORT_PPROF] = "pprof",
	[EXPORT_PERFETTO] = "perfetto",
	NULL,
};

bool export_format_for_path(const char *path, ExportFormat *format)
{
	static const struct {
		const char *ending;
		ExportFormat format;
	} endings[] = {
		{".txt", EXPORT_TEXT},
		{".perfetto.json", EXPORT_PERFETTO},
		{".trace.json", EXPORT_PERFETTO},
		{".perfetto", EXPORT_PERFETTO},
		{".json", EXPORT_JSON},
		{".folded", EXPORT_FOLDED},
		{".svg", EXPORT_SVG},
		{".pprof", EXPORT_PPROF},
		{".pb.gz", EXPORT_PPROF},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		if (g_str_has_suffix(path, endings[i].ending)) {
			*format = endings[i].format;
			return true;
		}
	}
	return false;
}

bool export_format_is_graph(ExportFormat format)
{
	return format == EXPORT_FOLDED || format == EXPORT_SVG || format == EXPORT_PPROF;
}

bool export_choose_graph(unsigned measured, ExportRequest *request, GError **error)
{
	const char *format = export_format_names[request->format];
	g_autoptr(GString) choices = g_string_new(NULL);

	/* Stacks that have a value are weighed by it, and waits show their wakers, unless --graph says otherwise.
	 */
	if (measured & 1U << GRAPH_HIST)
		measured &= ~(1U << GRAPH_STACKS);
	if (measured & 1U << GRAPH_WAKERS)
		measured &= ~(1U << GRAPH_OFFCPU);
	if (!measured)
		return refuse(
			error, ERROR_USAGE,
			"The %s format holds stacks; measure some with --stacks SPEC, --profile, --offcpu or --leaks.",
			format);
	for (GraphKind kind = 0; kind < GRAPH_KINDS; kind++) {
		if (measured == 1U << kind) {
			request->graph.kind = kind;
			return true;
		}
		if (measured & 1U << kind)
			g_string_append_printf(choices, "%s%s", choices->len ? "|" : "", graph_names[kind]);
	}
	return refuse(error, ERROR_USAGE, "The %s format holds one kind of stack; choose with --graph %s.",
	              format, choices->str);
}

bool export_check_graph(unsigned measured, const ExportRequest *request, GError **error)
{
	unsigned graph = 1U << request->graph.kind;
	const char *name = graph_names[request->graph.kind];

	if (!export_format_is_graph(request->format))
		return true;
	if (!(measured & graph))
		return refuse(error, ERROR_USAGE,
		              "There is no %s graph to export, since that is not among the measures.", name);
	if (request->baseline && request->format != EXPORT_PPROF && !(graphs_measured(request->baseline) & graph))
		return refuse(error, ERROR_NOT_FOUND, "The baseline holds no %s graph to compare with.", name);
	return true;
}

bool export_check(const Snapshot *snapshot, const ExportRequest *request, GError **error)
{
	if (request->format == EXPORT_PERFETTO && perfetto_has_nothing(snapshot))
		return refuse(error, ERROR_NOT_FOUND,
		              "The perfetto format holds events and explained calls, and none were recorded.");
	return export_check_graph(graphs_measured(snapshot), request, error);
}

static void write_text(const Snapshot *snapshot, const ExportRequest *request, Output *output)
{
	g_autoptr(GPtrArray) events = timeline_sorted(request->events_written ? NULL : snapshot->timeline);
	FILE *out = output_stream(output);

	for (guint i = 0; i < events->len; i++)
		text_write_event(snapshot, events->pdata[i], out);
	text_write_totals(snapshot, request->baseline, output_is_terminal(output) ? PATHS_ON_A_TERMINAL : 0, out);
}

bool export_write(const Snapshot *snapshot, const ExportRequest *request, Output *output, GError **error)
{
	FILE *out = output_stream(output);

	switch (request->format) {
	case EXPORT_TEXT:
		write_text(snapshot, request, output);
		break;
	case EXPORT_JSON:
		json_write_report(snapshot, request->baseline, out);
		break;
	case EXPORT_FOLDED:
		folded_write(snapshot, request->baseline, &request->graph, out);
		break;
	case EXPORT_SVG:
		svg_write(snapshot, request->baseline, &request->graph, out);
		break;
	case EXPORT_PPROF:
		pprof_write(snapshot, &request->graph, out);
		break;
	case EXPORT_PERFETTO:
		perfetto_write(snapshot, out);
		break;
	}
	return output_flush(output, error);
}
