#include "symbols/spec/partner.h"

#include "symbols/spec/spec.h"

/* Tracepoints whose ends are in different tasks, or whose names do not give each other away. */
static const struct {
	const char *begin;
	const char *end;
	const char *keys;
} known_pairs[] = {
	{"block:block_rq_issue", "block:block_rq_complete", "dev,sector"},
	{"block:block_rq_insert", "block:block_rq_issue", "dev,sector"},
	{"block:block_io_start", "block:block_io_done", "dev,sector"},
	{"block:block_bio_queue", "block:block_bio_complete", "dev,sector"},
	{"sched:sched_wakeup", "sched:sched_switch", "pid=next_pid"},
	{"sched:sched_waking", "sched:sched_switch", "pid=next_pid"},
	{"sched:sched_process_fork", "sched:sched_process_exit", "child_pid=pid"},
	{"workqueue:workqueue_queue_work", "workqueue:workqueue_execute_start", "work"},
	{"timer:hrtimer_start", "timer:hrtimer_expire_entry", "hrtimer"},
};

static const char *const opposites[][2] = {
	{"start", "done"},      {"start", "end"},   {"start", "finish"},    {"start", "stop"},
	{"start", "complete"},  {"begin", "end"},   {"begin", "done"},      {"begin", "commit"},
	{"enter", "exit"},      {"enter", "leave"}, {"entry", "exit"},      {"entry", "return"},
	{"acquire", "release"}, {"lock", "unlock"}, {"submit", "complete"},
};

static char *spell_with(const Spec *point, const char *pattern)
{
	Spec parts = *point;

	parts.pattern = (char *)pattern;
	parts.file = NULL;
	parts.ordinal = 0;
	return spec_spell_point(&parts);
}

static void propose(GStrvBuilder *spans, const Spec *point, const char *other_pattern, bool is_beginning,
                    const char *keys)
{
	g_autofree char *other = spell_with(point, other_pattern);
	g_autofree char *span = is_beginning ? spec_spell_span(point->point_text, other, keys)
	                                     : spec_spell_span(other, point->point_text, keys);

	g_strv_builder_add(spans, span);
}

/* The name with one whole word exchanged, in snake or camel case; NULL if it has no such word. */
static char *exchange_word(const char *name, const char *word, const char *other)
{
	size_t length = strlen(word);

	for (const char *at = name + strlen(name); at-- > name;) {
		if (g_ascii_tolower(*at) != *word || strncmp(at + 1, word + 1, length - 1) != 0 ||
		    g_ascii_islower(at[length]) || (at > name && g_ascii_islower(*at) && g_ascii_isalpha(at[-1])))
			continue;
		return g_strdup_printf("%.*s%c%s%s", (int)(at - name), name,
		                       g_ascii_isupper(*at) ? g_ascii_toupper(*other) : *other, other + 1,
		                       at + length);
	}
	return NULL;
}

GStrv spec_propose_spans(const char *point_spec)
{
	g_autoptr(GStrvBuilder) spans = g_strv_builder_new();
	g_autoptr(Spec) point = spec_parse(point_spec, NULL);

	if (!point || point->end || !point->pattern || point->kind == POINT_LINE || point->kind == POINT_ADDRESS)
		return g_strv_builder_end(spans);
	for (size_t i = 0; point->kind == POINT_TRACEPOINT && i < G_N_ELEMENTS(known_pairs); i++) {
		if (g_str_equal(point->pattern, known_pairs[i].begin))
			propose(spans, point, known_pairs[i].end, true, known_pairs[i].keys);
		if (g_str_equal(point->pattern, known_pairs[i].end))
			propose(spans, point, known_pairs[i].begin, false, known_pairs[i].keys);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++) {
		for (int side = 0; side < 2; side++) {
			g_autofree char *other = exchange_word(point->pattern, opposites[i][side], opposites[i][!side]);

			if (other)
				propose(spans, point, other, side == 0, NULL);
		}
	}
	return g_strv_builder_end(spans);
}
