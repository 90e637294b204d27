/*
 * libdw reads packages only from version 0.191, and only beside the binary. Any version opens the .dwo file
 * that a skeleton names. So the package is copied to a file in memory whose section headers can be set to
 * show one unit's part of it, and each skeleton in turn is made to name that file.
 */
#include "symbols/elf/package.h"

#include "symbols/elf/compression.h"
#include "symbols/elf/cursor.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_PACKAGE (1 << 30)
#define CORRUPT "is cut short or corrupt"
#define LONGEST_STAND_IN sizeof "/proc/self/fd/2147483647"

/* Sections are numbered as the columns of the index are. All units share the last two. */
enum {
	COLUMNS = 9,
	SECTION_STRINGS = COLUMNS,
	SECTION_NAMES,
	SECTIONS,
};

static const char *const GNU_SECTIONS[SECTIONS] = {
	[1] = ".debug_info.dwo", [3] = ".debug_abbrev.dwo",      [4] = ".debug_line.dwo",
	[5] = ".debug_loc.dwo",  [6] = ".debug_str_offsets.dwo", [SECTION_STRINGS] = ".debug_str.dwo",
};
static const char *const STANDARD_SECTIONS[SECTIONS] = {
	[DW_SECT_INFO] = ".debug_info.dwo",
	[DW_SECT_ABBREV] = ".debug_abbrev.dwo",
	[DW_SECT_LINE] = ".debug_line.dwo",
	[DW_SECT_LOCLISTS] = ".debug_loclists.dwo",
	[DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
	[DW_SECT_RNGLISTS] = ".debug_rnglists.dwo",
	[SECTION_STRINGS] = ".debug_str.dwo",
};

typedef struct {
	const char *const *sections;
	uint64_t columns;
	uint64_t units;
	Cursor
		table; /* of 32-bit words: a row of section numbers, a row of offsets for each unit, then of sizes */
	GHashTable *rows; /* a unit's id to its row, from 1 */
} Index;

typedef struct {
	int fd;
	uint64_t size;
	Elf64_Shdr whole[SECTIONS];
} StandIn;

static bool read_index(ElfFile *package, Index *index)
{
	Elf_Data *data = compression_section_data(package, elf_debug_section(package->elf, "cu_index"));
	Cursor ids = cursor_at(package->elf, data, 0);

	index->sections = cursor_number(&ids, 4) == 2 ? GNU_SECTIONS : STANDARD_SECTIONS;
	index->columns = cursor_number(&ids, 4);
	index->units = cursor_number(&ids, 4);
	uint64_t slots = cursor_number(&ids, 4);

	index->table = ids;
	cursor_skip(&index->table, slots * sizeof(uint64_t));
	for (uint64_t i = 0; i < slots && !index->table.failed; i++) {
		uint64_t id = cursor_number(&ids, 8), row = cursor_number(&index->table, 4);

		if (row > 0 && row <= index->units)
			g_hash_table_insert(index->rows, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(row));
	}
	return !index->table.failed && index->columns < COLUMNS;
}

/* 0 outside the table. */
static uint64_t cell_at(const Index *index, uint64_t row, uint64_t column)
{
	Cursor cursor = index->table;

	cursor_skip(&cursor, (row * index->columns + column) * sizeof(uint32_t));
	return cursor_number(&cursor, 4);
}

static bool write_at(const StandIn *file, const void *bytes, size_t size, uint64_t offset)
{
	return pwrite(file->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool append_section(StandIn *file, int number, const void *bytes, size_t size)
{
	file->whole[number].sh_type = number == SECTION_NAMES ? SHT_STRTAB : SHT_PROGBITS;
	file->whole[number].sh_offset = file->size;
	file->whole[number].sh_size = size;
	file->size += size;
	return file->size <= LARGEST_PACKAGE && write_at(file, bytes, size, file->size - size);
}

static bool copy_package(StandIn *file, ElfFile *package, const Index *index)
{
	g_autoptr(GString) names = g_string_new_len("", 1);
	Elf64_Ehdr *original = elf64_getehdr(package->elf);

	if (!original || index->table.big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN))
		return false;
	Elf64_Ehdr header = *original;

	header.e_phnum = 0;
	header.e_shoff = sizeof header;
	header.e_shnum = SECTIONS;
	header.e_shstrndx = SECTION_NAMES;
	file->size = sizeof header + sizeof file->whole;
	for (int i = 0; i < SECTIONS; i++) {
		const char *name = index->sections[i];
		Elf_Data *data =
			name ? compression_section_data(package, elf_section_named(package->elf, name, NULL)) : NULL;

		if (!data)
			continue;
		file->whole[i].sh_name = (Elf64_Word)names->len;
		g_string_append_len(names, name, (gssize)strlen(name) + 1);
		if (!append_section(file, i, data->d_buf, data->d_size))
			return false;
	}
	return append_section(file, SECTION_NAMES, names->str, names->len) &&
	       write_at(file, &header, sizeof header, 0);
}

/* libelf copies the section headers when it opens a file, so the units before are not disturbed. */
static bool show_unit(const StandIn *file, const Index *index, uint64_t row)
{
	Elf64_Shdr shown[SECTIONS] = {
		[SECTION_STRINGS] = file->whole[SECTION_STRINGS],
		[SECTION_NAMES] = file->whole[SECTION_NAMES],
	};

	for (uint64_t column = 0; column < index->columns; column++) {
		uint64_t number = cell_at(index, 0, column), offset = cell_at(index, row, column);
		uint64_t size = cell_at(index, index->units + row, column);

		if (number >= COLUMNS || !index->sections[number])
			continue;
		if (offset + size > file->whole[number].sh_size)
			return false;
		shown[number] = file->whole[number];
		shown[number].sh_offset += offset;
		shown[number].sh_size = size;
	}
	return write_at(file, shown, sizeof shown, sizeof(Elf64_Ehdr));
}

/* libdw checks that the unit that it finds has the skeleton's id. */
static bool join_unit(Dwarf_Die *skeleton, const Elf_Data *strings, const StandIn *file)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	char own[LONGEST_STAND_IN];
	char *name = (char *)dwarf_formstring(dwarf_attr(
		skeleton, dwarf_hasattr(skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, &attribute));

	if (!name || (uintptr_t)name - (uintptr_t)strings->d_buf > strings->d_size - sizeof own)
		return false;
	memcpy(own, name, sizeof own);
	g_snprintf(name, sizeof own, "/proc/self/fd/%d", file->fd);
	bool joined = dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &unit, NULL, NULL, NULL) == 0 && unit.addr;

	memcpy(name, own, sizeof own);
	return joined;
}

/* A copy of the strings that can be written to, with room to lengthen the last. */
static Elf_Data *writable_strings(ElfFile *skeletons)
{
	Elf_Scn *section = elf_debug_section(skeletons->elf, "str");
	Elf_Data *strings = elf_section_data(section);

	if (strings) {
		size_t size = strings->d_size + LONGEST_STAND_IN;

		elf_file_replace_section(skeletons, section, memcpy(g_malloc0(size), strings->d_buf, strings->d_size),
		                         size);
	}
	return strings;
}

static const char *join_units(Dwarf *dwarf, const Elf_Data *strings, const StandIn *file, const Index *index)
{
	const char *problem = "is from another build (it has none of the units)";
	Dwarf_Die skeleton;
	uint8_t type;
	uint64_t id;

	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &skeleton, NULL) == 0;) {
		if (type != DW_UT_skeleton || dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
			continue;
		size_t row = GPOINTER_TO_SIZE(g_hash_table_lookup(index->rows, GSIZE_TO_POINTER(id)));

		if (row == 0)
			continue;
		if (!show_unit(file, index, row) || !join_unit(&skeleton, strings, file))
			return CORRUPT;
		problem = NULL;
	}
	return problem;
}

bool package_is_wanted(Dwarf *dwarf)
{
	uint8_t type = 0;

	for (Dwarf_CU *unit = NULL; type != DW_UT_skeleton;) {
		if (dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) != 0)
			return false;
	}
	return true;
}

const char *package_join(ElfFile *package, ElfFile *skeletons, Dwarf *dwarf)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	Index index = {.rows = rows};

	if (contents_size(package->contents) > LARGEST_PACKAGE)
		return "is larger than 1 GB, the limit for a package";
	if (!read_index(package, &index))
		return CORRUPT;
	StandIn file = {.fd = memfd_create("package", MFD_CLOEXEC)};

	if (file.fd < 0)
		return "cannot be copied to memory";
	const Elf_Data *strings = writable_strings(skeletons);
	bool copied = strings && copy_package(&file, package, &index) && !elf_file_notice_loss(package);
	const char *problem = copied ? join_units(dwarf, strings, &file, &index) : CORRUPT;

	close(file.fd);
	return problem;
}
