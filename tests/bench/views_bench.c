/* The views on large results, drawn by curses on a screen of 160x45 that goes nowhere. */
#include "engine/results/range.h"
#include "tests/bench/bench.h"
#include "tui/core/errands.h"
#include "tui/dispatch.h"
#include "tui/layout.h"
#include "tui/views/views.h"
#include "tui/wiring.h"

#include <curses.h>
#include <locale.h>
#include <sys/resource.h>

#define STACKS 200000
#define INTERVAL_STACKS 1000
#define GROUPS 100000
#define DEPTH 100
#define FUNCTIONS 5000
#define IDLE_REFRESHES 50
#define INTERVAL_NS UINT64_C(2000000000)

typedef struct {
	Store *store;
	GRand *random;
	const Frame *frames[FUNCTIONS];
} Program;

static Program *program_new(void)
{
	Program *program = keep(g_new(Program, 1), g_free);
	program->store = keep(store_new(), (GDestroyNotify)store_unref);
	program->random = keep(g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free);
	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		const char *name = textf("storage::Table::scan_partition_%u(Cursor&)", i);
		program->frames[i] =
			store_frame(program->store, &(Frame){name, "server", "table.cc", name, .line = i + 1});
	}
	return program;
}

/* It follows the program's main path for a random number of calls, and then goes its own way. */
static const Path *random_path(Program *program)
{
	const Frame *frames[DEPTH];
	int shared = g_rand_int_range(program->random, 1, DEPTH - 3);
	for (int i = 0; i < DEPTH; i++)
		frames[DEPTH - 1 - i] =
			program->frames[i < shared ? i : g_rand_int_range(program->random, 0, FUNCTIONS)];
	return store_path(program->store, &(Path){.depth = DEPTH, .frames = frames});
}

static Snapshot *profile_of(const Program *program, GArray *stacks)
{
	Snapshot *snapshot = snapshot_new(program->store);
	snapshot->target = (Target){TARGET_PROCESS, TARGET_RUNNING, "server", .pid = 1};
	snapshot->profiles[PROFILE_CPU] = (Profile){.on = true, .hz = 99, .stacks = g_array_ref(stacks)};
	return snapshot;
}

static Console *open_console(void)
{
	return keep(console_new(&(EngineSettings){.interval_ns = INTERVAL_NS}), (GDestroyNotify)console_free);
}

