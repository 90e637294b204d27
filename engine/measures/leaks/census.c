#include "engine/measures/leaks/census.h"

#include "bpf/shared_profiles.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

typedef struct {
	uint64_t count;
	uint64_t bytes;
	uint64_t oldest_ns;
} Holding;

/* Blocks with one stack. */
typedef struct {
	const Path *path;
	Holding all;
	Holding since_mark;
} Held;

typedef struct {
	ProcessChange change;
	uint64_t time_ns;
} Ending;

/* A copy's id stands for one block, and is kept for as long as that is. */
typedef struct {
	KnownStack *stack;
	uint64_t needed_in; /* the census that last met it, or the next one */
} CopiedStack;

struct Census {
	const ProfilerTools *tools;
	StackTable *stacks;
	const RunState *run;
	Map blocks_map;
	uint16_t epoch;
	uint64_t marked_ns;
	uint64_t serial;
	uint64_t taken_ns;
	GHashTable *endings; /* by pid, arrays of Ending in time order */
	GHashTable *copies;  /* by stack id */
	GArray *live;        /* Held */
	GHashTable *left;    /* Path -> Held, never freed by processes that have exited */
};

/* One scan of the table. Groups are by stack id until it is over and every stack has arrived. */
typedef struct {
	Census *census;
	bool empties;
	GHashTable *endings;
	uint32_t target_pid;
	GHashTable *live;
	GHashTable *left_by_target;
	GHashTable *left_by_children;
} Scan;

static GHashTable *table_new(GDestroyNotify free_value)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

static void on_copied_stack(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Census *census = data;
	const struct block_stack_record *record = bytes;
	CopiedStack copy = {stack_table_take(census->stacks, record->id), census->serial + 1};

	g_hash_table_insert(census->copies, GSIZE_TO_POINTER(record->id), g_memdup2(&copy, sizeof(copy)));
}

Census *census_new(const ProfilerTools *tools, const char *table, StackTable *stacks, const RunState *run)
{
	Census *census = g_new(Census, 1);

	*census = (Census){
		.tools = tools,
		.stacks = stacks,
		.run = run,
		.blocks_map = programs_map(tools->programs, table),
		.endings = table_new((GDestroyNotify)g_array_unref),
		.copies = table_new(g_free),
		.live = g_array_new(FALSE, FALSE, sizeof(Held)),
		.left = table_new(g_free),
	};
	programs_on_record(tools->programs, RECORD_BLOCK_STACK, on_copied_stack, census);
	return census;
}

void census_free(Census *census)
{
	if (!census)
		return;
	g_hash_table_unref(census->endings);
	g_hash_table_unref(census->copies);
	g_array_unref(census->live);
	g_hash_table_unref(census->left);
	g_free(census);
}

void census_note_process(Census *census, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	GArray *endings = g_hash_table_lookup(census->endings, GUINT_TO_POINTER(pid));

	if (!endings) {
		endings = g_array_new(FALSE, FALSE, sizeof(Ending));
		g_hash_table_insert(census->endings, GUINT_TO_POINTER(pid), endings);
	}
	g_array_append_vals(endings, &(Ending){change, time_ns}, 1);
}

void census_restart(Census *census, uint16_t epoch)
{
	census->epoch = epoch;
	census->marked_ns = 0;
	g_array_set_size(census->live, 0);
	g_hash_table_remove_all(census->left);
}

void census_mark(Census *census, uint64_t time_ns)
{
	GHashTableIter left;
	void *left_group;

	census->marked_ns = time_ns;
	ARRAY_FOREACH (Held, group, census->live)
		group->since_mark = (Holding){0};
	g_hash_table_iter_init(&left, census->left);
	while (g_hash_table_iter_next(&left, NULL, &left_group))
		((Held *)left_group)->since_mark = (Holding){0};
}

static void holding_add(Holding *holding, Holding more)
{
	if (more.count && (!holding->count || more.oldest_ns < holding->oldest_ns))
		holding->oldest_ns = more.oldest_ns;
	holding->count += more.count;
	holding->bytes += more.bytes;
}

static Held *group_in(GHashTable *groups, const void *key)
{
	Held *group = g_hash_table_lookup(groups, key);

	if (!group) {
		group = g_new0(Held, 1);
		g_hash_table_insert(groups, (void *)key, group);
	}
	return group;
}

static void count_block(const Census *census, GHashTable *groups, const struct block *block)
{
	Held *group = group_in(groups, GSIZE_TO_POINTER(block->stack));
	Holding one = {1, block->size, block->time_ns};

	holding_add(&group->all, one);
	if (census->marked_ns && block->time_ns >= census->marked_ns)
		holding_add(&group->since_mark, one);
}

/* The first thing that happened to a block's process after it was allocated; NULL if nothing has. */
static const Ending *ending_of(const Scan *scan, const struct block_key *key, const struct block *block)
{
	const GArray *endings = g_hash_table_lookup(scan->endings, GUINT_TO_POINTER(key->pid));

	ARRAY_FOREACH (const Ending, ending, endings) {
		if (ending->time_ns >= block->time_ns)
			return ending;
	}
	return NULL;
}

