#include "symbols/code/pointers.h"

#include "symbols/module/module_parts.h"
#include "symbols/processor/references.h"

#include <string.h>

typedef struct {
	Module *module;
	GHashTable *addresses;
} Scan;

static void note_address(void *context, G_GNUC_UNUSED uint64_t from, uint64_t to)
{
	Scan *scan = context;

	if (module_is_code(scan->module, to))
		g_hash_table_add(scan->addresses, GSIZE_TO_POINTER(to));
}

static Extent exports_of_program(Module *module)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (module_facts(module)->executable && (section = elf_nextscn(module_elf(module), section)))
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
			return (Extent){header.sh_addr, header.sh_addr + header.sh_size};
	return (Extent){0};
}

/* Pointers are in the data itself or in its relocations, which are loaded too. NULL if some may be missed. */
static void *find_addresses(Module *module)
{
	g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
	Scan scan = {module, addresses};
	Extent exports = exports_of_program(module);
	GElf_Ehdr file;
	bool is_fixed = gelf_getehdr(module_elf(module), &file) && file.e_type == ET_EXEC;

	for (guint i = 0; i < module->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);
		size_t size = 0;
		const uint8_t *bytes = module_bytes(module, segment->p_vaddr, &size);
		uint64_t word;

		if (bytes && segment->p_flags & PF_X &&
		    !processor_scan_references(bytes, size, segment->p_vaddr, is_fixed, note_address, &scan))
			return NULL;
		for (size_t at = -segment->p_vaddr % sizeof word; bytes && at + sizeof word <= size;
		     at += sizeof word) {
			memcpy(&word, bytes + at, sizeof word);
			if (segment->p_vaddr + at < exports.start || segment->p_vaddr + at >= exports.end)
				note_address(&scan, 0, word);
		}
	}
	return g_steal_pointer(&addresses);
}

static void addresses_free(void *addresses)
{
	if (addresses)
		g_hash_table_unref(addresses);
}

bool pointers_may_lead_to(Module *module, uint64_t entry)
{
	static const ModuleCache cache = {find_addresses, addresses_free};
	GHashTable *addresses = module_cache(module, &cache);

	return !addresses || g_hash_table_contains(addresses, GSIZE_TO_POINTER(entry));
}
