#include "symbols/module/go_header.h"

#include "symbols/elf/cursor.h"
#include "symbols/elf/file.h"
#include "symbols/module/extents.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Members of the module record, counted in words. The first points at the table. */
enum {
	MODULE_NAMES = 1,
	MODULE_INDEX_1_2 = 3,
	MODULE_LOWEST_PC = 20,
	MODULE_HIGHEST_PC = 21,
	MODULE_TEXT = 22,
};

/* Some linkers leave a pointer zero in the file, and give its value to the loader only. */
typedef struct {
	uint64_t place;
	uint64_t value;
} Relocation;

static uint64_t word_in_file(const GoHeader *header, uint64_t address)
{
	Elf_Data data = {0};

	data.d_buf = (void *)module_bytes(header->module, address, &data.d_size);
	Cursor cursor = cursor_at(module_elf(header->module), &data, 0);

	return cursor_number(&cursor, header->word);
}

static void read_relocations(GoHeader *header)
{
	Elf *elf = module_elf(header->module);
	GElf_Shdr section;
	GElf_Rela entry;

	for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));) {
		if (!gelf_getshdr(next, &section) || section.sh_type != SHT_RELA || !(section.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *entries = elf_section_data(next);
		Elf_Data *symbols = elf_section_data(elf_getscn(elf, section.sh_link));

		for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
			GElf_Sym symbol = {0};

			gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol);
			Relocation relocation = {entry.r_offset, symbol.st_value + (uint64_t)entry.r_addend};

			if (word_in_file(header, relocation.place) == 0)
				g_array_append_val(header->relocations, relocation);
		}
	}
	g_array_sort(header->relocations, extents_compare);
}

static uint64_t pointer_at(const GoHeader *header, uint64_t address)
{
	uint64_t value = word_in_file(header, address);
	size_t before = value ? 0 : extents_count_up_to(header->relocations, address);
	const Relocation *last = before ? &g_array_index(header->relocations, Relocation, before - 1) : NULL;

	return last && last->place == address ? last->value : value;
}

uint64_t go_header_number(const GoHeader *header, uint64_t offset, size_t size)
{
	Cursor cursor = cursor_at(module_elf(header->module), &header->data, offset);

	return cursor_number(&cursor, size);
}

/* The index has a pair of these for each function, its start and its record, and then the end of the last. */
static size_t index_width(const GoHeader *header)
{
	return header->layout == GO_LAYOUT_1_18 ? 4 : header->word;
}

uint64_t go_header_start(const GoHeader *header, uint64_t function)
{
	uint64_t offset = header->functions + 2 * index_width(header) * function;

	return header->layout == GO_LAYOUT_1_18 ? header->text + go_header_number(header, offset, 4)
	                                        : pointer_at(header, header->address + offset);
}

uint64_t go_header_record(const GoHeader *header, uint64_t function)
{
	size_t width = index_width(header);

	return (header->layout == GO_LAYOUT_1_2 ? 0 : header->functions) +
	       go_header_number(header, header->functions + (2 * function + 1) * width, width) + width;
}

static bool read_layout(Cursor *cursor, GoLayout *layout)
{
	uint64_t magic = cursor_number(cursor, 4);

	*layout = magic == MAGIC_1_2 ? GO_LAYOUT_1_2 : magic == MAGIC_1_16 ? GO_LAYOUT_1_16 : GO_LAYOUT_1_18;
	return (*layout != GO_LAYOUT_1_18 || magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       cursor_number(cursor, 2) == 0;
}

static bool read_table_at(GoHeader *header, uint64_t address)
{
	header->address = address;
	header->data.d_buf = (void *)module_bytes(header->module, address, &header->data.d_size);
	Cursor cursor = cursor_at(module_elf(header->module), &header->data, 0);
	size_t word = header->word;

	if (!read_layout(&cursor, &header->layout))
		return false;
	header->quantum = cursor_number(&cursor, 1);
	if (cursor_number(&cursor, 1) != word)
		return false;
	header->count = cursor_number(&cursor, word);
	if (header->layout == GO_LAYOUT_1_2) {
		header->names = header->units = header->programs = 0;
		header->functions = 8 + word;
		header->files = go_header_number(header, header->functions + (2 * header->count + 1) * word, 4);
	} else {
		uint64_t *parts[] = {&header->names, &header->units, &header->files, &header->programs,
		                     &header->functions};

		cursor_skip(&cursor, header->layout == GO_LAYOUT_1_18 ? 2 * word : word);
		for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
			*parts[i] = cursor_number(&cursor, word);
	}
	return !cursor.failed && header->count > 0 && header->count <= header->data.d_size / 8;
}

static uint64_t member_of(const GoHeader *header, uint64_t record, unsigned member)
{
	return pointer_at(header, record + member * header->word);
}

/* The runtime makes the same comparison of the lowest and highest address when it starts. */
static bool read_module_record(GoHeader *header, uint64_t record)
{
	if (!read_table_at(header, pointer_at(header, record)))
		return false;
	if (header->layout == GO_LAYOUT_1_2)
		return member_of(header, record, MODULE_INDEX_1_2) == header->address + header->functions;
	header->text = member_of(header, record, MODULE_TEXT);
	return member_of(header, record, MODULE_NAMES) == header->address + header->names &&
	       member_of(header, record, MODULE_LOWEST_PC) == go_header_start(header, 0) &&
	       member_of(header, record, MODULE_HIGHEST_PC) == go_header_start(header, header->count);
}

static bool search_segment(GoHeader *header, const GElf_Phdr *segment)
{
	if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
		return false;
	for (uint64_t at = -segment->p_vaddr % header->word; at < segment->p_filesz; at += header->word)
		if (read_module_record(header, segment->p_vaddr + at))
			return true;
	return false;
}

GoHeader *go_header_read(Module *module)
{
	Elf *elf = module_elf(module);
	GoHeader *header = g_new(GoHeader, 1);
	GElf_Phdr segment;
	size_t count = 0;

	*header = (GoHeader){
		.module = module,
		.word = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8,
		.relocations = g_array_new(FALSE, FALSE, sizeof(Relocation)),
	};
	read_relocations(header);
	elf_getphdrnum(elf, &count);
	/* The record is in the last writable segment. Those before it can be large. */
	while (count-- > 0)
		if (gelf_getphdr(elf, (int)count, &segment) && search_segment(header, &segment))
			return header;
	go_header_free(header);
	return NULL;
}

void go_header_free(GoHeader *header)
{
	if (!header)
		return;
	g_array_unref(header->relocations);
	g_free(header);
}
