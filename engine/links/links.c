#include "engine/links/links_parts.h"

#include <errno.h>
#include <unistd.h>

#include "engine/system/loop.h"

/* The kernel's own, which it lets out although no header has it. */
#define ENOTSUPP 524

static void address_free(void *data)
{
	g_free(((Address *)data)->failure);
	g_free(data);
}

static void link_set_free(void *data)
{
	LinkSet *set = data;

	g_ptr_array_unref(set->batches);
	g_hash_table_unref(set->addresses);
	for (int mechanism = 0; mechanism < UPROBE_MECHANISMS; mechanism++)
		bpf_object__close(set->loaded[mechanism]);
	g_free(set);
}

Links *links_new(LinksOptions options)
{
	Links *links = g_new(Links, 1);

	*links = (Links){
		.options = options,
		.mechanism = programs_are_replayed(options.programs) ? UPROBE_PERF : uprobe_best_mechanism(),
		.sets = g_ptr_array_new_with_free_func(link_set_free),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.leases = leases_new(options.context, options.closer, links_note_file_state, links),
		.claims = claims_new((ClaimsOptions){options.context, options.programs, options.closer,
	                                         options.notices, options.link_scope, links_step_back, links}),
		.breakpoints = g_hash_table_new(NULL, NULL),
		.trouble_texts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.told = g_hash_table_new(NULL, NULL),
	};
	return links;
}

void links_free(Links *links)
{
	if (!links)
		return;
	loop_cancel(&links->audit_timer);
	g_queue_clear(&links->unaudited);
	g_ptr_array_unref(links->sets);
	claims_free(links->claims);
	leases_free(links->leases);
	g_hash_table_unref(links->processes);
	g_hash_table_unref(links->breakpoints);
	g_hash_table_unref(links->trouble_texts);
	g_hash_table_unref(links->told);
	g_free(links);
}

LinkSet *links_add_set(Links *links, ObjectBytes *object, const char *program, bool at_return,
                       enum capture_kind captured_as)
{
	LinkSet *set = g_new(LinkSet, 1);

	*set = (LinkSet){
		.links = links,
		.object = object,
		.program = program,
		.at_return = at_return,
		.captured_as = captured_as,
		.replayed_by = captured_as != CAPTURE_NONE && programs_are_replayed(links->options.programs)
	                       ? links->options.programs
	                       : NULL,
		.addresses = g_hash_table_new_full(NULL, NULL, NULL, address_free),
		.batches = g_ptr_array_new_with_free_func((GDestroyNotify)batch_free),
	};
	g_ptr_array_add(links->sets, set);
	return set;
}

const struct bpf_program *link_set_program(LinkSet *set, UprobeMechanism mechanism, GError **error)
{
	struct bpf_object **loaded = &set->loaded[mechanism];
	UprobeProgram choice = {set->program, mechanism};

	if (!*loaded)
		*loaded =
			programs_load(set->links->options.programs, set->object, uprobe_choose_program, &choice, error);
	return *loaded ? bpf_object__find_program_by_name(*loaded, set->program) : NULL;
}

bool link_set_load(LinkSet *set, GError **error)
{
	return set->replayed_by || link_set_program(set, set->links->mechanism, error);
}

void link_set_hold(LinkSet *set, uint32_t id, Image *image, uint64_t address, uint64_t semaphore)
{
	Address *held = g_hash_table_lookup(set->addresses, GUINT_TO_POINTER(id));

	if (!held) {
		held = g_new(Address, 1);
		*held = (Address){.id = id, .is_new = true};
		held->failure = g_strdup(probed_code_describe(&held->code, image, address, semaphore));
		g_hash_table_insert(set->addresses, GUINT_TO_POINTER(id), held);
	}
	set->changed |= held->holds++ == 0;
}

void link_set_release(LinkSet *set, uint32_t id)
{
	Address *held = g_hash_table_lookup(set->addresses, GUINT_TO_POINTER(id));

	set->changed |= --held->holds == 0;
}

const char *link_set_failure(const LinkSet *set, uint32_t id)
{
	return ((const Address *)g_hash_table_lookup(set->addresses, GUINT_TO_POINTER(id)))->failure;
}

uint64_t links_cookie(const Links *links, uint32_t pid, uint32_t id)
{
	return links->generation << COOKIE_GENERATION_SHIFT | (uint64_t)pid << COOKIE_SITE_BITS | id;
}

