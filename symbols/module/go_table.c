#include "symbols/module/go_table.h"

#include "symbols/elf/cursor.h"
#include "symbols/module/extents.h"
#include "symbols/module/go_header.h"
#include "symbols/module/symtab.h"
#include "symbols/text.h"

/* Where the 32-bit members of a function's record are, after its start. */
enum {
	RECORD_NAME = 0,
	RECORD_DEPTHS = 12,
	RECORD_FILES = 16,
	RECORD_LINES = 20,
	RECORD_UNIT = 28,
};

static void *read_header(Module *module)
{
	return go_header_read(module);
}

static const GoHeader *table_of(Module *module)
{
	static const ModuleCache cache = {read_header, (GDestroyNotify)go_header_free};

	return module_facts(module)->go ? module_cache(module, &cache) : NULL;
}

static const char *string_at(const GoHeader *table, uint64_t offset)
{
	Cursor cursor = cursor_at(module_elf(table->module), &table->data, offset);

	return cursor_string(&cursor);
}

static uint64_t member_of(const GoHeader *table, uint64_t function, unsigned member)
{
	return go_header_number(table, go_header_record(table, function) + member, 4);
}

/* A program is pairs of a change in value and the length of code that it holds for. Gives where it stopped.
 */
static uint64_t run_program(const GoHeader *table, uint64_t function, unsigned member, uint64_t address,
                            uint64_t *value)
{
	uint64_t program = member_of(table, function, member);
	uint64_t start = go_header_start(table, function), reached = start;
	Cursor cursor = cursor_at(module_elf(table->module), &table->data, table->programs + program);

	*value = UINT64_MAX;
	while (program > 0 && reached <= address && !cursor.failed) {
		uint64_t change = cursor_leb128(&cursor);

		if (change == 0 && reached > start)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		reached += cursor_leb128(&cursor) * table->quantum;
	}
	return reached;
}

bool go_table_add_symbols(Module *module, GArray *symbols)
{
	const GoHeader *table = table_of(module);

	for (uint64_t i = 0; table && i < table->count; i++) {
		uint64_t start = go_header_start(table, i), next = go_header_start(table, i + 1), line;
		Symbol symbol = {.address = start,
		                 .name = string_at(table, table->names + member_of(table, i, RECORD_NAME)),
		                 .binding = STB_GLOBAL};

		if (!*symbol.name || next <= start || !module_is_code(module, start))
			continue;
		/* Padding lies between a function's last line and the next function. */
		symbol.size = MIN(run_program(table, i, RECORD_LINES, next, &line), next) - start;
		g_array_append_val(symbols, symbol);
	}
	return table != NULL;
}

static bool find_function(const GoHeader *table, uint64_t address, uint64_t *function)
{
	if (!table || address < go_header_start(table, 0) || address >= go_header_start(table, table->count))
		return false;
	uint64_t low = 0, high = table->count;

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(go_header_start(table, middle) <= address ? &low : &high) = middle;
	}
	*function = low;
	return true;
}

static const char *file_name(const GoHeader *table, uint64_t function, uint64_t file)
{
	if (table->layout == GO_LAYOUT_1_2)
		return string_at(table, go_header_number(table, table->files + 4 * file, 4));
	uint64_t entry = table->units + 4 * (member_of(table, function, RECORD_UNIT) + file);

	return string_at(table, table->files + go_header_number(table, entry, 4));
}

static void *new_paths(G_GNUC_UNUSED Module *module)
{
	return g_string_chunk_new(4096);
}

SourcePosition go_table_position(Module *module, uint64_t address)
{
	static const ModuleCache paths = {new_paths, (GDestroyNotify)g_string_chunk_free};
	const GoHeader *table = table_of(module);
	uint64_t function, file, line;

	if (!find_function(table, address, &function) ||
	    run_program(table, function, RECORD_FILES, address, &file) <= address ||
	    run_program(table, function, RECORD_LINES, address, &line) <= address)
		return (SourcePosition){0};
	g_autofree char *path = text_escape(file_name(table, function, file));

	if (!*path)
		return (SourcePosition){0};
	return (SourcePosition){g_string_chunk_insert_const(module_cache(module, &paths), path), (uint32_t)line};
}

bool go_table_stack_depth(Module *module, uint64_t address, uint64_t *depth, uint64_t *end)
{
	const GoHeader *table = table_of(module);
	uint64_t function;

	if (!find_function(table, address, &function))
		return false;
	*end = run_program(table, function, RECORD_DEPTHS, address, depth);
	return *end > address;
}

/* Go's own linker lists C functions in the table too, but knows no stack depths for them. */
bool module_is_go_code(Module *module, uint64_t address)
{
	uint64_t depth, end;

	if (table_of(module))
		return go_table_stack_depth(module, address, &depth, &end);
	if (!module_facts(module)->go)
		return false;
	/* Go writes nothing to .eh_frame, while C compilers describe every function there. */
	const FrameRecord *record = extents_record_at(module, address);

	return !record || !record->is_loaded;
}
