/* The expected values are the constants in the fixtures' sources. */
#include "symbols/processor/processor.h"
#include "tests/support/passing.h"
#include "tests/support/support.h"

#include <stdlib.h>

/* Other builds of a fixture try the debug information, not the kernel, so a slow guest takes only the first.
 */
static const char *const *builds(const char *const *all)
{
	return getenv("TEST_GUEST") ? argv_join(ARGV(all[0]), ARGV(NULL)) : all;
}

static const char *const *c_builds(void)
{
	static const char *const all[] = {"arguments", "arguments-O0", "arguments-clang", "arguments-clang-O0",
	                                  NULL};
	return builds(all);
}

static json_t *trace(const char *fixture, const char *const *specs)
{
	return trace_events(fixture_path(fixture), specs);
}

/* One run of each build serves all the tests of C functions. */
static json_t *c_report(const char *build)
{
	static json_t *reports;
	if (!reports)
		reports = json_object();
	const char *line =
		textf("arguments.c:%d", source_line("tests/fixtures/arguments.c", "a line with a local"));
	const char *const *specs =
		ARGV("widths", "kinds", "many", "after_floats", "strings hostile none wild retval", "long_string",
	         "after_structs pair.second mixed.id large.c tight.number last pair",
	         "spilled wide.a wide.b last", "returns_large seed retval.c", "returns_wide seed retval.b",
	         "serve request->length request->ready request->level request->verb request->share "
	         "request->next->path request->code:hex request->bytes[1] request->pairs[2].second "
	         "*request->path request->next->next->length counter",
	         "rearranged", "inlined amount", textf("%s doubled", line),
	         "usdt:arguments:marker arg0 arg1:string arg2 arg3");
	if (!json_object_get(reports, build))
		json_object_set(reports, build, trace(build, specs));
	return json_object_get(reports, build);
}

static void scalars_follow_their_types(UNUSED_STATE)
{
	for (const char *const *build = c_builds(); *build; build++) {
		json_t *report = c_report(*build);
		assert_string_equal(events_of(report, "widths"),
		                    "tiny=-8 small=65535 negative=-7 big=4000000000 "
		                    "huge=-5000000000 all=18446744073709551615 -> 65523");
		assert_string_equal(events_of(report, "kinds"),
		                    "flag=true colour=GREEN odd=3 letter='q' pointer=0x1234 -> BLACK");
		assert_string_equal(events_of(report, "many"),
		                    "a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 ninth=-9 tenth=\"ten\" -> 143");
		assert_matches(
			events_of(report, "after_floats"),
			"^x=\\? \\(in a vector.*\\) first=11 y=\\? .* z=\\? .* second=12 -> \\? \\(in a vector");
	}
}

static void strings_are_whole_escaped_or_marked(UNUSED_STATE)
{
	json_t *report = c_report("arguments");
	assert_string_equal(events_of(report, "strings"),
	                    "hostile=\"\\x1b[2J\\xff\\\"\" none=NULL wild=? (cannot read 0x10) -> \"-l\"");
	assert_matches(events_of(report, "long_string"),
	               "^exact=\"x{256}\" longer=\"x{256}\"\\.\\.\\. absent=\"not resident\" at_edge=\"edge\"$");
}

static void structs_by_value_are_found_and_stepped_over(UNUSED_STATE)
{
	for (const char *const *build = c_builds(); *build; build++) {
		json_t *report = c_report(*build);
		assert_string_equal(events_of(report, "after_structs"),
		                    "pair.second=-22 mixed.id=23 large.c=26 tight.number=27 last=28 pair=? (a "
		                    "struct: name its members)");
		assert_string_equal(events_of(report, "spilled"), "wide.a=31 wide.b=32 last=33");
		assert_string_equal(events_of(report, "returns_wide"), "seed=50 retval.b=51");
		assert_matches(events_of(report, "returns_large"),
		               processor_facts()->call_push ? "^seed=40 retval.c=42$" : "^seed=40 retval.c=\\? ");
	}
}

static void member_paths_reach_every_kind_of_member(UNUSED_STATE)
{
	for (const char *const *build = c_builds(); *build; build++) {
		json_t *report = c_report(*build);
		assert_string_equal(events_of(report, "serve"),
		                    "request->length=100 request->ready=1 request->level=-3 request->verb=\"POST\" "
		                    "request->share=0.1 "
		                    "request->next->path=\"/next\" request->code:hex=0x1020304 request->bytes[1]=3 "
		                    "request->pairs[2].second=6 *request->path='/' request->next->next->length=? "
		                    "(null pointer) counter=41");
	}
}

