#include "engine/measures/journal_reading.h"

#include <inttypes.h>

#include "engine/results/error_origin.h"
#include "engine/stacks/namer.h"
#include "engine/system/arrays.h"
#include "symbols/kernel/syscalls.h"

/* One journal on its way to an explanation. */
typedef struct {
	const JournalReader *reader;
	const SentJournal *sent;
	const TracedProbe *probe;
	const SlowCall *call;
	TimeRange time;
	Explanation *explanation;
	struct journal_totals
		within;             /* the difference between the marks, less what proves to lie outside the call */
	uint32_t foreign_calls; /* that were counted as they returned, but not as they began */
} Explaining;

SentJournal *sent_journal_new(const struct explanation_record *head, uint32_t sample_hz)
{
	return g_memdup2(&(SentJournal){*head, sample_hz, g_ptr_array_new_with_free_func(g_free)},
	                 sizeof(SentJournal));
}

void sent_journal_free(SentJournal *sent)
{
	if (sent)
		g_ptr_array_unref(sent->entries);
	g_free(sent);
}

bool can_make_syscalls(PointKind kind, const Spec *spec)
{
	return spec->end || (kind != POINT_KERNEL_FUNCTION && kind != POINT_SYSCALL);
}

static struct journal_totals subtract(const struct journal_totals *end, const struct journal_totals *begin)
{
	struct journal_totals totals = {
		.waiting_ns = end->waiting_ns - begin->waiting_ns,
		.blocked_ns = end->blocked_ns - begin->blocked_ns,
		.calls_begun = end->calls_begun - begin->calls_begun,
		.switches = end->switches - begin->switches,
		.minor_faults = end->minor_faults - begin->minor_faults,
		.major_faults = end->major_faults - begin->major_faults,
	};

	for (int kind = 0; kind < JOURNAL_KINDS; kind++)
		totals.entries[kind] = end->entries[kind] - begin->entries[kind];
	return totals;
}

/* The part of a stretch that lies within the call. */
static Slice slice_of(const Explaining *explaining, SliceKind kind, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t start_ns = CLAMP(from_ns, explaining->time.from_ns, explaining->time.to_ns);

	return (Slice){kind, start_ns - explaining->time.from_ns,
	               .duration_ns = CLAMP(to_ns, start_ns, explaining->time.to_ns) - start_ns};
}

static bool is_within(const Explaining *explaining, uint64_t time_ns)
{
	return time_ns >= explaining->time.from_ns && time_ns <= explaining->time.to_ns;
}

static const Path *path_of(const Explaining *explaining, uint64_t id)
{
	const Wakers *wakers = &explaining->reader->wakers;
	KnownStack *stack = stack_table_find(wakers->stacks, id);

	return stack ? stack_table_final_path(wakers->stacks, stack)
	             : store_path(wakers->store, &(Path){.incomplete = "the stack was dropped"});
}

/* The marks are taken a moment before the call begins and after it ends, and the thread may lose its CPU
 * then. */
static void read_wait(Explaining *explaining, const struct journal_wait *wait)
{
	Slice blocked = slice_of(explaining, SLICE_BLOCKED, wait->left_ns, wait->woken_ns);
	Slice waiting = slice_of(explaining, SLICE_WAITING, wait->woken_ns, wait->regained_ns);
	g_autofree char *rival = wait->rival.words[0] ? task_label(wait->rival.text) : NULL;
	struct journal_totals *within = &explaining->within;

	within->blocked_ns -= MIN(within->blocked_ns, wait->woken_ns - wait->left_ns - blocked.duration_ns);
	within->waiting_ns -= MIN(within->waiting_ns, wait->regained_ns - wait->woken_ns - waiting.duration_ns);
	waiting.path = path_of(explaining, wait->stack);
	waiting.name = store_text(explaining->reader->wakers.store, rival);
	waiting.tid = wait->rival_tid;
	if (blocked.duration_ns) {
		blocked.path =
			wakers_join(&explaining->reader->wakers, waiting.path, wait->waker, explaining->time.to_ns);
		explanation_add(explaining->explanation, &blocked);
	}
	if (waiting.duration_ns)
		explanation_add(explaining->explanation, &waiting);
}

