/* The compiler says in DWARF where each parameter is at the entry. The calling convention must say the same.
 */
#include "symbols/values/values.h"
#include "tests/unit/shapes.h"

static bool is_plain(const Value *value)
{
	const Fetch *fetch = &value->fetch;
	return !value->unreadable && !value->at_return && fetch->base == BASE_REGISTER &&
	       (fetch->loads || !fetch->offsets[0]);
}

static int compare_function(Module *module, const CodeRange *range, const Spec *spec)
{
	Point point = {.kind = POINT_FUNCTION, .name = "f"};
	Site site = {.address = range->start};
	Place entry = {.kind = PLACE_ENTRY, .address = range->start},
		  clone = {.kind = PLACE_CLONE, .address = range->start};
	g_autoptr(ValuePlan) conventional = values_plan(module, &point, &entry, &site, spec, true, NULL);
	g_autoptr(ValuePlan) described = values_plan(module, &point, &clone, &site, spec, true, NULL);
	int compared = 0;
	for (guint i = 0; conventional->values->len == described->values->len && i < described->values->len;
	     i++) {
		const Value *ours = &g_array_index(conventional->values, Value, i),
					*theirs = &g_array_index(described->values, Value, i);
		/* Go may already show one parameter in the register of another that is assigned to it. */
		bool is_shared = i && is_plain(theirs - 1) &&
		                 theirs[-1].fetch.base_register == theirs->fetch.base_register &&
		                 !theirs->fetch.loads;
		if (!is_plain(theirs) || is_shared || g_strcmp0(ours->name, theirs->name) != 0)
			continue;
		if (ours->unreadable || ours->fetch.base_register != theirs->fetch.base_register ||
		    ours->fetch.offsets[0] != theirs->fetch.offsets[0])
			fail_test("%s of %s is at register %d%+d, not %d%+d", ours->name, range->symbol,
			          theirs->fetch.base_register, (int)theirs->fetch.offsets[0], ours->fetch.base_register,
			          (int)ours->fetch.offsets[0]);
		compared++;
	}
	return compared;
}

static int compare_file(const char *path)
{
	Module *module = module_for_test(path);
	g_autoptr(Spec) spec = spec_parse("f", NULL);
	const GArray *extents = module_extents(module);
	int compared = 0;
	for (guint i = 0; i < extents->len; i++) {
		CodeRange range;
		if (module_code_range(module, g_array_index(extents, Extent, i).start, &range))
			compared += compare_function(module, &range, spec);
	}
	return compared;
}

static void it_agrees_with_gcc_throughout_libc(UNUSED_STATE)
{
	assert_in_range(compare_file(loaded_library("libc.so.6")), 3000, INT32_MAX);
}

static void it_agrees_on_cxx_classes(UNUSED_STATE)
{
	assert_in_range(compare_file(fixture_path("chores")) + compare_file(fixture_path("objects")), 15,
	                INT32_MAX);
}

static void it_agrees_with_go_throughout_its_runtime(UNUSED_STATE)
{
	assert_in_range(compare_file(fixture_path("goroutines")), 1000, INT32_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(it_agrees_with_gcc_throughout_libc),
		TEST(it_agrees_on_cxx_classes),
		TEST(it_agrees_with_go_throughout_its_runtime),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
