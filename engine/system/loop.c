#include "engine/system/loop.h"

#include "engine/system/procfs.h"

#include <glib-unix.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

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

/* What this process's time namespace adds to the kernel's own clock. */
static int64_t namespace_offset_ns;

static void read_namespace_offset(void)
{
	g_autofree char *offsets = procfs_read((uint32_t)getpid(), "timens_offsets", NULL);
	char *rest = offsets ? strstr(offsets, "monotonic") : NULL;

	if (!rest)
		return;

	int64_t seconds = g_ascii_strtoll(rest + strlen("monotonic"), &rest, 10);

	namespace_offset_ns = seconds * (int64_t)NS_PER_SECOND + g_ascii_strtoll(rest, NULL, 10);
}

uint64_t loop_now_ns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offset);
	return clock_ns(CLOCK_MONOTONIC) - (uint64_t)namespace_offset_ns;
}
