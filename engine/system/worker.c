#include "engine/system/worker.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/system/loop.h"

typedef struct {
	WorkerStep *run;
	WorkerStep *done;
	void *job;
} Task;

struct Worker {
	GArray *threads;
	unsigned max_threads;
	unsigned backlog;
	int finished_fd;
	GSource *finished_watch;

	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_cond_t has_finished;
	GQueue waiting;
	GQueue finished;
	bool stopping;
};

static void *work(void *data)
{
	Worker *worker = data;

	pthread_mutex_lock(&worker->lock);
	while (worker->waiting.length > 0 || !worker->stopping) {
		Task *task = g_queue_pop_head(&worker->waiting);

		if (!task) {
			pthread_cond_wait(&worker->has_work, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		task->run(task->job);
		pthread_mutex_lock(&worker->lock);
		g_queue_push_tail(&worker->finished, task);
		pthread_cond_signal(&worker->has_finished);
		eventfd_write(worker->finished_fd, 1);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

static void hand_back(void *data)
{
	Worker *worker = data;
	eventfd_t count;

	eventfd_read(worker->finished_fd, &count);
	for (;;) {
		pthread_mutex_lock(&worker->lock);
		g_autofree Task *task = g_queue_pop_head(&worker->finished);
		pthread_mutex_unlock(&worker->lock);

		if (!task)
			return;
		worker->backlog--;
		if (task->done)
			task->done(task->job);
	}
}

Worker *worker_new(GMainContext *context, unsigned max_threads)
{
	Worker *worker = g_new0(Worker, 1);

	worker->threads = g_array_new(FALSE, FALSE, sizeof(pthread_t));
	worker->max_threads = max_threads;
	worker->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	worker->finished_watch = loop_watch(context, worker->finished_fd, hand_back, worker);
	pthread_mutex_init(&worker->lock, NULL);
	pthread_cond_init(&worker->has_work, NULL);
	pthread_cond_init(&worker->has_finished, NULL);
	return worker;
}

void worker_free(Worker *worker)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_broadcast(&worker->has_work);
	pthread_mutex_unlock(&worker->lock);
	for (guint i = 0; i < worker->threads->len; i++)
		pthread_join(g_array_index(worker->threads, pthread_t, i), NULL);
	hand_back(worker);
	loop_cancel(&worker->finished_watch);
	close(worker->finished_fd);
	g_array_unref(worker->threads);
	pthread_cond_destroy(&worker->has_work);
	pthread_cond_destroy(&worker->has_finished);
	pthread_mutex_destroy(&worker->lock);
	g_free(worker);
}

void worker_submit(Worker *worker, WorkerStep *run, WorkerStep *done, void *job)
{
	Task task = {.run = run, .done = done, .job = job};
	pthread_t thread;

	worker->backlog++;
	if (worker->threads->len < MIN(worker->backlog, worker->max_threads)) {
		if (pthread_create(&thread, NULL, work, worker) == 0)
			g_array_append_val(worker->threads, thread);
		else if (worker->threads->len == 0)
			g_error("cannot start a thread");
	}
	pthread_mutex_lock(&worker->lock);
	g_queue_push_tail(&worker->waiting, g_memdup2(&task, sizeof(task)));
	pthread_cond_signal(&worker->has_work);
	pthread_mutex_unlock(&worker->lock);
}

void worker_hurry(Worker *worker, const void *job)
{
	pthread_mutex_lock(&worker->lock);
	for (GList *link = worker->waiting.head; link; link = link->next) {
		if (((Task *)link->data)->job == job) {
			g_queue_unlink(&worker->waiting, link);
			g_queue_push_head_link(&worker->waiting, link);
			break;
		}
	}
	pthread_mutex_unlock(&worker->lock);
}

void worker_wait(Worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	while (worker->finished.length < worker->backlog)
		pthread_cond_wait(&worker->has_finished, &worker->lock);
	pthread_mutex_unlock(&worker->lock);
}

unsigned worker_backlog(const Worker *worker)
{
	return worker->backlog;
}
