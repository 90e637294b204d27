/*
 * Chooses between one link for a file and a link for each process, and keeps track of which it has been.
 *
 * A file's link gives way to links for each process when a stranger opens the file, or when an address turns
 * unsafe in one process. The new links are made before the file's is closed, and only then does the open go
 * ahead.
 */
#include "engine/links/links_parts.h"

#include "engine/links/shadow_stacks.h"
#include "engine/system/loop.h"
#include "symbols/hazards/code_copying.h"

#define RECLAIM_PERIOD_NS (2 * NS_PER_SECOND)

/* Such a link cannot wait for a process to load the file, or to grow old enough. */
static bool suits_any_new_process(const Batch *batch)
{
	for (guint i = 0; i < batch->addresses->len; i++)
		if (((const Address *)batch->addresses->pdata[i])->code.semaphore_needs_loader)
			return false;
	return leases_state(batch->set->links->leases, batch->image) == FILE_INTACT &&
	       !code_copying_is_possible(batch->image->module);
}

/* Without a gate it reaches any process, and so is held to the same checks as when a binary is the target. */
static bool suits_strangers(const Links *links, const Batch *batch)
{
	const LinkedProcess everyone = {.pid = EVERY_PROCESS};
	g_autoptr(Inspection) inspection = inspection_new(links->options.scope, &everyone);

	for (guint i = 0; i < batch->addresses->len; i++)
		if (((const Address *)batch->addresses->pdata[i])->code.is_call && shadow_stacks_are_possible())
			return false;
	return batch_suits(batch, &everyone, inspection);
}

static bool suits_target(const Links *links, const Batch *batch, GHashTable *inspections)
{
	GHashTableIter processes;
	void *process;

	g_hash_table_iter_init(&processes, links->processes);
	while (g_hash_table_iter_next(&processes, NULL, &process))
		if (!batch_suits(batch, process, NULL) ||
		    !batch_suits(batch, process, g_hash_table_lookup(inspections, process)))
			return false;
	return true;
}

static void tell_of_misfit(Links *links, const Batch *batch)
{
	if (g_hash_table_add(links->told, batch->image))
		notices_add(
			links->options.notices, NOTICE_WARNING,
			"--links file does not suit every process that may map %s, so some probes there have links "
			"for each process, and a new child's first calls may be missed",
			module_facts(batch->image->module)->name);
}

void links_try_file_link(Links *links, Batch *batch, GHashTable *inspections)
{
	bool is_asked_for = links->options.link_scope == LINKS_BY_FILE;

	if (links->options.link_scope == LINKS_BY_PROCESS ||
	    g_hash_table_contains(links->processes, GUINT_TO_POINTER(EVERY_PROCESS)))
		return;
	if (suits_any_new_process(batch) && (!is_asked_for || suits_strangers(links, batch))) {
		if (!claims_hold(links->claims, batch->image))
			return;
		if (suits_target(links, batch, inspections) && batch_link_file(batch))
			return;
		claims_release(links->claims, batch->image);
	}
	if (is_asked_for)
		tell_of_misfit(links, batch);
}

void links_reclaim_files(Links *links)
{
	if (!links_are_by_process(links) || links->options.link_scope != LINKS_AUTO ||
	    loop_now_ns() - links->reclaimed_ns < RECLAIM_PERIOD_NS)
		return;

	g_autoptr(GPtrArray) batches = links_list_batches(links);
	g_autoptr(GHashTable) inspections = links_inspect_all(links);

	for (guint i = 0; i < batches->len; i++)
		if (!((const Batch *)batches->pdata[i])->file_link)
			links_try_file_link(links, batches->pdata[i], inspections);
	links_note_reach(links);
	links->reclaimed_ns = loop_now_ns();
}

void links_step_back(void *data, Image *image)
{
	Links *links = data;
	g_autoptr(GPtrArray) batches = links_list_batches(links);

	for (guint i = 0; i < batches->len; i++)
		if (((const Batch *)batches->pdata[i])->image == image)
			batch_step_back(batches->pdata[i]);
	links_report_troubles(links);
}

void links_note_reach(Links *links)
{
	g_autoptr(GPtrArray) batches = links_list_batches(links);
	bool are_by_process = false;

	for (guint i = 0; i < batches->len; i++)
		are_by_process |= !((const Batch *)batches->pdata[i])->file_link;
	if (are_by_process && !links_are_by_process(links))
		links->by_process = (TimeRange){loop_now_ns(), UINT64_MAX};
	else if (!are_by_process && links_are_by_process(links))
		links->by_process.to_ns = loop_now_ns();
}

bool links_are_by_process(const Links *links)
{
	return links->by_process.to_ns == UINT64_MAX;
}

uint64_t links_time_by_process(const Links *links, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t end_ns = MIN(to_ns, links->by_process.to_ns);

	return end_ns - MIN(end_ns, MAX(from_ns, links->by_process.from_ns));
}

void links_explain_missed_child(Links *links)
{
	g_autoptr(GPtrArray) batches = links_list_batches(links);

	for (guint i = 0; i < batches->len; i++)
		claims_explain_refusal(links->claims, ((const Batch *)batches->pdata[i])->image);
}
