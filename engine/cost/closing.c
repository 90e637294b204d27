#include "engine/cost/closing.h"

#include "engine/programs/call_table.h"
#include "engine/system/loop.h"

#define LONGEST_LOOK_NS (32 * NS_PER_MS)
/* Between two withdrawals, unless the second leaves no probe waiting. */
#define WITHDRAWAL_GAP_NS (200 * NS_PER_MS)
/* Other threads' traps during the wait may cost the budget of so long. The next gap pays for them. */
#define PATIENCE_NS (4 * NS_PER_SECOND)

struct Closing {
	const CostsOptions *options;
	Meter meter;
	GSource *timer;
	uint64_t look_ns;
	uint64_t withdrawn_ns;
};

Closing *closing_new(const CostsOptions *options, Meter meter)
{
	return g_memdup2(&(Closing){.options = options, .meter = meter}, sizeof(Closing));
}

void closing_free(Closing *closing)
{
	if (closing)
		loop_cancel(&closing->timer);
	g_free(closing);
}

static bool note_open_call(void *ids, G_GNUC_UNUSED const struct call_key *key, const void *call)
{
	g_hash_table_add(ids, GUINT_TO_POINTER(((const struct call *)call)->event.hook.probe));
	return true;
}

/* The ids of the probes that have calls open. */
static GHashTable *list_waiting(const CostsOptions *options)
{
	GHashTable *ids = g_hash_table_new(NULL, NULL);

	if (probe_table_has_opened_calls(options->probes))
		call_table_sweep(options->programs,
		                 (CallSweep){.kinds = 1 << OPEN_PROBED_CALL | 1 << OPEN_POSTPONED_HIT,
		                             .may_end = note_open_call,
		                             .checks_processes = true,
		                             .data = ids});
	return ids;
}

static void look(void *data);

static void look_in(Closing *closing, uint64_t in_ns)
{
	loop_cancel(&closing->timer);
	closing->look_ns = in_ns;
	closing->timer = loop_every(closing->options->context, in_ns, look, closing);
}

static void look(void *data)
{
	Closing *closing = data;
	const CostsOptions *options = closing->options;
	const GPtrArray *probes = probe_table_all(options->probes);
	g_autoptr(GHashTable) waiting = list_waiting(options);
	g_autoptr(GPtrArray) done = g_ptr_array_new();
	guint left = 0;

	closing->meter.charge(closing->meter.data);
	for (guint id = 0; id < probes->len && !options->run->finished; id++) {
		TracedProbe *probe = probes->pdata[id];

		if (!probe || probe->slicing.phase != SLICE_CLOSING)
			continue;
		if (g_hash_table_contains(waiting, GUINT_TO_POINTER(id)) &&
		    probe->spent[WINDOW_SLICES].ns < options->settings->max_overhead * PATIENCE_NS)
			left++;
		else
			g_ptr_array_add(done, probe);
	}
	if (done->len && (!left || loop_now_ns() - closing->withdrawn_ns >= WITHDRAWAL_GAP_NS)) {
		probe_table_withdraw(options->probes, done);
		closing->withdrawn_ns = loop_now_ns();
	}
	if (left)
		look_in(closing, MIN(closing->look_ns * 2, LONGEST_LOOK_NS));
	else
		loop_cancel(&closing->timer);
}

void closing_begin(Closing *closing, TracedProbe *probe)
{
	probe_table_mute(closing->options->probes, probe);
	look_in(closing, NS_PER_MS);
}
