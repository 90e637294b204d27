#include "engine/runtimes.h"

#include "engine/system/arrays.h"

void tracer_publish_advice(const Tracer *tracer, Snapshot *snapshot)
{
	g_autoptr(GArray) all = generated_code_advise(tracer->generated);
	const Advice *first = all->len ? &g_array_index(all, Advice, 0) : &(Advice){0};

	snapshot->advice = store_text(tracer->store, first->text);
	snapshot->java_pid = first->java_pid;
}

void tracer_warn_of_advice(const Tracer *tracer)
{
	g_autoptr(GArray) all = generated_code_advise(tracer->generated);

	ARRAY_FOREACH (const Advice, advice, all)
		notices_add(tracer->notices, NOTICE_WARNING, "%s", advice->text);
}

/* jcmd ends with success even if Java does not know the command, so the map itself must have changed. */
static void on_jcmd_end(void *data, bool has_succeeded, const char *outcome)
{
	Tracer *tracer = data;
	MapRequest request = tracer->map_request;

	tracer_refresh(tracer);
	if (has_succeeded && generated_code_map_changes(tracer->generated, request.pid) > request.changes_before)
		notices_add(tracer->notices, NOTICE_INFO, "Java (pid %u) has named its code (%s)", request.pid,
		            outcome);
	else
		notices_add(tracer->notices, NOTICE_ERROR, "no new map was read from Java (pid %u): %s", request.pid,
		            outcome);
	g_clear_pointer(&tracer->map_request.jcmd, jcmd_free);
}

void tracer_run_jcmd(Tracer *tracer, uint32_t pid)
{
	g_autoptr(GError) error = NULL;

	if (tracer->map_request.jcmd) {
		notices_add(tracer->notices, NOTICE_ERROR, "jcmd is still running");
		return;
	}
	generated_code_expect(tracer->generated, pid);
	tracer->map_request = (MapRequest){jcmd_start(tracer->context, pid, on_jcmd_end, tracer, &error), pid,
	                                   generated_code_map_changes(tracer->generated, pid)};
	if (error)
		notices_add_error(tracer->notices, error);
}
