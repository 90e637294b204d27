#include "tui/waiting.h"

#include "tui/status.h"

#define TELLING_PERIOD_MS 2000

void waiting_tell_of_attaching(Engine *engine, gint64 *told_us)
{
	g_autofree char *progress = engine_describe_attaching(engine);

	if (progress && g_get_monotonic_time() - *told_us >= TELLING_PERIOD_MS * G_TIME_SPAN_MILLISECOND) {
		status_say("%s%s", progress, *told_us ? "" : " (Ctrl-C cancels)");
		*told_us = g_get_monotonic_time();
	}
}

void waiting_free_engine(Engine *engine)
{
	while (!engine_stop(engine, TELLING_PERIOD_MS)) {
		g_autofree char *progress = engine_describe_detaching(engine);

		if (progress)
			status_say("%s", progress);
	}
	engine_free(engine);
}
