#include "engine/export/folded.h"

#include "engine/arrays.h"

#include <inttypes.h>

typedef struct {
	uint64_t weight;
	char chain[];
} Line;

/* The format has no way to escape its separator, which Rust's array types contain. */
static void append_name(GString *chain, const char *name)
{
	if (chain->len)
		g_string_append_c(chain, ';');
	for (; *name; name++)
		g_string_append_c(chain, *name == ';' ? ':' : *name);
}

static void fold(const Path *path, GString *chain)
{
	g_string_truncate(chain, 0);
	if (path->process)
		append_name(chain, path->process);
	if (path->incomplete || !path->depth)
		append_name(chain, "[incomplete]");
	for (uint32_t i = path->depth; i-- > 0;)
		append_name(chain, path->frames[i]->function);
}

static int compare_lines(const void *left, const void *right)
{
	const Line *a = *(const Line *const *)left;
	const Line *b = *(const Line *const *)right;

	return a->weight == b->weight ? strcmp(a->chain, b->chain) : a->weight > b->weight ? -1 : 1;
}

void folded_write(const Snapshot *snapshot, FILE *out)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_chain = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) chain = g_string_new(NULL);

	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		ARRAY_FOREACH (const Stack, stack, probe->stacks) {
			fold(stack->path, chain);

			Line *line = g_hash_table_lookup(by_chain, chain->str);

			if (!line) {
				line = g_malloc0(sizeof *line + chain->len + 1);
				memcpy(line->chain, chain->str, chain->len);
				g_ptr_array_add(lines, line);
				g_hash_table_insert(by_chain, line->chain, line);
			}
			line->weight += stack->count;
		}
	}
	g_ptr_array_sort(lines, compare_lines);
	for (guint i = 0; i < lines->len; i++) {
		const Line *line = lines->pdata[i];

		fprintf(out, "%s %" PRIu64 "\n", line->chain, line->weight);
	}
}
