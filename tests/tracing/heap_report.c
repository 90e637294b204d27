#include "tests/tracing/heap_report.h"

#include <inttypes.h>

typedef struct {
	int64_t blocks;
	int64_t bytes;
} Left;

/* The innermost of the stack's functions that has said what it left. */
static Left *owner_of(GHashTable *told, const json_t *stack)
{
	size_t index;
	json_t *frame;
	json_array_foreach (array_at(stack, "frames"), index, frame) {
		Left *left = g_hash_table_lookup(told, text_at(frame, "function"));
		/* In a static program, libgcc 14 keeps a table of its own from the first throw on. */
		if (left || g_str_equal(text_at(frame, "function"), "_Unwind_Find_FDE"))
			return left;
	}
	return NULL;
}

static GHashTable *read_told(const char *output)
{
	GHashTable *told = keep(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
	for (const char *line = output; (line = strstr(line, "left ")); line++) {
		char **words = keep(g_strsplit_set(line, " \n", 5), (GDestroyNotify)g_strfreev);
		Left *left = g_hash_table_lookup(told, words[1]) ?: keep(g_new0(Left, 1), g_free);
		left->blocks += g_ascii_strtoll(words[2], NULL, 10);
		left->bytes += g_ascii_strtoll(words[3], NULL, 10);
		g_hash_table_insert(told, words[1], left);
	}
	assert_true(g_hash_table_size(told) > 0);
	return told;
}

void assert_leaks_as_told(const json_t *report, const char *output)
{
	GHashTable *unaccounted = read_told(output);
	const json_t *stacks = array_at(report, "leaks.stacks");
	size_t index;
	json_t *stack;
	json_array_foreach (stacks, index, stack) {
		Left *left = owner_of(unaccounted, stack) ?: &(Left){0};
		left->blocks -= number_at(stack, "count");
		left->bytes -= number_at(stack, "bytes");
	}

	GHashTableIter each;
	void *function;
	void *left;
	g_hash_table_iter_init(&each, unaccounted);
	while (g_hash_table_iter_next(&each, &function, &left))
		if (((Left *)left)->blocks || ((Left *)left)->bytes)
			fail_test("%s left %" PRId64 " blocks and %" PRId64 " bytes more than the report has:\n%s",
			          (char *)function, ((Left *)left)->blocks, ((Left *)left)->bytes, stacks_text(stacks));
}

json_t *check_leaks_of(Child *fixture)
{
	Child *probetop = probetop_start("-p", child_pid_text(fixture), "--leaks");
	fixture_finish(fixture);
	json_t *report = probetop_finish(probetop);
	const json_t *stacks = array_at(report, "leaks.stacks");
	assert_leaks_as_told(report, child_out(fixture));
	assert_int_equal(number_at(report, "leaks.allocations") - number_at(report, "leaks.frees"),
	                 stacks_count(stacks, ""));
	assert_int_equal(stacks_count_complete(stacks), stacks_count(stacks, ""));
	assert_nothing_lost(report);
	return report;
}
