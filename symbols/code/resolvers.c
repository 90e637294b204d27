#include "symbols/code/resolvers.h"

#include "symbols/code/body.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"

static uint64_t function_in(Module *module, const Holding *holding)
{
	const char *import = holding->kind == HOLDS_SLOT ? linkage_slot_symbol(module, holding->table) : NULL;
	uint64_t address;
	bool indirect;
	if (!import)
		return holding_function(module, holding);
	return module_find_function(module, import, true, &address, &indirect) && !indirect ? address : 0;
}

static bool contains(const GArray *addresses, uint64_t address)
{
	for (guint i = 0; i < addresses->len; i++)
		if (g_array_index(addresses, uint64_t, i) == address)
			return true;
	return false;
}

GArray *resolver_candidates(Module *module, uint64_t resolver)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(Body) body = body_read(module, resolver);
	Registers registers = {0};
	for (guint i = 0; i < body->steps->len; i++) {
		const Instruction *instruction = &body_step(body, i)->instruction;
		/* It looks its answer up elsewhere, as gettimeofday's does in the vDSO. */
		if (instruction->flow == FLOW_CALL_INDIRECT)
			return g_array_set_size(candidates, 0);
		Holding result = registers_apply(&registers, module, instruction);
		uint64_t address = instruction->flow == FLOW_ON ? function_in(module, &result) : 0;
		bool is_page = instruction->emulated && address % 4096 == 0;
		if (address && !is_page && !contains(candidates, address))
			g_array_append_val(candidates, address);
	}
	return candidates;
}

static bool leads_to(Module *module, uint64_t from, uint64_t to)
{
	g_autoptr(Body) body = body_read(module, from);
	for (guint i = 0; i < body->steps->len; i++)
		if (body_step(body, i)->route == ROUTE_DIRECT && body_step(body, i)->instruction.target == to)
			return true;
	return body_step_at(body, to) != NULL;
}

bool resolver_candidates_meet(Module *module, uint64_t first, uint64_t second)
{
	return leads_to(module, first, second) || leads_to(module, second, first);
}

uint64_t resolver_slot_in(Module *user, Module *module, uint64_t resolver)
{
	if (user == module)
		return linkage_resolver_slot(module, resolver);
	const SymbolTable *table = module_symtab(module);
	const Symbol *first = symtab_at(table, resolver);
	uint64_t slot = 0;
	for (size_t i = 0; first && !slot && i < symtab_count_aliases(table, first); i++)
		slot = first[i].exported ? linkage_find_slot(user, first[i].name) : 0;
	return slot;
}

/* Maps a resolver to the name of another whose first candidate is the same. */
static void *find_twins(Module *module)
{
	GHashTable *twins = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) choosers = g_hash_table_new(NULL, NULL);
	const GArray *symbols = module_symtab(module)->symbols;
	for (guint i = 0; i < symbols->len; i++) {
		const Symbol *symbol = &g_array_index(symbols, Symbol, i);
		if (!symbol->indirect || (i && symbol[-1].address == symbol->address && symbol[-1].indirect))
			continue;
		/* glibc has a second resolver for its own calls to the same function. */
		if (g_str_has_prefix(symbol->name, "__GI_"))
			continue;
		g_autoptr(GArray) candidates = resolver_candidates(module, symbol->address);
		void *key = candidates->len ? GSIZE_TO_POINTER(g_array_index(candidates, uint64_t, 0)) : NULL;
		const Symbol *other = g_hash_table_lookup(choosers, key);
		if (other) {
			g_hash_table_insert(twins, GSIZE_TO_POINTER(symbol->address), (char *)other->name);
			g_hash_table_insert(twins, GSIZE_TO_POINTER(other->address), (char *)symbol->name);
		} else if (key) {
			g_hash_table_insert(choosers, key, (Symbol *)symbol);
		}
	}
	return twins;
}

const char *resolver_twin(Module *module, uint64_t resolver)
{
	static const ModuleCache cache = {find_twins, (GDestroyNotify)g_hash_table_unref};
	return g_hash_table_lookup(module_cache(module, &cache), GSIZE_TO_POINTER(resolver));
}
