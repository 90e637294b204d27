#include "engine/kernel/attachments.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "engine/kernel/mechanisms.h"
#include "symbols/error.h"
#include "symbols/processor/processor.h"

/* Only trampolines never miss a return, but each takes as long to attach as thousands of multi-kprobes. */
#define FEW_FUNCTIONS 8
#define ROWS_BYTES (sizeof(struct kernel_site) * KERNEL_SITES_MAX)

/* Attachments that share their links. */
typedef struct {
	Mechanism mechanism;
	LinkPair links;
	GHashTable *attachments;
	bool has_lost_attachments;
} Batch;

struct Attachment {
	AttachmentRequest request; /* its name is interned */
	uint32_t site;
	uint32_t generation;
	unsigned holds;
	Batch *batch;
	GError *failure;
};

/* Sites are never reused, so a link that is still on its way out cannot be taken for another place. */
struct Attachments {
	Closer *closer;
	Mechanisms *mechanisms;
	volatile struct kernel_site *rows;
	GHashTable *sites; /* by place */
	GPtrArray *newest; /* Attachment or NULL, by site */
	GPtrArray *waiting;
	GHashTable *batches;
	uint32_t generation;
};

static void close_links(const Attachments *attachments, LinkPair links)
{
	if (links.entry >= 0)
		closer_take_fd(attachments->closer, links.entry);
	if (links.exit >= 0)
		closer_take_fd(attachments->closer, links.exit);
}

static void retire(Attachments *attachments, Batch *batch)
{
	g_hash_table_remove(attachments->batches, batch);
	close_links(attachments, batch->links);
	g_hash_table_unref(batch->attachments);
	g_free(batch);
}

Attachments *attachments_new(Programs *programs, Closer *closer, GError **error)
{
	Attachments attachments = {.closer = closer, .mechanisms = mechanisms_new(programs, error)};

	if (!attachments.mechanisms)
		return NULL;
	attachments.rows =
		mmap(NULL, ROWS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, programs_map(programs, "kernel_sites"), 0);
	if (attachments.rows == MAP_FAILED) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "there is no memory for the table of kernel points");
		mechanisms_free(attachments.mechanisms);
		return NULL;
	}
	attachments.sites = g_hash_table_new(NULL, NULL);
	attachments.newest = g_ptr_array_new();
	attachments.waiting = g_ptr_array_new();
	attachments.batches = g_hash_table_new(NULL, NULL);
	return g_memdup2(&attachments, sizeof(attachments));
}

void attachments_free(Attachments *attachments)
{
	if (!attachments)
		return;
	attachments_commit(attachments);
	g_hash_table_unref(attachments->batches);
	g_ptr_array_unref(attachments->waiting);
	g_ptr_array_unref(attachments->newest);
	g_hash_table_unref(attachments->sites);
	munmap((void *)attachments->rows, ROWS_BYTES);
	mechanisms_free(attachments->mechanisms);
	g_free(attachments);
}

static uint64_t place_of(const AttachmentRequest *request)
{
	return request->tracepoint ?: request->address;
}

static void fill_row(volatile struct kernel_site *row, const AttachmentRequest *request)
{
	row->address = request->address;
	row->switches_tasks = request->switches_tasks;
	for (int i = 0; i < TASK_FIELDS; i++)
		row->task_fields[i] = request->task_fields[i];
	for (int i = 0; i < TRAMPOLINE_ARGUMENTS; i++)
		row->argument_registers[i] = processor_facts()->c.arguments[i];
	row->result_register = processor_facts()->c.results[0];
}

static bool serves(const Attachment *attachment, const AttachmentRequest *request)
{
	return attachment && attachment->batch && attachment->request.with_return == request->with_return &&
	       attachment->request.module_stamp == request->module_stamp &&
	       (attachment->batch->mechanism != MECHANISM_TRAMPOLINE || request->trampoline_name);
}

Attachment *attachments_hold(Attachments *attachments, const AttachmentRequest *request, GError **error)
{
	void *place = GSIZE_TO_POINTER(place_of(request));

	if (!g_hash_table_contains(attachments->sites, place)) {
		if (attachments->newest->len == KERNEL_SITES_MAX) {
			g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
			            "all %d kernel sites have been used: choose the target again to start afresh",
			            KERNEL_SITES_MAX);
			return NULL;
		}
		g_hash_table_insert(attachments->sites, place, GUINT_TO_POINTER(attachments->newest->len));
		g_ptr_array_add(attachments->newest, NULL);
	}

	uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(attachments->sites, place));
	Attachment *attachment = attachments->newest->pdata[site];

	if (!serves(attachment, request)) {
		attachment = attachments->newest->pdata[site] = g_new(Attachment, 1);
		*attachment = (Attachment){.request = *request, .site = site};
		attachment->request.trampoline_name = g_intern_string(request->trampoline_name);
		fill_row(&attachments->rows[site], request);
		g_ptr_array_add(attachments->waiting, attachment);
	}
	attachment->holds++;
	return attachment;
}

void attachments_release(Attachments *attachments, Attachment *attachment)
{
	if (--attachment->holds > 0)
		return;
	if (attachment->batch) {
		g_hash_table_remove(attachment->batch->attachments, attachment);
		attachment->batch->has_lost_attachments = true;
	}
	if (attachments->newest->pdata[attachment->site] == attachment)
		attachments->newest->pdata[attachment->site] = NULL;
	g_ptr_array_remove(attachments->waiting, attachment);
	g_clear_error(&attachment->failure);
	g_free(attachment);
}

/* An attachment that counts at its site goes on doing so. */
static void join(Attachments *attachments, Batch *batch, Attachment *attachment)
{
	volatile struct kernel_site *row = &attachments->rows[attachment->site];

	if (attachment->batch && row->generation == attachment->generation)
		row->generation = attachments->generation;
	g_clear_error(&attachment->failure);
	g_hash_table_add(batch->attachments, attachment);
	attachment->batch = batch;
	attachment->generation = attachments->generation;
}

