#include "symbols/processor/processor.h"
#include "symbols/unwind/unwind.h"
#include "tests/unit/shapes.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <ucontext.h>

#define LIBC "/lib/x86_64-linux-gnu/libc.so.6"
#define DEPTH_MAX 64

static GArray *rows_of(Module *module)
{
	return keep(unwind_rows_build(module), (GDestroyNotify)g_array_unref);
}

static const UnwindRow *row_at(const GArray *rows, uint64_t address)
{
	guint low = 0, high = rows->len;
	while (high - low > 1) {
		guint middle = (low + high) / 2;
		*(g_array_index(rows, UnwindRow, middle).address <= address ? &low : &high) = middle;
	}
	return &g_array_index(rows, UnwindRow, low);
}

/* Checks one line of readelf's table, "ADDRESS rsp+16 c-16 c-8". False if it holds no plain rule. */
static bool check_line(const GArray *rows, char **header, const char *line)
{
	g_auto(GStrv) cells = g_regex_split_simple(" +(?!\\()", line, 0, 0);
	bool from_sp = g_strv_length(cells) > 2 && g_str_has_prefix(cells[1], "rsp+");
	if (!from_sp && (g_strv_length(cells) <= 2 || !g_str_has_prefix(cells[1], "rbp+")))
		return false;
	UnwindRow wanted = {.cfa_offset = (int32_t)g_ascii_strtoll(cells[1] + 3, NULL, 10)};
	for (int i = 2; header[i] && cells[i]; i++) {
		bool is_return = g_str_equal(header[i], "ra");
		if (!is_return && !g_str_equal(header[i], "rbp"))
			continue;
		if (cells[i][0] == 'c')
			*(is_return ? &wanted.return_offset : &wanted.fp_offset) =
				(int16_t)g_ascii_strtoll(cells[i] + 1, NULL, 10);
		else if (is_return || cells[i][0] != 'u')
			return false;
	}
	uint64_t address = g_ascii_strtoull(cells[0], NULL, 16);
	const UnwindRow *row = row_at(rows, address);
	if (address &&
	    (row->kind != (from_sp ? UNWIND_FROM_SP : UNWIND_FROM_FP) || row->cfa_offset != wanted.cfa_offset ||
	     row->fp_offset != wanted.fp_offset || row->return_offset != wanted.return_offset))
		fail_test("kind %d at %+d does not match %s", row->kind, row->cfa_offset, line);
	return true;
}