static const char *name_syscall(Store *store, uint32_t number)
{
	g_autofree char *unknown = g_strdup_printf("%" PRIu32, number);

	for (const Syscall *call = syscalls_all(); call->name; call++)
		if (number == JOURNAL_SYSCALL_COMPAT ? call->number == SYSCALL_COMPAT
		                                     : call->number >= 0 && (uint32_t)call->number == number)
			return store_text(store, call->name);
	return store_text(store, unknown);
}

static void read_syscall(const Explaining *explaining, const struct journal_syscall *call)
{
	Slice slice = slice_of(explaining, SLICE_SYSCALL, call->entered_ns, call->left_ns);

	slice.name = name_syscall(explaining->reader->wakers.store, call->number);
	/* This one gives back a register of the code that the signal had interrupted. */
	slice.result = g_str_equal(slice.name, "rt_sigreturn") ? 0 : call->result;
	if (is_within(explaining, call->entered_ns) &&
	    can_make_syscalls(explaining->probe->shown.kind, explaining->probe->spec))
		explanation_add(explaining->explanation, &slice);
}

static void read_sample(const Explaining *explaining, const struct journal_sample *sample)
{
	Slice slice = slice_of(explaining, SLICE_SAMPLE, sample->time_ns, sample->time_ns);

	if (is_within(explaining, sample->time_ns)) {
		slice.path = path_of(explaining, sample->stack);
		explanation_add(explaining->explanation, &slice);
	}
}

static void read_sum(const Explaining *explaining, enum journal_kind kind, const struct journal_sum *sum)
{
	Slice slice = slice_of(explaining,
	                       kind == JOURNAL_WAIT     ? SLICE_BLOCKED
	                       : kind == JOURNAL_SAMPLE ? SLICE_SAMPLE
	                                                : SLICE_SYSCALL,
	                       sum->first_ns, 0);

	slice.summed = sum->count;
	slice.errors = sum->errors;
	slice.duration_ns = sum->sum_ns;
	if (kind == JOURNAL_SYSCALL)
		slice.name = name_syscall(explaining->reader->wakers.store, (uint32_t)sum->identity);
	else
		slice.path = path_of(explaining, sum->identity);
	if (sum->count && (kind != JOURNAL_WAIT || sum->sum_ns))
		explanation_add(explaining->explanation, &slice);
	slice.kind = SLICE_WAITING;
	slice.duration_ns = sum->waiting_ns;
	if (sum->waiting_ns)
		explanation_add(explaining->explanation, &slice);
}

static void read_call(Explaining *explaining, const struct journal_entry *entry)
{
	const struct event_record *record = &entry->call;
	const TracedProbe *probe = probe_table_get(explaining->reader->probes, record->hook.probe);
	uint64_t began_ns = record->time_ns - record->duration_ns;
	Slice slice = slice_of(explaining, SLICE_CALL, began_ns, record->time_ns);

	explaining->foreign_calls += entry->in_interrupt;
	/* An interrupt's calls are not the thread's, and the explained call may be among those that are recorded.
	 */
	if (!probe || !is_within(explaining, began_ns) ||
	    entry->in_interrupt != explaining->sent->head.in_interrupt ||
	    (probe->shown.spec == explaining->probe->shown.spec && record->time_ns == explaining->time.to_ns))
		return;
	plans_decode(explaining->reader->plans, &probe->shown, record, &slice.call);
	slice.name = probe->shown.name;
	slice.spec = probe->shown.spec;
	explanation_add(explaining->explanation, &slice);
}

static void read_entries(Explaining *explaining)
{
	uint32_t cut[JOURNAL_KINDS];

	memcpy(cut, explaining->within.entries, sizeof(cut));
	for (guint i = 0; i < explaining->sent->entries->len; i++) {
		const struct journal_entry *entry = explaining->sent->entries->pdata[i];

		cut[entry->kind] -= MIN(cut[entry->kind], entry->is_sum ? entry->sum.count : 1);
		if (entry->is_sum)
			read_sum(explaining, entry->kind, &entry->sum);
		else if (entry->kind == JOURNAL_WAIT)
			read_wait(explaining, &entry->wait);
		else if (entry->kind == JOURNAL_SYSCALL)
			read_syscall(explaining, &entry->syscall);
		else if (entry->kind == JOURNAL_SAMPLE)
			read_sample(explaining, &entry->sample);
		else
			read_call(explaining, entry);
	}
	explaining->explanation->cut =
		(Cuts){cut[JOURNAL_CALL], cut[JOURNAL_SYSCALL], cut[JOURNAL_WAIT], cut[JOURNAL_SAMPLE]};
}

