#include "engine/measures/tallies.h"

#include "engine/stacks/namer.h"
#include "engine/system/arrays.h"
#include "engine/system/hash.h"
#include "engine/system/loop.h"

#define DRAIN_PERIOD_NS (5 * NS_PER_MS)
/*
 * A thread may be preempted between finding its counter and adding to it. So an epoch's counters stay for a
 * further reading, at least this much later, which takes what they have gained since and deletes them.
 */
#define SETTLING_NS (200 * NS_PER_MS)
/* For so many epochs, a count waits for the frames of its stack. */
#define NAMING_EPOCHS 8
#define SUB_BUCKETS (1 << BUCKET_BITS)

struct Tallies {
	Programs *programs;
	StackTable *stacks;
	GroupTable *groups;
	Store *store;
	GHashTable *readings; /* from an id to its Readings */
	GHashTable *seen;     /* Readings of the counters that are still in the kernel, as they stood */
	GArray *waiting; /* Readings for the next time: mostly of stacks, whose frames or whose epoch's end must
	                    come first */
	uint32_t epoch;  /* the one that is being counted */
	uint32_t first_epoch; /* since the last clear */
	uint32_t settled;     /* the counters of epochs before this are deleted as they are read */
	uint32_t settling;    /* and those before this will be, SETTLING_NS after the next time */
	uint64_t settling_from_ns;
	Map walked;
	uint64_t unnamed;  /* still waiting */
	uint64_t given_up; /* no longer */
};

static guint hash_key(const void *data)
{
	const struct tally_key *key = data;

	return (guint)hash_mix(hash_mix(hash_mix(key->epoch, key->item), key->group),
	                       (uint64_t)key->owner << 16 | key->kind << 8 | key->stripe);
}

static gboolean keys_equal(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct tally_key)) == 0;
}

/* A stack that came as a copy has no counter; each of its hits has a record instead. */
static void on_credit(void *data, const void *bytes, G_GNUC_UNUSED size_t size)
{
	Tallies *tallies = data;
	const struct credit_record *credit = bytes;
	Reading reading = {credit->key,
	                   {.count = 1, .sum = credit->weight},
	                   stack_table_take(tallies->stacks, credit->key.item)};

	if (credit->key.epoch >= tallies->first_epoch)
		g_array_append_val(tallies->waiting, reading);
}

Tallies *tallies_new(Programs *programs, StackTable *stacks, GroupTable *groups, Store *store)
{
	Tallies *tallies = g_new(Tallies, 1);

	*tallies = (Tallies){
		.programs = programs,
		.stacks = stacks,
		.groups = groups,
		.store = store,
		.readings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.seen = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
		.waiting = g_array_new(FALSE, FALSE, sizeof(Reading)),
	};
	programs_on_record(programs, RECORD_CREDIT, on_credit, tallies);
	return tallies;
}

void tallies_free(Tallies *tallies)
{
	if (!tallies)
		return;
	g_hash_table_unref(tallies->readings);
	g_hash_table_unref(tallies->seen);
	g_array_unref(tallies->waiting);
	g_free(tallies);
}

static void keep(Tallies *tallies, const Reading *reading)
{
	GArray *readings = g_hash_table_lookup(tallies->readings, GUINT_TO_POINTER(reading->key.owner));

	if (!readings) {
		readings = g_array_new(FALSE, FALSE, sizeof(Reading));
		g_hash_table_insert(tallies->readings, GUINT_TO_POINTER(reading->key.owner), readings);
	}
	g_array_append_vals(readings, reading, 1);
}