static void rows_agree_with_readelf_throughout_libc(UNUSED_STATE)
{
	const GArray *rows = rows_of(module_for_test(LIBC));
	char *table = keep(g_strdup(output_of("readelf", "-wN", "--debug-dump=frames-interp", LIBC)), g_free);
	g_auto(GStrv) header = NULL;
	uint64_t end = 0;
	int checked = 0;
	for (char *rest, *line = strtok_r(table, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if (strstr(line, " FDE ")) {
			end = g_ascii_strtoull(strstr(line, "..") + 2, NULL, 16);
		} else if (strstr(line, " LOC ")) {
			g_strfreev(header);
			header = g_regex_split_simple(" +", g_strstrip(line), 0, 0);
		} else if (header && g_ascii_strtoull(line, NULL, 16) < end) {
			checked += check_line(rows, header, line);
		}
	}
	assert_true(checked > 10000);
}

static void rows_are_ordered_and_name_the_special_frames(UNUSED_STATE)
{
	const GArray *rows = rows_of(module_for_test(LIBC));
	unsigned kinds = 0;
	for (guint i = 1; i < rows->len; i++) {
		assert_true(g_array_index(rows, UnwindRow, i - 1).address <
		            g_array_index(rows, UnwindRow, i).address);
		kinds |= 1U << g_array_index(rows, UnwindRow, i).kind;
	}
	assert_int_equal(kinds, (1U << (UNWIND_RARE + 1)) - 1);
	assert_int_equal(g_array_index(rows, UnwindRow, rows->len - 1).kind, UNWIND_NONE);

	Module *loader = module_for_test("/lib64/ld-linux-x86-64.so.2");
	assert_int_equal(row_at(rows_of(loader), module_facts(loader)->entry + 8)->kind, UNWIND_OUTERMOST);
}

__attribute__((no_sanitize("address", "thread"))) static bool read_own(void *context, uint64_t address,
                                                                       uint64_t *word)
{
	(void)context;
	*word = *(const uint64_t *)(uintptr_t)address;
	return true;
}

static UnwindStep step_own(UnwindState *state)
{
	Dl_info info;
	struct link_map *map;
	assert_true(dladdr1((void *)(uintptr_t)state->pc, &info, (void **)&map, RTLD_DL_LINKMAP));
	return unwind_step(module_for_test(*map->l_name ? map->l_name : "/proc/self/exe"), map->l_addr, state,
	                   read_own, NULL);
}

static int frames_compared;

__attribute__((noinline)) static void compare_with_libgcc(int signal)
{
	(void)signal;
	static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
	                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
	                                      REG_R12, REG_R13, REG_R14, REG_R15};
	ucontext_t context;
	getcontext(&context);
	UnwindState state = {.known = 0xffff, .pc = (uint64_t)context.uc_mcontext.gregs[REG_RIP]};
	for (size_t i = 0; i < G_N_ELEMENTS(by_dwarf_number); i++)
		state.values[i] = (uint64_t)context.uc_mcontext.gregs[by_dwarf_number[i]];

	void *expected[DEPTH_MAX];
	int count = backtrace(expected, DEPTH_MAX), i = 0;
	while (i < count && expected[i] != __builtin_return_address(0))
		i++;
	for (; i < count; i++, frames_compared++) {
		assert_int_equal(step_own(&state), STEP_DONE);
		assert_int_equal(state.pc, (uintptr_t)expected[i]);
	}
	assert_int_equal(step_own(&state), STEP_OUTERMOST);
}

/* With both an aligned and a variable array, gcc finds the frame through an expression. */
__attribute__((noinline)) static void realigned(size_t size)
{
	char variable[size];
	_Alignas(64) char aligned[64];
	__asm__ volatile("" : : "r"(variable), "r"(aligned) : "memory");
	assert_int_equal(raise(SIGUSR1), 0);
	__asm__ volatile("" : : "r"(variable), "r"(aligned) : "memory");
}

static void stepping_agrees_with_libgcc_through_a_signal_and_a_realigned_frame(UNUSED_STATE)
{
	struct sigaction action = {.sa_handler = compare_with_libgcc};
	sigaction(SIGUSR1, &action, NULL);
	volatile size_t size = 100;
	realigned(size);
	assert_true(frames_compared >= 6);
}

static bool read_nothing(void *context G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
                         uint64_t *word G_GNUC_UNUSED)
{
	return false;
}

static void without_rules_the_frame_pointer_is_followed_while_it_is_plausible(UNUSED_STATE)
{
	const ProcessorFacts *processor = processor_facts();
	uint64_t stack[] = {0, 0, 1, 0x1234};
	UnwindState frame = {.known = UINT32_MAX, .pc = 0x1000};
	frame.values[processor->stack_pointer] = (uintptr_t)&stack[0];
	frame.values[processor->frame_pointer] = (uintptr_t)&stack[2];
	assert_int_equal(unwind_step(NULL, 0, &frame, read_nothing, NULL), STEP_UNREADABLE);
	assert_int_equal(unwind_step(NULL, 0, &frame, read_own, NULL), STEP_DONE);
	assert_int_equal(frame.pc, 0x1234);
	assert_int_equal(unwind_step(NULL, 0, &frame, read_own, NULL), STEP_NO_RULE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(rows_agree_with_readelf_throughout_libc),
		TEST(rows_are_ordered_and_name_the_special_frames),
		TEST(stepping_agrees_with_libgcc_through_a_signal_and_a_realigned_frame),
		TEST(without_rules_the_frame_pointer_is_followed_while_it_is_plausible),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
