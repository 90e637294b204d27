/* No address is probed on the word of one table. */
#include "tests/unit/points.h"
#include "tests/unit/shapes.h"

#include "symbols/module/module_parts.h"

#define FUNCTIONS 40

/* "" if the place has a site. */
static const char *refusal_of(Module *module, Place place)
{
	g_autoptr(GError) error = NULL;
	Site site;
	bool chosen = site_choose(module, &place, 0, &site, &error);
	site_clear(&site);
	return chosen ? "" : textf("%s", error->message);
}

static const char *misleading_refusal(const char *label, PlaceKind kind, const char *marker_arguments)
{
	const char *path = fixture_path("libmisleading_x86_64.so");
	Place place = {
		.kind = kind, .address = address_of_symbol(path, label), .marker_arguments = marker_arguments};
	return refusal_of(module_for_test(path), place);
}

static void symbols_that_start_no_function_are_refused(UNUSED_STATE)
{
	static const char *const reasons[][2] = {
		{"in_described_instruction", "middle of an instruction"},
		{"in_bare_instruction", "middle of an instruction"},
		{"in_frame", "middle of a function"},
		{"table", "data"},
		{"numbers", "data"},
		{"text", "nothing calls it"},
	};
	const char *path = fixture_path("libmisleading_x86_64.so");
	Exits exits;
	for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
		assert_contains(misleading_refusal(reasons[i][0], PLACE_ENTRY, NULL), reasons[i][1]);
		assert_false(exits_find(module_for_test(path), address_of_symbol(path, reasons[i][0]), &exits, NULL));
	}
}

static void each_kind_of_witness_is_enough(UNUSED_STATE)
{
	for (const char *const *name =
	         ARGV("described", "second_entry", "bare", "runs_on", "run_into", "after_junk");
	     *name; name++)
		assert_string_equal(misleading_refusal(*name, PLACE_ENTRY, NULL), "");
}

static void a_marker_must_be_a_whole_nop(UNUSED_STATE)
{
	assert_string_equal(misleading_refusal("true_marker", PLACE_INSIDE, ""), "");
	assert_contains(misleading_refusal("second_entry", PLACE_INSIDE, ""), "stale");
	assert_contains(misleading_refusal("in_described_instruction", PLACE_INSIDE, ""), "No instruction");
	assert_contains(misleading_refusal("in_bare_instruction", PLACE_INSIDE, ""), "No instruction");
}

/* Functions of many lengths, after `shift` bytes of something else. */
static const char *build_program(const char *name, int shift, const char *flag)
{
	g_autoptr(GString) source = g_string_new(NULL);
	g_string_printf(source, "volatile long sink;\nvoid first(void) { __asm__(\".fill %d, 1, 0x90\"); }\n",
	                shift);
	for (int i = 0; i < FUNCTIONS; i++) {
		g_string_append_printf(source, "void f%d(void) {", i);
		for (int j = 0; j <= i * 7 % 11; j++)
			g_string_append_printf(source, "sink = %d;", 100 * i + j);
		g_string_append(source, "}\n");
	}
	g_string_append(source, "int main(void) {}\n");
	output_of("gcc", "-Os", "-g", flag, "-fno-toplevel-reorder", "-Wl,--build-id=none",
	          scratch_write("many.c", source->str), "-o", scratch_path(name));
	return scratch_path(name);
}

static void the_debug_file_of_another_build_places_no_probe(UNUSED_STATE)
{
	for (const char *const *flag = ARGV("-fasynchronous-unwind-tables", "-fno-asynchronous-unwind-tables");
	     *flag; flag++) {
		const char *program = build_program("program", 1, *flag), *other = build_program("other", 6, *flag);
		output_of("strip", program);
		output_of("objcopy", textf("--add-gnu-debuglink=%s", other), program);
		Module *module = module_for_test(program);
		for (int i = 0; i < FUNCTIONS; i++) {
			uint64_t address = address_of_symbol(other, textf("f%d", i));
			assert_contains(refusal_of(module, (Place){.kind = PLACE_ENTRY, .address = address}), "corrupt");
			assert_contains(refusal_of(module, (Place){.kind = PLACE_INSIDE, .address = address + 11}),
			                "corrupt");
		}
	}
}

static void every_function_of_real_programs_has_a_witness(UNUSED_STATE)
{
	for (const char *const *path =
	         ARGV(loaded_library("libc.so.6"), fixture_path("tollgate"), fixture_path("tollgate-stripped"));
	     *path; path++) {
		Module *module = module_for_test(*path);
		const GArray *symbols = module_symtab(module)->symbols;
		assert_true(symbols->len > 1000);
		for (guint i = 0; i < symbols->len; i++) {
			const Symbol *symbol = &g_array_index(symbols, Symbol, i);
			assert_lacks(refusal_of(module, (Place){.kind = PLACE_ENTRY, .address = symbol->address}),
			             "Nothing confirms");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(symbols_that_start_no_function_are_refused),
		TEST(each_kind_of_witness_is_enough),
		TEST(a_marker_must_be_a_whole_nop),
		TEST(the_debug_file_of_another_build_places_no_probe),
		TEST(every_function_of_real_programs_has_a_witness),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