static void read_counter(void *data, const void *key, const void *value)
{
	Tallies *tallies = data;
	Reading gain = {*(const struct tally_key *)key, *(const struct tally *)value, NULL};

	if (gain.key.epoch == tallies->epoch)
		return;

	const Reading *seen = g_hash_table_lookup(tallies->seen, key);
	struct tally before = seen ? seen->tally : (struct tally){0};

	if (gain.key.epoch >= tallies->settled) {
		g_hash_table_add(tallies->seen, g_memdup2(&gain, sizeof(gain)));
	} else {
		map_take(tallies->walked, key, &gain.tally);
		g_hash_table_remove(tallies->seen, key);
		if (gain.key.group && gain.key.kind != TALLY_STACK)
			__atomic_sub_fetch(&programs_settings(tallies->programs)->group_tallies, 1, __ATOMIC_RELAXED);
	}
	gain.tally.count -= before.count;
	gain.tally.sum -= before.sum;
	if (gain.key.epoch < tallies->first_epoch || (!gain.tally.count && !gain.tally.sum))
		return;
	if (gain.key.kind == TALLY_STACK)
		g_array_append_val(tallies->waiting, gain);
	else
		keep(tallies, &gain);
}

static void read_map(Tallies *tallies, const char *name)
{
	tallies->walked = programs_map(tallies->programs, name);
	map_walk(tallies->walked, sizeof(struct tally_key), sizeof(struct tally), read_counter, tallies);
}

/* Naming can take seconds, so the ring is kept flowing meanwhile. */
static void name_stacks(Tallies *tallies)
{
	g_autoptr(GArray) waiting = tallies->waiting;
	uint64_t drained_ns = loop_now_ns();

	tallies->waiting = g_array_new(FALSE, FALSE, sizeof(Reading));
	tallies->unnamed = 0;
	ARRAY_FOREACH (Reading, reading, waiting) {
		if (reading->key.kind != TALLY_STACK) {
			keep(tallies, reading);
			continue;
		}
		reading->stack = reading->stack ?: stack_table_find(tallies->stacks, reading->key.item);
		if (reading->stack)
			stack_table_path(tallies->stacks, reading->stack);
		if (reading->stack && reading->key.epoch != tallies->epoch) {
			keep(tallies, reading);
		} else if (!reading->stack && reading->key.epoch + NAMING_EPOCHS < tallies->epoch) {
			tallies->given_up += reading->tally.count;
		} else {
			tallies->unnamed += reading->stack ? 0 : reading->tally.count;
			g_array_append_vals(tallies->waiting, reading, 1);
		}
		if (loop_now_ns() - drained_ns > DRAIN_PERIOD_NS) {
			programs_drain(tallies->programs);
			drained_ns = loop_now_ns();
		}
	}
}

void tallies_begin_epoch(Tallies *tallies)
{
	programs_settings(tallies->programs)->tally_epoch = ++tallies->epoch;
	g_hash_table_remove_all(tallies->readings);
	if (loop_now_ns() - tallies->settling_from_ns < SETTLING_NS)
		return;
	tallies->settled = MAX(tallies->settled, tallies->settling);
	tallies->settling = tallies->epoch;
	tallies->settling_from_ns = loop_now_ns();
}

/* A stack is sent before it is counted, and counted after its hit; so this order never shows too many stacks.
 */
static void read_maps(Tallies *tallies)
{
	read_map(tallies, "stack_tallies");
	programs_drain(tallies->programs);
	read_map(tallies, "tallies");
	if (programs_settings(tallies->programs)->group_tallies > 0)
		read_map(tallies, "group_tallies");
}

void tallies_read(Tallies *tallies)
{
	read_maps(tallies);
	name_stacks(tallies);
}

void tallies_count(Tallies *tallies, uint16_t id, uint64_t group, enum tally_kind kind)
{
	g_array_append_vals(tallies->waiting,
	                    &(Reading){.key = {.group = group, .owner = id, .kind = kind}, .tally.count = 1}, 1);
}

void tallies_clear(Tallies *tallies)
{
	tallies_begin_epoch(tallies);
	tallies->first_epoch = tallies->settled = tallies->epoch;
	tallies->unnamed = tallies->given_up = 0;
	g_array_set_size(tallies->waiting, 0);
	read_maps(tallies);
}

uint64_t tallies_unnamed_stacks(const Tallies *tallies)
{
	return tallies->unnamed + tallies->given_up;
}

const GArray *tallies_of(const Tallies *tallies, uint16_t id)
{
	return g_hash_table_lookup(tallies->readings, GUINT_TO_POINTER(id));
}

