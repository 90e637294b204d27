#include "symbols/catalogue/catalogue.h"
#include "symbols/functions/frames.h"
#include "symbols/module/libraries.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <inttypes.h>

#define NAMES_C "tests/fixtures/names.c"

static Listed listed_library(const char *name)
{
	return listed_open(keep(libraries_locate(name, NULL), g_free), NULL);
}

static GArray *frames_of(Listed listed, uint64_t address)
{
	return keep(frames_at(listed.module, address), (GDestroyNotify)g_array_unref);
}

static const SourceFrame *outermost_frame(Listed listed, uint64_t address)
{
	GArray *frames = frames_of(listed, address);

	return &g_array_index(frames, SourceFrame, frames->len - 1);
}

static void functions_have_their_place_line_and_declaration(UNUSED_STATE)
{
	for (const char *const *name = ARGV("names", "names-clang"); *name; name++) {
		Listed listed = listed_fixture(*name);
		const Point *point = listed_one(listed, "describe");

		assert_string_equal(point->spec, textf("%s:describe", *name));
		assert_string_equal(point->module, *name);
		assert_string_equal(point->file, source_path(NAMES_C));
		assert_int_equal(point->line, source_line(NAMES_C, "*describe("));
		assert_int_equal(point->place_count, 1);
		assert_int_equal(point->places[0].address, address_of_symbol(fixture_path(*name), "describe"));
		assert_string_equal(point->signature,
		                    "const char *describe(const struct request *request, enum colour colour, "
		                    "char *const *words, unsigned long count)");
		assert_int_equal(point->parameter_count, 4);
		assert_string_equal(point->parameters[2].name, "words");
		assert_string_equal(point->parameters[2].type, "char *const *");
		assert_string_equal(
			listed_one(listed, "apply")->signature,
			"void apply(int (*compare)(const void *, const void *), uint8_t (*rows)[4], ...)");
		assert_string_equal(listed_one(listed, "nothing")->signature, "void nothing(void)");
		assert_null(listed.list->advice);
	}
}

static void aliases_share_one_row_under_the_known_name(UNUSED_STATE)
{
	Listed libc = listed_library("libc");

	assert_string_equal(listed_names(listed_fixture("names"), "__spelt_inside"), "well_known");
	assert_string_equal(listed_names(libc, "__libc_malloc"), "malloc");
	assert_string_equal(listed_names(libc, "__libc_free"), "free");
	assert_string_equal(listed_names(libc, "open64"), "open");
	assert_string_equal(listed_one(libc, "malloc")->signature, "void *malloc(size_t bytes)");
	assert_matches(listed_one(libc, "_int_malloc")->file, "malloc\\.c$");
}

static void static_namesakes_are_told_apart_by_their_file(UNUSED_STATE)
{
	Listed listed = listed_fixture("names");
	const char *right = "tests/fixtures/names/right.c";

	assert_int_equal(listed_match(listed, "helper")->count, 3);
	assert_string_equal(listed_one(listed, "helper@right.c")->spec, "names:helper@right.c");
	assert_string_equal(listed_one(listed, "helper@deep/left.c")->spec, "names:helper@deep/left.c");
	assert_int_equal(listed_match(listed, "helper@left.c")->count, 2);
	assert_string_equal(
		listed_one(listed, textf("helper@right.c:%d", source_line(right, "long helper")))->file,
		source_path(right));
	assert_contains(listed_complaint(listed, "helper@right.c:1"), "names:helper@right.c");
}

static void copies_of_a_function_in_a_header_are_one_point(UNUSED_STATE)
{
	assert_int_equal(listed_one(listed_fixture("names"), "in_header")->place_count, 3);
}

static void a_headers_checking_wrapper_does_not_hide_the_librarys_function(UNUSED_STATE)
{
	assert_matches(output_of("readelf", "--debug-dump=info", fixture_path("names-fortified")),
	               "DW_AT_name.*: snprintf$");
	assert_string_equal(listed_names(listed_fixture("names-fortified"), "snprintf"), "");
	assert_string_equal(listed_names(listed_fixture("names-fortified"), "read"), "");
}

static void cxx_names_are_demangled_with_their_parameters(UNUSED_STATE)
{
	Listed listed = listed_fixture("panel");
	const Point *point = listed_one(listed, "net::Panel::onToggle(char const*, int)");

	assert_string_equal(point->symbol, "_ZN3net5Panel8onToggleEPKci");
	assert_string_equal(point->signature, "void net::Panel::onToggle(const char *name, int level)");
	assert_string_equal(listed_one(listed, "Panel::size")->signature, "int net::Panel::size() const");
	assert_string_equal(listed_one(listed, "Panel::Panel")->signature, "net::Panel::Panel()");
	assert_string_equal(listed_names(listed, "~Panel"),
	                    "net::Panel::~Panel() | net::Panel::~Panel() [deleting]");
	assert_string_equal(listed_names(listed, "twice"), "twice<double>(double) | twice<int>(int)");
}

static void rust_names_lose_their_hash_in_both_manglings(UNUSED_STATE)
{
	for (const char *const *name = ARGV("ledger", "ledger-v0"); *name; name++) {
		Listed listed = listed_fixture(*name);
		const Point *post = listed_one(listed, "books::Ledger::post");

		assert_matches(post->name, "^<?ledger::books::Ledger>?::post$");
		assert_matches(post->signature, "^fn .*post\\(self: &.*Ledger, amount: u64\\) -> u64$");
		assert_string_equal(listed_names(listed, "Ledger::audit"),
		                    "<ledger::books::Ledger as ledger::books::Audit>::audit");
	}
}

