#include "symbols/module/exports.h"

#include <gelf.h>
#include <string.h>

static uint64_t find_in(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const char *name)
{
	Elf_Data *symbols = elf_getdata(section, NULL);
	Elf_Data *names = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	GElf_Sym symbol;

	if (!symbols || !names || !names->d_buf || !memmem(names->d_buf, names->d_size, name, strlen(name) + 1))
		return 0;
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    g_strcmp0(elf_strptr(elf, header->sh_link, symbol.st_name), name) == 0)
			return symbol.st_value;
	return 0;
}

uint64_t exports_find(Module *module, const char *name)
{
	Elf *elf = module_elf(module);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	uint64_t address = 0;

	while (!address && (section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
			address = find_in(elf, section, &header, name);
	return address;
}