/* All of them, which agree on the return, or none. */
static bool link_together(Attachments *attachments, Mechanism mechanism, Attachment **members, guint count,
                          GError **error)
{
	g_autofree uint64_t *places = g_new(uint64_t, count), *cookies = g_new(uint64_t, count);
	LinkRequest request = {mechanism, members[0]->request.with_return,    count, places,
	                       cookies,   members[0]->request.trampoline_name};
	LinkPair links;

	attachments->generation++;
	for (guint i = 0; i < count; i++) {
		places[i] = place_of(&members[i]->request);
		cookies[i] = (uint64_t)attachments->generation << KERNEL_COOKIE_GENERATION_SHIFT | members[i]->site;
	}
	if (!mechanisms_link(attachments->mechanisms, &request, &links, error)) {
		close_links(attachments, links);
		return false;
	}

	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){mechanism, links, g_hash_table_new(NULL, NULL), false};
	g_hash_table_add(attachments->batches, batch);
	for (guint i = 0; i < count; i++)
		join(attachments, batch, members[i]);
	return true;
}

/* One refusal fails a whole multi link, and does not say whose it was. */
static void link_those_taken(Attachments *attachments, Mechanism mechanism, Attachment **members, guint count)
{
	if (count == 1) {
		g_clear_error(&members[0]->failure);
		link_together(attachments, mechanism, members, 1, &members[0]->failure);
	} else if (count > 1 && (mechanism != MECHANISM_MULTI_KPROBE ||
	                         !link_together(attachments, mechanism, members, count, NULL))) {
		link_those_taken(attachments, mechanism, members, count / 2);
		link_those_taken(attachments, mechanism, members + count / 2, count - count / 2);
	}
}

static GPtrArray *still_waiting_for(const Attachments *attachments, Mechanism mechanism, bool with_return)
{
	GPtrArray *members = g_ptr_array_new();

	for (guint i = 0; i < attachments->waiting->len; i++) {
		Attachment *attachment = attachments->waiting->pdata[i];

		if (!attachment->batch && attachment->request.with_return == with_return &&
		    !attachment->request.tracepoint == (mechanism != MECHANISM_TRACEPOINT) &&
		    (mechanism != MECHANISM_TRAMPOLINE || attachment->request.trampoline_name))
			g_ptr_array_add(members, attachment);
	}
	return members;
}

static void link_waiting(Attachments *attachments)
{
	static const struct {
		Mechanism mechanism;
		bool with_return;
		guint most;
	} attempts[] = {
		{MECHANISM_TRACEPOINT, false, G_MAXUINT},  {MECHANISM_TRAMPOLINE, true, FEW_FUNCTIONS},
		{MECHANISM_MULTI_KPROBE, true, G_MAXUINT}, {MECHANISM_MULTI_KPROBE, false, G_MAXUINT},
		{MECHANISM_KPROBE, true, G_MAXUINT},       {MECHANISM_KPROBE, false, G_MAXUINT},
		{MECHANISM_TRAMPOLINE, true, G_MAXUINT},   {MECHANISM_TRAMPOLINE, false, G_MAXUINT},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(attempts); i++) {
		g_autoptr(GPtrArray) members =
			still_waiting_for(attachments, attempts[i].mechanism, attempts[i].with_return);

		if (members->len > 0 && members->len <= attempts[i].most &&
		    mechanism_is_available(attempts[i].mechanism))
			link_those_taken(attachments, attempts[i].mechanism, (Attachment **)members->pdata, members->len);
	}
	g_ptr_array_set_size(attachments->waiting, 0);
}

/* A multi link cannot drop one function, so the others move to a new one. Failing that, it stays muted. */
static void shed_lost_attachments(Attachments *attachments, Batch *batch)
{
	guint count;
	g_autofree Attachment **members =
		(Attachment **)g_hash_table_get_keys_as_array(batch->attachments, &count);

	batch->has_lost_attachments = false;
	if (count == 0 || link_together(attachments, batch->mechanism, members, count, NULL))
		retire(attachments, batch);
}

void attachments_commit(Attachments *attachments)
{
	g_autofree Batch **batches = (Batch **)g_hash_table_get_keys_as_array(attachments->batches, NULL);

	link_waiting(attachments);
	for (Batch **batch = batches; *batch; batch++)
		if ((*batch)->has_lost_attachments)
			shed_lost_attachments(attachments, *batch);
}

uint32_t attachment_site(const Attachment *attachment)
{
	return attachment->site;
}

const char *attachment_failure(const Attachment *attachment)
{
	if (attachment->batch)
		return NULL;
	return attachment->failure
	           ? attachment->failure->message
	           : "fentry cannot probe this function or read those values, and this kernel has no "
	             "kprobes: see probetop --doctor";
}

const char *attachment_mechanism(const Attachment *attachment)
{
	return mechanism_name(attachment->batch->mechanism, attachment->request.with_return);
}

/* In the order in which no call is opened by a link that will not close it. */
void attachments_set_hook(Attachments *attachments, const Attachment *attachment, union hook hook)
{
	volatile struct kernel_site *row = &attachments->rows[attachment->site];

	if (!(hook.flags & HOOK_OPENS_CALL))
		row->hook.bits = hook.bits;
	atomic_thread_fence(memory_order_release);
	row->generation = attachment->generation;
	atomic_thread_fence(memory_order_release);
	row->hook.bits = hook.bits;
}

uint64_t attachments_count_skipped(const Attachments *attachments)
{
	return mechanisms_count_skipped(attachments->mechanisms);
}
