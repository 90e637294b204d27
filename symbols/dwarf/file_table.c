#include "symbols/dwarf/file_table.h"

#include "symbols/elf/cursor.h"
#include "symbols/elf/file.h"

#include <dwarf.h>

typedef struct {
	Elf *elf;
	Cursor cursor;
	size_t offset_size;
	Elf_Data *line_strings;
	GArray *directories; /* FileEntry, with only a name */
} Header;

static Elf_Data *section(const Header *header, const char *suffix)
{
	return elf_section_data(elf_debug_section(header->elf, suffix));
}

static const char *read_string_in(Header *header, Elf_Data *strings)
{
	Cursor string = cursor_at(header->elf, strings, cursor_number(&header->cursor, header->offset_size));

	return cursor_string(&string);
}

/* The forms that compilers use in this table. */
static void read_form(Header *header, uint64_t form, const char **string, uint64_t *number)
{
	static const uint8_t sizes[] = {[DW_FORM_data1] = 1,
	                                [DW_FORM_data2] = 2,
	                                [DW_FORM_data4] = 4,
	                                [DW_FORM_data8] = 8,
	                                [DW_FORM_data16] = 16};

	if (form == DW_FORM_string)
		*string = cursor_string(&header->cursor);
	else if (form == DW_FORM_line_strp)
		*string = read_string_in(header, header->line_strings);
	else if (form == DW_FORM_strp)
		*string = read_string_in(header, section(header, "str"));
	else if (form == DW_FORM_udata)
		*number = cursor_leb128(&header->cursor);
	else if (form == DW_FORM_block)
		cursor_skip(&header->cursor, cursor_leb128(&header->cursor));
	else if (form < G_N_ELEMENTS(sizes) && sizes[form] > 0)
		*number = cursor_number(&header->cursor, sizes[form]);
	else
		header->cursor.failed = true;
}

static void add_entry(const Header *header, GArray *entries, const char *name, uint64_t directory)
{
	FileEntry entry = {NULL, name && *name ? name : NULL};

	if (directory > 0 && directory < header->directories->len)
		entry.directory = g_array_index(header->directories, FileEntry, directory).name;
	g_array_append_val(entries, entry);
}

/* From DWARF 5 on, a table starts by describing its own columns. */
static void read_described_table(Header *header, GArray *entries)
{
	uint64_t columns[UINT8_MAX][2];
	size_t column_count = cursor_number(&header->cursor, 1);

	for (size_t i = 0; i < column_count; i++) {
		columns[i][0] = cursor_leb128(&header->cursor);
		columns[i][1] = cursor_leb128(&header->cursor);
	}
	for (uint64_t count = cursor_leb128(&header->cursor);
	     count > 0 && column_count > 0 && !header->cursor.failed; count--) {
		const char *name = NULL, *other_string;
		uint64_t directory = 0, other_number;

		for (size_t i = 0; i < column_count; i++)
			read_form(header, columns[i][1], columns[i][0] == DW_LNCT_path ? &name : &other_string,
			          columns[i][0] == DW_LNCT_directory_index ? &directory : &other_number);
		add_entry(header, entries, name, directory);
	}
}

/* Before DWARF 5, each table ends with an empty name and is numbered from 1. */
static void read_older_tables(Header *header, GArray *files)
{
	const char *name;

	add_entry(header, header->directories, NULL, 0);
	while (*(name = cursor_string(&header->cursor)))
		add_entry(header, header->directories, name, 0);
	add_entry(header, files, NULL, 0);
	while (*(name = cursor_string(&header->cursor))) {
		add_entry(header, files, name, cursor_leb128(&header->cursor));
		cursor_leb128(&header->cursor);
		cursor_leb128(&header->cursor);
	}
}

/* Returns the version. */
static uint64_t skip_to_tables(Header *header)
{
	Cursor *cursor = &header->cursor;

	header->offset_size = cursor_number(cursor, 4) == UINT32_MAX ? 8 : 4;
	cursor_skip(cursor, header->offset_size == 8 ? 8 : 0);
	uint64_t version = cursor_number(cursor, 2);

	cursor_skip(cursor, version >= 5 ? 2 : 0);
	Cursor rows = *cursor;

	cursor_skip(&rows, cursor_number(cursor, header->offset_size));
	cursor_skip(&rows, header->offset_size);
	cursor->end = rows.next;
	cursor->failed |= rows.failed;
	cursor_skip(cursor, version >= 4 ? 5 : 4);
	cursor_skip(cursor, cursor_number(cursor, 1) - 1);
	return version;
}

GArray *file_table_read(Dwarf_Die *unit)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(FileEntry));
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	/* A split unit takes the attribute, and so the section, from its skeleton. */
	if (dwarf_formudata(dwarf_attr_integrate(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return files;
	g_autoptr(GArray) directories = g_array_new(FALSE, FALSE, sizeof(FileEntry));
	Header header = {.elf = dwarf_getelf(dwarf_cu_getdwarf(attribute.cu)), .directories = directories};

	header.cursor = cursor_at(header.elf, section(&header, "line"), offset);
	if (skip_to_tables(&header) < 5) {
		read_older_tables(&header, files);
	} else {
		header.line_strings = section(&header, "line_str");
		read_described_table(&header, directories);
		read_described_table(&header, files);
	}
	return files;
}
