#include "engine/kernel/taps.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "engine/kernel/mechanisms.h"
#include "symbols/error.h"
#include "symbols/processor.h"

/* Only trampolines never miss a return, but each takes as long to attach as thousands of multi-kprobes. */
#define FEW_FUNCTIONS 8
#define ROWS_BYTES (sizeof(struct kernel_site) * KERNEL_SITES_MAX)

/* Taps that share their links. */
typedef struct {
	Mechanism mechanism;
	LinkPair links;
	GHashTable *taps;
	bool has_lost_taps;
} Batch;

struct Tap {
	TapRequest request; /* its name is interned */
	uint32_t site;
	uint32_t generation;
	unsigned holds;
	Batch *batch;
	GError *failure;
};

/* Sites are never reused, so a link that is still on its way out cannot be taken for another place. */
struct Taps {
	Closer *closer;
	Mechanisms *mechanisms;
	volatile struct kernel_site *rows;
	GHashTable *sites; /* by place */
	GPtrArray *newest; /* Tap or NULL, by site */
	GPtrArray *waiting;
	GHashTable *batches;
	uint32_t generation;
};

static void close_links(const Taps *taps, LinkPair links)
{
	if (links.entry >= 0)
		closer_take_fd(taps->closer, links.entry);
	if (links.exit >= 0)
		closer_take_fd(taps->closer, links.exit);
}

static void retire(Taps *taps, Batch *batch)
{
	g_hash_table_remove(taps->batches, batch);
	close_links(taps, batch->links);
	g_hash_table_unref(batch->taps);
	g_free(batch);
}

Taps *taps_new(Programs *programs, Closer *closer, GError **error)
{
	Taps taps = {.closer = closer, .mechanisms = mechanisms_new(programs, error)};

	if (!taps.mechanisms)
		return NULL;
	taps.rows =
		mmap(NULL, ROWS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, programs_map(programs, "kernel_sites"), 0);
	if (taps.rows == MAP_FAILED) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "there is no memory for the table of kernel points");
		mechanisms_free(taps.mechanisms);
		return NULL;
	}
	taps.sites = g_hash_table_new(NULL, NULL);
	taps.newest = g_ptr_array_new();
	taps.waiting = g_ptr_array_new();
	taps.batches = g_hash_table_new(NULL, NULL);
	return g_memdup2(&taps, sizeof(taps));
}

void taps_free(Taps *taps)
{
	if (!taps)
		return;
	taps_commit(taps);
	g_hash_table_unref(taps->batches);
	g_ptr_array_unref(taps->waiting);
	g_ptr_array_unref(taps->newest);
	g_hash_table_unref(taps->sites);
	munmap((void *)taps->rows, ROWS_BYTES);
	mechanisms_free(taps->mechanisms);
	g_free(taps);
}

static uint64_t place_of(const TapRequest *request)
{
	return request->tracepoint ?: request->address;
}

static void fill_row(volatile struct kernel_site *row, const TapRequest *request)
{
	row->address = request->address;
	row->switches_tasks = request->switches_tasks;
	for (int i = 0; i < TASK_FIELDS; i++)
		row->task_fields[i] = request->task_fields[i];
	for (int i = 0; i < TRAMPOLINE_ARGUMENTS; i++)
		row->argument_registers[i] = processor_facts()->c.arguments[i];
	row->result_register = processor_facts()->c.results[0];
}

static bool serves(const Tap *tap, const TapRequest *request)
{
	return tap && tap->batch && tap->request.with_return == request->with_return &&
	       tap->request.module_stamp == request->module_stamp &&
	       (tap->batch->mechanism != MECHANISM_TRAMPOLINE || request->trampoline_name);
}

Tap *taps_hold(Taps *taps, const TapRequest *request, GError **error)
{
	void *place = GSIZE_TO_POINTER(place_of(request));

	if (!g_hash_table_contains(taps->sites, place)) {
		if (taps->newest->len == KERNEL_SITES_MAX) {
			g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
			            "all %d kernel sites have been used: choose the target again to start afresh",
			            KERNEL_SITES_MAX);
			return NULL;
		}
		g_hash_table_insert(taps->sites, place, GUINT_TO_POINTER(taps->newest->len));
		g_ptr_array_add(taps->newest, NULL);
	}

	uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(taps->sites, place));
	Tap *tap = taps->newest->pdata[site];

	if (!serves(tap, request)) {
		tap = taps->newest->pdata[site] = g_new(Tap, 1);
		*tap = (Tap){.request = *request, .site = site};
		tap->request.trampoline_name = g_intern_string(request->trampoline_name);
		fill_row(&taps->rows[site], request);
		g_ptr_array_add(taps->waiting, tap);
	}
	tap->holds++;
	return tap;
}

void taps_release(Taps *taps, Tap *tap)
{
	if (--tap->holds > 0)
		return;
	if (tap->batch) {
		g_hash_table_remove(tap->batch->taps, tap);
		tap->batch->has_lost_taps = true;
	}
	if (taps->newest->pdata[tap->site] == tap)
		taps->newest->pdata[tap->site] = NULL;
	g_ptr_array_remove(taps->waiting, tap);
	g_clear_error(&tap->failure);
	g_free(tap);
}

