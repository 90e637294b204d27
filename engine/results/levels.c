#include "engine/results/levels.h"

#include <inttypes.h>

#include "engine/system/arrays.h"

const char *const call_kind_words[] = {"direct", "plt", "indirect", NULL};

void level_clear(Level *level)
{
	g_clear_pointer(&level->lines, g_array_unref);
	g_clear_pointer(&level->calls, g_array_unref);
	g_clear_pointer(&level->blocked, g_array_unref);
}

GArray *levels_new(void)
{
	GArray *levels = g_array_new(FALSE, FALSE, sizeof(Level));

	g_array_set_clear_func(levels, (GDestroyNotify)level_clear);
	return levels;
}

Level level_share(const Level *level)
{
	Level copy = *level;

	array_ref(level->lines);
	array_ref(level->calls);
	array_ref(level->blocked);
	return copy;
}

GArray *levels_copy(const GArray *levels)
{
	GArray *copies = array_extend(levels_new(), levels);

	ARRAY_FOREACH (Level, level, copies) {
		array_ref(level->lines);
		array_ref(level->blocked);
		level->calls = level->calls ? g_array_copy(level->calls) : NULL;
	}
	return copies;
}

Owner level_owner(const GArray *levels, const Level *level)
{
	const char *above = level->spec;

	ARRAY_FOREACH (const Level, parent, levels)
		if (parent->id == level->parent && parent < level)
			above = g_quark_to_string(level_owner(levels, parent));

	g_autofree char *name =
		g_strdup_printf("%s" OWNER_JOINT "0x%" PRIx64 " %s", above, level->call_address, level->spec);

	return g_quark_from_string(name);
}

const Level *levels_find_below(const GArray *levels, const Level *parent, const Call *call)
{
	ARRAY_FOREACH (const Level, level, levels) {
		if (parent->id && level->parent == parent->id && level->call_address == call->address &&
		    g_strcmp0(level->spec, call->spec) == 0)
			return level;
	}
	return NULL;
}

Spent level_whole(const Level *level, bool recent)
{
	const Spent *self = recent ? &level->recent_self : &level->self;
	Spent whole = *self;

	uint64_t net_ns = spent_net_ns(self);

	ARRAY_FOREACH (const Call, call, level->calls) {
		spent_add(&whole, recent ? &call->recent : &call->total);
		net_ns += spent_net_ns(recent ? &call->recent : &call->total);
	}
	/* The parts' net times then add up to the whole's, even where one was less than its probes'. */
	whole.probes_ns = whole.sum_ns - net_ns;
	whole.max_ns = 0;
	whole.count = self->count;
	whole.unfinished = self->unfinished;
	return whole;
}

static int compare_calls(const void *left, const void *right)
{
	const Call *a = left;
	const Call *b = right;

	return COMPARE(a->address, b->address) ?: strcmp(a->callee, b->callee) ?: g_strcmp0(a->spec, b->spec);
}

static void absorb_call(void *sum, const void *more)
{
	spent_add(&((Call *)sum)->total, &((const Call *)more)->total);
}

void calls_coalesce(GArray *calls)
{
	array_coalesce(calls, compare_calls, absorb_call);
}

void spent_add(Spent *sum, const Spent *more)
{
	sum->count += more->count;
	sum->unfinished += more->unfinished;
	sum->sum_ns += more->sum_ns;
	sum->waiting_ns += more->waiting_ns;
	sum->blocked_ns += more->blocked_ns;
	sum->unsplit_ns += more->unsplit_ns;
	sum->probes_ns += more->probes_ns;
	sum->max_ns = MAX(sum->max_ns, more->max_ns);
}

uint64_t spent_running_ns(const Spent *spent)
{
	return spent->sum_ns - MIN(spent->sum_ns, spent->waiting_ns + spent->blocked_ns + spent->unsplit_ns);
}

uint64_t spent_net_ns(const Spent *spent)
{
	return spent->sum_ns -
	       MIN(spent->probes_ns, spent_running_ns(spent) + MIN(spent->unsplit_ns, spent->sum_ns));
}

bool spent_is_rough(const Spent *spent)
{
	return spent->probes_ns > spent->sum_ns / 2;
}

Spent spent_without_probes(const Spent *spent)
{
	Spent net = *spent;

	net.sum_ns = spent_net_ns(spent);
	net.unsplit_ns = MIN(net.unsplit_ns, net.sum_ns - MIN(net.sum_ns, net.waiting_ns + net.blocked_ns));
	net.max_ns = MIN(net.max_ns, net.sum_ns);
	net.probes_ns = 0;
	return net;
}
