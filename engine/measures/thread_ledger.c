#include "engine/measures/thread_ledger.h"

#include "engine/results/threads.h"
#include "engine/stacks/namer.h"
#include "engine/system/arrays.h"
#include "engine/system/loop.h"

/* Threads that get rows of their own. Later ones, and brief ones, are added up by name. */
#define LISTED_MAX 20000
#define BRIEF_NS NS_PER_SECOND

typedef struct {
	struct thread_record last;
	const char *name;
	ThreadTime unreported;
	int64_t running_owed_ns; /* the scheduler has counted it, but there was no room for it yet */
	int64_t waiting_owed_ns; /* negative during a wait that the scheduler will count when it ends */
	uint64_t stackless_ns;   /* blocked, and not yet given to a stack */
	const Path *path;        /* of its last sample */
	uint64_t path_switches;  /* while it has no more than these, it is still there */
	Cell path_unreported;
	bool was_chosen;
	bool is_listed;
	bool has_ended;
} Account;

struct ThreadLedger {
	Store *store;
	GHashTable *accounts; /* by tid */
	GArray *rows;
	GPtrArray *kept; /* the paths of those rows */
	uint64_t from_ns;
	guint listed;
};

static void account_free(void *account)
{
	path_unref(((Account *)account)->path);
	g_free(account);
}

ThreadLedger *thread_ledger_new(Store *store)
{
	ThreadLedger ledger = {store, g_hash_table_new_full(NULL, NULL, NULL, account_free), rows_new(),
	                       .kept = g_ptr_array_new_with_free_func((GDestroyNotify)path_unref)};

	return g_memdup2(&ledger, sizeof(ledger));
}

void thread_ledger_free(ThreadLedger *ledger)
{
	if (!ledger)
		return;
	g_hash_table_unref(ledger->accounts);
	g_array_unref(ledger->rows);
	g_ptr_array_unref(ledger->kept);
	g_free(ledger);
}

static bool is_young(const Account *account)
{
	return account->last.time_ns - account->last.started_ns < BRIEF_NS;
}

static Thread identify(ThreadLedger *ledger, Account *account)
{
	bool was_brief = account->has_ended && is_young(account);

	if (!account->is_listed && !was_brief && ledger->listed < LISTED_MAX) {
		account->is_listed = true;
		ledger->listed++;
	}
	if (account->is_listed)
		return (Thread){account->name, .pid = account->last.pid, .tid = account->last.tid};

	const Account *leader = g_hash_table_lookup(ledger->accounts, GUINT_TO_POINTER(account->last.pid));

	bool is_lasting = leader && (leader->is_listed || (ledger->listed < LISTED_MAX && !is_young(leader)));

	return (Thread){account->name, .pid = is_lasting ? account->last.pid : 0};
}

static void report_stack(ThreadLedger *ledger, Account *account)
{
	if (!account->path_unreported.count && !account->path_unreported.sum)
		return;

	Thread thread = identify(ledger, account);
	Path path = *account->path;

	path.thread = thread.name;
	path.pid = thread.pid;
	path.tid = thread.tid;

	const Path *kept = path_ref(store_path(ledger->store, &path));

	g_ptr_array_add(ledger->kept, (void *)kept);
	rows_add(ledger->rows, (RowKey){profile_owner(PROFILE_THREADS), METRIC_STACK, .path = kept},
	         account->path_unreported);
	account->path_unreported = (Cell){0};
}

static void report(ThreadLedger *ledger, Account *account)
{
	Thread thread = identify(ledger, account);

	thread_add_rows(&thread, &account->unreported, ledger->rows);
	account->unreported = (ThreadTime){0};
	report_stack(ledger, account);
}

static gboolean report_and_drop(G_GNUC_UNUSED void *tid, void *account, void *ledger)
{
	report(ledger, account);
	return true;
}

void thread_ledger_restart(ThreadLedger *ledger, uint64_t now_ns)
{
	g_hash_table_foreach_remove(ledger->accounts, report_and_drop, ledger);
	ledger->from_ns = now_ns;
}

static const char *name_of(ThreadLedger *ledger, const struct thread_record *record)
{
	g_autofree char *name = task_label(record->name.text);

	return store_text(ledger->store, name);
}

static Account *account_of(ThreadLedger *ledger, const struct thread_record *record)
{
	Account *account = g_hash_table_lookup(ledger->accounts, GUINT_TO_POINTER(record->tid));

	/* A thread that execs takes over the id and the start of the main one, but not its counts. */
	bool is_replaced = account && account->last.started_ns == record->started_ns;

	if (is_replaced && (!account->has_ended || record->time_ns <= account->last.time_ns))
		return account;
	if (account)
		report(ledger, account);
	account = g_new0(Account, 1);
	account->last = *record;
	account->name = name_of(ledger, record);
	if (record->started_ns >= ledger->from_ns && !is_replaced)
		account->last = (struct thread_record){.pid = record->pid,
		                                       .tid = record->tid,
		                                       .state = THREAD_WAITING,
		                                       .name = record->name,
		                                       .time_ns = record->started_ns,
		                                       .started_ns = record->started_ns};
	g_hash_table_insert(ledger->accounts, GUINT_TO_POINTER(record->tid), account);
	return account;
}