/* A tap that counts at its site goes on doing so. */
static void join(Taps *taps, Batch *batch, Tap *tap)
{
	volatile struct kernel_site *row = &taps->rows[tap->site];

	if (tap->batch && row->generation == tap->generation)
		row->generation = taps->generation;
	g_clear_error(&tap->failure);
	g_hash_table_add(batch->taps, tap);
	tap->batch = batch;
	tap->generation = taps->generation;
}

/* All of them, which agree on the return, or none. */
static bool link_together(Taps *taps, Mechanism mechanism, Tap **members, guint count, GError **error)
{
	g_autofree uint64_t *places = g_new(uint64_t, count), *cookies = g_new(uint64_t, count);
	LinkRequest request = {mechanism, members[0]->request.with_return,    count, places,
	                       cookies,   members[0]->request.trampoline_name};
	LinkPair links;

	taps->generation++;
	for (guint i = 0; i < count; i++) {
		places[i] = place_of(&members[i]->request);
		cookies[i] = (uint64_t)taps->generation << KERNEL_COOKIE_GENERATION_SHIFT | members[i]->site;
	}
	if (!mechanisms_link(taps->mechanisms, &request, &links, error)) {
		close_links(taps, links);
		return false;
	}

	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){mechanism, links, g_hash_table_new(NULL, NULL), false};
	g_hash_table_add(taps->batches, batch);
	for (guint i = 0; i < count; i++)
		join(taps, batch, members[i]);
	return true;
}

/* One refusal fails a whole multi link, and does not say whose it was. */
static void link_those_taken(Taps *taps, Mechanism mechanism, Tap **members, guint count)
{
	if (count == 1) {
		g_clear_error(&members[0]->failure);
		link_together(taps, mechanism, members, 1, &members[0]->failure);
	} else if (count > 1 && (mechanism != MECHANISM_MULTI_KPROBE ||
	                         !link_together(taps, mechanism, members, count, NULL))) {
		link_those_taken(taps, mechanism, members, count / 2);
		link_those_taken(taps, mechanism, members + count / 2, count - count / 2);
	}
}

static GPtrArray *still_waiting_for(const Taps *taps, Mechanism mechanism, bool with_return)
{
	GPtrArray *members = g_ptr_array_new();

	for (guint i = 0; i < taps->waiting->len; i++) {
		Tap *tap = taps->waiting->pdata[i];

		if (!tap->batch && tap->request.with_return == with_return &&
		    !tap->request.tracepoint == (mechanism != MECHANISM_TRACEPOINT) &&
		    (mechanism != MECHANISM_TRAMPOLINE || tap->request.trampoline_name))
			g_ptr_array_add(members, tap);
	}
	return members;
}

static void link_waiting(Taps *taps)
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
			still_waiting_for(taps, attempts[i].mechanism, attempts[i].with_return);

		if (members->len > 0 && members->len <= attempts[i].most &&
		    mechanism_is_available(attempts[i].mechanism))
			link_those_taken(taps, attempts[i].mechanism, (Tap **)members->pdata, members->len);
	}
	g_ptr_array_set_size(taps->waiting, 0);
}

/* A multi link cannot drop one function, so the others move to a new one. Failing that, it stays muted. */
static void shed_lost_taps(Taps *taps, Batch *batch)
{
	guint count;
	g_autofree Tap **members = (Tap **)g_hash_table_get_keys_as_array(batch->taps, &count);

	batch->has_lost_taps = false;
	if (count == 0 || link_together(taps, batch->mechanism, members, count, NULL))
		retire(taps, batch);
}

void taps_commit(Taps *taps)
{
	g_autofree Batch **batches = (Batch **)g_hash_table_get_keys_as_array(taps->batches, NULL);

	link_waiting(taps);
	for (Batch **batch = batches; *batch; batch++)
		if ((*batch)->has_lost_taps)
			shed_lost_taps(taps, *batch);
}

uint32_t tap_site(const Tap *tap)
{
	return tap->site;
}

const char *tap_failure(const Tap *tap)
{
	if (tap->batch)
		return NULL;
	return tap->failure ? tap->failure->message
	                    : "fentry cannot probe this function or read those values, and this kernel has no "
	                      "kprobes: see probetop --doctor";
}

const char *tap_mechanism(const Tap *tap)
{
	return mechanism_name(tap->batch->mechanism, tap->request.with_return);
}

/* In the order in which no call is opened by a link that will not close it. */
void taps_set_hook(Taps *taps, const Tap *tap, union hook hook)
{
	volatile struct kernel_site *row = &taps->rows[tap->site];

	if (!(hook.flags & HOOK_OPENS_CALL))
		row->hook.bits = hook.bits;
	atomic_thread_fence(memory_order_release);
	row->generation = tap->generation;
	atomic_thread_fence(memory_order_release);
	row->hook.bits = hook.bits;
}

uint64_t taps_count_skipped(const Taps *taps)
{
	return mechanisms_count_skipped(taps->mechanisms);
}
