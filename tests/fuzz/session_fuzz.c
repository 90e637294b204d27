/* Whatever loads as a session must merge, compare, export in every format, and load again once saved. */
#include "engine/export/export.h"
#include "engine/export/json.h"
#include "engine/results/merge.h"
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

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Changing bytes nearly always breaks the JSON, so most mutations swap one value for another instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	static const char *const values[] = {
		"null",  "0",    "1", "2", "4294967295", "9223372036854775807", "-9223372036854775807",
		"false", "\"\"", "[]"};
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	const char *colon = strstr(text->str + g_rand_int_range(random, 0, (gint32)size + 1), "\": ");

	if (!colon || seed % 4 == 0)
		return LLVMFuzzerMutate(data, size, room);

	gssize start = colon + strlen("\": ") - text->str;

	g_string_erase(text, start, (gssize)strcspn(text->str + start, ",}\n"));
	g_string_insert(text, start, values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]);
	memcpy(data, text->str, MIN(text->len, room));
	return MIN(text->len, room);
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