static bool has_same_callers(const Path *call, const Path *path)
{
	for (uint32_t i = 1; i < call->depth; i++)
		if (i > path->depth ||
		    path->frames[path->depth - i]->function != call->frames[call->depth - i]->function)
			return false;
	return true;
}

/* The stacks are a second witness of whether the thread was at work on this call all along. */
static guint count_slices_elsewhere(const Explaining *explaining)
{
	const Probe *probe = &explaining->probe->shown;
	const Path *own = explaining->call->path;
	guint count = 0;

	if (probe->kind != POINT_FUNCTION || probe->end || !own || own->incomplete ||
	    explaining->sent->head.begin.key.pid)
		return 0;
	ARRAY_FOREACH (const Slice, slice, explaining->explanation->slices)
		count += slice->path && !slice->path->incomplete && !has_same_callers(own, slice->path);
	return count;
}

static const char *note_of(const Explaining *explaining)
{
	const struct explanation_record *head = &explaining->sent->head;
	const struct journal_totals *within = &explaining->within;
	uint32_t returned =
		within->entries[JOURNAL_CALL] - MIN(within->entries[JOURNAL_CALL], explaining->foreign_calls);
	guint elsewhere = count_slices_elsewhere(explaining);
	g_autoptr(GString) note = g_string_new(NULL);

	if (head->fate == JOURNAL_IS_ANOTHERS)
		arming_note(note,
		            "it began on one thread and ended on another, so what it did in between is not known");
	else if (head->fate == JOURNAL_IS_MISSING)
		arming_note(note, "no journal was kept: its thread found no room for one, or another task began it");
	else if (head->begin.key.pid)
		arming_note(
			note,
			"the kernel does not see a goroutine park, so its running and parked time are not told apart");
	else if (within->switches > within->entries[JOURNAL_WAIT])
		arming_note(note, "the kernel withheld %" PRIu32 " of its switches, whose time counts as running",
		            within->switches - within->entries[JOURNAL_WAIT]);
	if (elsewhere)
		arming_note(note,
		            "%u of its waits and samples were on another stack: its thread did other work meanwhile, "
		            "as with coroutines",
		            elsewhere);
	if (within->calls_begun > returned)
		arming_note(note, "calls beneath it whose return was not seen are not shown: %" PRIu32,
		            within->calls_begun - returned);
	return note->len ? store_text(explaining->reader->wakers.store, note->str) : NULL;
}

static void split_time(const Explaining *explaining)
{
	const struct explanation_record *head = &explaining->sent->head;
	Explanation *explanation = explaining->explanation;
	uint64_t left_ns = explaining->call->event.duration_ns;

	left_ns -= explanation->blocked_ns = MIN(explaining->within.blocked_ns, left_ns);
	left_ns -= explanation->waiting_ns = MIN(explaining->within.waiting_ns, left_ns);
	if (head->fate != JOURNAL_IS_WHOLE || head->begin.key.pid) {
		explanation->unsplit_ns = left_ns;
		return;
	}
	explanation->running_ns = left_ns;
	explanation->minor_faults = explaining->within.minor_faults;
	explanation->major_faults = explaining->within.major_faults;
}

const Explanation *sent_journal_read(const JournalReader *reader, const SentJournal *sent,
                                     const TracedProbe *probe, const SlowCall *call)
{
	const char *condition = probe->shown.condition;
	Explanation *explanation = explanation_new();
	Explaining explaining = {reader,
	                         sent,
	                         probe,
	                         call,
	                         {event_start_ns(&call->event), call->event.time_ns},
	                         explanation,
	                         .within = subtract(&sent->head.end.totals, &sent->head.begin.totals)};

	read_entries(&explaining);
	split_time(&explaining);
	explanation_finish(explanation);
	explanation->sample_hz = sent->sample_hz;
	explanation->has_passed = condition != NULL;
	explanation->note = note_of(&explaining);

	const Slice *origin =
		explanation_mark_origin(explanation, &call->event, condition && strstr(condition, "retval"));

	explanation->origin_may_be_cut = origin && explanation->cut.calls;
	return explanation;
}
