#include "symbols/match/match.h"
#include "symbols/module/libraries.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <inttypes.h>
#include <unistd.h>

static void a_name_may_leave_out_scopes_and_parameters(UNUSED_STATE)
{
	Listed listed = listed_fixture("panel");

	assert_string_equal(
		listed_names(listed, "onToggle"),
		"Switch::onToggle(bool) | net::Panel::onToggle(bool) | net::Panel::onToggle(char const*, int)");
	assert_int_equal(listed_match(listed, "net::Panel::onToggle")->count, 2);
	assert_int_equal(listed_match(listed, "onToggle(bool)")->count, 2);
	assert_string_equal(listed_names(listed, "Panel::onToggle(const char *, int)"),
	                    "net::Panel::onToggle(char const*, int)");
	assert_string_equal(listed_names(listed, "hidden"), "(anonymous namespace)::hidden(long)");
	assert_string_equal(listed_names(listed, "twice<int>"), "twice<int>(int)");
	assert_string_equal(listed_names(listed, "anel::onToggle"), "");
	assert_string_equal(listed_names(listed, "_ZN3net5Panel8onToggleEb"), "net::Panel::onToggle(bool)");
}

static void a_leading_scope_or_a_points_own_spec_is_exact(UNUSED_STATE)
{
	Listed listed = listed_fixture("panel");

	assert_string_equal(listed_names(listed, "size"), "net::Panel::size() const | size");
	assert_string_equal(listed_names(listed, "::size"), "size");
	assert_string_equal(listed_names(listed, "panel:size"), "size");
	assert_string_equal(listed_names(listed, "size() const"), "net::Panel::size() const");
}

static void operators_are_names_before_they_are_globs(UNUSED_STATE)
{
	Listed listed = listed_fixture("panel");

	assert_string_equal(listed_names(listed, "Panel::operator*"), "net::Panel::operator*()");
	assert_string_equal(listed_names(listed, "operator<<"), "net::Panel::operator<<(int)");
	assert_string_equal(listed_names(listed, "Panel::operator()"), "net::Panel::operator()(int)");
	assert_int_equal(listed_match(listed, "Panel::oper*")->count, 3);
}

static void a_system_headers_overload_leaves_the_name_to_the_library(UNUSED_STATE)
{
	Listed listed = listed_fixture("panel");

	assert_string_equal(listed_names(listed, "operator new"), "");
	assert_string_equal(listed_names(listed, "panel:operator new"), "operator new(unsigned long, void*)");
}

static void globs_match_names_but_not_parameters(UNUSED_STATE)
{
	assert_string_equal(listed_names(listed_fixture("names"), "*_side"),
	                    "deep_side | left_side | right_side");
	assert_string_equal(listed_names(listed_fixture("names"), "[lr]*t_s?de"), "left_side | right_side");
	assert_string_equal(listed_names(listed_fixture("panel"), "*bool*"), "");
}

static void a_miss_suggests_near_names(UNUSED_STATE)
{
	Listed names = listed_fixture("names"), panel = listed_fixture("panel");

	assert_string_equal(listed_complaint(names, "descirbe"),
	                    "No function matches descirbe in names; did you mean describe?");
	assert_contains(listed_complaint(names, "known"), "did you mean well_known");
	assert_contains(listed_complaint(panel, "Panel::ontoggle"), "net::Panel::onToggle");
	assert_contains(listed_complaint(panel, "Switch::onToggle(int)"),
	                "did you mean panel:Switch::onToggle(bool)?");
	assert_lacks(listed_complaint(names, "zzzzzzzz"), "did you mean");
}

static void an_address_must_start_an_instruction(UNUSED_STATE)
{
	Listed listed = listed_fixture("names");
	uint64_t start = address_of_symbol(fixture_path("names"), "steps");
	const char *digits = text_match(output_of("objdump", "--disassemble=steps", fixture_path("names")),
	                                "^ *([0-9a-f]+):.*<nothing>$");
	uint64_t call = g_ascii_strtoull(digits, NULL, 16);
	const Point *point = listed_one(listed, textf("0x%s", digits));

	assert_string_equal(point->name, textf("steps+0x%" PRIx64, call - start));
	assert_int_equal(point->places[0].kind, PLACE_INSIDE);
	assert_string_equal(listed_one(listed, point->name)->spec, point->spec);
	assert_contains(listed_complaint(listed, textf("0x%" PRIx64, call + 1)),
	                "not the start of an instruction");
	assert_contains(listed_complaint(listed, "0xffffffff"), "not in the code of names");
}

static void a_line_without_code_offers_the_nearest_that_has(UNUSED_STATE)
{
	Listed listed = listed_fixture("folded");
	int comment = source_line("tests/fixtures/folded.c", "// line:comment");
	const Point *point = listed_one(listed, textf("fixtures/folded.c:%d", comment + 1));

	assert_string_equal(point->spec, textf("folded:folded.c:%d", comment + 1));
	assert_string_equal(listed_one(listed, point->spec)->name, textf("folded.c:%d", comment + 1));
	assert_contains(listed_complaint(listed, textf("folded.c:%d", comment)),
	                textf("the nearest line that has is folded.c:%d.", comment + 1));
	assert_contains(listed_complaint(listed, "missing.c:3"), "no code was compiled from a file of that name");
	assert_contains(listed_complaint(listed_fixture("names-plain"), "names.c:3"), "no debug information");
}

