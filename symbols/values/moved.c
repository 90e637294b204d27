#include "symbols/values/moved.h"

#include <string.h>

static void add_to_start(Fetch *chain, int64_t amount)
{
	chain->offsets[0] = (int64_t)((uint64_t)chain->offsets[0] + (uint64_t)amount);
}

/* Starts the chain from a word on the stack, which takes one more load. */
static bool start_from_slot(Fetch *chain, Content slot)
{
	if (chain->loads == VALUE_LOADS_MAX || chain->index_scale)
		return false;
	memmove(&chain->offsets[1], &chain->offsets[0], VALUE_LOADS_MAX * sizeof *chain->offsets);
	chain->offsets[0] = slot.where;
	chain->base_register = (uint8_t)processor_facts()->stack_pointer;
	chain->entry_loads = chain->starts_at_entry;
	if (chain->loads++ == 0)
		chain->size = slot.size;
	return true;
}

/* A sum's low bits depend on low bits alone, so a part of the register may be enough. */
static bool move_base(Fetch *chain, const Site *site)
{
	if (chain->base_register == processor_facts()->stack_pointer) {
		add_to_start(chain, site->stack_depth);
		return true;
	}
	Content copy = site_find_value(site, chain->base_register);
	if (copy.size * 8 < (chain->loads ? 64 : MIN(chain->shift + chain->bits, 64)))
		return false;
	add_to_start(chain, copy.plus);
	if (copy.kind == CONTENT_STACK)
		return start_from_slot(chain, copy);
	chain->base_register = (uint8_t)copy.where;
	return copy.kind == CONTENT_REGISTER;
}

Piece piece_at_site(Piece piece, const Site *site)
{
	Fetch *chain = &piece.chain;
	if (!site || piece.unreadable)
		return piece;
	bool is_lost = (site->memory_changed && chain->loads) ||
	               (chain->index_scale && site->overwritten & register_bit(chain->index_register)) ||
	               (chain->base == BASE_REGISTER && !move_base(chain, site));
	return is_lost ? piece_unreadable(OVERWRITTEN) : piece;
}
