#include "symbols/elf/go_table.h"

#include "symbols/elf/cursor.h"
#include "symbols/elf/file.h"
#include "symbols/elf/symtab.h"
#include "symbols/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Where the 32-bit members of a function's record are. */
enum {
	RECORD_NAME = 4,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_UNIT = 32,
};

/* The header: two numbers, the start of the code, and the offsets of five tables. */
typedef struct {
	Elf *elf;
	Elf_Data *data;
	uint64_t quantum; /* of instruction lengths */
	uint64_t count;
	uint64_t text;
	uint64_t names, units, files, programs, functions;
	GStringChunk *paths;
} Table;

static void *read_header(Module *module)
{
	Table table = {.elf = module_elf(module)};
	Elf_Scn *section = elf_section_named(table.elf, ".gopclntab", NULL);
	GElf_Shdr text;

	table.data =
		elf_section_data(section ? section : elf_section_named(table.elf, ".data.rel.ro.gopclntab", NULL));
	Cursor cursor = cursor_at(table.elf, table.data, 0);
	uint64_t magic = cursor_number(&cursor, 4);

	cursor_skip(&cursor, 2);
	table.quantum = cursor_number(&cursor, 1);
	size_t word = cursor_number(&cursor, 1) == 4 ? 4 : 8;
	uint64_t file_count, *members[] = {&table.count, &file_count,  &table.text,     &table.names,
	                                   &table.units, &table.files, &table.programs, &table.functions};

	for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
		*members[i] = cursor_number(&cursor, word);
	if (cursor.failed || (magic != MAGIC_1_18 && magic != MAGIC_1_20) || table.count > table.data->d_size / 8)
		return NULL;
	if (table.text == 0 && elf_section_named(table.elf, ".text", &text))
		table.text = text.sh_addr;
	table.paths = g_string_chunk_new(4096);
	return g_memdup2(&table, sizeof table);
}

static void free_table(void *table)
{
	g_string_chunk_free(((Table *)table)->paths);
	g_free(table);
}

static const Table *table_of(Module *module)
{
	static const ModuleCache cache = {read_header, free_table};

	return module_facts(module)->go ? module_cache(module, &cache) : NULL;
}

static uint64_t number_at(const Table *table, uint64_t offset)
{
	Cursor cursor = cursor_at(table->elf, table->data, offset);

	return cursor_number(&cursor, 4);
}

static const char *string_at(const Table *table, uint64_t offset)
{
	Cursor cursor = cursor_at(table->elf, table->data, offset);

	return cursor_string(&cursor);
}

/* The index has a pair for each function, its start and its record, and then the end of the last. */
static uint64_t start_of(const Table *table, uint64_t function)
{
	return table->text + number_at(table, table->functions + 8 * function);
}

static uint64_t member_of(const Table *table, uint64_t function, unsigned member)
{
	return number_at(table,
	                 table->functions + number_at(table, table->functions + 8 * function + 4) + member);
}

/* A program is pairs of a change in value and the length of code that it holds for. Gives where it stopped.
 */
static uint64_t run_program(const Table *table, uint64_t function, unsigned member, uint64_t address,
                            uint64_t *value)
{
	uint64_t program = member_of(table, function, member), start = start_of(table, function), reached = start;
	Cursor cursor = cursor_at(table->elf, table->data, table->programs + program);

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
	const Table *table = table_of(module);

	for (uint64_t i = 0; table && i < table->count; i++) {
		uint64_t start = start_of(table, i), next = start_of(table, i + 1), line;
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

SourcePosition go_table_position(Module *module, uint64_t address)
{
	const Table *table = table_of(module);
	uint64_t low = 0, high = table ? table->count : 0, file, line;

	if (high == 0 || address < start_of(table, 0))
		return (SourcePosition){0};
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(start_of(table, middle) <= address ? &low : &high) = middle;
	}
	if (run_program(table, low, RECORD_FILES, address, &file) <= address ||
	    run_program(table, low, RECORD_LINES, address, &line) <= address)
		return (SourcePosition){0};
	uint64_t name = number_at(table, table->units + 4 * (member_of(table, low, RECORD_UNIT) + file));
	g_autofree char *path = text_escape(string_at(table, table->files + name));

	return *path ? (SourcePosition){g_string_chunk_insert_const(table->paths, path), (uint32_t)line}
	             : (SourcePosition){0};
}

bool module_is_go_code(Module *module, uint64_t address)
{
	const Table *table = table_of(module);

	/* Before Go 1.18 the table has a layout that is not read, so only the file can be asked. */
	if (!table)
		return module_facts(module)->go;
	return address >= start_of(table, 0) && address < start_of(table, table->count);
}
