#include "engine/results/totals.h"

#include "engine/system/arrays.h"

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

static GArray *interleave(const GArray *many, const GArray *few)
{
	GArray *all = g_array_sized_new(FALSE, FALSE, sizeof(Stack), many->len + few->len);
	guint taken = 0;

	ARRAY_FOREACH (const Stack, stack, few) {
		guint place = place_among(many, stack);

		if (place > taken)
			g_array_append_vals(all, &g_array_index(many, Stack, taken), place - taken);
		g_array_append_vals(all, stack, 1);
		taken = place;
	}
	if (many->len > taken)
		g_array_append_vals(all, &g_array_index(many, Stack, taken), many->len - taken);
	return all;
}

/* Only the Stacks that have changed are sorted, since comparing two of equal size means comparing names. */
static GArray *add_to_stacks(const GArray *former, Owner owner, RowSlice added, RowSlice recent)
{
	g_autoptr(GArray) unchanged = g_array_sized_new(FALSE, FALSE, sizeof(Stack), array_length(former));
	g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(Stack));
	g_autofree Cell *before = g_new0(Cell, (size_t)(added.end - added.first));

	ARRAY_FOREACH (const Stack, stack, former) {
		const Row *row = slice_find(added, &(RowKey){owner, METRIC_STACK, .path = stack->path});
		Stack kept = {stack->path, stack->count, stack->weight, .age_ns = stack->age_ns};

		if (row)
			before[row - added.first] = (Cell){stack->count, stack->weight, .max = stack->age_ns};
		else
			g_array_append_val(unchanged, kept);
	}
	ROWS_FOREACH (row, added) {
		Cell *cell = &before[row - added.first];
		const Row *lately = slice_find(recent, &row->key) ?: &(Row){0};

		cell_add(cell, &row->cell);

		Stack stack = {row->key.path,      MAX(cell->count, 0), MAX(cell->sum, 0),
		               lately->cell.count, lately->cell.sum,    MAX(cell->max, 0)};

		if (stack.path && (stack.count || stack.weight))
			g_array_append_val(changed, stack);
	}
	stacks_sort(changed);
	return interleave(unchanged, changed);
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
	GHashTableIter each;
	void *key;

	note_stack_owners(owners, added);
	note_stack_owners(owners, former_recent);
	g_hash_table_iter_init(&each, owners);
	while (g_hash_table_iter_next(&each, &key, NULL)) {
		Owner owner = GPOINTER_TO_UINT(key);

		g_hash_table_insert(totals->stacks, key,
		                    add_to_stacks(g_hash_table_lookup(totals->stacks, key), owner,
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