UprobeLink *link_set_open_on_self(LinkSet *set, uint32_t id, const Module *module, uint64_t address)
{
	uint64_t offset;
	UprobeRequest request = {
		.program = link_set_program(set, set->links->mechanism, NULL),
		.replayed_by = set->replayed_by,
		.captured_as = set->captured_as,
		.mechanism = set->links->mechanism,
		.at_return = set->at_return,
		.file_fd = module_facts(module)->fd,
		.thread = getpid(),
		.count = 1,
		.offsets = &offset,
		.semaphores = &(uint64_t){0},
		.cookies = &(uint64_t){links_cookie(set->links, getpid(), id)},
	};

	return (request.program || request.replayed_by) && module_file_offset(module, address, &offset)
	           ? uprobe_link_open(&request, set->links->options.closer)
	           : NULL;
}

static char *describe_refusal(int number)
{
	if (number == ENOTSUPP || number == EOPNOTSUPP)
		return g_strdup("the kernel cannot probe this instruction");
	if (number == EMFILE)
		return g_strdup(
			"probetop is out of file descriptors: raise the hard limit (ulimit -Hn), or attach fewer points");
	return g_strdup_printf("the kernel refused the probe: %s", g_strerror(number));
}

/* `inspections` has one for each LinkedProcess. */
static int link_everywhere(Batch *batch, GHashTable *inspections)
{
	GHashTableIter iterator;
	void *process, *inspection;
	int failure = 0;

	links_try_file_link(batch->set->links, batch, inspections);
	g_hash_table_iter_init(&iterator, inspections);
	while (!failure && g_hash_table_iter_next(&iterator, &process, &inspection))
		failure = batch_link(batch, process, inspection, true);
	return failure;
}

/* One refusal fails a whole link, so a batch that fails is halved until the culprits stand alone. */
static void add_batch(LinkSet *set, Address **addresses, guint count, GHashTable *inspections)
{
	Batch *batch = batch_new(set, addresses, count);
	int failure = link_everywhere(batch, inspections);

	if (!failure) {
		for (guint i = 0; i < count; i++)
			addresses[i]->linked = true;
		g_ptr_array_add(set->batches, batch);
		return;
	}
	batch_free(batch);
	if (count == 1) {
		addresses[0]->failure = describe_refusal(failure);
		return;
	}
	add_batch(set, addresses, count / 2, inspections);
	add_batch(set, addresses + count / 2, count - count / 2, inspections);
}

static bool has_released_address(const Batch *batch)
{
	for (guint i = 0; i < batch->addresses->len; i++)
		if (((const Address *)batch->addresses->pdata[i])->holds == 0)
			return true;
	return false;
}

static int compare_places(const void *left, const void *right)
{
	const ProbedCode *a = &(*(Address *const *)left)->code;
	const ProbedCode *b = &(*(Address *const *)right)->code;

	if (a->image != b->image)
		return a->image->id - b->image->id;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Addresses that are only moving to another link belong to probes that go on. */
static bool give_up_new(Address **addresses, guint count)
{
	for (guint i = 0; i < count; i++)
		if (!addresses[i]->is_new)
			return false;
	for (guint i = 0; i < count; i++)
		addresses[i]->failure = g_strdup("cancelled");
	return true;
}

static void link_missing_addresses(LinkSet *set, GHashTable *inspections)
{
	g_autoptr(GPtrArray) missing = g_ptr_array_new();
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, set->addresses);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const Address *address = value;

		if (address->holds > 0 && !address->linked && !address->failure)
			g_ptr_array_add(missing, value);
	}
	g_ptr_array_sort(missing, compare_places);

	Address **addresses = (Address **)missing->pdata;
	Progress *progress = set->links->options.notices->attaching;

	progress_stage(progress, "attaching", missing->len);
	for (guint start = 0, end; start < missing->len; start = end) {
		end = start + 1;
		while (set->links->mechanism == UPROBE_MULTI && end < missing->len &&
		       addresses[end]->code.image == addresses[start]->code.image)
			end++;
		if (!progress_is_cancelled(progress) || !give_up_new(addresses + start, end - start))
			add_batch(set, addresses + start, end - start, inspections);
		progress_advance(progress, end - start);
	}
}

static gboolean is_released(G_GNUC_UNUSED void *id, void *address, G_GNUC_UNUSED void *data)
{
	return ((const Address *)address)->holds == 0;
}

