#include "symbols/module/symtab.h"

#include "symbols/module/go_table.h"
#include "symbols/module/module_parts.h"

#define VERSION_HIDDEN 0x8000

typedef struct {
	SymbolTable *table;
	Module *module;
	Elf *elf;
	size_t strings;
	bool dynamic;
	bool thumb_bit;     /* 32-bit Arm keeps the instruction set in an address's lowest bit */
	Elf_Data *versions; /* of the dynamic symbols; or NULL */
	const char *unit;
} Reader;

static const char *version_name(Elf *elf, GElf_Versym wanted)
{
	GElf_Shdr header;
	Elf_Data *data = elf_section_data(elf_section_of_type(elf, SHT_GNU_verdef, &header));
	GElf_Verdef version;
	GElf_Verdaux name;

	for (size_t at = 0; data && at < data->d_size && gelf_getverdef(data, (int)at, &version);
	     at += version.vd_next) {
		if (version.vd_ndx == wanted && gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
			return elf_strptr(elf, header.sh_link, name.vda_name);
		if (version.vd_next == 0)
			break;
	}
	return NULL;
}

/* The dynamic table keeps versions apart; the full one spells them NAME@OLD and NAME@@DEFAULT. */
static void read_version(Reader *reader, int index, Symbol *symbol)
{
	const char *at = module_facts(reader->module)->go ? NULL : strchr(symbol->name, '@');
	GElf_Versym version;

	if (at && at > symbol->name) {
		symbol->version = at[1] == '@' ? NULL : at + 1;
		symbol->name = g_string_chunk_insert_len(reader->table->text, symbol->name, at - symbol->name);
	} else if (reader->versions && gelf_getversym(reader->versions, index, &version) &&
	           (version & VERSION_HIDDEN)) {
		symbol->version = version_name(reader->elf, version & ~VERSION_HIDDEN);
	}
}

static bool is_function(const Reader *reader, const GElf_Sym *raw)
{
	GElf_Shdr section;

	if (raw->st_shndx == SHN_UNDEF || raw->st_shndx == SHN_ABS)
		return false;
	if (GELF_ST_TYPE(raw->st_info) == STT_FUNC || GELF_ST_TYPE(raw->st_info) == STT_GNU_IFUNC)
		return module_is_code(reader->module, raw->st_value);
	/* Hand-written assembly often leaves out the type. Labels such as `etext` lie past their section. */
	return GELF_ST_TYPE(raw->st_info) == STT_NOTYPE &&
	       (GELF_ST_BIND(raw->st_info) != STB_LOCAL || raw->st_size > 0) &&
	       gelf_getshdr(elf_getscn(reader->elf, raw->st_shndx), &section) &&
	       (section.sh_flags & SHF_EXECINSTR) && raw->st_value - section.sh_addr < section.sh_size &&
	       module_is_code(reader->module, raw->st_value);
}

static void read_symbol(Reader *reader, int index, const GElf_Sym *raw)
{
	bool is_file = GELF_ST_TYPE(raw->st_info) == STT_FILE;

	bool is_import = reader->dynamic && raw->st_shndx == SHN_UNDEF;

	if (!is_file && !is_import && !is_function(reader, raw))
		return;
	const char *name = elf_strptr(reader->elf, reader->strings, raw->st_name);

	if (name && !*name)
		name = NULL;
	if (is_file)
		reader->unit = name;
	if (is_import && name)
		g_ptr_array_add(reader->table->imports, (char *)name);
	if (is_file || is_import || !name)
		return;
	Symbol symbol = {
		.address = raw->st_value & ~(uint64_t)reader->thumb_bit,
		.size = MIN(raw->st_size, UINT64_MAX - raw->st_value),
		.name = name,
		.binding = GELF_ST_BIND(raw->st_info),
		.exported = reader->dynamic,
		.indirect = GELF_ST_TYPE(raw->st_info) == STT_GNU_IFUNC,
	};

	/* Linkers turn hidden globals into locals, and list them under whichever file came last. */
	if (symbol.binding == STB_LOCAL && GELF_ST_VISIBILITY(raw->st_other) == STV_DEFAULT)
		symbol.unit = reader->unit;
	read_version(reader, index, &symbol);
	g_array_append_val(reader->table->symbols, symbol);
}

static bool read_table(SymbolTable *table, Module *module, Elf *elf, GElf_Word type)
{
	GElf_Shdr header;
	GElf_Ehdr file;
	GElf_Sym raw;
	Elf_Data *data = elf ? elf_section_data(elf_section_of_type(elf, type, &header)) : NULL;

	if (!data || !gelf_getehdr(elf, &file))
		return false;
	Reader reader = {table,
	                 module,
	                 elf,
	                 header.sh_link,
	                 .dynamic = type == SHT_DYNSYM,
	                 .thumb_bit = file.e_machine == EM_ARM};

	if (reader.dynamic)
		reader.versions = elf_section_data(elf_section_of_type(elf, SHT_GNU_versym, NULL));
	for (int i = 0; gelf_getsym(data, i, &raw); i++)
		read_symbol(&reader, i, &raw);
	return true;
}

static int binding_rank(const Symbol *symbol)
{
	return symbol->binding == STB_LOCAL ? 2 : symbol->binding == STB_WEAK;
}

/* Puts `free` before `cfree` (superseded), `__libc_free` (underscores) and `__GI___libc_free` (internal). */
static int compare_familiarity(const Symbol *a, const Symbol *b)
{
	int order = b->exported - a->exported;

	if (order == 0)
		order = (a->version != NULL) - (b->version != NULL);
	if (order == 0)
		order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	if (order == 0)
		order = binding_rank(a) - binding_rank(b);
	if (order == 0)
		order = (int)strlen(a->name) - (int)strlen(b->name);
	return order ? order : strcmp(a->name, b->name);
}

static int compare_symbols(const void *left, const void *right)
{
	int order = extents_compare(left, right);

	return order ? order : compare_familiarity(left, right);
}

static bool are_of_different_units(const Symbol *a, const Symbol *b)
{
	return a->unit && b->unit && strcmp(a->unit, b->unit) != 0;
}

/* An exported function is in both tables. The first symbol at an address gets the largest size. */
static void drop_repeats(GArray *array)
{
	Symbol *symbols = (Symbol *)(void *)array->data;
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	guint kept = 0, first = 0;

	for (guint i = 0; i < array->len; i++) {
		if (kept == 0 || symbols[first].address != symbols[i].address) {
			first = kept;
			g_hash_table_remove_all(seen);
		} else {
			symbols[first].size = MAX(symbols[first].size, symbols[i].size);
			if (strcmp(symbols[first].name, symbols[i].name) == 0
			        ? !are_of_different_units(&symbols[first], &symbols[i])
			        : !g_hash_table_add(seen, (char *)symbols[i].name))
				continue;
		}
		symbols[kept++] = symbols[i];
	}
	g_array_set_size(array, kept);
}

static uint64_t section_end(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_addr + header.sh_size;
	}
	return address;
}

