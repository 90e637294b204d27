#include "engine/kernel/attachments.h"

#include <stdatomic.h>

#include "engine/kernel/mechanisms.h"
#include "symbols/error.h"
#include "symbols/processor/processor.h"

/* Only trampolines can await any number of returns, but each takes as long to attach as thousands of
 * multi-kprobes. */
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
	uint32_t lane;
	Attachment *carrier; /* of a tracepoint's lane: what holds the link that its lanes share */
	uint32_t generation;
	unsigned holds;
	Batch *batch;
	GError *failure;
};

/* Sites are never reused, so a link that is still on its way out cannot be taken for another place. */
struct Attachments {
	Programs *programs;
	Closer *closer;
	Progress *progress;
	Mechanisms *mechanisms;
	volatile struct kernel_site *rows;
	GHashTable *sites[KERNEL_LANES]; /* by place */
	GPtrArray *newest;               /* Attachment or NULL, by site */
	GPtrArray *waiting;
	GHashTable *batches;
	uint32_t generation;
	uint64_t skipped; /* by trampolines that are gone */
};

static void close_links(const Attachments *attachments, LinkPair links)
{
	if (links.entry >= 0)
		closer_take_fd(attachments->closer, links.entry);
	if (links.exit >= 0)
		closer_take_fd(attachments->closer, links.exit);
}

static uint64_t count_own_skipped(const Batch *batch)
{
	return batch->mechanism == MECHANISM_TRAMPOLINE ? trampoline_count_skipped(batch->links) : 0;
}

static void retire(Attachments *attachments, Batch *batch)
{
	attachments->skipped += count_own_skipped(batch);
	g_hash_table_remove(attachments->batches, batch);
	close_links(attachments, batch->links);
	g_hash_table_unref(batch->attachments);
	g_free(batch);
}

Attachments *attachments_new(Programs *programs, Closer *closer, Progress *progress, GError **error)
{
	Attachments attachments = {.programs = programs,
	                           .closer = closer,
	                           .progress = progress,
	                           .mechanisms = mechanisms_new(programs, error)};

	if (!attachments.mechanisms)
		return NULL;
	attachments.rows = map_memory(programs_map(programs, "kernel_sites"), ROWS_BYTES);
	if (!attachments.rows) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "there is no memory for the table of kernel points");
		mechanisms_free(attachments.mechanisms);
		return NULL;
	}
	for (int lane = 0; lane < KERNEL_LANES; lane++)
		attachments.sites[lane] = g_hash_table_new(NULL, NULL);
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
	for (int lane = 0; lane < KERNEL_LANES; lane++)
		g_hash_table_unref(attachments->sites[lane]);
	map_release_memory(programs_map(attachments->programs, "kernel_sites"), attachments->rows, ROWS_BYTES);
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
	row->thread_key = request->thread_key;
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

/* Finds or makes the first of `rows` sites for a place. */
static bool find_site(Attachments *attachments, const AttachmentRequest *request, uint32_t lane, guint rows,
                      uint32_t *site, GError **error)
{
	void *place = GSIZE_TO_POINTER(place_of(request));

	if (!g_hash_table_contains(attachments->sites[lane], place)) {
		if (attachments->newest->len + rows > KERNEL_SITES_MAX)
			return refuse(error, ERROR_FAILED,
			              "all %d kernel sites have been used: choose the target again to start afresh",
			              KERNEL_SITES_MAX);
		g_hash_table_insert(attachments->sites[lane], place, GUINT_TO_POINTER(attachments->newest->len));
		g_ptr_array_set_size(attachments->newest, (int)(attachments->newest->len + rows));
	}
	*site = GPOINTER_TO_UINT(g_hash_table_lookup(attachments->sites[lane], place));
	return true;
}

static Attachment *add_attachment(Attachments *attachments, const AttachmentRequest *request, uint32_t site,
                                  uint32_t lane)
{
	Attachment *attachment = attachments->newest->pdata[site] = g_new(Attachment, 1);

	*attachment = (Attachment){.request = *request, .site = site, .lane = lane};
	attachment->request.trampoline_name = g_intern_string(request->trampoline_name);
	fill_row(&attachments->rows[site], request);
	return attachment;
}

/* A tracepoint's first row is for its link, and those of its lanes follow. NULL if the lane is free. */
static Attachment *in_lane(const Attachments *attachments, const AttachmentRequest *request, uint32_t lane)
{
	void *site;

	if (!g_hash_table_lookup_extended(attachments->sites[request->tracepoint ? 0 : lane],
	                                  GSIZE_TO_POINTER(place_of(request)), NULL, &site))
		return NULL;
	return attachments->newest->pdata[GPOINTER_TO_UINT(site) + (request->tracepoint ? 1 + lane : 0)];
}

/* The user's own, or else the first free one, or else KERNEL_LANES. */
static uint32_t choose_lane(const Attachments *attachments, const AttachmentRequest *request)
{
	uint32_t free_lane = KERNEL_LANES;

	for (uint32_t lane = KERNEL_LANES; lane-- > 0;) {
		const Attachment *attachment = in_lane(attachments, request, lane);

		if (attachment && attachment->request.user == request->user)
			return lane;
		free_lane = attachment ? free_lane : lane;
	}
	return free_lane;
}

