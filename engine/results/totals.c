#include "engine/results/totals.h"

#include "engine/system/arrays.h"
#include "engine/system/hash.h"

#define SIEVE_BITS 15

Totals *totals_new(void)
{
	Totals *totals = g_new(Totals, 1);

	*totals = (Totals){history_sum(NULL), history_sum(NULL),
	                   g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
	return totals;
}

void totals_free(Totals *totals)
{
	if (!totals)
		return;
	interval_unref(totals->sum);
	interval_unref(totals->recent);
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
typedef struct {
	bool may_hold[1 << SIEVE_BITS];
} Sieve;

static bool *sieve_at(Sieve *sieve, const Path *path)
{
	return &sieve->may_hold[hash_mix(0, (uintptr_t)path) % G_N_ELEMENTS(sieve->may_hold)];
}

/* The Stacks that the rows change or bring, sorted. `replaced` gets the indexes that they had, rising. */
static GArray *list_changed(const GArray *former, RowSlice added, RowSlice recent, GArray *replaced)
{
	GArray *changed = stacks_new();
	g_autofree Cell *cells = g_new0(Cell, (size_t)(added.end - added.first));
	g_autofree Sieve *sieve = g_new0(Sieve, 1);

	ROWS_FOREACH (row, added)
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

static void note_stack_owners(GHashTable *owners, const Interval *interval)
{
	ARRAY_FOREACH (const Row, row, interval->rows)
		if (row->key.metric == METRIC_STACK)
			g_hash_table_add(owners, GUINT_TO_POINTER(row->key.owner));
}

static bool is_no_stack(Row *row, G_GNUC_UNUSED void *data)
{
	return row->key.metric != METRIC_STACK;
}

void totals_add(Totals *totals, const Interval *added, const Interval *recent)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
	g_autoptr(Interval) others = interval_rewrite(added, is_no_stack, NULL);
	g_autoptr(Interval) former_sum = totals->sum;
	g_autoptr(Interval) former_recent = totals->recent;
	g_autoptr(GArray) none = stacks_new();
	GHashTableIter each;
	void *key;

	note_stack_owners(owners, added);
	note_stack_owners(owners, former_recent);
	g_hash_table_iter_init(&each, owners);
	while (g_hash_table_iter_next(&each, &key, NULL)) {
		Owner owner = GPOINTER_TO_UINT(key);

		g_hash_table_insert(totals->stacks, key,
		                    add_to_stacks(g_hash_table_lookup(totals->stacks, key) ?: none,
		                                  rows_select(added->rows, owner, METRIC_STACK),
		                                  rows_select(recent->rows, owner, METRIC_STACK)));
	}
	totals->sum = interval_merge(former_sum, others);
	totals->recent = interval_ref(recent);
}

static gboolean is_within(void *owner, G_GNUC_UNUSED void *stacks, void *root)
{
	return owner_is_within(GPOINTER_TO_UINT(owner), GPOINTER_TO_UINT(root));
}

void totals_forget(Totals *totals, Owner owner)
{
	interval_forget(&totals->sum, owner);
	interval_forget(&totals->recent, owner);
	g_hash_table_foreach_remove(totals->stacks, is_within, GUINT_TO_POINTER(owner));
}
