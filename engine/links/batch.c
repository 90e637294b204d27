/* Links one batch of addresses for its whole file, or in each process without those that would harm it. */
#include "engine/links/links_parts.h"

#include <errno.h>

typedef struct {
	Verdict verdict;
	bool is_linked;
	bool was_missing; /* its breakpoint, before the link was made again */
} AddressState;

/* A batch in one process. */
typedef struct {
	const Batch *batch;
	UprobeLink *link; /* NULL if it has no address, or the batch has a link for its file */
	AddressState states[];
} Placement;

static Address *address_at(const Batch *batch, guint index)
{
	return batch->addresses->pdata[index];
}

static void *key_of(const Address *address)
{
	return image_address_key(address->code.image, address->code.address);
}

static void count_breakpoints(const Placement *placement, int change)
{
	GHashTable *counts = placement->batch->set->links->breakpoints;

	for (guint i = 0; i < placement->batch->addresses->len; i++) {
		void *key = key_of(address_at(placement->batch, i));

		if (placement->states[i].is_linked)
			g_hash_table_insert(counts, key,
			                    GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + change));
	}
}

static void placement_free(void *data)
{
	Placement *placement = data;

	count_breakpoints(placement, -1);
	g_clear_pointer(&placement->link, uprobe_link_retire);
	g_free(placement);
}

Batch *batch_new(LinkSet *set, Address **addresses, guint count)
{
	Batch *batch = g_new(Batch, 1);

	*batch = (Batch){
		.set = set,
		.image = addresses[0]->code.image,
		.addresses = g_ptr_array_sized_new(count),
		.by_pid = g_hash_table_new_full(NULL, NULL, NULL, placement_free),
	};
	for (guint i = 0; i < count; i++)
		g_ptr_array_add(batch->addresses, addresses[i]);
	leases_hold(set->links->leases, batch->image);
	return batch;
}

static void retire_file_link(Batch *batch, UprobeLink *link)
{
	uprobe_link_retire(link);
	claims_release(batch->set->links->claims, batch->image);
}

void batch_free(Batch *batch)
{
	if (batch->file_link)
		retire_file_link(batch, batch->file_link);
	g_hash_table_unref(batch->by_pid);
	g_ptr_array_unref(batch->addresses);
	leases_release(batch->set->links->leases, batch->image);
	g_free(batch);
}

static Placement *placement_in(const Batch *batch, uint32_t pid)
{
	return g_hash_table_lookup(batch->by_pid, GUINT_TO_POINTER(pid));
}

static Verdict judge(const Batch *batch, guint index, Inspection *inspection)
{
	const Links *links = batch->set->links;
	const Address *address = address_at(batch, index);
	FileState file = leases_state(links->leases, batch->image);

	if (file != FILE_INTACT)
		return (Verdict){file == FILE_OVERWRITTEN ? FINDING_FILE_OVERWRITTEN : FINDING_FILE_OPEN_FOR_WRITING,
		                 0};
	return inspection_judge(inspection, &address->code,
	                        g_hash_table_contains(links->breakpoints, key_of(address)));
}

bool batch_has_changed(const Batch *batch, const LinkedProcess *process, Inspection *inspection)
{
	const Placement *placement = placement_in(batch, process->pid);

	for (guint i = 0; placement && i < batch->addresses->len; i++)
		if (judge(batch, i, inspection).finding != placement->states[i].verdict.finding)
			return true;
	return false;
}

bool batch_suits(const Batch *batch, const LinkedProcess *process, Inspection *inspection)
{
	const Placement *placement = placement_in(batch, process->pid);

	for (guint i = 0; i < batch->addresses->len; i++)
		if (inspection ? finding_bars_link(judge(batch, i, inspection).finding)
		               : placement && !placement->states[i].is_linked)
			return false;
	return true;
}

/* Without `states`, for every address. */
static int open_link(const Batch *batch, const AddressState *states, const LinkedProcess *process,
                     UprobeLink **link)
{
	Links *links = batch->set->links;
	UprobeMechanism mechanism = process->anchor == process->pid ? links->mechanism : UPROBE_PERF;
	g_autofree uint64_t *offsets = g_new(uint64_t, batch->addresses->len);
	g_autofree uint64_t *semaphores = g_new(uint64_t, batch->addresses->len);
	g_autofree uint64_t *cookies = g_new(uint64_t, batch->addresses->len);
	UprobeRequest request = {
		.program = link_set_program(batch->set, mechanism, NULL),
		.replayed_by = batch->set->replayed_by,
		.captured_as = batch->set->captured_as,
		.mechanism = mechanism,
		.at_return = batch->set->at_return,
		.file_fd = module_facts(batch->image->module)->fd,
		.thread = process->anchor,
		.offsets = offsets,
		.semaphores = semaphores,
		.cookies = cookies,
	};

	links->generation++;
	for (guint i = 0; i < batch->addresses->len; i++) {
		const Address *address = address_at(batch, i);

		if (states && !states[i].is_linked)
			continue;
		offsets[request.count] = address->code.offset;
		semaphores[request.count] = address->code.semaphore_offset;
		cookies[request.count++] = links_cookie(links, process->pid, address->id);
	}
	if (!request.program && !request.replayed_by)
		return ENOEXEC;
	*link = request.count ? uprobe_link_open(&request, links->options.closer) : NULL;
	return request.count && !*link ? errno : 0;
}

static void begin_relinking(const Batch *batch)
{
	programs_settings(batch->set->links->options.programs)->relinking = true;
}

