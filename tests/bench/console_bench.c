/* How quick and how light the console is. */
#include "tests/bench/bench.h"

#define ROUNDS 7
#define IDLE_MS 6000

static void first_screen(UNUSED_STATE)
{
	Redis redis = redis_start();
	Samples times = {0};
	for (int i = 0; i < ROUNDS; i++) {
		Pty *pty = pty_start(ARGV(probetop_path(), "-p", child_pid_text(redis.server)));
		samples_add(&times, pty_wait_for(pty, "quit"));
		pty_time_quit(pty);
	}
	figure("First screen, on redis", median(&times), "ms", 100);
}

/* Only the debug file knows the function, and only its DWARF knows the source file. */
static void libc_searchable(UNUSED_STATE)
{
	const char *libc = private_copy(loaded_library("libc.so.6"));
	figure("libc searchable by name, with its debug file", time_to_find(libc, "_int_mallo", "_int_malloc"),
	       "ms", 500);
	figure("libc with lines and signatures", time_to_find(libc, "_int_mallo", "malloc.c"), "ms", 500);
}

static void large_files_searchable(UNUSED_STATE)
{
	const char *llvm = text_match(output_of("sh", "-c", "ldd $(command -v clang)"), "libLLVM\\S* => (\\S+)");
	assert_non_null(llvm);
	figure("libLLVM searchable", time_to_find(llvm, "parseAssemblyInt", "SMDiagnostic"), "ms", 1000);
	const char *python = private_copy("python3-dbg");
	figure("Python's debug build searchable by name",
	       time_to_find(python, "_PyEval_EvalFrameDef", "FrameDefault"), "ms", 1000);
	figure("Python's debug build with lines and signatures",
	       time_to_find(python, "_PyEval_EvalFrameDef", "ceval.c"), "ms", 0);
}

static void kernel_searchable(UNUSED_STATE)
{
	figure("The kernel's functions searchable", time_to_find(NULL, "vfs_rea", "vfs_read"), "ms", 500);
}

static void keys_among_many_points(UNUSED_STATE)
{
	static const char *const searches[] = {"request", "prsbuf", "*hash*_n00", "tablequeue", "e_n0"};
	Pty *pty = pty_start(ARGV(probetop_path(), generate_program(100000)));
	pty_wait_for(pty, "buffer_buffer");
	pty_drain_for(pty, 2000);
	Samples typing = {0};
	Samples moving = {0};
	for (size_t i = 0; i < G_N_ELEMENTS(searches); i++) {
		pty_time_key(pty, "/");
		for (const char *letter = searches[i]; *letter; letter++)
			samples_add(&typing, pty_time_key(pty, textf("%c", *letter)));
		pty_time_key(pty, "\033");
		for (const char *key = "jjGkg"; *key; key++)
			samples_add(&moving, pty_time_key(pty, textf("%c", *key)));
	}
	figure("A search key among 100,000 points, median", median(&typing), "ms", 16);
	figure("A search key among 100,000 points, slowest", samples_at(&typing, 1), "ms", 16);
	figure("A movement key among 100,000 points, slowest", samples_at(&moving, 1), "ms", 16);
}

static void footprint_on_redis(UNUSED_STATE)
{
	Redis redis = redis_start();
	Pty *pty = pty_start(ARGV(probetop_path(), "-p", child_pid_text(redis.server), "--stacks", "dictFind"));
	pty_wait_for(pty, "dictFind");
	pty_drain_for(pty, 2000);
	Child *load = redis_load(redis, "set,get", 50000);
	while (child_running(load))
		pty_drain_for(pty, 100);
	child_succeed(load);
	pty_wait_for(pty, "processCommand");
	pty_drain_for(pty, 2000);
	figure("Resident memory, tracing stacks in redis", resident_mb(pty_pid(pty)), "MB", 60);
	figure("Kernel memory in BPF maps, likewise", map_memory_mb(pty_pid(pty)), "MB", 0);

	double before = cpu_ms(pty_pid(pty));
	pty_drain_for(pty, IDLE_MS);
	figure("CPU while attached to an idle redis", (cpu_ms(pty_pid(pty)) - before) / IDLE_MS * 100, "%", 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(first_screen),      TEST(libc_searchable),        TEST(large_files_searchable),
		TEST(kernel_searchable), TEST(keys_among_many_points), TEST(footprint_on_redis),
	};
	table_begin("The console", FIGURE_HEADINGS);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