GHashTable *links_inspect_all(const Links *links)
{
	GHashTable *inspections = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)inspection_free);
	GHashTableIter processes;
	void *process;

	g_hash_table_iter_init(&processes, links->processes);
	while (g_hash_table_iter_next(&processes, NULL, &process))
		g_hash_table_insert(inspections, process, inspection_new(links->options.scope, process));
	return inspections;
}

/* A new address that can fire in no process has failed, though the kernel took its link. */
static void check_new_batches(const LinkSet *set, guint first, GHashTable *inspections)
{
	GHashTableIter iterator;
	void *process, *inspection;

	g_hash_table_iter_init(&iterator, inspections);
	while (g_hash_table_iter_next(&iterator, &process, &inspection)) {
		inspection_renew(inspection);
		for (guint i = first; i < set->batches->len; i++)
			batch_record(set->batches->pdata[i], process, inspection);
	}
	for (guint i = first; i < set->batches->len; i++) {
		const Batch *batch = set->batches->pdata[i];

		for (guint j = 0; j < batch->addresses->len; j++) {
			Address *address = batch->addresses->pdata[j];

			if (address->is_new)
				address->failure = batch_explain_failure(batch, j);
			address->is_new = false;
		}
	}
}

/* A link cannot drop one address. Its successor is in place before it goes, so no hit is missed. */
static void commit_set(LinkSet *set, GHashTable *inspections)
{
	g_autoptr(GPtrArray) outdated = g_ptr_array_new_with_free_func((GDestroyNotify)batch_free);

	for (guint i = set->batches->len; i-- > 0;) {
		const Batch *batch = set->batches->pdata[i];

		if (!has_released_address(batch))
			continue;
		for (guint j = 0; j < batch->addresses->len; j++)
			((Address *)batch->addresses->pdata[j])->linked = false;
		g_ptr_array_add(outdated, g_ptr_array_steal_index_fast(set->batches, i));
	}

	guint kept = set->batches->len;

	link_missing_addresses(set, inspections);
	check_new_batches(set, kept, inspections);
	g_ptr_array_set_size(outdated, 0);
	g_hash_table_foreach_remove(set->addresses, is_released, NULL);
	set->changed = false;
}

void links_commit(Links *links)
{
	g_autoptr(GHashTable) inspections = links_inspect_all(links);

	for (guint i = 0; i < links->sets->len; i++) {
		LinkSet *set = links->sets->pdata[i];

		if (set->changed) {
			programs_settings(links->options.programs)->relinking = true;
			commit_set(set, inspections);
		}
	}
	links_note_reach(links);
	links_settle(links);
	links_report_troubles(links);
	links_schedule_audit(links);
}

GPtrArray *links_list_batches(const Links *links)
{
	GPtrArray *batches = g_ptr_array_new();

	for (guint i = 0; i < links->sets->len; i++)
		g_ptr_array_extend(batches, ((const LinkSet *)links->sets->pdata[i])->batches, NULL, NULL);
	return batches;
}

bool links_set_process(Links *links, const LinkedProcess *process)
{
	const LinkedProcess *former = g_hash_table_lookup(links->processes, GUINT_TO_POINTER(process->pid));
	bool is_new = !former || former->anchor != process->anchor;

	g_hash_table_insert(links->processes, GUINT_TO_POINTER(process->pid),
	                    g_memdup2(process, sizeof(*process)));
	errno = links_update_process(links, process, is_new);
	return errno == 0;
}

void links_remove_process(Links *links, uint32_t pid)
{
	if (!g_hash_table_remove(links->processes, GUINT_TO_POINTER(pid)))
		return;

	g_autoptr(GPtrArray) batches = links_list_batches(links);

	for (guint i = 0; i < batches->len; i++)
		g_hash_table_remove(((Batch *)batches->pdata[i])->by_pid, GUINT_TO_POINTER(pid));
}

bool links_are_empty(const Links *links)
{
	for (guint i = 0; i < links->sets->len; i++)
		if (((const LinkSet *)links->sets->pdata[i])->batches->len > 0)
			return false;
	return true;
}

static gboolean is_unused(G_GNUC_UNUSED void *address, void *count, G_GNUC_UNUSED void *data)
{
	return count == NULL;
}

void links_settle(Links *links)
{
	leases_check(links->leases);
	claims_check(links->claims);
	if (closer_is_busy(links->options.closer))
		return;
	programs_settings(links->options.programs)->relinking = false;
	g_hash_table_foreach_remove(links->breakpoints, is_unused, NULL);
}