static void files_of_one_name_each_have_their_line(UNUSED_STATE)
{
	int line = source_line("tests/fixtures/names/left.c", "in_header(amount)");

	assert_string_equal(listed_names(listed_fixture("names"), textf("left.c:%d", line)),
	                    textf("deep/left.c:%d | names/left.c:%d", line, line));
}

static void a_marker_has_all_its_sites_and_its_semaphore(UNUSED_STATE)
{
	Listed listed = listed_fixture("marked");
	const Point *sale = listed_one(listed, "usdt:shop:sale");
	const char *notes = output_of("readelf", "-n", fixture_path("marked"));

	assert_string_equal(sale->spec, "usdt:marked:shop:sale");
	assert_string_equal(sale->signature, "shop:sale(int32_t arg0, uint64_t arg1)");
	assert_int_equal(sale->place_count, 2);
	for (uint32_t i = 0; i < sale->place_count; i++) {
		assert_matches(notes, textf("Name: sale\\s+Location: 0x0*%" PRIx64 ",", sale->places[i].address));
		assert_int_equal(sale->places[i].semaphore,
		                 address_of_symbol(fixture_path("marked"), "shop_sale_semaphore"));
	}
	assert_string_equal(listed_names(listed, "usdt:*:*"), "shop:sale | shop:stock__taken");
	assert_string_equal(listed_names(listed, "*sale*"), "");
	assert_contains(listed_complaint(listed, "usdt:shop:sail"), "did you mean shop:sale?");
}

static void a_module_goes_by_short_name_path_or_link(UNUSED_STATE)
{
	assert_true(match_module("libc", "/usr/lib/libc.so.6"));
	assert_true(match_module("libc.so.6", "/usr/lib/libc.so.6"));
	assert_true(match_module("libc", "/lib/libc-2.31.so"));
	assert_true(match_module("libz.so.1.2.11", "/lib/libz.so.1.3"));
	assert_true(match_module("lib*", "/lib/libz.so.1"));
	assert_true(match_module("/gone/../deleted/a.out", "/deleted/a.out"));
	assert_false(match_module("libc", "/usr/lib/libcrypto.so.3"));
	assert_false(match_module("libc", "/usr/lib/libc-client.so.1"));
	assert_false(match_module("libz.so.1", "/lib/libz.so.12"));
	assert_int_equal(symlink(fixture_path("names"), scratch_path("link")), 0);
	assert_true(match_module(scratch_path("link"), fixture_path("names")));
	assert_false(match_module(private_copy(fixture_path("names")), fixture_path("names")));
}

static void libraries_are_those_that_the_loader_finds(UNUSED_STATE)
{
	for (const char *const *name = ARGV("panel", "detours"); *name; name++) {
		GStrv found = keep(libraries_needed_by(listed_fixture(*name).module), (GDestroyNotify)g_strfreev);
		GStrv lines =
			keep(g_strsplit(output_of("ldd", fixture_path(*name)), "\n", -1), (GDestroyNotify)g_strfreev);
		guint count = 0;

		for (char **line = lines; *line; line++) {
			const char *path = text_match(*line, "(/\\S+) \\(0x");

			if (path)
				assert_true(g_strv_contains((const char *const *)found, keep(realpath(path, NULL), free)));
			count += path != NULL;
		}
		assert_int_equal(g_strv_length(found), count);
	}
}

static void a_bare_name_is_a_program_or_a_library(UNUSED_STATE)
{
	g_autoptr(GError) error = NULL;

	assert_string_equal(keep(libraries_locate("sh", NULL), g_free), keep(realpath("/bin/sh", NULL), free));
	assert_matches(keep(libraries_locate("libc", NULL), g_free), "/libc\\.so\\.6$");
	assert_matches(keep(libraries_locate("m", NULL), g_free), "/libm\\.so\\.6$");
	assert_null(libraries_locate("libno-such-thing", &error));
	assert_contains(error->message, "no program or library named libno-such-thing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_name_may_leave_out_scopes_and_parameters),
		TEST(a_leading_scope_or_a_points_own_spec_is_exact),
		TEST(operators_are_names_before_they_are_globs),
		TEST(a_system_headers_overload_leaves_the_name_to_the_library),
		TEST(globs_match_names_but_not_parameters),
		TEST(a_miss_suggests_near_names),
		TEST(an_address_must_start_an_instruction),
		TEST(a_line_without_code_offers_the_nearest_that_has),
		TEST(files_of_one_name_each_have_their_line),
		TEST(a_marker_has_all_its_sites_and_its_semaphore),
		TEST(a_module_goes_by_short_name_path_or_link),
		TEST(libraries_are_those_that_the_loader_finds),
		TEST(a_bare_name_is_a_program_or_a_library),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
