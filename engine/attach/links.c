#include "engine/attach/links.h"

#include <errno.h>
#include <unistd.h>

/* The kernel's own, which it lets out although no header has it. */
#define ENOTSUPP 524

typedef struct {
	uint32_t id;
	Image *image;
	uint64_t offset;
	uint64_t semaphore;
	unsigned holds;
	bool linked;
	char *failure;
} Address;

/* Addresses of one file that come and go together, because one link holds them all. */
typedef struct {
	GPtrArray *addresses;
	GHashTable *by_pid; /* UprobeLink */
} Batch;

struct LinkSet {
	Links *links;
	ObjectBytes *object;
	const char *program;
	struct bpf_object *loaded[UPROBE_MECHANISMS];
	bool at_return;
	GHashTable *addresses; /* by id */
	GPtrArray *batches;
	bool changed;
};

struct Links {
	Programs *programs;
	Closer *closer;
	UprobeMechanism mechanism;
	GPtrArray *sets;
	GHashTable *anchors; /* by pid */
	uint64_t generation;
};

static void address_free(void *data)
{
	g_free(((Address *)data)->failure);
	g_free(data);
}

static void batch_free(void *data)
{
	Batch *batch = data;

	g_hash_table_unref(batch->by_pid);
	g_ptr_array_unref(batch->addresses);
	g_free(batch);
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

Links *links_new(Programs *programs, Closer *closer)
{
	Links *links = g_new(Links, 1);

	*links = (Links){
		.programs = programs,
		.closer = closer,
		.mechanism = uprobe_best_mechanism(),
		.sets = g_ptr_array_new_with_free_func(link_set_free),
		.anchors = g_hash_table_new(NULL, NULL),
	};
	return links;
}

void links_free(Links *links)
{
	if (!links)
		return;
	g_ptr_array_unref(links->sets);
	g_hash_table_unref(links->anchors);
	g_free(links);
}

LinkSet *links_add_set(Links *links, ObjectBytes *object, const char *program, bool at_return)
{
	LinkSet *set = g_new(LinkSet, 1);

	*set = (LinkSet){
		.links = links,
		.object = object,
		.program = program,
		.at_return = at_return,
		.addresses = g_hash_table_new_full(NULL, NULL, NULL, address_free),
		.batches = g_ptr_array_new_with_free_func(batch_free),
	};
	g_ptr_array_add(links->sets, set);
	return set;
}

static const struct bpf_program *program_for(LinkSet *set, UprobeMechanism mechanism, GError **error)
{
	struct bpf_object **loaded = &set->loaded[mechanism];
	UprobeProgram choice = {set->program, mechanism};

	if (!*loaded)
		*loaded = programs_load(set->links->programs, set->object, uprobe_choose_program, &choice, error);
	return *loaded ? bpf_object__find_program_by_name(*loaded, set->program) : NULL;
}

bool link_set_load(LinkSet *set, GError **error)
{
	return program_for(set, set->links->mechanism, error) != NULL;
}

void link_set_hold(LinkSet *set, uint32_t id, Image *image, uint64_t address, uint64_t semaphore)
{
	Address *held = g_hash_table_lookup(set->addresses, GUINT_TO_POINTER(id));

	if (!held) {
		held = g_new(Address, 1);
		*held = (Address){.id = id, .image = image};
		if (!module_file_offset(image->module, address, &held->offset) ||
		    (semaphore && !module_file_offset(image->module, semaphore, &held->semaphore)))
			held->failure = g_strdup("its address is not in the file");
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

static uint64_t cookie_of(const Links *links, uint32_t pid, uint32_t id)
{
	return links->generation << COOKIE_GENERATION_SHIFT | (uint64_t)pid << COOKIE_SITE_BITS | id;
}

UprobeLink *link_set_open_on_self(LinkSet *set, uint32_t id, const Module *module, uint64_t address)
{
	uint64_t offset;
	UprobeRequest request = {
		.program = program_for(set, set->links->mechanism, NULL),
		.mechanism = set->links->mechanism,
		.at_return = set->at_return,
		.file_fd = module_facts(module)->fd,
		.thread = getpid(),
		.count = 1,
		.offsets = &offset,
		.semaphores = &(uint64_t){0},
		.cookies = &(uint64_t){cookie_of(set->links, getpid(), id)},
	};

	return request.program && module_file_offset(module, address, &offset)
	           ? uprobe_link_open(&request, set->links->closer)
	           : NULL;
}

/* 0, or the error. A process that has just exited is none. */
static int link_batch(LinkSet *set, Batch *batch, uint32_t pid, uint32_t anchor)
{
	Links *links = set->links;
	UprobeMechanism mechanism = anchor == pid ? links->mechanism : UPROBE_PERF;
	const Address *first = batch->addresses->pdata[0];
	guint count = batch->addresses->len;
	g_autofree uint64_t *offsets = g_new(uint64_t, count);
	g_autofree uint64_t *semaphores = g_new(uint64_t, count);
	g_autofree uint64_t *cookies = g_new(uint64_t, count);

	for (guint i = 0; i < count; i++) {
		const Address *address = batch->addresses->pdata[i];

		offsets[i] = address->offset;
		semaphores[i] = address->semaphore;
		cookies[i] = cookie_of(links, pid, address->id);
	}

	UprobeRequest request = {
		.program = program_for(set, mechanism, NULL),
		.mechanism = mechanism,
		.at_return = set->at_return,
		.file_fd = module_facts(first->image->module)->fd,
		.thread = anchor,
		.count = count,
		.offsets = offsets,
		.semaphores = semaphores,
		.cookies = cookies,
	};

	if (!request.program)
		return ENOEXEC;

	UprobeLink *link = uprobe_link_open(&request, links->closer);

	if (!link)
		return errno == ESRCH ? 0 : errno;
	g_hash_table_insert(batch->by_pid, GUINT_TO_POINTER(pid), link);
	return 0;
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

static int link_everywhere(LinkSet *set, Batch *batch)
{
	GHashTableIter processes;
	void *pid;
	void *anchor;
	int failure = 0;

	g_hash_table_iter_init(&processes, set->links->anchors);
	while (!failure && g_hash_table_iter_next(&processes, &pid, &anchor))
		failure = link_batch(set, batch, GPOINTER_TO_UINT(pid), GPOINTER_TO_UINT(anchor));
	return failure;
}

/* One refusal fails a whole link, so a batch that fails is halved until the culprits stand alone. */
static void add_batch(LinkSet *set, Address **addresses, guint count)
{
	Batch *batch = g_new(Batch, 1);

	batch->addresses = g_ptr_array_sized_new(count);
	batch->by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)uprobe_link_retire);
	for (guint i = 0; i < count; i++)
		g_ptr_array_add(batch->addresses, addresses[i]);
	set->links->generation++;

	int failure = link_everywhere(set, batch);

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
	add_batch(set, addresses, count / 2);
	add_batch(set, addresses + count / 2, count - count / 2);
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
	const Address *a = *(Address *const *)left;
	const Address *b = *(Address *const *)right;

	if (a->image != b->image)
		return a->image->id - b->image->id;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void link_missing_addresses(LinkSet *set)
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

	for (guint start = 0, end; start < missing->len; start = end) {
		end = start + 1;
		while (set->links->mechanism == UPROBE_MULTI && end < missing->len &&
		       addresses[end]->image == addresses[start]->image)
			end++;
		add_batch(set, addresses + start, end - start);
	}
}

static gboolean is_released(G_GNUC_UNUSED void *id, void *address, G_GNUC_UNUSED void *data)
{
	return ((const Address *)address)->holds == 0;
}

/* A link cannot drop one address. Its successor is in place before it goes, so no hit is missed. */
static void commit_set(LinkSet *set)
{
	g_autoptr(GPtrArray) outdated = g_ptr_array_new_with_free_func(batch_free);

	for (guint i = set->batches->len; i-- > 0;) {
		const Batch *batch = set->batches->pdata[i];

		if (!has_released_address(batch))
			continue;
		for (guint j = 0; j < batch->addresses->len; j++)
			((Address *)batch->addresses->pdata[j])->linked = false;
		g_ptr_array_add(outdated, g_ptr_array_steal_index_fast(set->batches, i));
	}
	link_missing_addresses(set);
	g_hash_table_foreach_remove(set->addresses, is_released, NULL);
	set->changed = false;
}

void links_commit(Links *links)
{
	for (guint i = 0; i < links->sets->len; i++) {
		LinkSet *set = links->sets->pdata[i];

		if (set->changed) {
			programs_settings(links->programs)->relinking = true;
			commit_set(set);
		}
	}
	links_settle(links);
}

bool links_add_process(Links *links, uint32_t pid, uint32_t anchor)
{
	int failure = 0;

	if (!g_hash_table_insert(links->anchors, GUINT_TO_POINTER(pid), GUINT_TO_POINTER(anchor)))
		programs_settings(links->programs)->relinking = true;
	links->generation++;
	for (guint i = 0; i < links->sets->len; i++) {
		LinkSet *set = links->sets->pdata[i];

		for (guint j = 0; j < set->batches->len; j++) {
			int one = link_batch(set, set->batches->pdata[j], pid, anchor);

			failure = one ? one : failure;
		}
	}
	errno = failure;
	return !failure;
}

void links_remove_process(Links *links, uint32_t pid)
{
	if (!g_hash_table_remove(links->anchors, GUINT_TO_POINTER(pid)))
		return;
	for (guint i = 0; i < links->sets->len; i++) {
		const LinkSet *set = links->sets->pdata[i];

		for (guint j = 0; j < set->batches->len; j++)
			g_hash_table_remove(((Batch *)set->batches->pdata[j])->by_pid, GUINT_TO_POINTER(pid));
	}
}

bool links_are_empty(const Links *links)
{
	for (guint i = 0; i < links->sets->len; i++)
		if (((const LinkSet *)links->sets->pdata[i])->batches->len > 0)
			return false;
	return true;
}

void links_settle(Links *links)
{
	if (!closer_is_busy(links->closer))
		programs_settings(links->programs)->relinking = false;
}
