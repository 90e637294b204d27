#include "engine/results/threads.h"

#include "engine/system/arrays.h"

GArray *threads_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(Thread));
}

void thread_time_add(ThreadTime *sum, const ThreadTime *more)
{
	sum->running_ns += more->running_ns;
	sum->waiting_ns += more->waiting_ns;
	sum->blocked_ns += more->blocked_ns;
}

uint64_t thread_time_ns(const ThreadTime *time)
{
	return time->running_ns + time->waiting_ns + time->blocked_ns;
}

static const Metric STATES[] = {METRIC_RUNNING_NS, METRIC_WAITING_NS, METRIC_BLOCKED_NS};

static uint64_t *figure_of(ThreadTime *time, Metric state)
{
	return state == METRIC_RUNNING_NS   ? &time->running_ns
	       : state == METRIC_WAITING_NS ? &time->waiting_ns
	                                    : &time->blocked_ns;
}

void thread_add_rows(const Thread *thread, const ThreadTime *time, GArray *rows)
{
	RowKey key = {profile_owner(PROFILE_THREADS),
	              .item = (int64_t)((uint64_t)thread->pid << 32 | thread->tid), .label = thread->name};
	ThreadTime figures = *time;

	for (size_t i = 0; i < G_N_ELEMENTS(STATES); i++) {
		key.metric = STATES[i];
		rows_add_count(rows, key, MIN(*figure_of(&figures, key.metric), INT64_MAX));
	}
}

static int compare_threads(const void *left, const void *right)
{
	const Thread *a = left;
	const Thread *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->name, b->name);
}

/* One Thread for each row. */
static void list_rows(GArray *threads, const GArray *rows, bool are_recent)
{
	for (size_t i = 0; i < G_N_ELEMENTS(STATES); i++) {
		ROWS_FOREACH (row, rows_select(rows, profile_owner(PROFILE_THREADS), STATES[i])) {
			Thread thread = {row->key.label ?: "", .pid = (uint64_t)row->key.item >> 32,
			                 .tid = (uint32_t)row->key.item};

			*figure_of(are_recent ? &thread.recent : &thread.total, STATES[i]) = MAX(row->cell.count, 0);
			g_array_append_val(threads, thread);
		}
	}
}

GArray *threads_of_rows(const GArray *total, const GArray *recent)
{
	g_autoptr(GArray) parts = threads_new();
	GArray *threads = threads_new();
	Thread *last = NULL;

	list_rows(parts, total, false);
	list_rows(parts, recent, true);
	g_array_sort(parts, compare_threads);
	ARRAY_FOREACH (const Thread, part, parts) {
		if (last && compare_threads(last, part) == 0) {
			thread_time_add(&last->total, &part->total);
			thread_time_add(&last->recent, &part->recent);
		} else {
			g_array_append_vals(threads, part, 1);
			last = &g_array_index(threads, Thread, threads->len - 1);
		}
	}
	return threads;
}

Load threads_load(const Snapshot *snapshot, bool recent)
{
	const Threads *threads = &snapshot->threads;
	uint64_t watched_ns = recent ? threads->recent_watched_ns : threads->watched_ns;
	ThreadTime all = {0};

	ARRAY_FOREACH (const Thread, thread, threads->list)
		thread_time_add(&all, recent ? &thread->recent : &thread->total);
	if (!watched_ns || !thread_time_ns(&all))
		return (Load){0};
	return (Load){true, (double)all.running_ns / (double)watched_ns,
	              (double)all.blocked_ns / (double)thread_time_ns(&all)};
}
