#include "engine/stacks/stack_table.h"

#include "engine/interpreters/weaving.h"
#include "engine/system/arrays.h"

#define HEADER_BYTES offsetof(struct stack_record, frames)
/* Each CPU has at most two that wait for their stack's copy. */
#define SIDE_COPIES_KEPT 64
/* Hits may still be counted under an id for a while after the kernel side has been told to send it again. */
#define FORGETTING_REFRESHES 3

struct KnownStack {
	GBytes *record; /* without what does not tell it from others */
	const Path *path;
	const char *entered; /* the spec that `from_entry` was made for */
	const Path *from_entry;
	uint64_t used_in; /* the refresh */
};

struct StackTable {
	Programs *programs;
	CopyTools tools;
	Store *store;
	Namer *namer;
	GHashTable *by_record; /* owns them */
	GHashTable *by_id;
	GHashTable *lasting; /* from the ids with STACK_ID_LASTING to the refresh in which each was last used */
	GHashTable *drafts;  /* from a Path that lacks names to the record that it was made of */
	GQueue side_copies;  /* the latest copy_records of that type, newest first */
	uint64_t refresh;
	uint64_t stale_before; /* stacks last used before this refresh are on their way out */
	uint64_t forget_in;    /* the refresh that ends that; 0 if there are none */
};

static void note_use(const StackTable *table, uint64_t id)
{
	if (id & STACK_ID_COPIED && id & STACK_ID_LASTING)
		g_hash_table_insert(table->lasting, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(table->refresh));
}

static void known_stack_free(void *data)
{
	KnownStack *stack = data;

	g_bytes_unref(stack->record);
	path_unref(stack->path);
	path_unref(stack->from_entry);
	g_free(stack);
}

static GHashTable *drafts_new(void)
{
	return g_hash_table_new_full(NULL, NULL, (GDestroyNotify)path_unref, (GDestroyNotify)g_bytes_unref);
}

static bool has_generated_code(const struct stack_record *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->frames[i] >> FRAME_IMAGE_SHIFT == IMAGE_ANONYMOUS)
			return true;
	return false;
}

static size_t record_size(const struct stack_record *stack)
{
	return HEADER_BYTES + stack->depth * sizeof(stack->frames[0]);
}

static void define(StackTable *table, uint64_t id, const struct stack_record *stack, bool was_copied)
{
	struct stack_record plain;

	memset(&plain, 0, HEADER_BYTES);
	plain.depth = stack->depth;
	plain.end = stack->end;
	plain.by_process = stack->by_process;
	plain.is_sample = stack->is_sample;
	plain.wake_up = stack->wake_up;
	/* A path may come under any number of repeated copies' ids. Kept apart, each is forgotten in its time. */
	if (was_copied && !(id & STACK_ID_COPIED))
		plain.id = id;
	if (stack->by_process)
		memcpy(plain.comm, stack->comm, COMM_BYTES);
	if (stack->thread.words[0])
		plain.thread = stack->thread;
	if (has_generated_code(stack))
		namer_expect_generated_code(table->namer, stack->pid);
	if (stack->by_process || has_generated_code(stack))
		plain.pid = stack->pid;
	memcpy(plain.frames, stack->frames, record_size(stack) - HEADER_BYTES);

	g_autoptr(GBytes) record = g_bytes_new(&plain, record_size(stack));
	KnownStack *known = g_hash_table_lookup(table->by_record, record);

	if (!known) {
		if (stack->is_sample)
			namer_prefetch(table->namer, stack);
		known = g_new0(KnownStack, 1);
		known->record = g_steal_pointer(&record);
		g_hash_table_insert(table->by_record, known->record, known);
	}
	known->used_in = table->refresh;
	g_hash_table_insert(table->by_id, GSIZE_TO_POINTER(id), known);
	note_use(table, id);
}

static void on_stack(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	const struct stack_record *stack = bytes;

	if (!stack_table_find(data, stack->id))
		define(data, stack->id, stack, false);
}

static void on_side_copy(void *data, const void *bytes, size_t size)
{
	StackTable *table = data;

	g_queue_push_head(&table->side_copies, g_memdup2(bytes, size));
	if (table->side_copies.length > SIDE_COPIES_KEPT)
		g_free(g_queue_pop_tail(&table->side_copies));
}

