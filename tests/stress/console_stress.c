/* Random use of the console for STRESS_SECONDS, with stock taken at intervals. */
#include "tests/stress/target.h"

#include <stdio.h>
#include <unistd.h>

#define STOCKTAKINGS 6
/* The first half of the run fills the caches, whose size still varies a little. */
#define MEMORY_SLACK 1.25
#define DESCRIPTOR_SLACK 4

typedef struct {
	long heap_kb;
	long descriptors;
	long bpf_objects;
} Stock;

static void command(Terminal *console, const char *line)
{
	terminal_type(console, textf(":%s\r", line));
}

static void escape(Terminal *console)
{
	terminal_keys(console, "Escape");
	/* Sooner than this, the next key would be taken for part of an escape sequence. */
	g_usleep(G_USEC_PER_SEC / 10);
}

static const char *random_spec(void)
{
	return ONE_OF("toil_*", "toil_hash", "toil_recurse", "toil_throw", "toil_catch", "toil_scale",
	              "libc:malloc", "libc:free", "libc:str[lc]*", "libc:mem*", "libc:pthread_mutex_*",
	              "libstdc++:__cxa_*", "toil_recurse if depth > 50", "toil_hash text:string",
	              "toil_catch if duration > 20us", "toil.cc:24", "t:sched:sched_switch",
	              "t:syscalls:sys_enter_write", "syscall:write", "toil_recurse by depth",
	              "toil_hash by caller", "toil_throw .. toil_scale", "no_such_function");
}

static void press_keys(Terminal *console)
{
	for (int i = roll(8); i >= 0; i--)
		terminal_keys(console, ONE_OF("1", "1", "1", "2", "3", "4", "5", "6", "7", "8", "j", "j", "k", "h",
		                              "l", "g", "G", "PgDn", "PgUp", "Tab", "z", "Enter", "Enter", "BSpace",
		                              "Space", "Space", "s", "t", "e", "n", "N", "f", "c", "w", "T", "x", "i",
		                              "m", "M", "?", "9", "0", "b", "%", "W", "X", "Y", "v", "o", "R", "F",
		                              "H", "U", "<", ">", "+", "-", "!", ".", "=", "d"));
}

static void search(Terminal *console)
{
	terminal_type(console,
	              textf("/%s", ONE_OF("toil", "toil_*", "mallo", "hash", "é", "[", "*lock", "std::")));
	if (roll(2))
		terminal_keys(console, "Enter");
	else
		escape(console);
}

static const char *last_saved;

/* Files are read and written in the order asked for, so this one appears when all before it are done. */
static void save(Terminal *console)
{
	static int serial;
	last_saved = scratch_path(textf("session-%d.json", ++serial));
	command(console, textf("save %s", last_saved));
}

static void await_file_jobs(Terminal *console)
{
	save(console);
	WAIT_UNTIL(g_file_test(last_saved, G_FILE_TEST_EXISTS));
}

/* Under TSan a large session takes longer to load than the next takes to be asked for, so it waits its turn.
 */
static void use_session(Terminal *console)
{
	const char *kept = scratch_path("session.json");
	bool loads = roll(2);
	if (last_saved && rename(last_saved, kept) != 0)
		return;
	if (loads)
		command(console, textf("load %s", kept));
	save(console);
}

static void act(Terminal *console)
{
	int kind = roll(20);
	if (kind < 7)
		press_keys(console);
	else if (kind < 11)
		command(console,
		        textf("%s %s", ONE_OF("count", "stacks", "latency", "events", "attach"), random_spec()));
	else if (kind < 13)
		command(console, roll(3) ? textf("detach %s", random_spec()) : "detach-all");
	else if (kind < 14)
		command(console, ONE_OF("profile", "offcpu", "leaks", "threads", "inside toil_round",
		                        "explain toil_round", "calls toil_*", "hist toil_recurse depth",
		                        "set sites entry", "set sites auto", "set max-overhead 1",
		                        "set max-overhead 20", "set over-budget pause", "set over-budget slice"));
	else if (kind < 16)
		search(console);
	else if (kind < 18)
		terminal_resize(console, 10 + roll(200), 3 + roll(60));
	else if (kind < 19)
		use_session(console);
	else
		escape(console);
}

/* The sanitizer is asked, since the resident set stays high for minutes after a large session has been freed.
 */
static long heap_in_use_kb(pid_t pid)
{
	const char *said = output_of("gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", "-p",
	                             textf("%d", pid), "-ex", "sharedlibrary lib[at]san", "-ex",
	                             "print ((long (*)(void))__sanitizer_get_current_allocated_bytes)() >> 10");
	const char *number = text_match(said, "(?<=^\\$1 = )\\d+$");

	assert_non_null(number);
	return strtol(number, NULL, 10);
}

