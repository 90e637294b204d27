#include "engine/measures/slow_calls.h"

#include "engine/system/arrays.h"

/* Most are overtaken before their interval ends, so nothing is named or decoded before then. */
typedef struct {
	struct event_record *record;
	KnownStack *stack;
	SentJournal *journal; /* or NULL */
} Candidate;

G_STATIC_ASSERT(SLOW_CALLS_KEPT == SLOWEST_CALLS && PASSING_CALLS_KEPT == PASSING_CALLS);

struct SlowCallReader {
	Programs *programs;
	ProbeTable *probes;
	Plans *plans;
	StackTable *stacks;
	Journals *journals;
	Store *store;
	GHashTable *candidates; /* from a probe's id to its Candidates, slowest first */
};

static void candidate_clear(void *candidate)
{
	g_free(((Candidate *)candidate)->record);
	sent_journal_free(((Candidate *)candidate)->journal);
}

static int compare_candidates(const void *left, const void *right)
{
	return COMPARE(((const Candidate *)right)->record->duration_ns,
	               ((const Candidate *)left)->record->duration_ns);
}

static void on_slow_call(void *data, const void *bytes, size_t size)
{
	SlowCallReader *reader = data;
	Candidate candidate = {g_memdup2(bytes, size), NULL, journals_take(reader->journals, bytes)};
	void *id = GUINT_TO_POINTER(candidate.record->hook.probe);
	bool passes = candidate.record->hook.flags & HOOK_EXPLAINS_PASSING;
	GArray *candidates = g_hash_table_lookup(reader->candidates, id);

	if (!candidates) {
		candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
		g_array_set_clear_func(candidates, candidate_clear);
		g_hash_table_insert(reader->candidates, id, candidates);
	}
	candidate.stack = stack_table_take(reader->stacks, candidate.record->stack);
	g_array_append_val(candidates, candidate);
	g_array_sort(candidates, compare_candidates);
	g_array_set_size(candidates, MIN(candidates->len, passes ? PASSING_CALLS_KEPT : SLOW_CALLS_KEPT));
}

SlowCallReader *slow_call_reader_new(Programs *programs, ProbeTable *probes, Plans *plans, StackTable *stacks,
                                     Journals *journals, Store *store)
{
	SlowCallReader *reader = g_new(SlowCallReader, 1);

	*reader = (SlowCallReader){programs,
	                           probes,
	                           plans,
	                           stacks,
	                           journals,
	                           store,
	                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
	programs_on_record(programs, RECORD_SLOW_CALL, on_slow_call, reader);
	return reader;
}

void slow_call_reader_free(SlowCallReader *reader)
{
	if (reader)
		g_hash_table_unref(reader->candidates);
	g_free(reader);
}

/* The call is the draft's own copy. */
static void add_explained_call(const SlowCallReader *reader, const SentJournal *journal,
                               const TracedProbe *probe, SlowCall call, Draft *draft)
{
	call.owner = explained_owner(&probe->shown);
	call.explanation = journals_explain(reader->journals, journal, probe, &call);
	slow_calls_add(draft->slowest, &call);
	explanation_unref(call.explanation);
}

static void add_call(const SlowCallReader *reader, const Candidate *candidate, Draft *draft)
{
	const TracedProbe *probe = probe_table_get(reader->probes, candidate->record->hook.probe);

	if (!probe)
		return;

	SlowCall call = {
		.path = candidate->stack ? stack_table_probe_path(reader->stacks, candidate->stack, &probe->shown)
	                             : store_path(reader->store, &(Path){.incomplete = "the stack was dropped"}),
		.owner = probe_owner(&probe->shown),
	};

	plans_decode(reader->plans, &probe->shown, candidate->record, &call.event);
	slow_calls_add(draft->slowest, &call);
	if (candidate->journal)
		add_explained_call(reader, candidate->journal, probe,
		                   g_array_index(draft->slowest, SlowCall, draft->slowest->len - 1), draft);
}

static void forget_ranking(void *data, const void *key, G_GNUC_UNUSED const void *value)
{
	const Programs *programs = data;

	if (((const struct tally_key *)key)->epoch != programs_settings(programs)->tally_epoch)
		map_delete(programs_map(programs, "slowest"), key);
}

void slow_call_reader_read(SlowCallReader *reader, Draft *draft)
{
	GHashTableIter each;
	void *value;

	g_hash_table_iter_init(&each, reader->candidates);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		GArray *candidates = value;

		for (guint i = candidates->len; i-- > 0;) {
			if (g_array_index(candidates, Candidate, i).record->time_ns <= draft->time.to_ns) {
				add_call(reader, &g_array_index(candidates, Candidate, i), draft);
				g_array_remove_index(candidates, i);
			}
		}
	}
	journals_drop_until(reader->journals, draft->time.from_ns);
	map_walk(programs_map(reader->programs, "slowest"), sizeof(struct tally_key), sizeof(struct slowest),
	         forget_ranking, reader->programs);
}

void slow_call_reader_clear(SlowCallReader *reader)
{
	g_hash_table_remove_all(reader->candidates);
}
