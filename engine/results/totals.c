#include "engine/results/totals.h"

#include "engine/system/arrays.h"
#include "engine/system/hash.h"

#define SIEVE_SIZE 32768

Totals *totals_new(void)
{
	Totals *totals = g_new(Totals, 1);

	*totals = (Totals){
		.sum = history_sum(NULL),
		.grouped = history_sum(NULL),
		.recent = history_sum(NULL),
		.stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	return totals;
}

void totals_free(Totals *totals)
{
	if (!totals)
		return;
	interval_unref(totals->sum);
	interval_unref(totals->grouped);
	interval_unref(totals->recent);
	g_hash_table_unref(totals->groups);
	g_hash_table_unref(totals->stacks);
	g_free(totals);
}

/* How many of the sorted Stacks come before this one. */
static guint place_among(const GArray *stacks, const Stack *stack)
{
	guint low = 0;

	for (guint high = stacks->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (stack_compare(&g_array_index(stacks, Stack, middle), stack) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Says quickly of most paths that they are not among some rows. */
static bool *sieve_at(bool *sieve, const Path *path)
{
	return &sieve[hash_mix(0, (uintptr_t)path) % SIEVE_SIZE];
}

/* The Stacks that the rows change or bring, sorted. `replaced` gets the indexes that they had, rising. */
static GArray *list_changed(const GArray *former, RowSlice added, RowSlice recent, GArray *replaced)
{
	GArray *changed = stacks_new();
	g_autofree Cell *cells = g_new0(Cell, (size_t)(added.end - added.first));
	g_autofree bool *sieve = g_new0(bool, former->len ? SIEVE_SIZE : 0);

	for (const Row *row = added.first; sieve && row != added.end; row++)
		*sieve_at(sieve, row->key.path) = true;
	for (guint i = 0; i < former->len; i++) {
		const Stack *stack = &g_array_index(former, Stack, i);
		const Row *row =
			*sieve_at(sieve, stack->path)
				? slice_find(added, &(RowKey){added.first->key.owner, METRIC_STACK, .path = stack->path})
				: NULL;

		if (row) {
			cells[row - added.first] = (Cell){stack->count, stack->weight, .max = stack->age_ns};
			g_array_append_val(replaced, i);
		}
	}
	ROWS_FOREACH (row, added) {
		Cell *cell = &cells[row - added.first];
		const Row *lately = slice_find(recent, &row->key) ?: &(Row){0};

		cell_add(cell, &row->cell);

		Stack stack = {row->key.path,      MAX(cell->count, 0), MAX(cell->sum, 0),
		               lately->cell.count, lately->cell.sum,    MAX(cell->max, 0)};

		if (stack.path && (stack.count || stack.weight))
			g_array_append_val(changed, stack);
	}
	stacks_sort(changed);
	return changed;
}

/* Only the Stacks that have changed are sorted, since comparing two of equal size means comparing names. */
static GArray *add_to_stacks(const GArray *former, RowSlice added, RowSlice recent)
{
	g_autoptr(GArray) replaced = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GArray) changed = list_changed(former, added, recent, replaced);
	GArray *all = g_array_set_size(stacks_new(), former->len - replaced->len + changed->len);
	guint written = 0;

	for (guint next = 0, taken = 0, skipped = 0; next <= changed->len; next++) {
		const Stack *stack = next < changed->len ? &g_array_index(changed, Stack, next) : NULL;

		for (guint place = stack ? place_among(former, stack) : former->len; taken < place; taken++) {
			const Stack *kept = &g_array_index(former, Stack, taken);

			if (skipped < replaced->len && g_array_index(replaced, guint, skipped) == taken)
				skipped++;
			else
				g_array_index(all, Stack, written++) =
					(Stack){kept->path, kept->count, kept->weight, .age_ns = kept->age_ns};
		}
		if (stack)
			g_array_index(all, Stack, written++) = *stack;
	}
	return all;
}

static int compare_groups(const void *left, const void *right)
{
	const Group *a = left;
	const Group *b = right;

	return COMPARE(b->hits, a->hits) ?: strcmp(a->key->label, b->key->label);
}

/* From the rows of one group. */
static Group sum_up_group(RowSlice rows, const GArray *recent)
{
	const RowKey *key = &rows.first->key;
	Cell sums[METRICS] = {0};
	RowSlice buckets = {0};
	Group group = {.key = key->group};

	ROWS_FOREACH (row, rows) {
		cell_add(&sums[row->key.metric], &row->cell);
		if (row->key.metric == METRIC_BUCKET)
			buckets = (RowSlice){buckets.first ?: row, row + 1};
	}
	ROWS_FOREACH (row, rows_of_group(recent, key->owner, key->group))
		group.recent_hits += row->key.metric == METRIC_HITS ? MAX(row->cell.count, 0) : 0;

	Histogram durations = histogram_of(sums[METRIC_DURATION], buckets);

	group.hits = MAX(sums[METRIC_HITS].count, 0);
	group.time_ns = durations.sum;
	group.p99_ns = histogram_percentile(&durations, 0.99);
	group.value_sum = sums[METRIC_VALUE].sum;
	g_clear_pointer(&durations.buckets, g_array_unref);
	return group;
}

static GArray *list_groups(const Totals *totals, Owner owner)
{
	GArray *groups = groups_new();
	RowSlice all = rows_of_all_groups(totals->grouped->rows, owner);

	for (RowSlice one = {all.first, all.first}; one.end != all.end; one.first = one.end) {
		while (one.end != all.end && one.end->key.group == one.first->key.group)
			one.end++;

		Group group = sum_up_group(one, totals->recent->rows);

		g_array_append_val(groups, group);
	}
	g_array_sort(groups, compare_groups);
	return groups;
}

static bool is_of_stack(Row *row, G_GNUC_UNUSED void *data)
{
	return row->key.metric == METRIC_STACK && !row->key.group;
}

static bool is_of_group(Row *row, G_GNUC_UNUSED void *data)
{
	return row->key.group != NULL;
}

static bool is_of_neither(Row *row, void *data)
{
	return !is_of_stack(row, data) && !is_of_group(row, data);
}

/* The owners that have such rows in either interval. */
static GArray *list_owners(const Interval *one, const Interval *other, bool (*is_such)(Row *, void *))
{
	GArray *owners = g_array_new(FALSE, FALSE, sizeof(Owner));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (const Interval *const *each = (const Interval *[]){one, other, NULL}; *each; each++)
		ARRAY_FOREACH (Row, row, (*each)->rows)
			if (is_such(row, NULL) && g_hash_table_add(seen, GUINT_TO_POINTER(row->key.owner)))
				g_array_append_val(owners, row->key.owner);
	return owners;
}

static void add_such(Interval **sum, const Interval *added, bool (*is_such)(Row *, void *))
{
	g_autoptr(Interval) former = *sum;
	g_autoptr(Interval) such = interval_rewrite(added, is_such, NULL);

	*sum = interval_merge(former, such);
}

/* An owner whose rows were recent the last time needs a new list too, in which they no longer are. */
void totals_add(Totals *totals, const Interval *added, const Interval *recent)
{
	g_autoptr(GArray) with_stacks = list_owners(added, totals->recent, is_of_stack);
	g_autoptr(GArray) with_groups = list_owners(added, totals->recent, is_of_group);
	g_autoptr(GArray) none = stacks_new();

	interval_unref(totals->recent);
	totals->recent = interval_ref(recent);
	add_such(&totals->sum, added, is_of_neither);
	if (with_groups->len)
		add_such(&totals->grouped, added, is_of_group);
	ARRAY_FOREACH (const Owner, owner, with_groups)
		g_hash_table_insert(totals->groups, GUINT_TO_POINTER(*owner), list_groups(totals, *owner));
	ARRAY_FOREACH (const Owner, owner, with_stacks) {
		const GArray *former = g_hash_table_lookup(totals->stacks, GUINT_TO_POINTER(*owner)) ?: none;

		g_hash_table_insert(totals->stacks, GUINT_TO_POINTER(*owner),
		                    add_to_stacks(former, rows_select(added->rows, *owner, METRIC_STACK),
		                                  rows_select(recent->rows, *owner, METRIC_STACK)));
	}
}

void totals_replace_paths(Totals *totals, Owner owner, GHashTable *successors)
{
	const GArray *former = g_hash_table_lookup(totals->stacks, GUINT_TO_POINTER(owner));

	if (!former)
		return;

	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* from a Path to its index, plus one */
	GArray *stacks = stacks_new();

	ARRAY_FOREACH (const Stack, stack, former) {
		const Path *path = g_hash_table_lookup(successors, stack->path) ?: stack->path;

		if (!g_hash_table_contains(places, path)) {
			g_array_append_vals(stacks, &(Stack){.path = path}, 1);
			g_hash_table_insert(places, (void *)path, GUINT_TO_POINTER(stacks->len));
		}

		Stack *sum = &g_array_index(stacks, Stack, GPOINTER_TO_UINT(g_hash_table_lookup(places, path)) - 1);

		*sum = (Stack){path,
		               sum->count + stack->count,
		               sum->weight + stack->weight,
		               sum->recent_count + stack->recent_count,
		               sum->recent_weight + stack->recent_weight,
		               MAX(sum->age_ns, stack->age_ns)};
	}
	stacks_sort(stacks);
	g_hash_table_insert(totals->stacks, GUINT_TO_POINTER(owner), stacks);
}

static gboolean is_within(void *owner, G_GNUC_UNUSED void *stacks, void *root)
{
	return owner_is_within(GPOINTER_TO_UINT(owner), GPOINTER_TO_UINT(root));
}

void totals_forget(Totals *totals, Owner owner)
{
	interval_forget(&totals->sum, owner);
	interval_forget(&totals->grouped, owner);
	interval_forget(&totals->recent, owner);
	g_hash_table_foreach_remove(totals->groups, is_within, GUINT_TO_POINTER(owner));
	g_hash_table_foreach_remove(totals->stacks, is_within, GUINT_TO_POINTER(owner));
}
