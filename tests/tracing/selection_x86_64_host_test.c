/* Moving a probe to a cheaper instruction changes no result: in generated functions, and across real
 * libraries. */
#include "tests/support/process.h"
#include "tests/support/redis.h"
#include "tests/support/support.h"

#define FUNCTIONS 400
#define CALLS 3

/* What may come before the first emulated instruction. */
static const char *const plain_pieces[] = {
	"endbr64",
	"mov %rdi, %rax",
	"xor %r10d, %r10d",
	"mov %rsi, %rdi",
	"lea 1(%rdx), %rdx",
	"mov (%rcx), %r10",
	"incq tally(%rip)",
	"lock incq tally(%rip)",
	"xchg %rax, %r8",
	"pxor %xmm1, %xmm1",
	".byte 0x0f, 0x1f, 0x44, 0, 0",
	"mov $3, %r11d\n1: dec %r11d\njnz 1b",
};

static const char *const endings[] = {
	"push %rbx\n.cfi_adjust_cfa_offset 8\ncall total\npop %rbx\n.cfi_adjust_cfa_offset -8\nret",
	"sub $24, %rsp\n.cfi_adjust_cfa_offset 24\ncall total\nadd $24, %rsp\n.cfi_adjust_cfa_offset -24\nret",
	"test %rdi, %rdi\njnz total\nxor %eax, %eax\nret",
	"jmp total",
	"lea (%rdi, %rdx), %rax\nret",
};

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

static void append_function(GString *text, const char *name, const char *code)
{
	g_string_append_printf(
		text, ".globl %s\n.type %s, @function\n%s:\n.cfi_startproc\n%s\n.cfi_endproc\n.size %s, . - %s\n",
		name, name, name, code, name, name);
}

/* `sideN` enters `frontN` somewhere after its start, by a near jump, a far one or a pointer; or does not. */
static void generate_pair(GRand *random, int number, GString *near, GString *far)
{
	g_autoptr(GString) code = g_string_new(NULL);
	int pieces = g_rand_int_range(random, 0, 5), way_in = pieces ? g_rand_int_range(random, 0, 8) : -1;
	int door = g_rand_int_range(random, 0, MAX(pieces, 1));
	for (int i = 0; i < pieces; i++) {
		g_string_append_printf(code, "%s\n", PICK(random, plain_pieces));
		if (i == door)
			g_string_append_printf(code, ".Ldoor%d:\n", number);
	}
	if (way_in == 3)
		g_string_append_printf(code, "decl laps(%%rip)\njg front%d\n", number);
	g_string_append(code, PICK(random, endings));
	append_function(near, textf("front%d", number), code->str);

	const char *side = "xor %eax, %eax\nret";
	if (way_in == 0 || way_in == 1)
		side = textf("jmp .Ldoor%d", number);
	else if (way_in == 2)
		side =
			textf("jmp *1f(%%rip)\n.pushsection .data\n.p2align 3\n1: .quad .Ldoor%d\n.popsection", number);
	append_function(way_in == 0 ? near : far, textf("side%d", number), side);
}

static const char *build_program(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GString) near = g_string_new(".section .note.GNU-stack, \"\", @progbits\n.text\n"),
					   far = g_string_new(NULL);
	g_autoptr(GString) driver =
		g_string_new("#include <stdio.h>\nlong tally; int laps; typedef long F(long, long, long, long *);\n"
	                 "int main(void) { long sum = 0;\n");
	append_function(far, "total", "lea (%rdi, %rsi), %rax\nadd %rdx, %rax\nret");
	for (int i = 0; i < FUNCTIONS; i++) {
		generate_pair(random, i, near, far);
		g_string_append_printf(driver,
		                       "F front%d, side%d; for (int i = 0; i < %d; i++) { laps = 4;"
		                       "sum += front%d(%d, 2, 3, &tally) + side%d(7, 8, 9, &tally); }\n",
		                       i, i, CALLS, i, 1000 + i, i);
	}
	g_string_append(driver, "printf(\"sum %ld\\n\", sum * 100003 + tally); }\n");
	const char *program = scratch_path("generated");
	output_of("gcc", "-o", program, scratch_write("driver.c", driver->str),
	          scratch_write("functions.s", textf("%s%s", near->str, far->str)));
	return program;
}

/* Checks what the probes that could be attached counted, which must be nearly all of them. */
static json_t *trace_generated(const char *program, const char *measure, const char *spec)
{
	Child *probetop = probetop_run("-b", "-f", "json", measure, spec, "--", program);
	json_t *report = probetop_finish(probetop), *probe;
	assert_int_equal(fixture_number(probetop, "sum"), fixture_number(child_run(ARGV(program), NULL), "sum"));
	size_t i;
	int attached = 0;
	json_array_foreach (array_at(report, "probes"), i, probe) {
		if (g_str_equal(text_at(probe, "state"), "failed"))
			continue;
		attached++;
		if (number_at(probe, "hits") != CALLS ||
		    (member_at(probe, "latency.count") && number_at(probe, "latency.count") != CALLS))
			fail_test("%s %s: %s", measure, spec, describe_json(probe));
	}
	assert_in_range(attached, FUNCTIONS * 85 / 100, FUNCTIONS);
	return report;
}