static void without_debug_information_formats_decide(UNUSED_STATE)
{
	json_t *report =
		trace("arguments-bare",
	          ARGV("widths arg2:int arg3:u32 arg4:int arg5 retval:int", "many arg8:s16 arg9:string",
	               "serve +0(arg0):s32 +0(+8(arg0)):string", "strings%return +0($retval):string"));
	assert_string_equal(
		events_of(report, "widths"),
		"arg2:int=-7 arg3:u32=4000000000 arg4:int=-5000000000 arg5=0xffffffffffffffff -> 65523");
	assert_string_equal(events_of(report, "many"), "arg8:s16=-9 arg9:string=\"ten\"");
	assert_string_equal(events_of(report, "serve"), "+0(arg0):s32=100 +0(+8(arg0)):string=\"/index\"");
	assert_string_equal(events_of(report, "strings"), "-> \"-l\"");
}

static void rearranged_and_inlined_copies_are_not_misread(UNUSED_STATE)
{
	for (const char *const *build = c_builds(); *build; build++) {
		json_t *report = c_report(*build);
		const char *before = "unused=(60|\\? \\([^)]*\\)) factor=(3|\\? \\([^)]*\\))";
		assert_matches(events_of(report, "rearranged"),
		               textf("^%s kept=61 -> 183\n%s kept=62 -> 186$", before, before));
		assert_string_equal(events_of(report, "inlined"), "amount=70\namount=71");
	}
}

static void lines_show_locals_and_markers_their_operands(UNUSED_STATE)
{
	for (const char *const *build = c_builds(); *build; build++) {
		json_t *report = c_report(*build);
		assert_string_equal(events_of(report, "arguments.c:"), "doubled=200");
		/* On arm64, gcc may locate a global by a label that is in no symbol table. */
		assert_matches(events_of(report, "arguments:marker"),
		               textf("^arg0=-5 arg1:string=\"text\" arg2=7 arg3=(241%s)$",
		                     processor_facts()->call_push ? "" : "|\\? .*"));
	}
}

static void cxx_objects_follow_their_copy_semantics(UNUSED_STATE)
{
	for (const char *const *build = builds(ARGV("objects", "objects-clang")); *build; build++) {
		json_t *report = trace(*build, ARGV("Panel::toggle this->id this->title on mode",
		                                    "by_value holder.owner.handle plain.b last", "texts"));
		assert_string_equal(events_of(report, "Panel::toggle"),
		                    "this->id=7 this->title=\"settings\" on=true mode=Busy");
		assert_string_equal(events_of(report, "by_value"), "holder.owner.handle=81 plain.b=83 last=84");
		assert_string_equal(events_of(report, "texts"), "name=\"a name\" view=\"viewed\" count=85 -> 215");
	}
}

static void go_uses_its_own_convention(UNUSED_STATE)
{
	json_t *report = trace("goroutines", ARGV("main.describe name at.y pair[1] list.len last retval ~r1"));
	assert_string_equal(events_of(report, "main.describe"),
	                    "name=\"gopher\" at.y=-4 pair[1]=6 list.len=3 last=-7 ~r1=\"opher\" -> 6");
}

static void rust_is_read_optimised_or_not(UNUSED_STATE)
{
	for (const char *const *build = builds(ARGV("panics", "panics-debug")); *build; build++) {
		json_t *report = trace(*build, ARGV("weigh name job.cost urgent bias retval"));
		assert_string_equal(events_of(report, ""), "name=\"crab\" job.cost=-10 urgent=true bias=-3 -> 405");
	}
}

/* Of the 100 calls, every twentieth has the name "fourth" and the colour BLACK; `size` runs from -10 to 89.
 */
static void a_condition_selects_calls_in_the_kernel(UNUSED_STATE)
{
	json_t *report =
		trace("arguments",
	          ARGV("sized size if size > -1 && name == \"fourth\" && colour == BLACK && retval < 170"));
	assert_string_equal(events_of(report, "sized"), "size=0\nsize=20\nsize=40\nsize=60");
	assert_int_equal(report_hits(report, "sized"), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(scalars_follow_their_types),
		TEST(strings_are_whole_escaped_or_marked),
		TEST(structs_by_value_are_found_and_stepped_over),
		TEST(member_paths_reach_every_kind_of_member),
		TEST(without_debug_information_formats_decide),
		TEST(rearranged_and_inlined_copies_are_not_misread),
		TEST(lines_show_locals_and_markers_their_operands),
		TEST(cxx_objects_follow_their_copy_semantics),
		TEST(go_uses_its_own_convention),
		TEST(rust_is_read_optimised_or_not),
		TEST(a_condition_selects_calls_in_the_kernel),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
