#include "engine/attach/returns.h"

#include "engine/attach/indirect.h"
#include "engine/attach/stand_in_rows.h"
#include "engine/system/arrays.h"
#include "symbols/code/linkage.h"

/* Interpreters that dispatch by tail calls would otherwise have all of their code probed. */
#define FUNCTIONS_FOLLOWED_MAX 128

typedef struct {
	Image *image;
	Jump jump;
} InnerJump;

typedef struct {
	Placement *placement;
	GArray *uses;
	ReturnWatch *watch;
	bool takes_stand_ins;
	GHashTable *followed; /* whether it could be, by its entry as a frame word */
	GHashTable *exits;    /* one more than its index in `uses`, by its address as a frame word */
	GArray *inner_jumps;  /* InnerJump */
} Chain;

bool returns_choose_entry(const Placement *placement, Module *module, const Place *place, Site *site,
                          GError **error)
{
	const Safety *safety = &placement->safety;
	SiteNeeds needs = SITE_KEEPS_ARGUMENTS | (placement->settings->sites_at_entry ? 0 : SITE_MAY_MOVE);
	bool is_found = safety_choose_site(safety, module, place, needs | SITE_KEEPS_RETURN, site, error);
	Site further;

	/* Giving up the return probe trades a step at the entry for one at the return, which may yet be spared.
	 */
	if (!is_found || site->emulated || !safety_choose_site(safety, module, place, needs, &further, NULL))
		return is_found;
	site_clear(further.emulated ? site : &further);
	if (further.emulated)
		*site = further;
	return true;
}

void uses_add_site(GArray *uses, SiteUse use, const Site *site)
{
	use.address = site->address;
	use.stack_depth = site->stack_depth;
	use.emulated = site->emulated;
	use.retried_when = site->retried_when;
	use.roles |= array_length(site->repeats) > 0 ? ROLE_REPEATED : 0;
	use.roles |=
		use.roles & ROLE_ENTRY && module_is_go_code(use.image->module, use.address) ? ROLE_GOROUTINE : 0;
	g_array_append_val(uses, use);
	ARRAY_FOREACH (const Jump, jump, site->repeats) {
		SiteUse repeat = {
			.image = use.image,
			.address = jump->address,
			.roles = ROLE_REPEATS,
			.taken_when = jump->taken_when,
			.repeated_address = site->address,
			.emulated = site_is_emulated(use.image->module, jump->address),
		};

		g_array_append_val(uses, repeat);
	}
}

SiteUse use_of_stand_in(Image *image, const StandIn *stand_in)
{
	bool is_go = module_is_go_code(image->module, stand_in->address);

	return (SiteUse){.image = image,
	                 .address = stand_in->address,
	                 .roles = stand_in_role(stand_in) | (is_go ? ROLE_GOROUTINE : 0),
	                 .stand_in = *stand_in,
	                 .emulated = stand_in->emulated};
}

/* Functions may share code, and a branch may leave for one function if it is taken and for another if not. */
static void add_exit(const Chain *chain, Image *image, uint64_t address, uint32_t role, TakenWhen taken_when)
{
	guint known = GPOINTER_TO_UINT(g_hash_table_lookup(chain->exits, image_address_key(image, address)));

	if (known) {
		g_array_index(chain->uses, SiteUse, known - 1).taken_when |= taken_when;
		return;
	}

	SiteUse use = {
		.image = image,
		.address = address,
		.roles = role | (module_is_go_code(image->module, address) ? ROLE_GOROUTINE : 0),
		.taken_when = taken_when,
		.emulated = site_is_emulated(image->module, address),
	};

	g_array_append_val(chain->uses, use);
	g_hash_table_insert(chain->exits, image_address_key(image, address), GUINT_TO_POINTER(chain->uses->len));
	chain->watch->returns += role == ROLE_RETURN;
}

static void add_exits(Chain *chain, Image *image, uint64_t function, const Site *entry, const Exits *exits);

/* Its entry is probed too: only there can a call that was unwound be told from one that jumped. */
static bool follow(Chain *chain, Image *image, uint64_t entry)
{
	void *known;
	Site site;
	Exits exits;

	if (g_hash_table_lookup_extended(chain->followed, image_address_key(image, entry), NULL, &known))
		return known != NULL;
	if (g_hash_table_size(chain->followed) >= FUNCTIONS_FOLLOWED_MAX ||
	    !safety_choose_site(&chain->placement->safety, image->module,
	                        &(Place){.kind = PLACE_ENTRY, .address = entry},
	                        chain->placement->settings->sites_at_entry ? 0 : SITE_MAY_MOVE, &site, NULL))
		return false;

	bool found = exits_find(image->module, entry, &exits, NULL);

	g_hash_table_insert(chain->followed, image_address_key(image, entry), GINT_TO_POINTER(found));
	if (found) {
		uses_add_site(chain->uses,
		              (SiteUse){.image = image,
		                        .roles = ROLE_ENTRY | ROLE_OPENS | ROLE_HAS_EXITS,
		                        .past_entry = (int32_t)(site.address - entry)},
		              &site);
		add_exits(chain, image, entry, &site, &exits);
		exits_clear(&exits);
	}
	site_clear(&site);
	return found;
}