static void generated_functions_are_counted_timed_and_read_exactly(UNUSED_STATE)
{
	const char *program = build_program(8);
	trace_generated(program, "--count", "front*");
	trace_generated(program, "--latency", "front*");

	json_t *report = trace_generated(program, "--stacks", "front*"), *each;
	size_t i;
	json_array_foreach (array_at(report, "probes"), i, each)
		if (number_at(each, "hits"))
			assert_int_equal(stacks_count(array_at(each, "stacks"), textf("%s<main", text_at(each, "name"))),
			                 CALLS);

	report = trace_generated(program, "--events", "front* arg0:int arg1:int arg2:int");
	assert_true(json_array_size(array_at(report, "events")) >= FUNCTIONS);
	json_array_foreach (array_at(report, "events"), i, each) {
		assert_string_equal(text_at(each, "args.arg0:int"),
		                    textf("%d", 1000 + (int)g_ascii_strtoll(text_at(each, "probe") + 5, NULL, 10)));
		assert_string_equal(text_at(each, "args.arg1:int"), "2");
		assert_string_equal(text_at(each, "args.arg2:int"), "3");
	}
}

static int compare_lines(const void *a, const void *b)
{
	return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

/* What a report says, in a fixed order and without times: each probe's hits, and each event's arguments. */
static GPtrArray *facts_of(const json_t *report)
{
	GPtrArray *facts = keep(g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref);
	size_t i;
	json_t *each;
	json_array_foreach (array_at(report, "probes"), i, each)
		g_ptr_array_add(facts,
		                g_strdup_printf("%s: %d", text_at(each, "spec"), (int)number_at(each, "hits")));
	json_array_foreach (member_at(report, "events"), i, each) {
		g_autofree char *arguments = json_dumps(member_at(each, "args"), JSON_SORT_KEYS | JSON_ENCODE_ANY);
		g_ptr_array_add(facts, g_strdup_printf("%s %s", text_at(each, "probe"), arguments));
	}
	g_ptr_array_sort(facts, compare_lines);
	return facts;
}

static bool stops_in_a_system_call(Child *child)
{
	child_signal(child, SIGSTOP);
	WAIT_UNTIL(process_state(child_pid(child)) == 'T');
	if (g_ascii_isdigit(*file_text(textf("/proc/%d/syscall", child_pid(child)))))
		return true;
	child_signal(child, SIGCONT);
	return false;
}

/* Anywhere else, it could be between a function's entry and its moved probe. */
static void stop(Child *child)
{
	WAIT_UNTIL(stops_in_a_system_call(child));
}

/* Two tracers, with selection off and on, watch the very same stretch of one process's life. */
static void compare_sites(Child *target, const char *measure, const char *spec, void (*work)(void *),
                          void *data)
{
	stop(target);
	Child *fixed = probetop_start("-p", child_pid_text(target), "--sites", "entry", measure, spec);
	Child *moved = probetop_start("-p", child_pid_text(target), measure, spec);
	child_signal(target, SIGCONT);
	work(data);
	stop(target);
	json_t *reports[] = {probetop_stop(fixed), probetop_stop(moved)};
	child_signal(target, SIGCONT);

	GPtrArray *expected = facts_of(reports[0]), *found = facts_of(reports[1]);
	for (guint i = 0; i < MIN(expected->len, found->len); i++)
		assert_string_equal(found->pdata[i], expected->pdata[i]);
	assert_int_equal(found->len, expected->len);
	assert_true(number_at(reports[0], "probes.20.hits") > 0);
	assert_nothing_lost(reports[0]);
}

static void sweep(Child *target, const char *module, void (*work)(void *), void *data)
{
	compare_sites(target, "--count", textf("%s:*", module), work, data);
	compare_sites(target, "--events", textf("%s:* %%rdi %%rsi %%rdx %%rcx %%r8 %%r9", module), work, data);
}

static void use_libraries(void *fixture)
{
	static int round;
	child_send(fixture, textf("%d\n", ++round));
	child_wait_for_out(fixture, textf("^done %d$", round));
	WAIT_UNTIL(process_state(child_pid(fixture)) == 'S');
}

static void libc_and_libstdcxx_give_the_same_counts_and_arguments(UNUSED_STATE)
{
	Child *fixture = fixture_start("chores");
	sweep(fixture, "libc", use_libraries, fixture);
	sweep(fixture, "libstdc++", use_libraries, fixture);
}

static void use_redis(void *data)
{
	Redis *redis = data;
	redis_cli(*redis, "eval",
	          "for i = 1, 20 do redis.call('zadd', 'z', i, i) redis.call('hset', 'h', i, i) end", "0");
	redis_cli(*redis, "zrange", "z", "0", "-1");
	redis_cli(*redis, "flushall");
}

static void redis_gives_the_same_counts_and_arguments(UNUSED_STATE)
{
	Redis redis = redis_start();
	redis_cli(redis, "config", "set", "hz", "1");
	sweep(redis.server, redis.path, use_redis, &redis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(generated_functions_are_counted_timed_and_read_exactly),
		TEST(libc_and_libstdcxx_give_the_same_counts_and_arguments),
		TEST(redis_gives_the_same_counts_and_arguments),
	};
	/* With thousands of probes, GLib outgrows its table of quarks and abandons the old one on purpose. */
	g_setenv("LSAN_OPTIONS", "detect_leaks=0", TRUE);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