static void on_copy(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	StackTable *table = data;
	const struct copy_record *copy = bytes;
	const KnownStack *known = stack_table_find(table, copy->id);
	struct stack_record stack;

	if (!known)
		return;

	const struct stack_record *begun = g_bytes_get_data(known->record, NULL);
	uint32_t native_depth = stack_native_depth(begun);

	memcpy(&stack, begun, record_size(begun));
	stack.pid = copy->pid;
	while (stack.depth > 0 && stack.frames[stack.depth - 1] >> FRAME_IMAGE_SHIFT != IMAGE_KERNEL)
		stack.depth--;
	copies_unwind(&table->tools, copy, &table->side_copies, &stack);
	/* The kernel side could still ask the process what it had mapped. */
	if (stack.depth < native_depth) {
		memcpy(stack.frames, begun->frames, native_depth * sizeof(stack.frames[0]));
		stack.depth = native_depth;
		stack.end = END_UNKNOWN_FILE;
	}
	for (uint32_t i = native_depth; i < begun->depth && stack.depth < FRAMES_MAX; i++) {
		bool is_cut = stack.depth == FRAMES_MAX - 1 && i + 1 < begun->depth;

		stack.frames[stack.depth++] = is_cut ? INTERPRETED_TAG | CODE_CUT : begun->frames[i];
	}
	define(table, copy->id, &stack, true);
}

StackTable *stack_table_new(Programs *programs, CopyTools tools, Store *store, Namer *namer)
{
	StackTable *table = g_new(StackTable, 1);

	*table = (StackTable){
		.programs = programs,
		.tools = tools,
		.store = store,
		.namer = namer,
		.drafts = drafts_new(),
		.by_record = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, known_stack_free),
		.by_id = g_hash_table_new(NULL, NULL),
		.lasting = g_hash_table_new(NULL, NULL),
	};
	copies_listen(programs, tools.spaces);
	programs_on_record(programs, RECORD_STACK, on_stack, table);
	programs_on_record(programs, RECORD_STACK_COPY, on_copy, table);
	programs_on_record(programs, RECORD_SIDE_COPY, on_side_copy, table);
	return table;
}

void stack_table_free(StackTable *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->drafts);
	g_hash_table_unref(table->by_id);
	g_hash_table_unref(table->lasting);
	g_hash_table_unref(table->by_record);
	g_queue_clear_full(&table->side_copies, g_free);
	namer_free(table->namer);
	g_free(table);
}

static gboolean is_stale(G_GNUC_UNUSED void *key, void *stack, void *table)
{
	return ((const KnownStack *)stack)->used_in < ((const StackTable *)table)->stale_before;
}

static void unsend_if_stale(void *id, void *stack, void *data)
{
	const StackTable *table = data;

	if (is_stale(id, stack, data))
		map_delete(programs_map(table->programs, "sent_stacks"), &(uint64_t){GPOINTER_TO_SIZE(id)});
}

static void list_last_use(G_GNUC_UNUSED void *record, void *stack, void *uses)
{
	g_array_append_val(uses, ((const KnownStack *)stack)->used_in);
}