static void check_specs(Listed listed)
{
	g_autoptr(PointList) names = catalogue_read_names(listed.module);

	for (const Point *point = listed.list->points; point < listed.list->points + listed.list->count;
	     point++) {
		assert_string_equal(listed_one(listed, point->spec)->spec, point->spec);
		if (point->kind == POINT_FUNCTION && point->places[0].kind != PLACE_INLINED)
			assert_string_equal(outermost_frame(listed, point->places[0].address)->spec, point->spec);
	}
	for (const Point *point = names->points; point < names->points + names->count; point++)
		assert_string_equal(listed_one(listed, point->spec)->name, point->name);
}

static void every_spec_leads_back_to_its_point_and_frames_agree(UNUSED_STATE)
{
	for (const char *const *name = ARGV("names", "names-plain", "panel", "ledger", "ledger-v0"); *name;
	     name++)
		check_specs(listed_fixture(*name));
	check_specs(listed_library("libc"));
	check_specs(listed_library("libstdc++"));
}

static void specs_survive_awkward_file_names(UNUSED_STATE)
{
	for (const char *const *name =
	         ARGV("my program", "k", "a:b@c", "\"quoted\" \\", "caf\u00e9(1", "7", "bell\a\xff");
	     *name; name++)
		check_specs(listed_open(private_copy_as(fixture_path("names"), *name), NULL));
}

static void frames_list_inlined_calls_innermost_first(UNUSED_STATE)
{
	Listed listed = listed_fixture("names");
	const char *call = text_match(output_of("objdump", "--disassemble=steps", fixture_path("names")),
	                              "^ *([0-9a-f]+):.*<nothing>$");
	GArray *frames = frames_of(listed, g_ascii_strtoull(call, NULL, 16));
	const char *const *names = ARGV("inner_step", "outer_step", "steps");

	assert_int_equal(frames->len, 3);
	for (guint i = 0; i < frames->len; i++) {
		const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);

		assert_string_equal(frame->function, names[i]);
		assert_string_equal(frame->file, source_path(NAMES_C));
		assert_int_equal(frame->line, source_line(NAMES_C, textf("/* in %s */", names[i])));
		assert_int_equal(frame->inlined, i < 2);
		assert_string_equal(frame->spec, listed_one(listed, names[i])->spec);
	}
}

static void a_nameless_function_goes_by_its_own_start(UNUSED_STATE)
{
	uint64_t start = address_of_symbol(fixture_path("names"), "steps");

	output_of("strip", "--keep-symbol=nothing", "-o", scratch_path("bare"), fixture_path("names"));
	Listed listed = listed_open(scratch_path("bare"), NULL);
	const SourceFrame *frame = outermost_frame(listed, start + 4);
	const Point *point = listed_one(listed, frame->spec);

	assert_string_equal(frame->function, textf("bare+0x%" PRIx64, start));
	assert_string_equal(point->name, frame->function);
	assert_string_equal(point->spec, frame->spec);
	assert_int_equal(point->places[0].kind, PLACE_ENTRY);
	assert_string_equal(listed_one(listed, frame->function)->spec, frame->spec);
}

static void the_vdso_has_names_but_cannot_be_attached(UNUSED_STATE)
{
	Module *vdso = keep(module_open_vdso(NULL), (GDestroyNotify)module_close);
	Listed listed = {vdso, keep(catalogue_read_names(vdso), (GDestroyNotify)point_list_unref)};
	const Point *point = listed_one(listed, "*clock_gettime");

	assert_contains(point->obstacle, "vDSO");
	assert_null(outermost_frame(listed, point->places[0].address)->spec);
}

static void reading_details_can_be_cancelled(UNUSED_STATE)
{
	const _Atomic bool cancelled = true;

	assert_null(catalogue_read_details(listed_fixture("names").module, &cancelled));
}

static void go_signatures_end_in_their_results(UNUSED_STATE)
{
	Listed listed = listed_fixture("goroutines");

	assert_string_equal(listed_one(listed, "main.descend")->signature, "func main.descend(depth int) int");
	assert_matches(listed_one(listed, "main.describe")->signature, "last int8\\) \\(int, string\\)$");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_have_their_place_line_and_declaration),
		TEST(aliases_share_one_row_under_the_known_name),
		TEST(static_namesakes_are_told_apart_by_their_file),
		TEST(copies_of_a_function_in_a_header_are_one_point),
		TEST(a_headers_checking_wrapper_does_not_hide_the_librarys_function),
		TEST(cxx_names_are_demangled_with_their_parameters),
		TEST(rust_names_lose_their_hash_in_both_manglings),
		TEST(every_spec_leads_back_to_its_point_and_frames_agree),
		TEST(specs_survive_awkward_file_names),
		TEST(frames_list_inlined_calls_innermost_first),
		TEST(a_nameless_function_goes_by_its_own_start),
		TEST(the_vdso_has_names_but_cannot_be_attached),
		TEST(reading_details_can_be_cancelled),
		TEST(go_signatures_end_in_their_results),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
