#include "tests/support/support.h"
#include "tests/unit/points.h"

static const char *caveat_of(Listed listed, const char *spec)
{
	return listed_one(listed, spec)->caveat ?: "";
}

static void assert_twins(Listed listed, const char *spec, const char *verb, const char *one,
                         const char *other)
{
	assert_matches(caveat_of(listed, spec),
	               textf("^(%1$s %3$s its code with %2$s|%2$s %3$s its code with %1$s)", one, other, verb));
}

static void assert_one_address(const char *fixture, const char *one, const char *other)
{
	assert_int_equal(address_of_symbol(fixture_path(fixture), one),
	                 address_of_symbol(fixture_path(fixture), other));
}

static void functions_that_gcc_folded_name_each_other(UNUSED_STATE)
{
	Listed listed = listed_fixture("twins");

	assert_one_address("twins", "add_metres", "add_seconds");
	assert_twins(listed, "add_metres", "shares", "add_metres", "add_seconds");
	assert_twins(listed, "add_seconds", "shares", "add_metres", "add_seconds");
	assert_true(listed_one(listed, "add_metres")->places[0].is_shared);
	assert_twins(listed, "add_seconds+0", "shares", "add_metres", "add_seconds");
	assert_string_equal(caveat_of(listed, "first_shift"), "");
}

static void a_twin_whose_symbol_is_gone_is_suspected(UNUSED_STATE)
{
	for (const char *const *fixture = ARGV("twins", "twins-lto"); *fixture; fixture++) {
		const char *symbols = output_of("nm", fixture_path(*fixture));
		Listed listed = listed_fixture(*fixture);

		assert_true(!strstr(symbols, "grow_left") != !strstr(symbols, "grow_right"));
		assert_twins(listed, "grow_left", "probably shares", "grow_left", "grow_right");
		assert_ptr_equal(listed_one(listed, "grow_right")->spec, listed_one(listed, "grow_left")->spec);
		assert_true(listed_one(listed, "grow_left")->places[0].is_shared);
	}
}

static void check_linker(const char *fixture)
{
	Listed listed = listed_fixture(fixture);

	assert_twins(listed, "first_shift", "shares", "first_shift", "second_shift");
	assert_false(listed_one(listed, "first_shift")->places[0].is_shared);
	assert_twins(listed, "add_*", "shares", "add_metres", "add_seconds");
	assert_true(listed_one(listed, "add_*")->places[0].is_shared);
	assert_string_equal(caveat_of(listed, "nickname"), "");
}

static void functions_that_lld_folded_name_each_other(UNUSED_STATE)
{
	const char *line = textf("twins.c:%d", source_line("tests/fixtures/twins.c", "the shared line"));

	check_linker("twins-lld");
	assert_twins(listed_fixture("twins-lld"), line, "shares", "add_metres", "add_seconds");
}

static void so_do_those_of_gold_and_mold(UNUSED_STATE)
{
	check_linker("twins-gold");
	/* Newer versions of mold leave a folded function neither a symbol nor an address. */
	if (strstr(output_of("nm", fixture_path("twins-mold")), "second_shift"))
		check_linker("twins-mold");
	else
		assert_lacks(output_of(probetop_path(), "-l", "*_shift", fixture_path("twins-mold")), "second_shift");
}

static void static_namesakes_are_twins_unless_they_are_copies_of_one_function(UNUSED_STATE)
{
	Listed listed = listed_fixture("twins-lld");

	assert_twins(listed, "tally", "shares", "tally", "tally@\\S+\\.c");
	assert_true(listed_one(listed, "tally")->places[0].is_shared);
	assert_int_equal(listed_one(listed, "from_header")->place_count, 1);
	assert_string_equal(caveat_of(listed, "from_header"), "");
}

static void so_do_those_of_rustc(UNUSED_STATE)
{
	assert_one_address("futures", "triple_width", "triple_height");
	assert_twins(listed_fixture("futures"), "triple_width", "shares", "triple_width", "triple_height");
}

static void an_alias_is_no_twin(UNUSED_STATE)
{
	Listed libc = listed_open(loaded_library("libc.so.6"), NULL);

	assert_one_address("twins", "single", "nickname");
	assert_string_equal(caveat_of(listed_fixture("twins"), "nickname"), "");
	for (const char *const *name = ARGV("malloc", "free", "open", "read", "strtol", "puts"); *name; name++)
		assert_lacks(caveat_of(libc, *name), "its code with");
}

static void symbols_alone_give_a_suspicion(UNUSED_STATE)
{
	assert_twins(listed_fixture("twins-plain"), "add_metres", "may share", "add_metres", "add_seconds");
}

static void an_async_function_names_its_body(UNUSED_STATE)
{
	for (const char *const *fixture = ARGV("futures", "futures-v0"); *fixture; fixture++) {
		Listed listed = listed_fixture(*fixture);
		const char *body =
			text_match(caveat_of(listed, "futures::fetch"), "only creates its future.* Probe (\\S+),");

		assert_non_null(body);
		assert_matches(listed_one(listed, body)->signature, "-> (Poll<|GeneratorState<\\(\\), )u64>$");
		assert_string_equal(caveat_of(listed, "futures::with_closure"), "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(functions_that_gcc_folded_name_each_other),
		TEST(a_twin_whose_symbol_is_gone_is_suspected),
		TEST(functions_that_lld_folded_name_each_other),
		TEST(so_do_those_of_gold_and_mold),
		TEST(so_do_those_of_rustc),
		TEST(static_namesakes_are_twins_unless_they_are_copies_of_one_function),
		TEST(an_alias_is_no_twin),
		TEST(symbols_alone_give_a_suspicion),
		TEST(an_async_function_names_its_body),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
