/* The parts of a module that are read on first use, and read again after a refresh. */
#include "symbols/module/module_parts.h"

typedef struct {
	const ModuleCache *kind;
	void *contents;
} CacheEntry;

void module_refresh(Module *module)
{
	Findings *findings = g_new(Findings, 1);

	*findings =
		(Findings){.caches = g_array_new(FALSE, FALSE, sizeof(CacheEntry)), .earlier = module->findings};
	module->findings = findings;
}

void findings_free(Findings *findings)
{
	if (!findings)
		return;
	for (guint i = findings->caches->len; i-- > 0;) {
		CacheEntry *entry = &g_array_index(findings->caches, CacheEntry, i);

		if (entry->contents)
			entry->kind->destroy(entry->contents);
	}
	g_array_unref(findings->caches);
	g_clear_pointer(&findings->extents, g_array_unref);
	symtab_free(findings->symtab);
	debug_file_free(findings->debug);
	findings_free(findings->earlier);
	g_free(findings);
}

void module_hold_files(Module *module)
{
	if (elf_has_dwarf(module->file.elf))
		elf_file_keep_whole(&module->file);
	module_debug_file(module);
}

bool module_notice_loss(Module *module)
{
	DebugFile *debug = module->findings->debug;
	bool lost = elf_file_notice_loss(&module->file);

	lost |= debug && elf_file_notice_loss(&debug->file);
	lost |= debug && elf_file_notice_loss(&debug->shared);
	if (lost)
		module_refresh(module);
	return lost;
}

void *module_cache(Module *module, const ModuleCache *kind)
{
	for (guint i = 0; i < module->findings->caches->len; i++) {
		if (g_array_index(module->findings->caches, CacheEntry, i).kind == kind)
			return g_array_index(module->findings->caches, CacheEntry, i).contents;
	}
	CacheEntry entry = {kind, kind->build(module)};

	g_array_append_val(module->findings->caches, entry);
	return entry.contents;
}

DebugFile *module_debug_file(Module *module)
{
	if (!module->findings->debug)
		module->findings->debug = debug_file_find(module);
	return module->findings->debug;
}

Elf *module_debug_elf(Module *module)
{
	Elf *separate = module_debug_file(module)->file.elf;

	return separate ? separate : module->file.elf;
}

struct Dwarf *module_dwarf(Module *module)
{
	return debug_file_dwarf(module_debug_file(module), module);
}

struct Dwarf_CFI_s *module_debug_cfi(Module *module)
{
	return elf_debug_section(module_debug_elf(module), "frame") ? dwarf_getcfi(module_dwarf(module)) : NULL;
}

SymbolTable *module_symtab(Module *module)
{
	if (!module->findings->symtab)
		module->findings->symtab = symtab_read(module);
	return module->findings->symtab;
}

GArray *module_extents(Module *module)
{
	if (!module->findings->extents)
		module->findings->extents = extents_read(module);
	return module->findings->extents;
}
