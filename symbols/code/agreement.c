#include "symbols/code/agreement.h"

#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"

#define SYMBOLS_SAMPLED 256
/* Fewer symbols than this that disagree may all be further entries of assembly functions. */
#define DISAGREEING_MIN 8
#define PADDING_BYTES_MAX 64

static bool cuts_record(Module *module, uint64_t end)
{
	const FrameRecord *record = extents_record_at(module, end - 1);
	return record && record->end != end;
}

static bool ends_symbol(Module *module, uint64_t end)
{
	const Symbol *symbol = symtab_at(module_symtab(module), end - 1);
	return symbol && symbol->address + symbol->size == end;
}

/* The padding before a function that the symbols do not know is no function itself. */
static bool is_padding(Module *module, const Symbol *symbol)
{
	uint64_t after = code_skip_fillers(module, symbol->address, symbol->address + PADDING_BYTES_MAX);
	const FrameRecord *record = after > symbol->address ? extents_record_at(module, after) : NULL;
	return record && !ends_symbol(module, record->end);
}

/* In assembly one symbol may have several records, and one record several symbols. */
static bool fits_records(Module *module, const Symbol *symbol)
{
	const FrameRecord *record = extents_record_at(module, symbol->address);
	if (!record)
		return !is_padding(module, symbol);
	return symbol->size == 0 || record->start != symbol->address ||
	       !cuts_record(module, symbol->address + symbol->size) || ends_symbol(module, record->end);
}

static void *judge_table(Module *module)
{
	const GArray *symbols = module_symtab(module)->symbols;
	guint agreeing = 0, disagreeing = 0;
	for (guint i = 0; i < symbols->len; i += symbols->len / SYMBOLS_SAMPLED + 1) {
		const Symbol *symbol = &g_array_index(symbols, Symbol, i);
		const FrameRecord *record = symbol->exported ? NULL : extents_record_at(module, symbol->address);
		if (record)
			++*(record->start == symbol->address || record->end == symbol->address + symbol->size
			        ? &agreeing
			        : &disagreeing);
	}
	bool is_sound = disagreeing < DISAGREEING_MIN || disagreeing <= agreeing;
	return g_memdup2(&is_sound, sizeof is_sound);
}

bool agreement_holds_for(Module *module, const Symbol *symbol)
{
	static const ModuleCache cache = {judge_table, g_free};
	return *(const bool *)module_cache(module, &cache) && fits_records(module, symbol);
}
