#include "symbols/values/objects.h"

#include "symbols/module/module_parts.h"

typedef struct {
	GArray *symbols; /* DataSymbol, by address */
	GStringChunk *names;
} Objects;

static void add_table(Objects *objects, Elf *elf, GElf_Word type)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *data = elf ? elf_section_data(elf_section_of_type(elf, type, &header)) : NULL;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_ABS
		                       ? elf_strptr(elf, header.sh_link, symbol.st_name)
		                       : NULL;
		if (!name || !*name)
			continue;
		DataSymbol object = {g_string_chunk_insert_len(objects->names, name, (gssize)strcspn(name, "@")),
		                     symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value, symbol.st_size};
		g_array_append_val(objects->symbols, object);
	}
}

/* Of aliases, the one with the fewest leading underscores comes last, where objects_at() looks. */
static int compare_symbols(const void *left, const void *right)
{
	const DataSymbol *a = left, *b = right;
	return (a->address > b->address) - (a->address < b->address)
	           ?: (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
}

static void *objects_new(Module *module)
{
	Objects *objects = g_new(Objects, 1);
	*objects = (Objects){g_array_new(FALSE, FALSE, sizeof(DataSymbol)), g_string_chunk_new(4096)};
	add_table(objects, module_elf(module), SHT_DYNSYM);
	add_table(objects, module_elf(module), SHT_SYMTAB);
	add_table(objects, module_debug_elf(module), SHT_SYMTAB);
	g_array_sort(objects->symbols, compare_symbols);
	return objects;
}

static void objects_free(void *cache)
{
	Objects *objects = cache;
	g_array_unref(objects->symbols);
	g_string_chunk_free(objects->names);
	g_free(objects);
}

static const GArray *symbols_of(Module *module)
{
	static const ModuleCache cache = {objects_new, objects_free};
	return ((const Objects *)module_cache(module, &cache))->symbols;
}

const DataSymbol *objects_find(Module *module, const char *name)
{
	const GArray *symbols = symbols_of(module);
	const DataSymbol *found = NULL;
	for (guint i = 0; i < symbols->len; i++) {
		const DataSymbol *symbol = &g_array_index(symbols, DataSymbol, i);
		if (!g_str_equal(symbol->name, name))
			continue;
		/* Static variables of several files may share a name. */
		if (found && found->address != symbol->address)
			return NULL;
		found = symbol;
	}
	return found;
}

const DataSymbol *objects_at(Module *module, uint64_t address)
{
	const GArray *symbols = symbols_of(module);
	guint low = 0;
	for (guint high = symbols->len; low < high;) {
		guint middle = low + (high - low) / 2;
		if (g_array_index(symbols, DataSymbol, middle).address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	const DataSymbol *symbol = low ? &g_array_index(symbols, DataSymbol, low - 1) : NULL;
	return symbol && symbol->address && address - symbol->address < symbol->size ? symbol : NULL;
}

uint64_t objects_end(Module *module)
{
	GElf_Phdr segment;
	uint64_t end = 0;
	for (int i = 0; gelf_getphdr(module_elf(module), i, &segment); i++)
		end = segment.p_type == PT_LOAD ? MAX(end, segment.p_vaddr + segment.p_memsz) : end;
	return end;
}
