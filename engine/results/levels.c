#include "engine/results/levels.h"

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

	copy.lines = level->lines ? g_array_ref(level->lines) : NULL;
	copy.calls = level->calls ? g_array_ref(level->calls) : NULL;
	copy.blocked = level->blocked ? g_array_ref(level->blocked) : NULL;
	return copy;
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

	ARRAY_FOREACH (const Call, call, level->calls)
		spent_add(&whole, recent ? &call->recent : &call->total);
	whole.count = self->count;
	whole.unfinished = self->unfinished;
	return whole;
}

void spent_add(Spent *sum, const Spent *more)
{
	sum->count += more->count;
	sum->unfinished += more->unfinished;
	sum->sum_ns += more->sum_ns;
	sum->waiting_ns += more->waiting_ns;
	sum->blocked_ns += more->blocked_ns;
	sum->unsplit_ns += more->unsplit_ns;
}

uint64_t spent_running_ns(const Spent *spent)
{
	return spent->sum_ns - MIN(spent->sum_ns, spent->waiting_ns + spent->blocked_ns + spent->unsplit_ns);
}
