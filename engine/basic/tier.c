#include "engine/basic/tier.h"

#include <errno.h>
#include <unistd.h>

#include "engine/basic/capture.h"
#include "engine/basic/scene.h"
#include "engine/programs/call_table.h"
#include "engine/system/loop.h"
#include "symbols/error.h"

/* Then the engine's other work gets a turn. */
#define TURN_NS (20 * NS_PER_MS)

typedef struct {
	Programs *programs;
	Capture *capture;
	Rings *rings;
	Stage *stage;
	GSource *watch;
	struct capture_losses counted;
	uint64_t gaps;
	bool is_replaying;
} Tier;

static void drop_block(void *data, const void *key, G_GNUC_UNUSED const void *block)
{
	const Tier *tier = data;

	local_map_delete(stage_map(tier->stage, "blocks"), key);
	programs_settings(tier->programs)->lost[LOSS_ALLOCATIONS]++;
}

/* A block whose free was lost must not pass for a leak, and which one that is cannot be known. */
static void give_up_blocks(Tier *tier)
{
	local_map_visit(stage_map(tier->stage, "blocks"), drop_block, tier);
}

static void count_losses(Tier *tier)
{
	volatile struct settings *settings = programs_settings(tier->programs);
	struct capture_losses now = capture_read_losses(tier->capture);

	for (int kind = 0; kind < LOSS_KINDS && settings->tracing; kind++)
		settings->lost[kind] += now.lost[kind] - tier->counted.lost[kind];
	tier->counted = now;
	if (CAPTURE_GAPS(&now) > tier->gaps)
		give_up_blocks(tier);
}

static void replay(Tier *tier, Captured *captured)
{
	const struct captured_hit *hit = (const struct captured_hit *)captured->bytes;

	/* A call whose return was lost must not be closed by that of a later one. */
	if (hit->header.part == CAPTURED_HIT && hit->gaps > tier->gaps) {
		tier->gaps = hit->gaps;
		call_table_give_up(tier->programs);
		give_up_blocks(tier);
	}
	/* The hit may be from a time when its address had two links. */
	programs_settings(tier->programs)->relinking = true;
	stage_play(tier->stage, captured);
}

static void hand_over_records(const Tier *tier)
{
	for (Record *record; (record = stage_take_record(tier->stage)); g_free(record))
		programs_dispatch(tier->programs, record->bytes, record->size);
}

/* Whoever is given a record may ask for the rest, and is then already being served. */
static void replay_until(Tier *tier, uint64_t deadline_ns, bool hands_over)
{
	uint64_t began_ns = loop_now_ns();

	if (tier->is_replaying)
		return;
	tier->is_replaying = true;
	rings_pump(tier->rings);
	if (hands_over)
		hand_over_records(tier);
	for (Captured *captured; (captured = rings_take(tier->rings, began_ns));) {
		replay(tier, captured);
		if (hands_over)
			hand_over_records(tier);
		if (deadline_ns && loop_now_ns() > deadline_ns) {
			rings_wake(tier->rings);
			break;
		}
	}
	count_losses(tier);
	tier->is_replaying = false;
	if (!hands_over)
		rings_wake(tier->rings);
}

static void on_wake_up(void *data)
{
	Tier *tier = data;

	rings_note_wake_up(tier->rings);
	capture_update_rows(tier->capture);
	replay_until(tier, loop_now_ns() + TURN_NS, true);
}

static void advance(void *self, ReplayStep step)
{
	Tier *tier = self;

	if (step != REPLAY_BEFORE_CHANGE)
		capture_update_rows(tier->capture);
	replay_until(tier, 0, step == REPLAY_AND_HAND_OVER);
	if (step == REPLAY_BEFORE_CHANGE)
		capture_expect_change(tier->capture);
}

static bool attach(void *self, enum capture_kind kind, uint64_t cookie, int event)
{
	return capture_attach(((Tier *)self)->capture, kind, cookie, event);
}

static Map find_map(void *self, const char *name)
{
	return (Map){-1, stage_map(((Tier *)self)->stage, name)};
}

static void tier_free(void *self)
{
	Tier *tier = self;

	loop_cancel(&tier->watch);
	capture_free(tier->capture);
	stage_free(tier->stage);
	g_free(tier);
}

/* The process comes first, so that a thread which starts meanwhile is followed by the kernel. */
static void follow_process(void *data, const void *key, G_GNUC_UNUSED const void *value)
{
	const Tier *tier = data;
	uint32_t pid = *(const uint32_t *)key;

	capture_update_rows(tier->capture);
	capture_follow(tier->capture, pid);

	g_autoptr(GArray) threads = stage_add_process(tier->stage, pid);

	for (guint i = 0; i < threads->len; i++)
		capture_follow(tier->capture, g_array_index(threads, uint32_t, i));
}

static void on_event(void *tier, const void *record, size_t size)
{
	programs_dispatch(((const Tier *)tier)->programs, record, size);
}

static Programs *open_basic(GMainContext *context, Closer *closer, GError **error)
{
	Tier *tier = g_new0(Tier, 1);

	tier->stage = stage_new(on_event, tier);

	Programs *programs = tier->programs =
		programs_new_replayed((Replayer){tier, find_map, advance, attach, tier_free});

	if (programs_settings(programs)->pid_namespace)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "before Linux 6.1, probetop must run in the machine's own pid namespace: start its "
		            "container with --pid=host");
	else
		tier->capture = capture_new(programs, closer, error);
	if (!tier->capture) {
		programs_free(programs);
		return NULL;
	}
	tier->rings = capture_rings(tier->capture);
	tier->watch = loop_watch(context, rings_wake_up_fd(tier->rings), on_wake_up, tier);
	local_map_listen(stage_map(tier->stage, "processes"), follow_process, tier);
	g_array_unref(stage_add_process(tier->stage, (uint32_t)getpid()));
	return programs;
}

/* The newest thing that the handlers need. A kernel that lacks it may still take the first of their programs.
 */
static bool has_sleepable_uprobes(void)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);

	return program_try_empty(BPF_PROG_TYPE_KPROBE, &options) != EINVAL;
}

Programs *tier_open_best(GMainContext *context, Closer *closer, Measures planned, GError **error)
{
	const char *only = g_getenv("PROBETOP_TIER") ?: "";
	g_autoptr(GError) refusal = NULL;

	if (g_str_equal(only, "full"))
		return programs_new(context, planned, error);
	if (*only && !g_str_equal(only, "basic")) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "PROBETOP_TIER must be basic or full, or not set");
		return NULL;
	}

	Programs *full = !*only && has_sleepable_uprobes() ? programs_new(context, planned, &refusal) : NULL;

	if (refusal && refusal->code != ERROR_UNSUPPORTED) {
		g_propagate_error(error, g_steal_pointer(&refusal));
		return NULL;
	}
	return full ?: open_basic(context, closer, error);
}
