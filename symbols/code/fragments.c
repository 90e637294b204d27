#include "symbols/code/fragments.h"

#include "symbols/code/callers.h"
#include "symbols/code/data.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"
#include "symbols/names.h"

/* In Go, a dot is part of the name. */
static bool has_fragment_name(Module *module, uint64_t address, const char *symbol)
{
	BodyKind kind;
	name_stem_length(symbol, &kind);
	return kind == BODY_COLD && !module_is_go_code(module, address);
}

bool fragment_is_certain(Module *module, const CodeRange *range)
{
	return range->symbol ? has_fragment_name(module, range->start, range->symbol)
	                     : frame_is_open(module, range->start);
}

/* A function may have several names, and its fragments are named after only one. */
static bool is_named_after(Module *module, const CodeRange *range, const Symbol *names)
{
	const SymbolTable *table = module_symtab(module);
	BodyKind kind;
	size_t length = name_stem_length(range->symbol, &kind);
	for (size_t i = 0, count = symtab_count_aliases(table, names); i < count; i++)
		if (name_stem_length(names[i].name, &kind) == length &&
		    memcmp(names[i].name, range->symbol, length) == 0)
			return true;
	return false;
}

bool fragment_is_named_after(Module *module, const CodeRange *range, uint64_t address)
{
	const Symbol *names = symtab_at(module_symtab(module), address);
	return names && range->symbol && fragment_is_certain(module, range) &&
	       is_named_after(module, range, names);
}

static void *list_named(Module *module)
{
	const GArray *symbols = module_symtab(module)->symbols;
	GArray *fragments = g_array_new(FALSE, FALSE, sizeof(CodeRange));
	for (guint i = 0; i < symbols->len; i++) {
		const Symbol *symbol = &g_array_index(symbols, Symbol, i);
		CodeRange range = {symbol->address, symbol->address + symbol->size, symbol->name};
		if (symbol->size && fragment_is_certain(module, &range))
			g_array_append_val(fragments, range);
	}
	return fragments;
}

GArray *fragments_named_after(Module *module, uint64_t address)
{
	static const ModuleCache cache = {list_named, (GDestroyNotify)g_array_unref};
	const GArray *all = module_cache(module, &cache);
	const Symbol *function = symtab_at(module_symtab(module), address);
	GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (guint i = 0; function && i < all->len; i++)
		if (is_named_after(module, &g_array_index(all, CodeRange, i), function))
			g_array_append_val(starts, g_array_index(all, CodeRange, i).start);
	return starts;
}

/* A table's length is written nowhere, and the next one, which is another function's, follows at once. */
bool fragment_may_hold_case(Module *module, const CodeRange *range, uint64_t jump, uint64_t slot,
                            uint64_t target)
{
	if (range->symbol && !fragment_is_certain(module, range))
		return false;
	if (fragment_is_named_after(module, range, jump))
		return true;
	return frame_is_same(module, jump, target) &&
	       (fragment_is_certain(module, range) || !callers_exist(module, range->start)) &&
	       (!slot || (!data_is_read_near(module, slot, jump) && !data_is_read_near(module, slot, target)));
}

Start fragment_or_function_at(Module *module, uint64_t address)
{
	const Symbol *symbol = symtab_at(module_symtab(module), address);
	CodeRange range;
	bool is_named = symbol && symbol->address == address;
	if (is_named ? has_fragment_name(module, address, symbol->name)
	             : !module_code_range(module, address, &range) || range.start != address)
		return START_OF_NOTHING;
	if (frame_is_open(module, address))
		return START_OF_NOTHING;
	return is_named || callers_exist(module, address) ? START_OF_FUNCTION : START_OF_EITHER;
}

bool nameless_fragment_follows(Module *module, uint64_t address)
{
	CodeRange own, next;
	return module_code_range(module, address, &own) && module_code_range(module, own.end, &next) &&
	       !next.symbol && fragment_is_certain(module, &next);
}

/*
 * Assembly runs on into the next function, and a linker may delete the jump between two fragments. But
 * compilers also end a function with a call that never returns, or with code that is never reached.
 */
bool code_runs_on(Module *module, const Instruction *last, bool may_not_return)
{
	uint64_t next = last->address + last->length;
	CodeRange range;
	if (!module_code_range(module, next, &range) || !fragment_is_certain(module, &range))
		return !may_not_return &&
		       (!frame_is_open(module, last->address) || code_effects(module, last).stack_change > 0);
	return range.symbol ? fragment_is_named_after(module, &range, last->address) : !may_not_return;
}

static bool may_be_entry(Module *module, uint64_t address)
{
	CodeRange range;
	return module_code_range(module, address, &range) && !fragment_is_certain(module, &range);
}

/* clang lists the entry's range last, and BOLT adds a first address of 0. */
bool function_entry_of(Module *module, Dwarf_Die *function, uint64_t *entry)
{
	Dwarf_Addr base, start, end;
	if (!scopes_entry_of(function, entry))
		return false;
	for (ptrdiff_t at = 0;
	     !may_be_entry(module, *entry) && (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		if (may_be_entry(module, start))
			*entry = start;
	return true;
}
