/*
 * Goes on comparing the links with the processes, which may patch, move or reload their code at any time.
 * Links follow what is found, and whatever may have cost a hit is reported.
 */
#include "engine/links/links_parts.h"

#include <time.h>

#include "engine/system/loop.h"

#define PERIOD_NS (200 * NS_PER_MS)
#define WAITING_PERIOD_NS (20 * NS_PER_MS)
/* After each turn it rests for so many times as long as the turn took. */
#define REST_FACTOR 700
#define WAITING_REST_FACTOR 100
#define LONGEST_REST_NS (10 * NS_PER_SECOND)
#define TURN_NS (2 * NS_PER_MS)
#define LAST_TURN_NS (200 * NS_PER_MS)
#define SWEEP_PERIOD_NS NS_PER_SECOND

G_STATIC_ASSERT(FINDINGS <= 8 * sizeof(FindingSet));

static void *trouble_key(const Address *address, Finding finding)
{
	return GUINT_TO_POINTER((guint)address->code.image->id * FINDINGS + finding);
}

void links_add_trouble(Links *links, Address *address, Verdict verdict)
{
	if (verdict.finding <= FINDING_BREAKPOINT || address->troubles >> verdict.finding & 1)
		return;
	address->troubles |= 1U << verdict.finding;
	links->has_new_troubles = true;
	g_hash_table_insert(links->trouble_texts, trouble_key(address, verdict.finding),
	                    finding_describe(verdict.finding, verdict.pid));
}

static const char *trouble_text(const Links *links, const Address *address, Finding finding)
{
	return address->troubles >> finding & 1
	           ? g_hash_table_lookup(links->trouble_texts, trouble_key(address, finding))
	           : NULL;
}

void link_set_list_troubles(const LinkSet *set, uint32_t id, GPtrArray *texts)
{
	const Address *address = g_hash_table_lookup(set->addresses, GUINT_TO_POINTER(id));

	for (Finding finding = 0; address->troubles >> finding; finding++) {
		const char *text = trouble_text(set->links, address, finding);

		if (text && !g_ptr_array_find(texts, text, NULL))
			g_ptr_array_add(texts, (void *)text);
	}
}

static void collect_untold(Links *links, const Address *address, GPtrArray *warnings)
{
	for (Finding finding = 0; !address->failure && address->troubles >> finding; finding++) {
		const char *text = trouble_text(links, address, finding);

		if (text && g_hash_table_add(links->told, trouble_key(address, finding)))
			g_ptr_array_add(warnings, g_strdup_printf("a probe in %s: %s",
			                                          module_facts(address->code.image->module)->name, text));
	}
}

void links_report_troubles(Links *links)
{
	if (!links->has_new_troubles)
		return;

	g_autoptr(GPtrArray) batches = links_list_batches(links);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	links->has_new_troubles = false;
	for (guint i = 0; i < batches->len; i++) {
		const GPtrArray *addresses = ((const Batch *)batches->pdata[i])->addresses;

		for (guint j = 0; j < addresses->len; j++)
			collect_untold(links, addresses->pdata[j], warnings);
	}
	links->options.on_trouble(links->options.data, warnings);
}

void links_add_batch_trouble(Links *links, const Batch *batch, Verdict verdict, uint64_t from, uint64_t to)
{
	for (guint i = 0; i < batch->addresses->len; i++) {
		Address *address = batch->addresses->pdata[i];

		if (address->code.offset >= from && address->code.offset < to)
			links_add_trouble(links, address, verdict);
	}
}

int links_update_process(Links *links, const LinkedProcess *process, bool anew)
{
	g_autoptr(GPtrArray) batches = links_list_batches(links);
	g_autoptr(Inspection) inspection = inspection_new(links->options.scope, process);
	int failure = 0;

	if (batches->len == 0 || (!anew && inspection_is_blind(inspection)))
		return 0;
	for (guint i = 0; i < batches->len; i++) {
		int one = batch_link(batches->pdata[i], process, inspection, anew);

		if (one)
			links_add_batch_trouble(links, batches->pdata[i], (Verdict){FINDING_LINK_REFUSED, process->pid},
			                        0, UINT64_MAX);
		failure = one ?: failure;
	}
	inspection_renew(inspection);
	for (guint i = 0; i < batches->len; i++)
		batch_record(batches->pdata[i], process, inspection);
	links_report_troubles(links);
	return failure;
}

/* A change is acted on only if a second look shows it too, since the first may have met an exec or a dlclose.
 */
