#include "symbols/elf/supplement.h"

#include "symbols/elf/compression.h"
#include "symbols/elf/cursor.h"

#include <dwarf.h>

static bool read_debug_sup(Elf *elf, bool *is_supplement, Supplement *supplement)
{
	Elf_Scn *section = elf_section_named(elf, ".debug_sup", NULL);
	GElf_Chdr packing;

	if (!section)
		return false;
	if (gelf_getchdr(section, &packing))
		elf_compress(section, 0, 0);
	Cursor cursor = cursor_at(elf, elf_section_data(section), sizeof(uint16_t));

	*is_supplement = cursor_number(&cursor, 1);
	supplement->name = cursor_string(&cursor);
	supplement->id_length = cursor_leb128(&cursor);
	supplement->id = cursor.next;
	cursor_skip(&cursor, supplement->id_length);
	if (cursor.failed)
		supplement->id_length = 0;
	return true;
}

bool supplement_wanted_by(Elf *elf, Supplement *wanted)
{
	Elf_Scn *link = elf_section_named(elf, ".gnu_debugaltlink", NULL);
	bool is_supplement;

	if (!link)
		return read_debug_sup(elf, &is_supplement, wanted) && !is_supplement;
	Cursor cursor = cursor_at(elf, elf_section_data(link), 0);

	wanted->name = cursor_string(&cursor);
	wanted->id = cursor.next;
	wanted->id_length = cursor.failed ? 0 : (size_t)(cursor.end - cursor.next);
	return true;
}

bool supplement_has_id(Elf *elf, const uint8_t *id, size_t length)
{
	Supplement own;
	bool is_supplement;

	return length > 0 && read_debug_sup(elf, &is_supplement, &own) && is_supplement &&
	       own.id_length == length && memcmp(own.id, id, length) == 0;
}

/* Appends the next LEB128 number as it is spelt, and returns its value. */
static uint64_t copy_number(Cursor *cursor, GByteArray *out)
{
	const uint8_t *start = cursor->next;
	uint64_t number = cursor_leb128(cursor);

	if (!cursor->failed)
		g_byte_array_append(out, start, (guint)(cursor->next - start));
	return number;
}

static void copy_attributes(Cursor *cursor, GByteArray *out)
{
	static const uint8_t gnu_form[] = {0x80 | (DW_FORM_GNU_ref_alt & 0x7f), DW_FORM_GNU_ref_alt >> 7};

	for (uint64_t name = 1; name != 0;) {
		name = copy_number(cursor, out);
		guint form_at = out->len;
		uint64_t form = copy_number(cursor, out);

		if (form == DW_FORM_implicit_const)
			copy_number(cursor, out);
		else if (form == DW_FORM_ref_sup4)
			g_byte_array_append(g_byte_array_set_size(out, form_at), gnu_form, sizeof gnu_form);
	}
}

/* Copies all tables of abbreviations, and maps the old offset of each to 1 + its new one. */
static GByteArray *copy_abbreviations(Elf *elf, const Elf_Data *data, GHashTable *moved)
{
	GByteArray *out = g_byte_array_new();
	Cursor cursor = cursor_at(elf, data, 0);

	while (!cursor.failed && cursor.next < cursor.end) {
		g_hash_table_insert(moved, GSIZE_TO_POINTER(cursor.next - (uint8_t *)data->d_buf),
		                    GSIZE_TO_POINTER(out->len + 1));
		/* Each has a code, a tag and a flag for children before its attributes. */
		while (copy_number(&cursor, out) != 0) {
			copy_number(&cursor, out);
			copy_number(&cursor, out);
			copy_attributes(&cursor, out);
		}
	}
	return out;
}

/* Points each unit at its table's new place. dwz writes no 64-bit units. */
static bool move_units(ElfFile *file, Elf_Scn *section, GHashTable *moved)
{
	Elf_Data *data = compression_section_data(file, section);

	if (!data)
		return !section;
	elf_file_replace_section(file, section, g_memdup2(data->d_buf, data->d_size), data->d_size);
	for (Cursor next = cursor_at(file->elf, data, 0); next.next < next.end;) {
		uint64_t length = cursor_number(&next, 4);
		Cursor header = next;

		cursor_skip(&next, length);
		cursor_skip(&header, cursor_number(&header, 2) >= 5 ? 2 : 0);
		uint8_t *field = (uint8_t *)header.next;
		size_t offset =
			GPOINTER_TO_SIZE(g_hash_table_lookup(moved, GSIZE_TO_POINTER(cursor_number(&header, 4))));

		if (next.failed || header.failed || offset == 0)
			return false;
		uint32_t bytes = header.big_endian ? GUINT32_TO_BE(offset - 1) : GUINT32_TO_LE(offset - 1);

		memcpy(field, &bytes, sizeof bytes);
	}
	return true;
}

/*
 * libdw looks for the target of a DW_FORM_ref_sup4 in the wrong file. GNU's older form has the same meaning
 * and size, so the abbreviations are rewritten to use that. Its code is a byte longer, which moves the later
 * tables.
 */
bool supplement_adapt_references(ElfFile *file)
{
	Elf_Scn *section = elf_debug_section(file->elf, "abbrev");
	Supplement wanted;
	bool is_supplement;

	if (!read_debug_sup(file->elf, &is_supplement, &wanted) || is_supplement)
		return true;
	Elf_Data *data = compression_section_data(file, section);

	if (!data || data->d_size > G_MAXINT / 2)
		return false;
	g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
	g_autoptr(GByteArray) abbreviations = copy_abbreviations(file->elf, data, moved);
	size_t size = abbreviations->len;

	if (size == data->d_size)
		return true;
	elf_file_replace_section(file, section, g_byte_array_steal(abbreviations, NULL), size);
	return move_units(file, elf_debug_section(file->elf, "info"), moved) &&
	       move_units(file, elf_debug_section(file->elf, "types"), moved);
}
