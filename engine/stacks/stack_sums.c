#include "engine/stacks/stack_sums.h"

#include "engine/system/arrays.h"

StackSums *stack_sums_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void stack_sums_add(StackSums *sums, const Stack *stack)
{
	Stack *sum = g_hash_table_lookup(sums, stack->path);

	if (!sum) {
		sum = g_new0(Stack, 1);
		sum->path = stack->path;
		g_hash_table_insert(sums, (void *)stack->path, sum);
	}
	sum->count += stack->count;
	sum->weight += stack->weight;
	sum->age_ns = MAX(sum->age_ns, stack->age_ns);
	sum->recent_count = (int64_t)sum->count;
	sum->recent_weight = (int64_t)sum->weight;
}

GArray *stack_sums_list(StackSums *sums, const GArray *former)
{
	GArray *stacks = g_array_sized_new(FALSE, FALSE, sizeof(Stack), g_hash_table_size(sums));
	GHashTableIter paths;
	void *value;

	ARRAY_FOREACH (const Stack, earlier, former) {
		Stack *sum = g_hash_table_lookup(sums, earlier->path);

		if (sum) {
			sum->recent_count = (int64_t)(sum->count - earlier->count);
			sum->recent_weight = (int64_t)(sum->weight - earlier->weight);
		}
	}
	g_hash_table_iter_init(&paths, sums);
	while (g_hash_table_iter_next(&paths, NULL, &value))
		g_array_append_vals(stacks, value, 1);
	stacks_sort(stacks);
	return stacks;
}