static void visit_block(void *data, const void *key_bytes, const void *value)
{
	const Scan *scan = data;
	const Census *census = scan->census;
	const struct block_key *key = key_bytes;
	const struct block *block = value;
	bool is_current = key->epoch == census->epoch && block->time_ns;
	const Ending *ending = is_current ? ending_of(scan, key, block) : NULL;

	if (is_current && !ending)
		count_block(census, scan->live, block);
	else if (ending && ending->change == PROCESS_EXITED)
		count_block(census, key->pid == scan->target_pid ? scan->left_by_target : scan->left_by_children,
		            block);
	else if (ending && ending->change == PROCESS_RELINKED)
		__atomic_add_fetch(&programs_settings(census->tools->programs)->lost[LOSS_ALLOCATIONS], 1,
		                   __ATOMIC_RELAXED);
	/* Emptying a large table takes seconds, which nobody should wait for at the end. */
	if (key->epoch != census->epoch || ending || scan->empties)
		if (!census->run->finished)
			map_delete(census->blocks_map, key);
}

static const Path *path_of(Census *census, uint64_t id)
{
	CopiedStack *copy = g_hash_table_lookup(census->copies, GSIZE_TO_POINTER(id));
	KnownStack *stack = copy ? copy->stack : stack_table_find(census->stacks, id);

	if (copy)
		copy->needed_in = census->serial;
	return stack ? stack_table_path(census->stacks, stack)
	             : store_path(census->tools->store, &(Path){.incomplete = "there was no room for the stack"});
}

static void keep_live(Census *census, GHashTable *groups)
{
	GHashTableIter each;
	void *id;
	void *group;

	g_array_set_size(census->live, 0);
	g_hash_table_iter_init(&each, groups);
	while (g_hash_table_iter_next(&each, &id, &group)) {
		((Held *)group)->path = path_of(census, GPOINTER_TO_SIZE(id));
		g_array_append_vals(census->live, group, 1);
	}
}

static void keep_left(Census *census, GHashTable *groups, const char *label)
{
	GHashTableIter each;
	void *id;
	void *group;

	g_hash_table_iter_init(&each, groups);
	while (g_hash_table_iter_next(&each, &id, &group)) {
		Path labelled = *path_of(census, GPOINTER_TO_SIZE(id));

		labelled.process = labelled.process ?: label;

		const Path *path = store_path(census->tools->store, &labelled);
		Held *kept = group_in(census->left, path);

		kept->path = path;
		holding_add(&kept->all, ((const Held *)group)->all);
		holding_add(&kept->since_mark, ((const Held *)group)->since_mark);
	}
}

/* A block is out of the table while it is being resized, so a copy is given one census more. */
static gboolean is_unneeded(G_GNUC_UNUSED void *id, void *copy, void *census)
{
	return ((const CopiedStack *)copy)->needed_in + 1 < ((const Census *)census)->serial;
}

static void scan_table(Census *census, bool empties)
{
	g_autoptr(GHashTable) endings = census->endings;
	g_autoptr(GHashTable) live = table_new(g_free);
	g_autoptr(GHashTable) by_target = table_new(g_free);
	g_autoptr(GHashTable) by_children = table_new(g_free);
	Scan scan = {census, empties, endings, census->tools->target->pid, live, by_target, by_children};

	census->endings = table_new((GDestroyNotify)g_array_unref);
	census->serial++;
	map_scan(census->blocks_map, sizeof(struct block_key), sizeof(struct block), visit_block, &scan);
	census->taken_ns = loop_now_ns();
	programs_drain(census->tools->programs);
	keep_live(census, live);
	keep_left(census, by_target, NULL);
	keep_left(census, by_children, "exited children");
	g_hash_table_foreach_remove(census->copies, is_unneeded, census);
}

void census_take(Census *census)
{
	scan_table(census, false);
}

void census_close(Census *census)
{
	scan_table(census, true);
}

static void add_holding(const Census *census, Owner owner, const Path *path, const Holding *holding,
                        GArray *rows)
{
	rows_add(rows, (RowKey){owner, METRIC_STACK, .path = path},
	         (Cell){holding->count, holding->bytes, .max = census->taken_ns - holding->oldest_ns});
}

void census_add_rows(const Census *census, GArray *rows)
{
	g_autoptr(GArray) groups = g_array_copy(census->live);
	Owner all = profile_owner(PROFILE_LEAKS);
	Owner marked = marked_leaks_owner();
	GHashTableIter left;
	void *left_group;

	g_hash_table_iter_init(&left, census->left);
	while (g_hash_table_iter_next(&left, NULL, &left_group))
		g_array_append_vals(groups, left_group, 1);
	ARRAY_FOREACH (const Held, group, groups) {
		add_holding(census, all, group->path, &group->all, rows);
		if (census->marked_ns)
			add_holding(census, marked, group->path, &group->since_mark, rows);
	}
}