static void retire_own_link(G_GNUC_UNUSED void *pid, void *placement, G_GNUC_UNUSED void *data)
{
	g_clear_pointer(&((Placement *)placement)->link, uprobe_link_retire);
}

bool batch_link_file(Batch *batch)
{
	begin_relinking(batch);
	if (open_link(batch, NULL, &(LinkedProcess){.pid = EVERY_PROCESS}, &batch->file_link) != 0)
		return false;
	g_hash_table_foreach(batch->by_pid, retire_own_link, NULL);
	return true;
}

/* Each process is checked and has its own link before the file's goes, and meanwhile the newer one serves. */
void batch_step_back(Batch *batch)
{
	Links *links = batch->set->links;
	UprobeLink *link = g_steal_pointer(&batch->file_link);
	GHashTableIter processes;
	void *value;

	if (!link)
		return;
	begin_relinking(batch);
	g_hash_table_iter_init(&processes, links->processes);
	while (g_hash_table_iter_next(&processes, NULL, &value)) {
		const LinkedProcess *process = value;
		g_autoptr(Inspection) inspection = inspection_new(links->options.scope, process);

		if (batch_link(batch, process, inspection, true) != 0)
			links_add_batch_trouble(links, batch, (Verdict){FINDING_LINK_REFUSED, process->pid}, 0,
			                        UINT64_MAX);
		inspection_renew(inspection);
		batch_record(batch, process, inspection);
	}
	links_note_reach(links);
	retire_file_link(batch, link);
}

/* A new link makes the kernel write its breakpoints again. Where that has not helped, it is not repeated. */
int batch_link(Batch *batch, const LinkedProcess *process, Inspection *inspection, bool anew)
{
	const Placement *former = placement_in(batch, process->pid);
	g_autofree Placement *placement =
		g_malloc0(sizeof(Placement) + batch->addresses->len * sizeof(AddressState));
	bool differs = anew || !former;
	bool needs_own_link = false;

	placement->batch = batch;
	for (guint i = 0; i < batch->addresses->len; i++) {
		AddressState *state = &placement->states[i];
		const AddressState *before = former ? &former->states[i] : &(AddressState){0};

		state->verdict = judge(batch, i, inspection);
		state->is_linked = !finding_bars_link(state->verdict.finding);
		state->was_missing = before->is_linked && state->verdict.finding == FINDING_NO_BREAKPOINT &&
		                     before->verdict.finding != FINDING_NO_BREAKPOINT;
		differs |= state->was_missing || state->is_linked != before->is_linked;
		needs_own_link |= state->was_missing || !state->is_linked;
	}
	if (!differs)
		return 0;
	if (batch->file_link && needs_own_link) {
		batch_step_back(batch);
		return 0;
	}
	if (former && !batch->file_link)
		begin_relinking(batch);

	int failure = batch->file_link ? 0 : open_link(batch, placement->states, process, &placement->link);

	/* The former link goes in any case, since it may have an address that has become unsafe. */
	if (failure) {
		g_hash_table_remove(batch->by_pid, GUINT_TO_POINTER(process->pid));
		return failure == ESRCH ? 0 : failure;
	}
	count_breakpoints(placement, 1);
	g_hash_table_insert(batch->by_pid, GUINT_TO_POINTER(process->pid), g_steal_pointer(&placement));
	return 0;
}

void batch_record(Batch *batch, const LinkedProcess *process, Inspection *inspection)
{
	Placement *placement = placement_in(batch, process->pid);
	Links *links = batch->set->links;

	for (guint i = 0; placement && i < batch->addresses->len; i++) {
		AddressState *state = &placement->states[i];
		Verdict now = judge(batch, i, inspection);

		if (state->was_missing && now.finding == FINDING_BREAKPOINT)
			links_add_trouble(links, address_at(batch, i),
			                  (Verdict){FINDING_BREAKPOINT_LOST, state->verdict.pid});
		state->was_missing = false;
		/* What calls for another link is left for the next audit to find. */
		if (finding_bars_link(now.finding) != state->is_linked)
			state->verdict = now;
		else if (state->is_linked)
			state->verdict.finding = FINDING_NOT_LOADED;
		/* A command that has not started yet misses nothing while it waits. */
		if (state->verdict.finding != FINDING_LOADING || !(process->is_held || process->is_paused))
			links_add_trouble(links, address_at(batch, i), state->verdict);
	}
}

bool batch_has_finding(const Batch *batch, uint32_t pid, Finding finding)
{
	const Placement *placement = placement_in(batch, pid);

	for (guint i = 0; placement && i < batch->addresses->len; i++)
		if (placement->states[i].verdict.finding == finding)
			return true;
	return false;
}

char *batch_explain_failure(const Batch *batch, guint index)
{
	Verdict verdict = {.finding = FINDING_NOT_LOADED};
	GHashTableIter placements;
	void *pid, *placement;

	g_hash_table_iter_init(&placements, batch->by_pid);
	while (g_hash_table_iter_next(&placements, &pid, &placement)) {
		const AddressState *state = &((const Placement *)placement)->states[index];

		verdict = state->verdict;
		if (verdict.finding <= FINDING_BREAKPOINT || finding_is_temporary(verdict.finding) ||
		    (GPOINTER_TO_UINT(pid) == EVERY_PROCESS && state->is_linked))
			return NULL;
	}
	return finding_describe(verdict.finding, verdict.pid);
}