/* A slot that one of the file's own resolvers fills needs no export, and a static program has none. */
static Image *find_callee(const Chain *chain, Image *image, const Jump *jump, uint64_t *address,
                          bool *indirect)
{
	if (!jump->target_symbol)
		return NULL;
	if (module_find_function(image->module, jump->target_symbol, false, address, NULL) &&
	    linkage_resolver_slot(image->module, *address) == jump->slot) {
		*indirect = true;
		return image;
	}
	return scope_find_export(chain->placement->scope, jump->target_symbol, address, indirect);
}

static bool follow_jump(Chain *chain, Image *image, const Jump *jump)
{
	g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	uint64_t address = jump->target;
	bool indirect = false;
	bool followed = true;

	if (!address)
		image = find_callee(chain, image, jump, &address, &indirect);
	if (!image || (indirect && !indirect_resolve(chain->placement, image, address, targets, NULL)))
		return false;
	if (!indirect)
		g_array_append_val(targets, address);
	ARRAY_FOREACH (const uint64_t, target, targets)
		followed &= follow(chain, image, *target);
	return followed;
}

static void add_returns(Chain *chain, Image *image, uint64_t function, GArray *returns)
{
	g_autoptr(GArray) stand_ins = g_array_new(FALSE, FALSE, sizeof(StandIn));
	bool is_first = g_hash_table_size(chain->followed) == 1;

	if (chain->takes_stand_ins)
		stand_ins_before_returns(image->module, function, returns, stand_ins);
	ARRAY_FOREACH (const StandIn, stand_in, stand_ins) {
		SiteUse use = use_of_stand_in(image, stand_in);

		g_array_append_val(chain->uses, use);
		chain->watch->returns++;
	}
	ARRAY_FOREACH (const uint64_t, address, returns)
		add_exit(chain, image, *address, ROLE_RETURN, 0);
	if (is_first)
		chain->watch->own_returns = chain->watch->returns;
}

static void add_exits(Chain *chain, Image *image, uint64_t function, const Site *entry, const Exits *exits)
{
	chain->watch->has_unseen |= exits->has_unseen;
	add_returns(chain, image, function, exits->returns);
	ARRAY_FOREACH (const Jump, jump, exits->tail_jumps) {
		if (follow_jump(chain, image, jump))
			add_exit(chain, image, jump->address ?: entry->address, ROLE_TAIL_JUMP, jump->taken_when);
		else
			chain->watch->has_unseen = true;
	}
	ARRAY_FOREACH (const Jump, jump, exits->inner_jumps) {
		InnerJump inner = {image, *jump};

		inner.jump.address = jump->address ?: entry->address;
		g_array_append_val(chain->inner_jumps, inner);
	}
}

/* Where a nameless fragment was followed as a function, its entry would take any other arrival for a new
 * call. */
static void add_inner_jumps(Chain *chain)
{
	ARRAY_FOREACH (const InnerJump, inner, chain->inner_jumps)
		if (g_hash_table_lookup(chain->followed, image_address_key(inner->image, inner->jump.target)))
			add_exit(chain, inner->image, inner->jump.address, ROLE_TAIL_JUMP, inner->jump.taken_when);
}

bool returns_allow_return_probe(Placement *placement, Image *image, uint64_t function, const Site *entry)
{
	bool keeps_return =
		entry->stack_depth == 0 && !(entry->overwritten & register_bit(processor_facts()->link_register));

	return keeps_return && array_length(entry->repeats) == 0 &&
	       exits_allow_return_probe(image->module, function) &&
	       safety_allows_return_probes(&placement->safety, placement->scope);
}

bool returns_watch(Placement *placement, Image *image, uint64_t function, const Site *entry,
                   ReturnsWanted wanted, GArray *uses, ReturnWatch *watch, GError **error)
{
	g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) inner_jumps = g_array_new(FALSE, FALSE, sizeof(InnerJump));
	Chain chain = {placement, uses, watch, wanted & RETURNS_BY_STAND_INS, followed, added, inner_jumps};
	Exits exits;

	*watch = (ReturnWatch){
		.by_return_probe =
			!(wanted & RETURNS_AT_EXITS) && returns_allow_return_probe(placement, image, function, entry),
	};
	if (watch->by_return_probe && !(wanted & RETURNS_OF_RUNNING_CALLS_TOO))
		return true;
	if (!exits_find(image->module, function, &exits, watch->by_return_probe ? NULL : error))
		return watch->by_return_probe;
	g_hash_table_insert(followed, image_address_key(image, function), GINT_TO_POINTER(true));
	if (watch->by_return_probe) {
		g_array_set_size(exits.tail_jumps, 0);
		exits.has_unseen = false;
	}
	add_exits(&chain, image, function, entry, &exits);
	add_inner_jumps(&chain);
	exits_clear(&exits);
	return true;
}
