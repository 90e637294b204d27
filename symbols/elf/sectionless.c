#include "symbols/elf/sectionless.h"

#include "symbols/elf/cursor.h"

/* The file is copied to memory, with the headers after it. */
#define LARGEST_FILE (1 << 30)

enum {
	SECTION_STRINGS = 1,
	SECTION_SYMBOLS,
	SECTION_VERSIONS,
	SECTION_VERSION_NAMES,
	SECTION_DYNAMIC,
	SECTION_RELOCATIONS,
	SECTION_CALL_RELOCATIONS,
	SECTIONS,
};

typedef struct {
	Elf *elf;
	Elf_Data bytes; /* of the whole file */
	GElf_Phdr dynamic;
	Elf64_Shdr sections[SECTIONS];
} Layout;

/* 0 if the dynamic segment has no such entry. */
static uint64_t value_of(const Layout *layout, uint64_t wanted)
{
	Cursor cursor = cursor_at(layout->elf, &layout->bytes, layout->dynamic.p_offset);

	for (uint64_t tag; (tag = cursor_number(&cursor, 8)) != DT_NULL;) {
		uint64_t value = cursor_number(&cursor, 8);

		if (tag == wanted)
			return value;
	}
	return 0;
}

/* From an address to the end of its segment; failed if the address is 0 or not in the file. */
static Cursor cursor_to(const Layout *layout, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; address && gelf_getphdr(layout->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz)
			continue;
		Elf_Data part = {.d_buf = layout->bytes.d_buf,
		                 .d_size = MIN(segment.p_offset + segment.p_filesz, layout->bytes.d_size)};

		return cursor_at(layout->elf, &part, segment.p_offset + address - segment.p_vaddr);
	}
	return cursor_at(layout->elf, NULL, 0);
}

/* GNU's hash table has no count. The last symbol ends the chain of the highest bucket, and sets its lowest
 * bit. */
static uint64_t count_hashed_symbols(Cursor table)
{
	uint64_t buckets = cursor_number(&table, 4), first = cursor_number(&table, 4);
	uint64_t filter_words = cursor_number(&table, 4), last = 0;

	cursor_skip(&table, sizeof(uint32_t) + filter_words * sizeof(uint64_t));
	for (uint64_t i = 0; i < buckets && !table.failed; i++) {
		uint64_t start = cursor_number(&table, 4);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor_skip(&table, (last - first) * sizeof(uint32_t));
	while (!(cursor_number(&table, 4) & 1) && !table.failed)
		last++;
	return table.failed ? 0 : last + 1;
}

static uint64_t count_symbols(const Layout *layout)
{
	Cursor table = cursor_to(layout, value_of(layout, DT_HASH));

	if (table.failed)
		return count_hashed_symbols(cursor_to(layout, value_of(layout, DT_GNU_HASH)));
	cursor_skip(&table, sizeof(uint32_t));
	return cursor_number(&table, 4);
}

static void add_section(Layout *layout, int number, Elf64_Word type, uint64_t address, uint64_t size,
                        Elf64_Word link)
{
	Cursor start = cursor_to(layout, address);

	if (!start.failed)
		layout->sections[number] = (Elf64_Shdr){
			.sh_type = type,
			.sh_flags = SHF_ALLOC,
			.sh_addr = address,
			.sh_offset = (uint64_t)(start.next - (uint8_t *)layout->bytes.d_buf),
			.sh_size = MIN(size, (uint64_t)(start.end - start.next)),
			.sh_link = link,
		};
}

static void add_sections(Layout *layout)
{
	uint64_t symbols = count_symbols(layout);

	add_section(layout, SECTION_STRINGS, SHT_STRTAB, value_of(layout, DT_STRTAB), value_of(layout, DT_STRSZ),
	            0);
	add_section(layout, SECTION_SYMBOLS, SHT_DYNSYM, value_of(layout, DT_SYMTAB), symbols * sizeof(Elf64_Sym),
	            SECTION_STRINGS);
	add_section(layout, SECTION_VERSIONS, SHT_GNU_versym, value_of(layout, DT_VERSYM),
	            symbols * sizeof(Elf64_Versym), SECTION_SYMBOLS);
	add_section(layout, SECTION_VERSION_NAMES, SHT_GNU_verdef, value_of(layout, DT_VERDEF), UINT64_MAX,
	            SECTION_STRINGS);
	add_section(layout, SECTION_DYNAMIC, SHT_DYNAMIC, layout->dynamic.p_vaddr, layout->dynamic.p_filesz,
	            SECTION_STRINGS);
	add_section(layout, SECTION_RELOCATIONS, SHT_RELA, value_of(layout, DT_RELA), value_of(layout, DT_RELASZ),
	            SECTION_SYMBOLS);
	add_section(layout, SECTION_CALL_RELOCATIONS, SHT_RELA, value_of(layout, DT_JMPREL),
	            value_of(layout, DT_PLTRELSZ), SECTION_SYMBOLS);
}

static bool find_dynamic_segment(Elf *elf, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(elf, i, segment); i++) {
		if (segment->p_type == PT_DYNAMIC)
			return true;
	}
	return false;
}

void sectionless_restore(ElfFile *file)
{
	const Elf64_Ehdr *original = elf64_getehdr(file->elf);
	Layout layout = {.elf = file->elf};

	if (elf_nextscn(file->elf, NULL) || !original || !file->contents ||
	    original->e_ident[EI_DATA] != (G_BYTE_ORDER == G_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB) ||
	    !find_dynamic_segment(file->elf, &layout.dynamic))
		return;
	size_t size = contents_size(file->contents);
	Elf64_Ehdr header = *original;

	header.e_shoff = (size + sizeof(Elf64_Shdr) - 1) / sizeof(Elf64_Shdr) * sizeof(Elf64_Shdr);
	header.e_shentsize = sizeof(Elf64_Shdr);
	header.e_shnum = SECTIONS;
	header.e_shstrndx = SECTION_STRINGS;
	size_t new_size = header.e_shoff + sizeof layout.sections;
	uint8_t *copy = size <= LARGEST_FILE && contents_keep(file->contents, 0, size)
	                    ? contents_copy(file->contents, new_size - size)
	                    : NULL;

	if (!copy)
		return;
	layout.bytes = (Elf_Data){.d_buf = copy, .d_size = size};
	add_sections(&layout);
	memcpy(copy, &header, sizeof header);
	memcpy(copy + header.e_shoff, layout.sections, sizeof layout.sections);
	elf_end(file->elf);
	g_free(file->copy);
	file->copy = copy;
	file->elf = elf_memory((char *)copy, new_size);
}