static Stock count_stock(pid_t pid)
{
	Stock stock = {0};
	const char *folder = textf("/proc/%d/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	for (const char *name; (name = g_dir_read_name(descriptors)); stock.descriptors++) {
		g_autofree char *target = g_file_read_link(textf("%s/%s", folder, name), NULL);
		stock.bpf_objects += target && text_match(target, "^anon_inode:.*(bpf|perf_event)");
	}
	return stock;
}

/* Brings the console back to nothing attached and no results, which also shows that it still answers. */
static Stock take_stock(Terminal *console, Child *toil)
{
	terminal_resize(console, 160, 45);
	escape(console);
	/* A session that is still loading would attach its probes afterwards. */
	await_file_jobs(console);
	for (const char *const *line =
	         ARGV("freeze off", "history live", "compare off", "widen", "profile off", "wakers off",
	              "offcpu off", "threads off", "leaks off", "detach-all", "clear");
	     *line; line++)
		command(console, *line);
	await_file_jobs(console);
	WAIT_UNTIL(process_patched_bytes(child_pid(toil)) == 0);
	toil_await_round(toil);
	Stock stock, former = {0};
	for (; (stock = count_stock(terminal_pid(console))).descriptors != former.descriptors; former = stock)
		g_usleep(G_USEC_PER_SEC);
	stock.heap_kb = heap_in_use_kb(terminal_pid(console));
	return stock;
}

static void random_use_leaks_nothing_and_harms_nobody(UNUSED_STATE)
{
	alarm(0);
	int64_t seconds = g_ascii_strtoll(g_getenv("STRESS_SECONDS") ?: "600", NULL, 10);
	Child *toil = fixture_start("toil");
	/*
	 * Space may fall on a kernel frame, and kernel functions are probed only in guests. With tables of the
	 * usual size, the cache of known stacks would still be filling at the end, and pass for a leak.
	 */
	Terminal *console =
		terminal_start(160, 45,
	                   ARGV("env", "PROBETOP_KERNEL_MECHANISM=none", "PROBETOP_TABLE_LIMIT=8192",
	                        probetop_path(), "-p", child_pid_text(toil), "-i", "0.2"));
	terminal_wait_for(console, "toil_");
	pid_t pid = terminal_pid(console);
	/* A stray key must never end the run, name a file, or turn the console on anything but its own target. */
	for (const char *key = "qpKSLr"; *key; key++)
		command(console, textf("unbind %c", *key));

	/* Each of these loads BPF programs or the kernel's points, which then stay. */
	for (const char *const *line =
	         ARGV("kernel on", "kernel off", "profile on", "wakers on", "threads on", "leaks on",
	              "inside toil_round", "explain toil_catch", "calls toil_throw", "count t:sched:sched_switch",
	              "count syscall:write");
	     *line; line++)
		command(console, *line);

	Stock early = {0}, stock = {0};
	for (int round = 0, actions = 0; round < STOCKTAKINGS; round++) {
		int64_t end = g_get_monotonic_time() + seconds * G_USEC_PER_SEC / STOCKTAKINGS;
		for (; g_get_monotonic_time() < end; actions++) {
			act(console);
			g_usleep(roll(G_USEC_PER_SEC / 10));
			if (!process_alive(pid))
				fail_test("probetop ended:\n%s", terminal_screen(console));
		}
		stock = take_stock(console, toil);
		printf("after %d actions: %ld kB in use, %ld kB resident, %ld descriptors, %ld BPF objects\n",
		       actions, stock.heap_kb, (long)process_status_number(pid, "VmRSS"), stock.descriptors,
		       stock.bpf_objects);
		if (round < STOCKTAKINGS / 2)
			early = (Stock){MAX(early.heap_kb, stock.heap_kb), MAX(early.descriptors, stock.descriptors),
			                MAX(early.bpf_objects, stock.bpf_objects)};
	}
	command(console, "quit");
	assert_int_equal(terminal_wait_exit(console), 0);
	toil_finish_unharmed(toil);
	assert_in_range(stock.heap_kb, 0, early.heap_kb * MEMORY_SLACK);
	assert_in_range(stock.descriptors, 0, early.descriptors + DESCRIPTOR_SLACK);
	assert_in_range(stock.bpf_objects, 0, early.bpf_objects);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(random_use_leaks_nothing_and_harms_nobody)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