static int compare_refreshes(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static gboolean forget_if_unused(void *id, void *used_in, void *data)
{
	const StackTable *table = data;

	if (GPOINTER_TO_SIZE(used_in) + FORGETTING_REFRESHES >= table->refresh)
		return false;
	g_hash_table_remove(table->by_id, id);
	return true;
}

void stack_table_age(StackTable *table)
{
	guint most = programs_table_limit(TALLIES_MAX) / 4;

	if (table->forget_in && table->refresh >= table->forget_in) {
		g_hash_table_foreach_remove(table->by_id, is_stale, table);
		g_hash_table_foreach_remove(table->by_record, is_stale, table);
		table->forget_in = 0;
	}
	if (!table->forget_in && g_hash_table_size(table->by_record) > most) {
		g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		g_hash_table_foreach(table->by_record, list_last_use, uses);
		g_array_sort(uses, compare_refreshes);
		table->stale_before = MIN(g_array_index(uses, uint64_t, most / 2) + 1, table->refresh);
		table->forget_in = table->refresh + FORGETTING_REFRESHES;
		g_hash_table_foreach(table->by_id, unsend_if_stale, table);
	}
	g_hash_table_foreach_remove(table->lasting, forget_if_unused, table);
	table->refresh++;
}

KnownStack *stack_table_find(const StackTable *table, uint64_t id)
{
	KnownStack *stack = g_hash_table_lookup(table->by_id, GSIZE_TO_POINTER(id));

	if (stack) {
		stack->used_in = table->refresh;
		note_use(table, id);
	}
	return stack;
}

KnownStack *stack_table_take(StackTable *table, uint64_t id)
{
	KnownStack *stack = stack_table_find(table, id);

	if (id & STACK_ID_COPIED && !(id & STACK_ID_LASTING))
		g_hash_table_remove(table->by_id, GSIZE_TO_POINTER(id));
	return stack;
}

static const Path *name_sample(StackTable *table, GBytes *record, bool *is_final)
{
	const Path *path = namer_path_so_far(table->namer, g_bytes_get_data(record, NULL), is_final);

	if (!*is_final)
		g_hash_table_insert(table->drafts, (void *)path_ref(path), g_bytes_ref(record));
	return path;
}

const Path *stack_table_path(StackTable *table, KnownStack *stack)
{
	const struct stack_record *record = g_bytes_get_data(stack->record, NULL);
	bool is_final = true;

	stack->used_in = table->refresh;
	if (stack->path)
		return stack->path;

	const Path *path =
		record->is_sample ? name_sample(table, stack->record, &is_final) : namer_path(table->namer, record);

	if (is_final)
		stack->path = path_ref(path);
	return path;
}

const Path *stack_table_final_path(StackTable *table, KnownStack *stack)
{
	stack->used_in = table->refresh;
	if (!stack->path)
		stack->path = path_ref(namer_path(table->namer, g_bytes_get_data(stack->record, NULL)));
	return stack->path;
}

const struct wake_up *known_stack_wake_up(const KnownStack *stack)
{
	return &((const struct stack_record *)g_bytes_get_data(stack->record, NULL))->wake_up;
}

GHashTable *stack_table_revise(StackTable *table, bool to_the_end)
{
	g_autoptr(GHashTable) drafts = table->drafts;
	GHashTable *successors =
		g_hash_table_new_full(NULL, NULL, (GDestroyNotify)path_unref, (GDestroyNotify)path_unref);
	GHashTableIter each;
	void *draft, *record;

	table->drafts = drafts_new();
	g_hash_table_iter_init(&each, drafts);
	while (g_hash_table_iter_next(&each, &draft, &record)) {
		const Path *path = to_the_end ? namer_path(table->namer, g_bytes_get_data(record, NULL))
		                              : name_sample(table, record, &(bool){false});

		if (path != draft)
			g_hash_table_insert(successors, (void *)path_ref(draft), (void *)path_ref(path));
	}
	return successors;
}

GHashTable *stack_table_drafts(const StackTable *table)
{
	return table->drafts;
}

bool stack_table_awaits_names(const StackTable *table)
{
	return namer_is_reading(table->namer);
}

static const Path *cut_to_entry(Store *store, const Path *path, const Probe *probe)
{
	uint32_t own = 0;

	while (own < path->depth && path->frames[own]->spec != probe->spec && path->frames[own]->inlined)
		own++;
	if (own == 0 || own == path->depth || path->frames[own]->spec != probe->spec)
		return path;

	Path cut = *path;

	cut.depth -= own;
	cut.frames += own;
	return store_path(store, &cut);
}

const Path *stack_table_probe_path(StackTable *table, KnownStack *stack, const Probe *probe)
{
	const Path *path = stack_table_path(table, stack);

	if (!probe || probe->kind != POINT_FUNCTION)
		return path;
	if (stack->entered != probe->spec) {
		stack->entered = probe->spec;
		path_unref(stack->from_entry);
		stack->from_entry = path_ref(cut_to_entry(table->store, path, probe));
	}
	return stack->from_entry;
}