void links_audit_process(Links *links, uint32_t pid)
{
	const LinkedProcess *process = g_hash_table_lookup(links->processes, GUINT_TO_POINTER(pid));

	if (!process)
		return;

	g_autoptr(GPtrArray) batches = links_list_batches(links);
	g_autoptr(Inspection) inspection = inspection_new(links->options.scope, process);
	bool has_changed = false;

	for (guint i = 0; i < batches->len && !has_changed; i++)
		has_changed = batch_has_changed(batches->pdata[i], process, inspection);
	if (has_changed)
		links_update_process(links, process, false);
}

void links_note_file_state(void *data, Image *image)
{
	Links *links = data;
	GHashTableIter processes;
	void *process;

	/* A link for the file must go even if the target has no process left. */
	links_step_back(links, image);
	g_hash_table_iter_init(&processes, links->processes);
	while (g_hash_table_iter_next(&processes, NULL, &process))
		links_update_process(links, process, false);
}

void links_note_writable(Links *links, uint32_t pid, const Image *image, uint64_t offset, uint64_t length)
{
	g_autoptr(GPtrArray) batches = links_list_batches(links);

	for (guint i = 0; i < batches->len; i++)
		if (((const Batch *)batches->pdata[i])->image == image)
			links_add_batch_trouble(links, batches->pdata[i], (Verdict){FINDING_MADE_WRITABLE, pid}, offset,
			                        offset + length);
	links_report_troubles(links);
}

bool links_await_loading(const Links *links, uint32_t pid, const Image *image)
{
	g_autoptr(GPtrArray) batches = links_list_batches(links);

	for (guint i = 0; i < batches->len; i++) {
		const Batch *batch = batches->pdata[i];

		if ((!image || batch->image == image) && batch_has_finding(batch, pid, FINDING_LOADING))
			return true;
	}
	return false;
}

/*
 * A child that is not followed inherits the breakpoints, and a multi link never asks the kernel to take them
 * out. Closing any link on them does, in every process that no link is for.
 */
static void sweep_unfollowed_children(Links *links)
{
	volatile struct settings *settings = programs_settings(links->options.programs);
	GHashTableIter processes;
	void *process;

	if (!settings->has_unfollowed_child || links->mechanism != UPROBE_MULTI ||
	    closer_is_busy(links->options.closer) || loop_now_ns() - links->swept_ns < SWEEP_PERIOD_NS)
		return;
	settings->has_unfollowed_child = false;
	links->swept_ns = loop_now_ns();
	g_hash_table_iter_init(&processes, links->processes);
	if (g_hash_table_iter_next(&processes, NULL, &process))
		links_update_process(links, process, true);
}

static void begin_round(Links *links)
{
	GHashTableIter processes;
	void *pid;

	g_queue_clear(&links->unaudited);
	g_hash_table_iter_init(&processes, links->processes);
	while (g_hash_table_iter_next(&processes, &pid, NULL))
		g_queue_push_tail(&links->unaudited, pid);
}

/* Goes on with the round for so long. Whether a process that it saw waits for a file to be loaded. */
static bool take_turn(Links *links, uint64_t length_ns)
{
	uint64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + length_ns;
	bool is_waiting = false;

	leases_check(links->leases);
	claims_check(links->claims);
	while (links->unaudited.length > 0 && clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns) {
		uint32_t pid = GPOINTER_TO_UINT(g_queue_pop_head(&links->unaudited));

		links_audit_process(links, pid);
		is_waiting |= links_await_loading(links, pid, NULL);
	}
	return is_waiting;
}

static void on_timer(void *data)
{
	Links *links = data;
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (links->unaudited.length == 0)
		begin_round(links);

	bool is_waiting = take_turn(links, TURN_NS);
	uint64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	uint64_t rest_ns = is_waiting ? MAX(WAITING_PERIOD_NS, spent_ns * WAITING_REST_FACTOR)
	                              : MAX(PERIOD_NS, spent_ns * REST_FACTOR);

	sweep_unfollowed_children(links);
	links_reclaim_files(links);
	loop_cancel(&links->audit_timer);
	links->audit_timer = loop_every(links->options.context, MIN(rest_ns, LONGEST_REST_NS), on_timer, links);
}

void links_schedule_audit(Links *links)
{
	loop_cancel(&links->audit_timer);
	if (!links_are_empty(links))
		links->audit_timer = loop_every(links->options.context, WAITING_PERIOD_NS, on_timer, links);
}

void links_audit_once_more(Links *links)
{
	begin_round(links);
	take_turn(links, LAST_TURN_NS);
}
