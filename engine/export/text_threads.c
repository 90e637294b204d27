/* The table of threads in a text report. */
#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/results/threads.h"
#include "engine/system/arrays.h"

#define NAMES_EACH_INTERVAL 10

static void add_group(Table *table, const ThreadGroup *group, uint64_t watched_ns)
{
	const ThreadTime *time = &group->time;
	uint64_t all_ns = thread_time_ns(time);
	g_autofree char *title = thread_group_title(group);
	g_autofree char *wait = group->waits ? wait_describe(&g_array_index(group->waits, Wait, 0)) : NULL;

	table_add(table, title, group->tid ? units_exact(group->tid).text : NULL,
	          units_percent((double)time->running_ns / (double)MAX(watched_ns, 1)).text,
	          units_share(time->running_ns, all_ns).text, units_share(time->waiting_ns, all_ns).text,
	          units_share(time->blocked_ns, all_ns).text, wait, wait && !group->is_exact ? "sampled" : NULL);
}

void text_write_threads(const Page *page)
{
	const Threads *threads = &page->snapshot->threads;
	g_autoptr(GArray) groups = thread_groups_new(page->snapshot, (ThreadQuery){.recent = page->recent});
	g_autoptr(Table) table = table_new("lrrrrrll");
	Load load = threads_load(page->snapshot, page->recent);
	guint listed = page->recent ? MIN(groups->len, NAMES_EACH_INTERVAL) : groups->len;

	if (!load.is_known)
		return;
	fprintf(page->out, "\nThreads: %s of one CPU, and blocked for %s of their time\n",
	        units_percent(load.cpu).text, units_percent(load.blocked).text);
	table_add(table, "name", "tid", "cpu", "run", "queue", "blocked", "mostly in");
	for (guint i = 0; i < listed; i++)
		add_group(table, &g_array_index(groups, ThreadGroup, i),
		          page->recent ? threads->recent_watched_ns : threads->watched_ns);
	table_write(table, "  ", page->out);
	if (listed < groups->len)
		fprintf(page->out, "  ... and %u more names\n", groups->len - listed);
}
