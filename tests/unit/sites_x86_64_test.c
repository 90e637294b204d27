#include "tests/unit/shapes.h"

#include <inttypes.h>

#define LIBC "/lib/x86_64-linux-gnu/libc.so.6"

static void unsafe_first_instructions_are_passed(UNUSED_STATE)
{
	const char *const *names =
		ARGV("evex_first", "locked_first", "repeated_first", "long_nop_first", "exchange_first");
	for (; *names; names++)
		assert_int_equal(site_of(*names, 0).address, shape_label(textf("%s_site", *names)));
	assert_int_not_equal(site_of("repeated_first", SITE_KEEPS_ARGUMENTS).overwritten, 0);
}

static void a_place_with_no_safe_stand_in_is_refused(UNUSED_STATE)
{
	assert_contains(site_refusal(PLACE_ENTRY, shape_label("notrack_only")), "notrack");
	assert_contains(site_refusal(PLACE_ENTRY, shape_label("syscall_first")), "system call");
	assert_contains(site_refusal(PLACE_ENTRY, shape_label("vector_then_shared")), "AVX");
	assert_contains(site_refusal(PLACE_ENTRY, shape_label("counts_down")), "loops back");
}

static void only_instruction_starts_are_probed(UNUSED_STATE)
{
	assert_true(site_is_boundary(module_for_test(shapes_path()), shape_label("protected_site")));
	assert_contains(site_refusal(PLACE_INSIDE, shape_label("protected") + 1), "No instruction");
	assert_contains(site_refusal(PLACE_INSIDE, shape_label("holds_data_table")), "No instruction");
}

static void a_loop_to_the_entry_is_reported(UNUSED_STATE)
{
	Site site = site_of("spins", SITE_MAY_MOVE);
	assert_int_equal(site.address, shape_label("spins"));
	assert_int_equal(site.repeats->len, 1);
	const Jump *jump = &g_array_index(site.repeats, Jump, 0);
	assert_int_equal(jump->address, shape_label("spins_jump"));
	for (int flags = 0; flags < 32; flags++) {
		bool zero = flags & 4, sign = flags & 8, overflow = flags & 16;
		assert_int_equal(jump->taken_when >> flags & 1, !zero && sign == overflow);
	}
}

static void a_probe_moves_only_as_far_as_its_needs_allow(UNUSED_STATE)
{
	const SiteNeeds all = SITE_MAY_MOVE | SITE_KEEPS_ARGUMENTS | SITE_KEEPS_RETURN;
	assert_int_equal(site_of("protected", 0).address, shape_label("protected"));
	assert_int_equal(site_of("protected", all).address, shape_label("protected_site"));
	assert_true(site_of("protected", all).emulated);
	assert_int_equal(site_of("drops_stack", SITE_MAY_MOVE).address, shape_label("drops_stack_site"));
	assert_int_equal(site_of("drops_stack", SITE_MAY_MOVE).stack_depth, 24);
	assert_int_equal(site_of("drops_stack", all).address, shape_label("drops_stack"));
	assert_int_equal(site_of("shuffles", SITE_MAY_MOVE).address, shape_label("shuffles_site"));
	assert_int_equal(site_of("shuffles", all).address, shape_label("shuffles"));
}

static void a_probe_never_moves_past_another_way_in(UNUSED_STATE)
{
	for (const char *const *name = ARGV("loop_after_entry", "far_lender", "pointed_into"); *name; name++)
		assert_int_equal(site_of(*name, SITE_MAY_MOVE).address, shape_label(*name));
}

static void exits_follow_tables_handlers_and_shared_code(UNUSED_STATE)
{
	assert_exits("dispatches", ARGV("dispatches_return", "dispatches_cold_return"), "dispatches_jump");
	assert_exits("has_handler", ARGV("has_handler_return", "has_handler_cold_return"), NULL);
	assert_exits("branches_out", ARGV("branches_out_return"), "branches_out_jump");
	assert_exits("far_borrower", ARGV("far_lender_return"), NULL);
	assert_exits("holds_data", ARGV("holds_data_return"), NULL);
	assert_exits("leaves_unannounced", ARGV(NULL), "leaves_unannounced_jump");
	assert_exits("never_returns", ARGV(NULL), NULL);
}

static void tail_jumps_out_of_the_module_are_named_or_admitted(UNUSED_STATE)
{
	Module *module = module_for_test(shapes_path());
	assert_string_equal(
		g_array_index(exits_of(module, shape_label("through_plt")).tail_jumps, Jump, 0).target_symbol,
		"puts");
	assert_string_equal(
		g_array_index(exits_of(module, shape_label("through_got")).tail_jumps, Jump, 0).target_symbol,
		"putchar");
	assert_true(exits_of(module, shape_label("pointed_into")).has_unseen);
}

