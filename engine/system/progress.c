#include "engine/system/progress.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "engine/system/clock.h"

#define LONG_NS NS_PER_SECOND
#define LONG_STEPS 16
#define WAKE_PERIOD_NS (250 * NS_PER_MS)
/* A stage's first steps say little about its pace. */
#define PACE_KNOWN_NS (500 * NS_PER_MS)

typedef struct {
	const char *doing;
	uint64_t began_ns;
	unsigned steps;
	unsigned done;
} Stage;

struct Progress {
	pthread_mutex_t lock;
	int wake_fd;
	uint64_t began_ns; /* 0 while there is no work */
	uint64_t woken_ns;
	Stage stage;
	bool is_cancelled;
};

Progress *progress_new(int wake_fd)
{
	Progress *progress = g_new0(Progress, 1);

	progress->wake_fd = wake_fd;
	pthread_mutex_init(&progress->lock, NULL);
	return progress;
}

void progress_free(Progress *progress)
{
	pthread_mutex_destroy(&progress->lock);
	g_free(progress);
}

static uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static bool is_long(const Progress *progress)
{
	return progress->began_ns && progress->stage.steps >= LONG_STEPS &&
	       now_ns() - progress->began_ns >= LONG_NS;
}

static void advance(Progress *progress, unsigned steps)
{
	progress->stage.done = MIN(progress->stage.done + steps, progress->stage.steps);
	if (is_long(progress) && now_ns() - progress->woken_ns >= WAKE_PERIOD_NS) {
		progress->woken_ns = now_ns();
		eventfd_write(progress->wake_fd, 1);
	}
}

static void end(Progress *progress)
{
	if (is_long(progress))
		eventfd_write(progress->wake_fd, 1);
	progress->began_ns = 0;
	progress->stage = (Stage){0};
	progress->is_cancelled = false;
}

void progress_begin(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	progress->began_ns = now_ns();
	pthread_mutex_unlock(&progress->lock);
}

bool progress_end(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	bool was_cancelled = progress->is_cancelled;

	end(progress);
	pthread_mutex_unlock(&progress->lock);
	return was_cancelled;
}

void progress_stage(Progress *progress, const char *doing, unsigned steps)
{
	pthread_mutex_lock(&progress->lock);
	if (progress->began_ns && steps > 0) {
		progress->stage = (Stage){.doing = doing, .began_ns = now_ns(), .steps = steps};
		advance(progress, 0);
	}
	pthread_mutex_unlock(&progress->lock);
}

void progress_advance(Progress *progress, unsigned steps)
{
	pthread_mutex_lock(&progress->lock);
	advance(progress, steps);
	pthread_mutex_unlock(&progress->lock);
}

bool progress_is_cancelled(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	bool is_cancelled = progress->is_cancelled;

	pthread_mutex_unlock(&progress->lock);
	return is_cancelled;
}

void progress_enqueue(Progress *progress, const char *doing)
{
	pthread_mutex_lock(&progress->lock);
	if (!progress->began_ns) {
		progress->began_ns = now_ns();
		progress->stage = (Stage){.doing = doing, .began_ns = progress->began_ns};
	}
	progress->stage.steps++;
	pthread_mutex_unlock(&progress->lock);
}

void progress_dequeue(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	advance(progress, 1);
	if (progress->stage.done == progress->stage.steps)
		end(progress);
	pthread_mutex_unlock(&progress->lock);
}

static char *describe_stage(const Stage *stage)
{
	GString *text = g_string_new(NULL);
	uint64_t taken_ns = now_ns() - stage->began_ns;

	g_string_printf(text, "%s: %u of %u", stage->doing, stage->done, stage->steps);
	if (stage->done > 0 && stage->done < stage->steps && taken_ns >= PACE_KNOWN_NS) {
		unsigned seconds = taken_ns / stage->done * (stage->steps - stage->done) / NS_PER_SECOND + 1;

		if (seconds < 100)
			g_string_append_printf(text, ", about %u s left", seconds);
		else
			g_string_append_printf(text, ", about %u min left", (seconds + 30) / 60);
	}
	return g_string_free(text, FALSE);
}

char *progress_describe(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	char *text = is_long(progress) ? describe_stage(&progress->stage) : NULL;

	pthread_mutex_unlock(&progress->lock);
	return text;
}

bool progress_cancel(Progress *progress)
{
	pthread_mutex_lock(&progress->lock);
	bool cancels = is_long(progress);

	progress->is_cancelled |= cancels;
	pthread_mutex_unlock(&progress->lock);
	return cancels;
}
