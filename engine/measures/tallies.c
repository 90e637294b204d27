#include "engine/measures/tallies.h"

#include "engine/attach/probe_table.h"
#include "engine/stacks/stack_sums.h"
#include "engine/stacks/stack_table.h"
#include "engine/system/arrays.h"

#define DRAIN_PERIOD_NS (5 * NS_PER_MS)

typedef struct {
	uint64_t count;
	uint64_t weight;
} Amount;

typedef struct {
	GArray *counters;   /* Reading */
	GArray *stacks;     /* Reading */
	GHashTable *copied; /* KnownStack -> Amount, for stacks that arrived as copies */
} Account;

struct Tallies {
	Tracer *tracer;
	GHashTable *accounts; /* by owner */
	int reading_fd;
	uint64_t unnamed;
};

uint64_t readings_count(const GArray *readings, enum tally_kind kind)
{
	uint64_t sum = 0;

	ARRAY_FOREACH (const Reading, reading, readings)
		sum += reading->key.kind == kind ? reading->tally.count : 0;
	return sum;
}

static void account_free(void *data)
{
	Account *account = data;

	g_array_unref(account->counters);
	g_array_unref(account->stacks);
	g_hash_table_unref(account->copied);
	g_free(account);
}

static Account *account_of(Tallies *tallies, uint16_t owner)
{
	Account *account = g_hash_table_lookup(tallies->accounts, GUINT_TO_POINTER(owner));

	if (!account) {
		account = g_new(Account, 1);
		account->counters = g_array_new(FALSE, FALSE, sizeof(Reading));
		account->stacks = g_array_new(FALSE, FALSE, sizeof(Reading));
		account->copied = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_hash_table_insert(tallies->accounts, GUINT_TO_POINTER(owner), account);
	}
	return account;
}

static void add_amount(GHashTable *amounts, const void *key, uint64_t count, uint64_t weight)
{
	Amount *amount = g_hash_table_lookup(amounts, key);

	if (!amount) {
		amount = g_new0(Amount, 1);
		g_hash_table_insert(amounts, (void *)key, amount);
	}
	amount->count += count;
	amount->weight += weight;
}

static bool is_current(const Tallies *tallies, const struct tally_key *key)
{
	return key->epoch == programs_settings(tallies->tracer->programs)->results_epoch;
}

static void on_credit(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Tallies *tallies = data;
	const struct credit_record *credit = bytes;
	const KnownStack *stack = stack_table_take(tallies->tracer->stacks, credit->key.item);

	if (stack && is_current(tallies, &credit->key))
		add_amount(account_of(tallies, credit->key.owner)->copied, stack, 1, credit->weight);
}

Tallies *tallies_new(Tracer *tracer)
{
	Tallies *tallies = g_new0(Tallies, 1);

	tallies->tracer = tracer;
	tallies->accounts = g_hash_table_new_full(NULL, NULL, NULL, account_free);
	programs_on_record(tracer->programs, RECORD_CREDIT, on_credit, tallies);
	return tallies;
}

void tallies_free(Tallies *tallies)
{
	if (!tallies)
		return;
	g_hash_table_unref(tallies->accounts);
	g_free(tallies);
}

static void take_reading(void *data, const void *key, const void *value)
{
	Tallies *tallies = data;
	Reading reading = {*(const struct tally_key *)key, *(const struct tally *)value};

	if (!is_current(tallies, &reading.key)) {
		bpf_map_delete_elem(tallies->reading_fd, key);
	} else if (reading.tally.count > 0) {
		const Account *account = account_of(tallies, reading.key.owner);

		g_array_append_val(reading.key.kind == TALLY_STACK ? account->stacks : account->counters, reading);
	}
}

static void read_map(Tallies *tallies, const char *name)
{
	tallies->reading_fd = programs_map(tallies->tracer->programs, name);
	map_walk(tallies->reading_fd, sizeof(struct tally_key), sizeof(struct tally), take_reading, tallies);
}

static void forget_readings(G_GNUC_UNUSED void *owner, void *value, G_GNUC_UNUSED void *data)
{
	const Account *account = value;

	g_array_set_size(account->counters, 0);
	g_array_set_size(account->stacks, 0);
}

/* Naming can take seconds, so the ring is kept flowing meanwhile. */
static void name_stacks(Tallies *tallies)
{
	g_autoptr(GList) accounts = g_hash_table_get_values(tallies->accounts);
	StackTable *table = tallies->tracer->stacks;
	uint64_t drained_ns = loop_now_ns();

	tallies->unnamed = 0;
	for (const GList *link = accounts; link; link = link->next) {
		ARRAY_FOREACH (const Reading, reading, ((const Account *)link->data)->stacks) {
			KnownStack *stack = stack_table_find(table, reading->key.item);

			if (stack)
				stack_table_path(table, stack);
			else if (!reading->tally.frames_sent || tallies->tracer->run.finished)
				tallies->unnamed += reading->tally.count;
			if (loop_now_ns() - drained_ns > DRAIN_PERIOD_NS) {
				programs_drain(tallies->tracer->programs);
				drained_ns = loop_now_ns();
			}
		}
	}
}

uint64_t tallies_unnamed_stacks(const Tallies *tallies)
{
	return tallies->unnamed;
}

/* A stack is sent before it is counted, and counted after its hit; so this order never shows too many stacks.
 */
void tallies_read(Tallies *tallies)
{
	g_hash_table_foreach(tallies->accounts, forget_readings, NULL);
	if (tallies->tracer->scope->wants_stacks)
		read_map(tallies, "stack_tallies");
	programs_drain(tallies->tracer->programs);
	read_map(tallies, "tallies");
	name_stacks(tallies);
}

void tallies_clear(Tallies *tallies)
{
	programs_settings(tallies->tracer->programs)->results_epoch++;
	tallies_read(tallies);
	g_hash_table_remove_all(tallies->accounts);
}

const GArray *tallies_of(const Tallies *tallies, uint16_t owner)
{
	const Account *account = g_hash_table_lookup(tallies->accounts, GUINT_TO_POINTER(owner));

	return account ? account->counters : NULL;
}

GArray *tallies_stacks(Tallies *tallies, uint16_t owner, const GArray *former)
{
	StackTable *table = tallies->tracer->stacks;
	const TracedProbe *traced = probe_table_get(tallies->tracer->probe_table, owner);
	const Probe *probe = traced ? &traced->shown : NULL;
	const Account *account = account_of(tallies, owner);
	g_autoptr(StackSums) sums = stack_sums_new();
	GHashTableIter copied;
	void *stack;
	void *value;

	ARRAY_FOREACH (const Reading, reading, account->stacks) {
		stack = stack_table_find(table, reading->key.item);
		if (stack)
			stack_sums_add(sums, &(Stack){.path = stack_table_probe_path(table, stack, probe),
			                              .count = reading->tally.count,
			                              .weight = reading->tally.sum});
	}
	g_hash_table_iter_init(&copied, account->copied);
	while (g_hash_table_iter_next(&copied, &stack, &value)) {
		const Amount *amount = value;

		stack_sums_add(sums, &(Stack){.path = stack_table_probe_path(table, stack, probe),
		                              .count = amount->count,
		                              .weight = amount->weight});
	}
	return stack_sums_list(sums, former);
}
