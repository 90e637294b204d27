#include "symbols/values/globals.h"

#include "symbols/code/linkage.h"
#include "symbols/module/module_parts.h"

static uint64_t find_object(Elf *elf, const char *name)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *data = elf ? elf_section_data(elf_section_of_type(elf, SHT_SYMTAB, &header)) : NULL;
	uint64_t address = 0;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT ||
		    g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) != 0)
			continue;
		/* Static variables of several files may share a name. */
		if (address)
			return 0;
		address = symbol.st_value;
	}
	return address;
}

bool global_locate(const Whereabouts *where, const char *symbol, Piece *piece)
{
	uint64_t slot = linkage_find_slot(where->module, symbol), address = slot;
	if (!address)
		address = find_object(module_elf(where->module), symbol);
	if (!address)
		address = find_object(module_debug_elf(where->module), symbol);
	if (!address)
		return false;
	*piece = piece_at(BASE_SITE, 0, (int64_t)(address - where->site_address));
	if (slot)
		piece_load(piece, sizeof(uint64_t));
	return true;
}
