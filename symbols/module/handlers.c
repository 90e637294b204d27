#include "symbols/module/handlers.h"

#include "symbols/elf/encoded.h"

#include <dwarf.h>

typedef struct {
	Elf *elf;
	Cursor cursor;
	const uint8_t *bytes;
	uint64_t address; /* of those bytes */
} Table;

static void *list_tables(Module *module)
{
	const GArray *records = extents_own_records(module);
	GArray *tables = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (guint i = 0; i < records->len; i++)
		if (g_array_index(records, FrameRecord, i).handlers)
			g_array_append_val(tables, g_array_index(records, FrameRecord, i).handlers);
	g_array_sort(tables, extents_compare);
	return tables;
}

/* The length that clang states for one fragment's table takes in those of the function's later fragments. */
static uint64_t room_for(Module *module, uint64_t table)
{
	static const ModuleCache cache = {list_tables, (GDestroyNotify)g_array_unref};
	GArray *tables = module_cache(module, &cache);
	size_t next = extents_count_up_to(tables, table);

	return next < tables->len ? g_array_index(tables, uint64_t, next) - table : UINT64_MAX;
}

static bool read_value(Table *table, uint8_t encoding, uint64_t *value)
{
	uint64_t place = table->address + (uint64_t)(table->cursor.next - table->bytes);

	return encoded_read(table->elf, &table->cursor, place, encoding, value);
}

GArray *handlers_read(Module *module, const FrameRecord *record)
{
	GArray *handlers = g_array_new(FALSE, FALSE, sizeof(Handler));
	size_t size;
	Table table = {module_elf(module), .bytes = module_bytes(module, record->handlers, &size),
	               .address = record->handlers};
	Cursor *cursor = &table.cursor;
	uint64_t base = record->start, offset, length, pad;

	if (!table.bytes)
		return handlers;
	*cursor = (Cursor){.next = table.bytes, .end = table.bytes + MIN(size, room_for(module, table.address))};
	uint8_t encoding = (uint8_t)cursor_number(cursor, 1);

	if (encoding != DW_EH_PE_omit && !read_value(&table, encoding, &base))
		return handlers;
	if (cursor_number(cursor, 1) != DW_EH_PE_omit)
		cursor_leb128(cursor);
	encoding = (uint8_t)cursor_number(cursor, 1);
	length = cursor_leb128(cursor);
	cursor->end = cursor->next + MIN(length, (uint64_t)(cursor->end - cursor->next));
	while (read_value(&table, encoding, &offset) && read_value(&table, encoding, &length) &&
	       read_value(&table, encoding, &pad)) {
		Handler handler = {record->start + offset, record->start + offset + length, base + pad};

		cursor_leb128(cursor);
		if (pad && handler.end <= record->end)
			g_array_append_val(handlers, handler);
	}
	return handlers;
}