static Attachment *add_tracepoint_lane(Attachments *attachments, const AttachmentRequest *request,
                                       uint32_t first, uint32_t lane)
{
	Attachment *attachment = add_attachment(attachments, request, first + 1 + lane, lane);

	attachment->carrier = attachments->newest->pdata[first];
	if (!attachment->carrier) {
		attachment->carrier = add_attachment(attachments, request, first, 0);
		g_ptr_array_add(attachments->waiting, attachment->carrier);
	}
	attachment->carrier->holds++;
	attachments->rows[first].lanes = MAX(attachments->rows[first].lanes, lane + 1);
	return attachment;
}

Attachment *attachments_hold(Attachments *attachments, const AttachmentRequest *request, GError **error)
{
	uint32_t lane = choose_lane(attachments, request), site = 0;

	if (lane == KERNEL_LANES) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "its point has %d probes already",
		            KERNEL_LANES);
		return NULL;
	}
	if (!find_site(attachments, request, request->tracepoint ? 0 : lane,
	               request->tracepoint ? 1 + KERNEL_LANES : 1, &site, error))
		return NULL;

	Attachment *attachment = in_lane(attachments, request, lane);

	if (request->tracepoint) {
		attachment = attachment ?: add_tracepoint_lane(attachments, request, site, lane);
	} else if (!serves(attachment, request)) {
		attachment = add_attachment(attachments, request, site, lane);
		g_ptr_array_add(attachments->waiting, attachment);
	}
	attachment->holds++;
	return attachment;
}

void attachments_release(Attachments *attachments, Attachment *attachment)
{
	if (--attachment->holds > 0)
		return;
	if (attachment->carrier)
		attachments_release(attachments, attachment->carrier);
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
	if (count == 0 || progress_is_cancelled(attachments->progress))
		return;
	if (count == 1) {
		g_clear_error(&members[0]->failure);
		link_together(attachments, mechanism, members, 1, &members[0]->failure);
		progress_advance(attachments->progress, 1);
	} else if (mechanism == MECHANISM_MULTI_KPROBE &&
	           link_together(attachments, mechanism, members, count, NULL)) {
		progress_advance(attachments->progress, count);
	} else {
		link_those_taken(attachments, mechanism, members, count / 2);
		link_those_taken(attachments, mechanism, members + count / 2, count - count / 2);
	}
}

static GPtrArray *still_waiting_for(const Attachments *attachments, Mechanism mechanism, bool with_return,
                                    uint32_t lane)
{
	GPtrArray *members = g_ptr_array_new();

	for (guint i = 0; i < attachments->waiting->len; i++) {
		Attachment *attachment = attachments->waiting->pdata[i];

		if (!attachment->batch && attachment->lane == lane &&
		    attachment->request.with_return == with_return &&
		    !attachment->request.tracepoint == (mechanism != MECHANISM_TRACEPOINT) &&
		    (mechanism != MECHANISM_TRAMPOLINE || attachment->request.trampoline_name))
			g_ptr_array_add(members, attachment);
	}
	return members;
}

/* One link cannot have the same function twice. */
static void link_waiting(Attachments *attachments, uint32_t lane)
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
			still_waiting_for(attachments, attempts[i].mechanism, attempts[i].with_return, lane);

		if (members->len > 0 && members->len <= attempts[i].most &&
		    mechanism_is_available(attachments->mechanisms, attempts[i].mechanism)) {
			progress_stage(attachments->progress, "attaching", members->len);
			link_those_taken(attachments, attempts[i].mechanism, (Attachment **)members->pdata, members->len);
		}
	}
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

	for (uint32_t lane = 0; lane < KERNEL_LANES; lane++)
		link_waiting(attachments, lane);
	g_ptr_array_set_size(attachments->waiting, 0);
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
	attachment = attachment->carrier ?: attachment;
	if (attachment->batch)
		return NULL;
	return attachment->failure
	           ? attachment->failure->message
	           : "fentry cannot probe this function or read those values, and this kernel has no "
	             "kprobes: see probetop --doctor";
}

const char *attachment_mechanism(const Attachment *attachment)
{
	attachment = attachment->carrier ?: attachment;
	return mechanism_name(attachment->batch->mechanism, attachment->request.with_return);
}

/* In the order in which no call is opened by a link that will not close it. */
void attachments_set_hook(Attachments *attachments, const Attachment *attachment, union hook hook)
{
	volatile struct kernel_site *row = &attachments->rows[attachment->site];

	programs_replay(attachments->programs, REPLAY_BEFORE_CHANGE);
	if (!(hook.flags & HOOK_OPENS_CALL))
		row->hook.bits = hook.bits;
	atomic_thread_fence(memory_order_release);
	row->generation = (attachment->carrier ?: attachment)->generation;
	row->has_fired_elsewhere = false;
	atomic_thread_fence(memory_order_release);
	row->hook.bits = hook.bits;
}

/* No link is of generation 0, and returns do not ask. */
void attachments_mute_entry(Attachments *attachments, const Attachment *attachment)
{
	programs_replay(attachments->programs, REPLAY_SO_FAR);
	attachments->rows[attachment->site].generation = 0;
}

uint64_t attachments_count_skipped(const Attachments *attachments)
{
	g_autofree Batch **batches = (Batch **)g_hash_table_get_keys_as_array(attachments->batches, NULL);
	uint64_t skipped = attachments->skipped + mechanisms_count_skipped(attachments->mechanisms);

	for (Batch **batch = batches; *batch; batch++)
		skipped += count_own_skipped(*batch);
	return skipped;
}