/*
 * The scheduler counts running time at each tick, and a wait when it ends, so what does not fit is carried
 * over. A thread that has not slept was not blocked: time that a hypervisor took from it counts as waiting.
 */
static ThreadTime split_time(Account *account, const struct thread_record *now)
{
	const struct thread_record *last = &account->last;
	int64_t elapsed_ns = (int64_t)(now->time_ns - last->time_ns);
	bool has_slept = now->sleeps != last->sleeps || last->state == THREAD_BLOCKED;

	account->running_owed_ns += (int64_t)(now->running_ns - last->running_ns);
	account->waiting_owed_ns += (int64_t)(now->waiting_ns - last->waiting_ns);

	int64_t running_ns = CLAMP(account->running_owed_ns, 0, elapsed_ns);
	int64_t rest_ns = elapsed_ns - running_ns;
	int64_t waiting_ns = has_slept ? CLAMP(account->waiting_owed_ns, 0, rest_ns) : rest_ns;

	account->running_owed_ns -= running_ns;
	account->waiting_owed_ns -= waiting_ns;
	if (now->state != THREAD_WAITING)
		account->waiting_owed_ns = MAX(account->waiting_owed_ns, 0);
	return (ThreadTime){running_ns, waiting_ns, rest_ns - waiting_ns};
}

static void advance(ThreadLedger *ledger, Account *account, const struct thread_record *record)
{
	ThreadTime time = split_time(account, record);

	if (memcmp(account->last.name.text, record->name.text, COMM_BYTES) != 0) {
		report(ledger, account);
		account->name = name_of(ledger, record);
	}
	thread_time_add(&account->unreported, &time);
	account->stackless_ns += time.blocked_ns;
	account->last = *record;
}

void thread_ledger_note(ThreadLedger *ledger, const struct thread_record *record, const Path *sample)
{
	Account *account = account_of(ledger, record);

	if (record->time_ns < account->last.time_ns)
		return;
	advance(ledger, account, record);
	if (sample && sample != account->path) {
		report_stack(ledger, account);
		path_unref(account->path);
		account->path = path_ref(sample);
	}
	if (sample)
		account->path_switches = record->switches;
	if (account->path && record->state == THREAD_BLOCKED && record->switches == account->path_switches) {
		cell_add(&account->path_unreported, &(Cell){.count = 1, .sum = (int64_t)account->stackless_ns});
		account->stackless_ns = 0;
	}
}

void thread_ledger_note_exit(ThreadLedger *ledger, const struct thread_record *record)
{
	Account *account = account_of(ledger, record);

	if (record->time_ns >= account->last.time_ns)
		advance(ledger, account, record);
	account->has_ended = true;
	/* No further sample will come for what it was blocked since its last one. */
	if (!account->path && account->stackless_ns && record->has_user_stack)
		account->path = path_ref(
			store_path(ledger->store, &(Path){.incomplete = "the thread ended before it was sampled"}));
	if (account->path)
		account->path_unreported.sum += (int64_t)account->stackless_ns;
}

static bool is_new_and_blocked(const Account *account)
{
	return !account->was_chosen && account->last.state == THREAD_BLOCKED;
}

static uint64_t urgency_of(const Account *account)
{
	if (account->has_ended || !account->last.has_user_stack)
		return 0;
	return account->stackless_ns + is_new_and_blocked(account);
}

bool thread_ledger_choose(ThreadLedger *ledger, struct wanted_threads *wanted)
{
	Account *chosen[THREADS_SAMPLED_AT_ONCE + 1] = {0};
	bool has_newcomer = false;
	GHashTableIter each;
	void *account;

	g_hash_table_iter_init(&each, ledger->accounts);
	while (g_hash_table_iter_next(&each, NULL, &account)) {
		uint64_t urgency = urgency_of(account);
		size_t place = THREADS_SAMPLED_AT_ONCE;

		for (; urgency && place > 0 && (!chosen[place - 1] || urgency_of(chosen[place - 1]) < urgency);
		     place--)
			chosen[place] = chosen[place - 1];
		chosen[place] = account;
	}
	*wanted = (struct wanted_threads){0};
	for (size_t i = 0; i < THREADS_SAMPLED_AT_ONCE && chosen[i]; i++) {
		wanted->tids[i] = chosen[i]->last.tid;
		has_newcomer |= is_new_and_blocked(chosen[i]);
		chosen[i]->was_chosen = true;
	}
	return has_newcomer;
}

void thread_ledger_take_rows(ThreadLedger *ledger, uint64_t alive_ns, GArray *rows)
{
	GHashTableIter each;
	void *value;

	g_hash_table_iter_init(&each, ledger->accounts);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		Account *account = value;

		report(ledger, account);
		if (account->has_ended || account->last.time_ns < alive_ns)
			g_hash_table_iter_remove(&each);
	}
	array_extend(rows, ledger->rows);
	g_array_set_size(ledger->rows, 0);
	g_ptr_array_set_size(ledger->kept, 0);
}

static gboolean has_name(G_GNUC_UNUSED void *tid, void *account, void *name)
{
	return ((const Account *)account)->name == name;
}

const union task_name *thread_ledger_find_name(const ThreadLedger *ledger, const char *name)
{
	const Account *account = g_hash_table_find(ledger->accounts, has_name, (void *)name);

	return account ? &account->last.name : NULL;
}