/* Only a complete table shows that no other function lies between a symbol and the next. */
static uint64_t infer_end(const SymbolTable *table, Module *module, uint64_t address, uint64_t next_symbol)
{
	GArray *extents = module_extents(module);
	size_t before = extents_count_up_to(extents, address);

	if (before > 0 && g_array_index(extents, Extent, before - 1).start == address)
		return g_array_index(extents, Extent, before - 1).end;
	if (!table->complete)
		return address;
	uint64_t end = MIN(next_symbol, section_end(module_elf(module), address));

	return before < extents->len ? MIN(end, g_array_index(extents, Extent, before).start) : end;
}

static void infer_sizes(SymbolTable *table, Module *module)
{
	for (size_t i = 0, next; i < table->symbols->len; i = next) {
		Symbol *symbol = &g_array_index(table->symbols, Symbol, i);

		next = i + symtab_count_aliases(table, symbol);
		if (symbol->size > 0)
			continue;
		uint64_t limit =
			next < table->symbols->len ? g_array_index(table->symbols, Symbol, next).address : UINT64_MAX;

		symbol->size = infer_end(table, module, symbol->address, limit) - symbol->address;
	}
}

SymbolTable *symtab_read(Module *module)
{
	SymbolTable *table = g_new0(SymbolTable, 1);

	table->symbols = g_array_new(FALSE, FALSE, sizeof(Symbol));
	table->imports = g_ptr_array_new();
	table->text = g_string_chunk_new(4096);
	read_table(table, module, module_elf(module), SHT_DYNSYM);
	table->complete = read_table(table, module, module_debug_file(module)->file.elf, SHT_SYMTAB) ||
	                  read_table(table, module, module_elf(module), SHT_SYMTAB);
	if (!table->complete)
		table->complete = go_table_add_symbols(module, table->symbols);
	g_array_sort(table->symbols, compare_symbols);
	drop_repeats(table->symbols);
	infer_sizes(table, module);
	return table;
}

void symtab_free(SymbolTable *table)
{
	if (!table)
		return;
	g_array_unref(table->symbols);
	g_ptr_array_unref(table->imports);
	g_clear_pointer(&table->by_name, g_hash_table_unref);
	g_string_chunk_free(table->text);
	g_free(table);
}

const Symbol *symtab_at(const SymbolTable *table, uint64_t address)
{
	/* Assembly has entry points within other functions, so the nearest symbol may end too early. */
	enum {
		MOST_NESTED = 4
	};
	uint64_t limit = address;

	for (int tries = 0; tries < MOST_NESTED; tries++) {
		size_t before = extents_count_up_to(table->symbols, limit);

		if (before == 0)
			break;
		uint64_t start = g_array_index(table->symbols, Symbol, before - 1).address;
		const Symbol *first = &g_array_index(table->symbols, Symbol,
		                                     start ? extents_count_up_to(table->symbols, start - 1) : 0);

		if (address - start < first->size || address == start)
			return first;
		if (start == 0)
			break;
		limit = start - 1;
	}
	return NULL;
}

const Symbol *symtab_find(SymbolTable *table, const char *name)
{
	if (!table->by_name) {
		table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
		for (guint i = 0; i < table->symbols->len; i++) {
			Symbol *symbol = &g_array_index(table->symbols, Symbol, i);
			const Symbol *rival = g_hash_table_lookup(table->by_name, symbol->name);

			if (!rival || compare_familiarity(symbol, rival) < 0)
				g_hash_table_insert(table->by_name, (char *)symbol->name, symbol);
		}
	}
	return g_hash_table_lookup(table->by_name, name);
}

size_t symtab_count_aliases(const SymbolTable *table, const Symbol *first)
{
	const Symbol *end = &g_array_index(table->symbols, Symbol, table->symbols->len);
	const Symbol *symbol = first;

	while (symbol < end && symbol->address == first->address)
		symbol++;
	return (size_t)(symbol - first);
}
