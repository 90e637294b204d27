#include "symbols/unwind/unwind.h"
#include "tests/unit/shapes.h"

static void what_the_kernel_refuses_is_passed_or_refused(UNUSED_STATE)
{
	assert_int_equal(site_of("literal_first", 0).address, shape_label("literal_first_site"));
	assert_contains(site_refusal(PLACE_ENTRY, shape_label("exchanges")), "exclusive");
	assert_contains(site_refusal(PLACE_INSIDE, shape_label("exchanges_inside")), "atomic sequence");
	assert_true(exits_of(module_for_test(shapes_path()), shape_label("authenticates")).has_unseen);
}

static void a_return_probe_stays_before_the_signing_and_saving(UNUSED_STATE)
{
	assert_int_equal(site_of("leaf", SITE_MAY_MOVE | SITE_KEEPS_RETURN | SITE_KEEPS_ARGUMENTS).address,
	                 shape_label("leaf_site"));
	assert_int_equal(site_of("signs", SITE_MAY_MOVE | SITE_KEEPS_RETURN).address, shape_label("signs"));
	Site site = site_of("signs", SITE_MAY_MOVE | SITE_KEEPS_ARGUMENTS);
	assert_int_equal(site.address, shape_label("signs_site"));
	assert_int_equal(site.stack_depth, 32);

	Module *module = module_for_test(shapes_path());
	assert_true(exits_allow_return_probe(module, shape_label("signs")));
	assert_false(exits_allow_return_probe(module, shape_label("reads_return_address")));
}

static void a_loop_to_the_entry_is_reported(UNUSED_STATE)
{
	const Jump *jump = &g_array_index(site_of("spins", SITE_MAY_MOVE).repeats, Jump, 0);
	for (int flags = 0; flags < 16; flags++) {
		bool overflow = flags & 1, zero = flags & 4, sign = flags & 8;
		assert_int_equal(jump->taken_when >> flags & 1, !zero && sign == overflow);
	}
}

static void exits_follow_tables_and_leave_literals_out(UNUSED_STATE)
{
	assert_exits("dispatches", ARGV("dispatches_return"), "dispatches_jump");
	assert_exits("literal_first", ARGV("literal_first_return"), NULL);
	assert_exits("signs", ARGV("signs_return"), NULL);
}

static bool read_signed(void *context, uint64_t address, uint64_t *word)
{
	(void)context;
	*word = address | UINT64_C(0x2a) << 48;
	return true;
}

static void a_signed_return_address_is_stripped(UNUSED_STATE)
{
	UnwindState frame = {.known = UINT32_MAX, .pc = shape_label("signs_site") + 4};
	frame.values[processor_facts()->stack_pointer] = 0x1000;
	assert_int_equal(unwind_step(module_for_test(shapes_path()), 0, &frame, read_signed, NULL), STEP_DONE);
	assert_int_equal(frame.pc, 0x1008);
	assert_int_equal(frame.values[processor_facts()->stack_pointer], 0x1020);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(what_the_kernel_refuses_is_passed_or_refused),
		TEST(a_return_probe_stays_before_the_signing_and_saving),
		TEST(a_loop_to_the_entry_is_reported),
		TEST(exits_follow_tables_and_leave_literals_out),
		TEST(a_signed_return_address_is_stripped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