static bool libc_allows(Module *libc, const char *name)
{
	uint64_t address;
	bool indirect;
	assert_true(module_find_function(libc, name, true, &address, &indirect));
	return exits_allow_return_probe(libc, address);
}

static void return_probes_are_allowed_only_where_harmless(UNUSED_STATE)
{
	Module *module = module_for_test(shapes_path()), *libc = module_for_test(LIBC);
	for (const char *const *name = ARGV("protected", "drops_stack", "dispatches"); *name; name++)
		assert_true(exits_allow_return_probe(module, shape_label(*name)));
	const char *const *names =
		ARGV("reads_return_address", "recurses", "through_plt", "pointed_into", "spins", "has_handler");
	for (; *names; names++)
		assert_false(exits_allow_return_probe(module, shape_label(*names)));

	for (names = ARGV("malloc", "realloc", "strtol"); *names; names++)
		assert_true(libc_allows(libc, *names));
	names = ARGV("_setjmp", "__sigsetjmp", "vfork", "getcontext", "swapcontext", "dlopen", "dlsym", "read",
	             "qsort", "backtrace", "longjmp", "pthread_exit", "mcount");
	for (; *names; names++)
		if (libc_allows(libc, *names))
			fail_test("a return probe is allowed on %s", *names);
}

/* Each instruction's text by its address, as objdump reads it. */
static GHashTable *disassemble(const char *path)
{
	GHashTable *texts = keep(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
	char *listing = keep(g_strdup(output_of("objdump", "-d", "--no-show-raw-insn", path)), g_free);
	for (char *rest, *line = strtok_r(listing, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		uint64_t address = g_ascii_strtoull(line, &line, 16);
		if (g_str_has_prefix(line, ":\t"))
			g_hash_table_insert(texts, GSIZE_TO_POINTER(address), line + 2);
	}
	return texts;
}

static void assert_reads(GHashTable *texts, uint64_t address, const GRegex *pattern)
{
	const char *text = g_hash_table_lookup(texts, GSIZE_TO_POINTER(address));
	if (!text || !g_regex_match(pattern, text, 0, NULL))
		fail_test("0x%" PRIx64 " is '%s', not /%s/", address, text, g_regex_get_pattern(pattern));
}

static void objdump_agrees_with_every_site_in_libc(UNUSED_STATE)
{
	g_autoptr(GRegex) safe = g_regex_new("^(?!v|kmov|lock|notrack|syscall|rep )", 0, 0, NULL);
	g_autoptr(GRegex) emulated = g_regex_new("^(push +%r|(bnd )?(j\\w+|call) +[0-9a-f]|nop$)", 0, 0, NULL);
	g_autoptr(GRegex) returns = g_regex_new("\\bret\\b", 0, 0, NULL);
	GHashTable *texts = disassemble(LIBC);
	Module *libc = module_for_test(LIBC);
	const GArray *extents = module_extents(libc);
	int functions = 0, cheap = 0;
	for (guint i = 0; i < extents->len; i++) {
		Place place = {.kind = PLACE_ENTRY, .address = g_array_index(extents, Extent, i).start};
		Site site;
		if (!site_is_entry(libc, place.address) ||
		    !g_hash_table_contains(texts, GSIZE_TO_POINTER(place.address)))
			continue;
		functions++;
		if (!site_choose(libc, &place, SITE_MAY_MOVE, &site, NULL))
			continue;
		cheap += site.emulated;
		assert_reads(texts, site.address, site.emulated ? emulated : safe);
		site_clear(&site);
		Exits exits = exits_of(libc, place.address);
		for (guint j = 0; j < exits.returns->len; j++)
			assert_reads(texts, g_array_index(exits.returns, uint64_t, j), returns);
	}
	assert_true(functions > 1000);
	assert_true(cheap * 100 >= functions * 80);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(unsafe_first_instructions_are_passed),
		TEST(a_place_with_no_safe_stand_in_is_refused),
		TEST(only_instruction_starts_are_probed),
		TEST(a_loop_to_the_entry_is_reported),
		TEST(a_probe_moves_only_as_far_as_its_needs_allow),
		TEST(a_probe_never_moves_past_another_way_in),
		TEST(exits_follow_tables_handlers_and_shared_code),
		TEST(tail_jumps_out_of_the_module_are_named_or_admitted),
		TEST(return_probes_are_allowed_only_where_harmless),
		TEST(objdump_agrees_with_every_site_in_libc),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
