#include "symbols/hazards/loading.h"

#include <unistd.h>

#include "symbols/elf/cursor.h"
#include "symbols/module/module_parts.h"

#ifndef SHT_RELR
#define SHT_RELR 19
#endif
#define WORD_BYTES 8
#define WORD_BITS 64

static bool asks_for_text_relocations(Elf *elf)
{
	Elf_Data *data = elf_section_data(elf_section_of_type(elf, SHT_DYNAMIC, NULL));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
			return true;
	return false;
}

static void add_if_code(Module *module, uint64_t address, GArray *words)
{
	if (module_is_code(module, address))
		g_array_append_vals(words, &(Extent){address, address + WORD_BYTES}, 1);
}

/* An even entry is an address. An odd one has a bit for each of the 63 words that follow. */
static void add_packed(Module *module, Elf_Data *data, GArray *words)
{
	Cursor cursor = cursor_at(module_elf(module), data, 0);

	for (uint64_t next = 0, entry; entry = cursor_number(&cursor, WORD_BYTES), !cursor.failed;) {
		if (!(entry & 1)) {
			add_if_code(module, entry, words);
			next = entry + WORD_BYTES;
			continue;
		}
		for (int bit = 1; bit < WORD_BITS; bit++, next += WORD_BYTES)
			if (entry >> bit & 1)
				add_if_code(module, next, words);
	}
}

/* The Extents of the relocated words, by address; NULL if there are none. */
static void *read_text_relocations(Module *module)
{
	Elf *elf = module_elf(module);

	if (!asks_for_text_relocations(elf))
		return NULL;

	GArray *words = g_array_new(FALSE, FALSE, sizeof(Extent));
	GElf_Shdr header;
	GElf_Rela relocation;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
			continue;
		if (header.sh_type == SHT_RELR)
			add_packed(module, elf_section_data(section), words);
		for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(elf_section_data(section), i, &relocation);
		     i++)
			add_if_code(module, relocation.r_offset, words);
	}
	g_array_sort(words, extents_compare);
	return words;
}

static GArray *text_relocations_of(Module *module)
{
	static const ModuleCache cache = {read_text_relocations, (GDestroyNotify)g_array_unref};

	return module_cache(module, &cache);
}

bool loading_has_text_relocations(Module *module)
{
	return text_relocations_of(module) != NULL;
}

bool loading_relocates(Module *module, uint64_t start, uint64_t end)
{
	GArray *words = text_relocations_of(module);
	size_t before = words ? extents_count_up_to(words, end - 1) : 0;

	return before > 0 && g_array_index(words, Extent, before - 1).end > start;
}

static const GElf_Phdr *segment(const Module *module, guint index)
{
	return &g_array_index(module->segments, GElf_Phdr, index);
}

bool loading_leaves_writable(Module *module, uint64_t address)
{
	for (guint i = 0; i < module->segments->len; i++)
		if (address - segment(module, i)->p_vaddr < segment(module, i)->p_memsz)
			return segment(module, i)->p_flags & PF_W;
	return false;
}

/* A segment is mapped in whole pages, so it brings along the bytes around it. */
static bool maps_offset(const GElf_Phdr *loaded, uint64_t offset)
{
	uint64_t page = (uint64_t)getpagesize();

	return loaded->p_filesz > 0 && offset / page >= loaded->p_offset / page &&
	       offset / page <= (loaded->p_offset + loaded->p_filesz - 1) / page;
}

bool loading_maps_page_twice(Module *module, uint64_t address)
{
	uint64_t offset;

	for (guint i = 0; i < module->segments->len && module_file_offset(module, address, &offset); i++) {
		const GElf_Phdr *earlier = segment(module, i);

		if (earlier->p_flags & PF_W && maps_offset(earlier, offset) &&
		    earlier->p_vaddr - earlier->p_offset < address - offset)
			return true;
	}
	return false;
}

GArray *loading_list_biases(Module *module, uint64_t start, uint64_t offset)
{
	GArray *biases = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (guint i = 0; i < module->segments->len; i++) {
		const GElf_Phdr *loaded = segment(module, i);

		if (maps_offset(loaded, offset))
			g_array_append_vals(biases, &(uint64_t){start - offset + loaded->p_offset - loaded->p_vaddr}, 1);
	}
	return biases;
}
