#include "symbols/code/linkage.h"

#include "symbols/code/registers.h"

#include <gelf.h>

#define STUB_INSTRUCTIONS_MAX 6

static const char *relocated_name(Module *module, const GElf_Shdr *relocations, const GElf_Rela *relocation)
{
	const ProcessorFacts *processor = processor_facts();
	uint32_t type = GELF_R_TYPE(relocation->r_info);
	if (type == processor->indirect_relocation) {
		CodeRange resolver;
		return module_code_range(module, (uint64_t)relocation->r_addend, &resolver) ? resolver.symbol : NULL;
	}
	if (type != processor->lazy_relocation && type != processor->eager_relocation)
		return NULL;
	Elf_Scn *symbols = elf_getscn(module_elf(module), relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(module_elf(module), header.sh_link, symbol.st_name);
}

typedef struct {
	GHashTable *names; /* by slot */
	GHashTable *by_name;
	GHashTable *eager_by_name;
	GHashTable *by_resolver;
} Slots;

static void add_slot(Slots *slots, const char *name, const GElf_Rela *relocation)
{
	void *slot = GSIZE_TO_POINTER(relocation->r_offset);
	if (name && *name)
		g_hash_table_insert(slots->names, slot, (char *)name);
	if (GELF_R_TYPE(relocation->r_info) == processor_facts()->indirect_relocation)
		g_hash_table_insert(slots->by_resolver, GSIZE_TO_POINTER(relocation->r_addend), slot);
	else if (name)
		g_hash_table_insert(slots->by_name, (char *)name, slot);
	if (name && GELF_R_TYPE(relocation->r_info) == processor_facts()->eager_relocation)
		g_hash_table_insert(slots->eager_by_name, (char *)name, slot);
}

static void *read_slots(Module *module)
{
	Slots *slots = g_new(Slots, 1);
	*slots = (Slots){g_hash_table_new(NULL, NULL), g_hash_table_new(g_str_hash, g_str_equal),
	                 g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(NULL, NULL)};
	for (Elf_Scn *section = NULL; (section = elf_nextscn(module_elf(module), section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela relocation;
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			add_slot(slots, relocated_name(module, &header, &relocation), &relocation);
	}
	return slots;
}

static void free_slots(void *cache)
{
	Slots *slots = cache;
	g_hash_table_unref(slots->names);
	g_hash_table_unref(slots->by_name);
	g_hash_table_unref(slots->eager_by_name);
	g_hash_table_unref(slots->by_resolver);
	g_free(slots);
}

static const Slots *slots_of(Module *module)
{
	static const ModuleCache cache = {read_slots, free_slots};
	return module_cache(module, &cache);
}

const char *linkage_slot_symbol(Module *module, uint64_t slot)
{
	return g_hash_table_lookup(slots_of(module)->names, GSIZE_TO_POINTER(slot));
}

uint64_t linkage_find_slot(Module *module, const char *symbol)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(slots_of(module)->by_name, symbol));
}

uint64_t linkage_find_eager_slot(Module *module, const char *symbol)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(slots_of(module)->eager_by_name, symbol));
}

uint64_t linkage_resolver_slot(Module *module, uint64_t resolver)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(slots_of(module)->by_resolver, GSIZE_TO_POINTER(resolver)));
}

static void *find_tables(Module *module)
{
	GArray *tables = g_array_new(FALSE, FALSE, sizeof(CodeRange));
	Elf *elf = module_elf(module);
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return tables;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
		if (!name || (!g_str_has_prefix(name, ".plt") && !g_str_equal(name, ".iplt")))
			continue;
		CodeRange table = {header.sh_addr, header.sh_addr + header.sh_size, NULL};
		g_array_append_val(tables, table);
	}
	return tables;
}

static bool is_in_table(Module *module, uint64_t address)
{
	static const ModuleCache cache = {find_tables, (GDestroyNotify)g_array_unref};
	const GArray *tables = module_cache(module, &cache);
	for (guint i = 0; i < tables->len; i++) {
		const CodeRange *table = &g_array_index(tables, CodeRange, i);
		if (address >= table->start && address < table->end)
			return true;
	}
	return false;
}

uint64_t linkage_stub_slot(Module *module, uint64_t address)
{
	if (!is_in_table(module, address))
		return 0;
	Registers registers = {0};
	Instruction instruction;
	for (int i = 0; i < STUB_INSTRUCTIONS_MAX && code_decode(module, address, &instruction); i++) {
		Holding result = registers_apply(&registers, module, &instruction);
		if (instruction.flow == FLOW_JUMP_INDIRECT && result.kind == HOLDS_SLOT)
			return result.table;
		if (instruction.flow > FLOW_FILLER)
			break;
		address += instruction.length;
	}
	return 0;
}
