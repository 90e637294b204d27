#include "engine/stacks/perf_map.h"

#include "symbols/text.h"

#define CODE_OVERHEAD_BYTES 96
#define LARGEST_BYTES (256 << 20)
/* Two numbers and a name. */
#define LONGEST_LINE (64 + PERF_MAP_LONGEST_NAME)

typedef struct {
	uint64_t end;
	uint64_t not_before; /* the reading before which other code may have been here */
	uint32_t edition;
	char name[]; /* empty for what is left of code that has been overwritten */
} Code;

struct PerfMap {
	GTree *code; /* by start, none overlapping */
	size_t bytes;
	bool is_full;
	uint32_t edition;
	uint64_t began; /* the reading that found this edition */
	/* What the edition before did not list was not there yet, so it cannot be what ran before that one. */
	uint64_t not_before;
};

static int compare_addresses(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	return (left > right) - (left < right);
}

PerfMap *perf_map_new(uint64_t reading)
{
	PerfMap *map = g_new(PerfMap, 1);

	*map = (PerfMap){g_tree_new_full(compare_addresses, NULL, NULL, g_free), .began = reading,
	                 .not_before = reading};
	return map;
}

void perf_map_free(PerfMap *map)
{
	if (map)
		g_tree_unref(map->code);
	g_free(map);
}

void perf_map_begin(PerfMap *map, uint64_t reading)
{
	map->edition++;
	map->not_before = MAX(map->not_before, map->began);
	map->began = reading;
}

/* The last code that starts before `end`, if it reaches past `start`. */
static GTreeNode *find_overlap(const PerfMap *map, uint64_t start, uint64_t end)
{
	GTreeNode *after = g_tree_lower_bound(map->code, GSIZE_TO_POINTER(end));
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(map->code);

	return node && ((const Code *)g_tree_node_value(node))->end > start ? node : NULL;
}

static void insert(PerfMap *map, uint64_t start, uint64_t end, const char *name, uint64_t not_before)
{
	if (start >= end)
		return;

	Code *code = g_malloc(sizeof *code + strlen(name) + 1);

	code->end = end;
	code->not_before = not_before;
	code->edition = map->edition;
	memcpy(code->name, name, strlen(name) + 1);
	g_tree_insert(map->code, GSIZE_TO_POINTER(start), code);
	map->bytes += CODE_OVERHEAD_BYTES + strlen(name);
}

/* Memory is reused, so code replaces whatever it overlaps. */
static void add_code(PerfMap *map, uint64_t start, uint64_t end, const char *name, uint64_t reading)
{
	uint64_t not_before = map->not_before;

	for (GTreeNode *node; (node = find_overlap(map, start, end));) {
		uint64_t old_start = GPOINTER_TO_SIZE(g_tree_node_key(node));
		const Code *old = g_tree_node_value(node);
		uint64_t old_end = old->end, gone_in = *old->name ? reading : old->not_before;
		bool is_same = old_start == start && old_end == end && g_str_equal(old->name, name);

		not_before = is_same ? old->not_before : MAX(not_before, gone_in);
		map->bytes -= CODE_OVERHEAD_BYTES + strlen(old->name);
		g_tree_remove(map->code, GSIZE_TO_POINTER(old_start));
		insert(map, old_start, start, "", gone_in);
		insert(map, end, old_end, "", gone_in);
	}
	insert(map, start, end, name, not_before);
	map->is_full = map->bytes > LARGEST_BYTES;
}

/* START SIZE NAME, in hexadecimal. */
static void add_line(PerfMap *map, const char *text, size_t length, uint64_t reading)
{
	g_autofree char *line = g_strndup(text, MIN(length, LONGEST_LINE));
	char *size_text, *name;
	uint64_t start = g_ascii_strtoull(line, &size_text, 16),
			 end = start + g_ascii_strtoull(size_text, &name, 16);

	if (size_text == line || end <= start || !g_ascii_isspace(*name) || !*g_strstrip(name))
		return;
	name[strnlen(name, PERF_MAP_LONGEST_NAME)] = '\0';

	g_autofree char *shown = text_escape(name);

	add_code(map, start, end, shown, reading);
}

size_t perf_map_add(PerfMap *map, const char *text, size_t size, uint64_t reading)
{
	size_t taken = 0;

	for (const char *end; taken < size && (end = memchr(text + taken, '\n', size - taken));
	     taken = (size_t)(end + 1 - text))
		if (!map->is_full)
			add_line(map, text + taken, (size_t)(end - text) - taken, reading);
	return taken;
}

CodeName perf_map_find(const PerfMap *map, uint64_t address, uint64_t since)
{
	GTreeNode *node = find_overlap(map, address, address + 1);
	const Code *code = node ? g_tree_node_value(node) : NULL;

	/* The lines that a full map has passed over may have replaced any code. */
	if (map->is_full || since < (code ? code->not_before : map->not_before))
		return (CodeName){.is_final = true};
	if (!code || !*code->name || (code->edition != map->edition && since >= map->began))
		return (CodeName){0};
	return (CodeName){code->name, true};
}
