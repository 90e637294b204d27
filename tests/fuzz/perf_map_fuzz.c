/* Any text, read in pieces and written afresh at each form feed, gives names that are short and safe to show.
 */
#include "engine/stacks/perf_map.h"

/* A byte may be escaped as \xNN. */
#define LONGEST_SHOWN (4 * PERF_MAP_LONGEST_NAME)

static void check(const PerfMap *map, uint64_t address, uint64_t reading)
{
	for (const uint64_t *since = (const uint64_t[]){0, reading, UINT64_MAX}; *since != UINT64_MAX; since++) {
		CodeName found = perf_map_find(map, address, *since);

		if (found.name && (!found.is_final || !*found.name || strlen(found.name) > LONGEST_SHOWN ||
		                   !g_utf8_validate(found.name, -1, NULL) || strpbrk(found.name, "\x1b\r\n")))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(PerfMap) map = perf_map_new(0);
	const char *text = (const char *)data;
	uint64_t reading = 0;

	for (size_t taken = 0, end = 0; end < size; end++) {
		if (text[end] == '\f')
			perf_map_begin(map, ++reading);
		if (text[end] != '\n')
			continue;

		g_autofree char *line = g_strndup(text + taken, end - taken);
		uint64_t start = g_ascii_strtoull(line, NULL, 16);

		reading += end % 2;
		taken += perf_map_add(map, text + taken, MIN(end + 2, size) - taken, reading);
		end = taken - 1;
		for (uint64_t offset = 0; offset < 3; offset++)
			check(map, start + offset - 1, reading);
	}
	return 0;
}