/* CPU time, which other work on the machine does not stretch. */
static double clock_ms(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Until the console is ready for the next key. */
static double time_key(Console *console, Key key)
{
	double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);
	dispatch_input(console, &(Input){.kind = INPUT_KEY, .key = key});
	layout_draw(console);
	refresh();
	return clock_ms(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* Until the screen is final. The time for which keys had to wait goes to `blocked`. */
static double time_outcome(Console *console, Key key, Samples *blocked)
{
	double start = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
	samples_add(blocked, time_key(console, key));
	while (errands_progress(console->view_errands)) {
		errands_wait(console->view_errands);
		samples_add(blocked, time_key(console, 0));
	}
	return clock_ms(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static void assert_shows(const char *text)
{
	char line[1024];
	for (int y = 0; y < LINES; y++)
		if (mvinnstr(y, 0, line, sizeof line - 1) != ERR && strstr(line, text))
			return;
	fail_test("the screen lacks %s", text);
}

static void flame_graph(UNUSED_STATE)
{
	Program *program = program_new();
	g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(Stack));
	for (guint i = 0; i < STACKS; i++)
		g_array_append_vals(stacks, &(Stack){random_path(program), .count = 1}, 1);
	Console *console = open_console();
	console_receive(console, profile_of(program, stacks));

	Samples blocked = {0};
	figure("The Flame view of 200,000 stacks, 100 frames deep", time_outcome(console, '5', &blocked), "ms",
	       1000);
	time_outcome(console, 'g', &blocked);
	assert_shows("total 200k samples");
	for (const char *key = "kkkkl\rGg\033G\rkk\033/_77\rnnN\033ijl\rj"; *key; key++)
		time_outcome(console, *key, &blocked);
	figure("The longest wait of a key while moving, zooming, searching and inverting in it",
	       samples_at(&blocked, 1), "ms", 50);

	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	figure("Peak memory meanwhile, the stacks included", (double)usage.ru_maxrss / 1024, "MB", 400);

	double before = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
	for (int i = 0; i < IDLE_REFRESHES; i++) {
		console_receive(console, profile_of(program, stacks));
		time_outcome(console, 0, &(Samples){0});
	}
	figure("CPU for showing it every 2 s while the target is idle",
	       (clock_ms(CLOCK_PROCESS_CPUTIME_ID) - before) / IDLE_REFRESHES / (INTERVAL_NS / 1e6) * 100, "%",
	       0.5);
	figure("Folding its paths, which are all the program's own", time_outcome(console, 'F', &blocked), "ms",
	       1000);
	assert_shows(" folded ");
}

static Interval *random_interval(Program *program, const Probe *probe, uint64_t number)
{
	GArray *rows = rows_new();
	Owner owner = probe_owner(probe);
	rows_add_count(rows, (RowKey){.owner = owner, .metric = METRIC_HITS}, INTERVAL_STACKS);
	for (int i = 0; i < INTERVAL_STACKS; i++)
		rows_add_count(rows, (RowKey){owner, METRIC_STACK, .path = random_path(program)}, 1);
	return interval_new(
		(Interval){{number * INTERVAL_NS, (number + 1) * INTERVAL_NS}, .rows = rows_sort(rows)});
}

static void history_steps(UNUSED_STATE)
{
	Program *program = program_new();
	g_autoptr(Snapshot) run = snapshot_new(program->store);
	Probe probe = {"scan", "server:scan", .measures = MEASURE_STACKS, .state = PROBE_ATTACHED,
	               .stacks = stacks_new()};
	run->probes = g_array_append_val(probe_array_new(), probe);
	run->history = history_new();
	for (uint64_t i = 0; i < STACKS / INTERVAL_STACKS; i++)
		g_ptr_array_add(run->history, random_interval(program, &probe, i));
	Snapshot *whole = snapshot_range(run, (TimeRange){0, UINT64_MAX});
	whole->is_range = false;
	Console *console = open_console();
	console_receive(console, whole);

	Samples steps = {0};
	Samples blocked = {0};
	for (const char *view = "25"; *view; view++) {
		time_outcome(console, *view, &blocked);
		for (int i = 0; i < 20; i++)
			samples_add(&steps, time_outcome(console, '<', &blocked));
	}
	time_outcome(console, 'g', &blocked);
	assert_shows("total 1.00k hits");
	figure("A step through a history of 200 intervals with 1,000 such stacks each, slowest",
	       samples_at(&steps, 1), "ms", 50);
	for (const char *key = "d++++++++"; *key; key++)
		time_outcome(console, *key, &blocked);
	assert_shows("total 200k hits");
	figure("The longest wait of a key while comparing, and widening the range to all of it",
	       samples_at(&blocked, 1), "ms", 50);
}

static Snapshot *grouped_run(Program *program)
{
	g_autoptr(Snapshot) run = snapshot_new(program->store);
	Probe probe = {"scan",
	               "server:scan",
	               .by = "key",
	               .measures = MEASURE_LATENCY,
	               .state = PROBE_ATTACHED,
	               .latency = g_new0(Latency, 1),
	               .groups = groups_new()};
	Owner owner = probe_owner(&probe);
	GArray *rows = rows_new();
	for (int i = 0; i < GROUPS; i++) {
		g_autofree char *text = g_strdup_printf("SELECT balance FROM accounts WHERE id = %d", i);
		const GroupKey *key = store_group_key(program->store, &(GroupKey){text, text, ""});
		int64_t hits = g_rand_int_range(program->random, 1, 1000);
		int64_t ns = g_rand_int_range(program->random, 1000, 1000000000);
		rows_add_count(rows, (RowKey){owner, METRIC_HITS, .group = key}, hits);
		rows_add(rows, (RowKey){owner, METRIC_DURATION, .group = key}, (Cell){hits, hits * ns, ns, ns});
		rows_add(rows, (RowKey){owner, METRIC_BUCKET, ns, .group = key}, (Cell){hits, .max = ns});
	}
	run->probes = g_array_append_val(probe_array_new(), probe);
	run->history = history_new();
	g_ptr_array_add(run->history, interval_new((Interval){{0, INTERVAL_NS}, .rows = rows_sort(rows)}));
	Snapshot *whole = snapshot_range(run, (TimeRange){0, UINT64_MAX});
	whole->is_range = false;
	return whole;
}

static void many_groups(UNUSED_STATE)
{
	Console *console = open_console();
	console_receive(console, grouped_run(program_new()));
	time_key(console, 0);
	assert_shows("99980 more groups");

	Samples keys = {0};
	for (const char *key = "jjoooG\rjjGkooogjh"; *key; key++)
		samples_add(&keys, time_key(console, *key));
	figure("The slowest key while moving among 100,000 groups, listing them all and sorting them",
	       samples_at(&keys, 1), "ms", 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(flame_graph), TEST(history_steps), TEST(many_groups)};
	FILE *nowhere = fopen("/dev/null", "r+e");
	setlocale(LC_CTYPE, "C.UTF-8");
	newterm("xterm-256color", nowhere, nowhere);
	resize_term(45, 160);
	table_begin("Views of large results", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
