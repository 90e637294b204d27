/* Whatever loads as a session must merge, compare, export in every format, and load again once saved. */
#include "engine/export/export.h"
#include "engine/export/json.h"
#include "engine/session/merge.h"
#include "engine/session/parse.h"

#include <stdlib.h>

static void export_everything(const Snapshot *results, const Snapshot *baseline)
{
	g_autoptr(Output) nowhere = output_open("/dev/null", NULL);
	ExportRequest request = {.baseline = baseline};

	for (request.format = 0; export_format_names[request.format]; request.format++)
		for (GraphKind kind = 0; kind < (export_format_is_graph(request.format) ? GRAPH_KINDS : 1); kind++) {
			request.graph.kind = kind;
			export_write(results, &request, nowhere, NULL);
		}
}

static Session *saved_and_loaded(const Session *session)
{
	g_autofree char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	GError *error = NULL;

	json_write_session(session->results, session->layout, out);
	fclose(out);

	Session *again = session_parse_into(session->results->store, text, length, "saved", &error);

	if (!again)
		g_error("%s", error->message);
	return again;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Session) session = session_parse((const char *)data, size, "input", NULL);

	if (session) {
		g_autoptr(Session) sum = saved_and_loaded(session);
		g_autoptr(Session) more = saved_and_loaded(session);

		results_merge(sum->results, more->results);
		session_free(saved_and_loaded(sum));
		export_everything(sum->results, session->results);
	}
	return 0;
}
