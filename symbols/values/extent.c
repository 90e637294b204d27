#include "symbols/values/extent.h"

#include "symbols/code/frame_rules.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/module/module_parts.h"
#include "symbols/names.h"

#include <dwarf.h>

/* Ranges are listed in any order, so it is the symbols that tell the entry's from a fragment's. */
bool extent_is_entered_at(const Whereabouts *where)
{
	Dwarf_Die function = where->function;
	const Symbol *symbol = symtab_at(module_symtab(where->module), where->address);
	Dwarf_Addr base, start, end;
	BodyKind kind = BODY_WHOLE;
	if (!symbol || symbol->address != where->address || !dwarf_hasattr(&function, DW_AT_ranges))
		return scopes_entry_of(&function, &start) && start == where->address;
	name_stem_length(symbol->name, &kind);
	for (ptrdiff_t at = 0; kind != BODY_COLD && (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;)
		if (start == where->address)
			return true;
	return false;
}

bool extent_has_frame(const Whereabouts *where)
{
	Dwarf_Die function = where->function;
	Dwarf_Addr base, start, end;
	UnwindRow row;
	uint64_t row_end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;)
		for (; start < end; start = row_end)
			if (!frame_rule_at(where->module, start, &row, &row_end) || row_end <= start ||
			    row.kind != UNWIND_FROM_SP || row.cfa_offset != processor_facts()->call_push)
				return true;
	return false;
}
