#include "engine/measures/journals.h"

#include "engine/measures/cpu.h"
#include "engine/results/path_key.h"

struct Journals {
	JournalsOptions options;
	GHashTable *sent; /* SentJournal, by its id */
};

static void *key_of(struct explained_id id)
{
	return GSIZE_TO_POINTER(key_add(key_add(id.time_ns, id.tid), id.probe));
}

static void on_explanation(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Journals *journals = data;
	SentJournal *sent = sent_journal_new(bytes, cpu_sample_hz(journals->options.sampler));

	g_hash_table_insert(journals->sent, key_of(sent->head.id), sent);
}

static void on_entry(void *data, const void *bytes, size_t size)
{
	const Journals *journals = data;
	const struct entry_record *record = bytes;
	SentJournal *sent = g_hash_table_lookup(journals->sent, key_of(record->id));

	if (sent)
		g_ptr_array_add(sent->entries,
		                g_memdup2(&record->entry, size - offsetof(struct entry_record, entry)));
}

Journals *journals_new(JournalsOptions options)
{
	Journals *journals = g_new(Journals, 1);

	*journals =
		(Journals){options, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sent_journal_free)};
	programs_on_record(options.programs, RECORD_EXPLANATION, on_explanation, journals);
	programs_on_record(options.programs, RECORD_JOURNAL_ENTRY, on_entry, journals);
	return journals;
}

void journals_free(Journals *journals)
{
	if (journals)
		g_hash_table_unref(journals->sent);
	g_free(journals);
}

bool journals_prepare(Journals *journals, const TracedProbe *probe, Arming *arming, GError **error)
{
	const JournalsOptions *options = &journals->options;
	enum scheduler_use uses =
		SCHEDULER_JOURNALS | (can_make_syscalls(probe->shown.kind, arming->spec) ? SCHEDULER_SYSCALLS : 0);
	g_autoptr(GError) unsampled = NULL;

	if (!wakers_start(&options->reader.wakers, uses, error))
		return false;
	if (!profile_has_tree(options->sampler))
		spaces_follow_everything(options->spaces);
	if (!cpu_lend_samples(options->sampler, true, &unsampled))
		arming_note(arming->notes, "explained calls have no CPU samples: %s", unsampled->message);
	return true;
}

static void delete_entry(void *map, const void *key, G_GNUC_UNUSED const void *value)
{
	map_delete(*(const Map *)map, key);
}

static void empty_map(const Programs *programs, const char *name, size_t value_size)
{
	Map map = programs_map(programs, name);

	map_walk(map, sizeof(struct journal_key), value_size, delete_entry, &map);
}

void journals_follow_probes(Journals *journals)
{
	const JournalsOptions *options = &journals->options;
	const GPtrArray *probes = probe_table_all(options->reader.probes);
	enum scheduler_use unused =
		programs_settings(options->programs)->scheduler_uses & (SCHEDULER_JOURNALS | SCHEDULER_SYSCALLS);

	for (guint id = 0; unused && id < probes->len; id++) {
		const TracedProbe *probe = probes->pdata[id];

		if (probe && probe->shown.state == PROBE_ATTACHED && probe->shown.measures & MEASURE_EXPLAIN)
			unused &= ~(SCHEDULER_JOURNALS |
			            (can_make_syscalls(probe->shown.kind, probe->spec) ? SCHEDULER_SYSCALLS : 0));
	}
	if (unused)
		scheduler_stop(options->reader.wakers.scheduler, unused);
	if (!(unused & SCHEDULER_JOURNALS))
		return;
	cpu_lend_samples(options->sampler, false, NULL);
	programs_settings(options->programs)->has_goroutine_journals = false;
	empty_map(options->programs, "journals", sizeof(struct journal));
	empty_map(options->programs, "journal_entries", sizeof(struct journal_entry));
	empty_map(options->programs, "journal_strings", sizeof(struct strings));
}

SentJournal *journals_take(Journals *journals, const struct event_record *call)
{
	void *sent = NULL;

	g_hash_table_steal_extended(journals->sent,
	                            key_of((struct explained_id){call->time_ns, call->tid, call->hook.probe}),
	                            NULL, &sent);
	return sent;
}

static gboolean is_before(G_GNUC_UNUSED void *key, void *sent, void *time_ns)
{
	return ((const SentJournal *)sent)->head.id.time_ns <= *(const uint64_t *)time_ns;
}

void journals_drop_until(Journals *journals, uint64_t time_ns)
{
	g_hash_table_foreach_remove(journals->sent, is_before, &time_ns);
}

const Explanation *journals_explain(const Journals *journals, const SentJournal *sent,
                                    const TracedProbe *probe, const SlowCall *call)
{
	return sent_journal_read(&journals->options.reader, sent, probe, call);
}
