#include "engine/loop.h"

#include <glib-unix.h>
#include <time.h>

typedef struct {
	LoopCallback *callback;
	void *data;
} Closure;

static gboolean on_timer(void *data)
{
	const Closure *closure = data;

	closure->callback(closure->data);
	return G_SOURCE_CONTINUE;
}

static gboolean on_readable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
	return on_timer(data);
}

static GSource *attach(GMainContext *context, GSource *source, GSourceFunc dispatch, Closure closure)
{
	g_source_set_callback(source, dispatch, g_memdup2(&closure, sizeof(closure)), g_free);
	g_source_attach(source, context);
	return source;
}

GSource *loop_watch(GMainContext *context, int fd, LoopCallback *callback, void *data)
{
	return attach(context, g_unix_fd_source_new(fd, G_IO_IN | G_IO_HUP), G_SOURCE_FUNC(on_readable),
	              (Closure){callback, data});
}

GSource *loop_every(GMainContext *context, uint64_t period_ns, LoopCallback *callback, void *data)
{
	guint milliseconds = MIN(period_ns / NS_PER_MS, G_MAXINT);

	return attach(context, g_timeout_source_new(milliseconds), on_timer, (Closure){callback, data});
}

void loop_cancel(GSource **source)
{
	if (*source)
		g_source_destroy(*source);
	g_clear_pointer(source, g_source_unref);
}

uint64_t loop_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
