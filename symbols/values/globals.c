#include "symbols/values/globals.h"

#include "symbols/code/linkage.h"
#include "symbols/values/objects.h"

/* A program may hold its own copy of a library's variable. The library's slot leads to whichever is in use.
 */
bool global_locate(const Whereabouts *where, const char *symbol, Piece *piece)
{
	uint64_t slot = linkage_find_slot(where->module, symbol);
	const DataSymbol *object = slot ? NULL : objects_find(where->module, symbol);
	uint64_t address = object ? object->address : slot;
	if (!address)
		return false;
	*piece = piece_at(BASE_SITE, 0, (int64_t)(address - where->site_address));
	if (slot)
		piece_load(piece, sizeof(uint64_t));
	return true;
}
