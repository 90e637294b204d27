/* The kernel's symbols and tracepoint formats, on made-up files. */
#include "tests/support/support.h"

#include <inttypes.h>

#include "symbols/kernel/functions.h"
#include "symbols/kernel/print_format.h"

static const char SYMBOLS[] = "ffff1000 T __sched_text_start\n"
							  "ffff1000 T plain\n"
							  "ffff1000 T plain_alias\n"
							  "ffff10f0 t __pfx_twin\n"
							  "ffff1100 t twin\n"
							  "ffff1200 t twin\n"
							  "ffff1300 t cloned.isra.0\n"
							  "ffff1400 t cloned.constprop.0\n"
							  "ffff1500 t split.part.0\n"
							  "ffff1600 T split\n"
							  "ffff1700 t split.cold\n"
							  "ffff1800 t untraceable\n"
							  "ffff1900 T __rcu_read_lock\n"
							  "ffff1a00 D data\n"
							  "ffff2000 T _sinittext\n"
							  "ffff2100 t at_boot\n"
							  "ffff2200 T _einittext\n"
							  "ffff9000 t plain\t[some_fs]\n"
							  "ffff8000 t first\t[some_fs]\n"
							  "ffffd000 t bpf_prog_0123_x\t[bpf]\n";

static const char TRACEABLE[] = "plain\ntwin\ntwin\ncloned.isra.0\ncloned.constprop.0\nsplit.part.0\nsplit\n"
								"__rcu_read_lock\nat_boot\nplain [some_fs]\nfirst [some_fs]\n";

static Kallsyms *read_symbols(void)
{
	return keep(kallsyms_read(scratch_write("kallsyms", SYMBOLS)), (GDestroyNotify)kallsyms_free);
}

/* Each match as its spec and the ends of its addresses. */
static const char *matches_of(const char *text)
{
	g_autoptr(GPtrArray) lists =
		kernel_functions_list(read_symbols(), (char *)textf("%s", TRACEABLE), NULL, NULL);
	g_autoptr(Spec) spec = spec_parse(text, NULL);
	g_autoptr(GPtrArray) matches = kernel_functions_match(lists, spec);
	GString *out = g_string_new(NULL);
	for (guint i = 0; i < matches->len; i++) {
		const PointList *list = matches->pdata[i];
		for (const Point *point = list->points; point < list->points + list->count; point++) {
			g_string_append_printf(out, "%s%s", out->len ? " " : "", point->spec);
			for (uint32_t j = 0; j < point->place_count; j++)
				g_string_append_printf(out, "%s%" PRIx64, point->places[j].kind == PLACE_CLONE ? "~" : "=",
				                       point->places[j].address & 0xffff);
		}
	}
	return keep(g_string_free(out, FALSE), g_free);
}

static void addresses_get_the_name_of_their_function_or_none(UNUSED_STATE)
{
	const Kallsyms *symbols = read_symbols();
	assert_null(kallsyms_at(symbols, 0xffff0fff));
	assert_string_equal(kallsyms_at(symbols, 0xffff1000)->name, "plain");
	assert_string_equal(kallsyms_at(symbols, 0xffff1100)->name, "twin");
	assert_string_equal(kallsyms_at(symbols, 0xffff8fff)->name, "first");
	assert_string_equal(kallsyms_at(symbols, 0xffff9010)->module, "some_fs");
	assert_null(kallsyms_at(symbols, 0xffffc000));
	assert_true(kernel_symbol_is_generated(kallsyms_at(symbols, 0xffffd010)));
}

static void clones_join_their_function_and_namesakes_stay_apart(UNUSED_STATE)
{
	assert_string_equal(
		matches_of("k:*"),
		"k:__rcu_read_lock=1900 k:cloned~1400~1300 k:plain=1000 k:split=1600 k:twin#1=1100 k:twin#2=1200 "
		"k:some_fs:first=8000 k:some_fs:plain=9000");
	assert_string_equal(matches_of("k:twin"), "k:twin#1=1100 k:twin#2=1200");
	assert_string_equal(matches_of("k:twin#2"), "k:twin#2=1200");
	assert_string_equal(matches_of("kprobe:cloned.isra.0"), "k:cloned~1400~1300");
	assert_string_equal(matches_of("k:plain_alias"), "k:plain=1000");
}

static void a_name_means_the_kernels_function_before_a_modules(UNUSED_STATE)
{
	assert_string_equal(matches_of("k:plain"), "k:plain=1000");
	assert_string_equal(matches_of("k:first"), "k:some_fs:first=8000");
	assert_string_equal(matches_of("k:some-fs:plain"), "k:some_fs:plain=9000");
	assert_string_equal(matches_of("k:other:*"), "");
	assert_true(kernel_function_is_unsafe("__rcu_read_lock"));
	assert_false(kernel_function_is_unsafe("vfs_read"));
}

static const char FORMAT[] =
	"name: brew\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:int state;\toffset:8;\tsize:4;\tsigned:1;\n"
	"\tfield:int kind;\toffset:12;\tsize:4;\tsigned:1;\n"
	"\tfield:void * hook;\toffset:16;\tsize:8;\tsigned:0;\n"
	"\tfield:u32 mask;\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:int cups;\toffset:28;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"100%% cups=%*d state=%s%s, kind=%s %ps %08x\", 3, REC->cups, "
	"REC->state & 3 ? __print_flags(REC->state & 3, \"|\", { 1, \"HOT\" }, { 2, \"A,B\" }) : \"COLD\", "
	"REC->state & 4 ? \"+\" : \"\", __print_symbolic(REC->kind, { KIND_TEA, \"tea\" }), REC->hook, "
	"REC->mask\n";

static const char *spelt(const Type *type, uint64_t number)
{
	GString *out = g_string_new(NULL);
	type->speller->append(type->speller, number, out);
	return keep(g_string_free(out, FALSE), g_free);
}

static void fields_are_spelt_as_the_kernel_prints_them(UNUSED_STATE)
{
	g_autoptr(Tracepoint) tracepoint = tracepoint_parse("kitchen", FORMAT);
	g_autoptr(PrintFormat) format = print_format_new(tracepoint);
	g_autoptr(GPtrArray) pool = type_pool_new();
	Type *state_type = type_new(pool, TYPE_INTEGER, 4);
	assert_int_equal(print_format_of(format, "cups"), PRINTED_PLAINLY);
	assert_int_equal(print_format_of(format, "hook"), PRINTED_AS_SYMBOL);
	assert_int_equal(print_format_of(format, "mask"), PRINTED_IN_HEX);
	assert_true(print_format_add_words(format, "state", state_type));
	assert_string_equal(spelt(state_type, 3), "HOT|A,B");
	assert_string_equal(spelt(state_type, 4), "COLD+");
	assert_string_equal(g_array_index(state_type->enumerators, Enumerator, 0).name, "HOT");
	/* Nothing says what KIND_TEA is. */
	assert_false(print_format_add_words(format, "kind", type_new(pool, TYPE_INTEGER, 4)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(addresses_get_the_name_of_their_function_or_none),
		TEST(clones_join_their_function_and_namesakes_stay_apart),
		TEST(a_name_means_the_kernels_function_before_a_modules),
		TEST(fields_are_spelt_as_the_kernel_prints_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