/* The inverse of signed_bucket_of() in bpf/tally.h. */
static Bucket bucket_at(int64_t item)
{
	uint64_t index = ABS(item);
	uint64_t dropped = index < 2 * SUB_BUCKETS ? 0 : index / SUB_BUCKETS - 1;
	uint64_t near = (index - dropped * SUB_BUCKETS) << dropped;
	int64_t far = (int64_t)MIN(near + ((UINT64_C(1) << dropped) - 1), INT64_MAX);

	return item < 0 ? (Bucket){.low = -far, .high = -(int64_t)MIN(near, INT64_MAX)}
	                : (Bucket){.low = (int64_t)near, .high = far};
}

/* The metric of the buckets is the next one. */
static void add_numbers(GArray *rows, RowKey key, const Reading *reading)
{
	Bucket bucket = bucket_at((int64_t)reading->key.item);
	const struct tally *tally = &reading->tally;
	int64_t count = (int64_t)tally->count;
	int64_t farthest = bucket.low < 0 ? bucket.low : bucket.high;
	int64_t most;
	/* The kernel side's sum may have wrapped around. */
	bool overflows = __builtin_mul_overflow(count, farthest, &most) && count > 1;

	/* A counter that is read while it is first written may not have its extremes yet. */
	rows_add(rows, key,
	         (Cell){count,
	                !overflows     ? (int64_t)tally->sum
	                : farthest < 0 ? -INT64_MAX
	                               : INT64_MAX,
	                CLAMP(tally->min, bucket.low, bucket.high), CLAMP(tally->max, bucket.low, bucket.high)});
	key.metric++;
	key.item = bucket.low;
	rows_add(rows, key, (Cell){.count = count, .max = bucket.high});
}

static void add_reading(GArray *rows, RowKey key, const Reading *reading)
{
	if (reading->key.kind == TALLY_HIT_WITH_VALUE)
		rows_add_count(rows, (RowKey){key.owner, METRIC_HITS, .group = key.group}, reading->tally.count);
	if (key.metric == METRIC_DURATION || key.metric == METRIC_VALUE)
		add_numbers(rows, key, reading);
	else
		rows_add(rows, key, (Cell){.count = reading->tally.count, .sum = reading->tally.sum});
}

static const char *label_of(const Tallies *tallies, const Reading *hits)
{
	g_autofree char *label = hits->key.item ? process_label(hits->tally.comm, hits->key.item) : NULL;

	return store_text(tallies->store, label);
}

void tallies_add_rows(const Tallies *tallies, uint16_t id, Owner owner, const Probe *probe, GArray *rows)
{
	static const Metric metrics[] = {
		[TALLY_HITS] = METRIC_HITS,
		[TALLY_UNTESTED] = METRIC_UNTESTED,
		[TALLY_DURATION] = METRIC_DURATION,
		[TALLY_VALUE] = METRIC_VALUE,
		[TALLY_HIT_WITH_VALUE] = METRIC_VALUE,
		[TALLY_UNSUMMED] = METRIC_UNSUMMED,
		[TALLY_UNFINISHED] = METRIC_UNFINISHED,
		[TALLY_STACK] = METRIC_STACK,
		[TALLY_UNMATCHED] = METRIC_UNMATCHED,
		[TALLY_BEGUN_AGAIN] = METRIC_BEGUN_AGAIN,
		[TALLY_UNKEYED] = METRIC_UNKEYED,
		[TALLY_CROWDED_OUT] = METRIC_CROWDED_OUT,
		[TALLY_ELSEWHERE] = METRIC_ELSEWHERE,
		[TALLY_CUT_SHORT] = METRIC_CUT_SHORT,
	};

	ARRAY_FOREACH (const Reading, reading, tallies_of(tallies, id)) {
		RowKey key = {owner, metrics[reading->key.kind],
		              .label = reading->key.kind == TALLY_HITS ? label_of(tallies, reading) : NULL,
		              .path = reading->stack ? stack_table_probe_path(tallies->stacks, reading->stack, probe)
		                                     : NULL};

		add_reading(rows, key, reading);
		key.group = id < OWNER_PROFILE
		                ? group_table_find(tallies->groups, reading->key.group, reading->tally.count)
		                : NULL;
		if (key.group)
			add_reading(rows, key, reading);
	}
}
