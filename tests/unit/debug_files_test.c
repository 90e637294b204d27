#include "symbols/module/libraries.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *keep_debug(const char *fixture, const char *name)
{
	output_of("objcopy", "--only-keep-debug", fixture_path(fixture), scratch_path(name));
	return scratch_path(name);
}

/* With a link to a debug file, if that is not NULL. */
static const char *stripped_copy(const char *fixture, const char *debug_file)
{
	output_of("strip", "-o", scratch_path("bin/app"), fixture_path(fixture));
	if (debug_file)
		output_of("objcopy", textf("--add-gnu-debuglink=%s", debug_file), scratch_path("bin/app"));
	return scratch_path("bin/app");
}

static const char *build_id_name(const char *folder, const char *fixture)
{
	const char *id = text_match(output_of("readelf", "-n", fixture_path(fixture)), "Build ID: (\\w+)");

	return textf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
}

static void assert_described(Listed listed)
{
	assert_null(listed.list->advice);
	assert_string_equal(listed_one(listed, "helper@right.c")->signature, "long helper(long amount)");
	assert_string_equal(listed_one(listed, "nothing")->file, source_path("tests/fixtures/names.c"));
}

static void a_debug_link_is_followed_beside_the_file_and_below_it(UNUSED_STATE)
{
	const char *app = stripped_copy("names", keep_debug("names", "bin/app.dbg"));

	assert_described(listed_open(app, NULL));
	assert_int_equal(rename(scratch_path("bin/app.dbg"), scratch_path("bin/.debug/app.dbg")), 0);
	assert_described(listed_open(app, NULL));
	assert_int_equal(rename(scratch_path("bin/.debug/app.dbg"), scratch_path("extra/app.dbg")), 0);
	assert_described(listed_open(app, &(DebugSearch){.directories = ARGV(scratch_path("extra"))}));
}

static void a_build_id_is_looked_up_in_debug_directories_and_the_targets_root(UNUSED_STATE)
{
	keep_debug("names", build_id_name("extra", "names"));
	keep_debug("names", build_id_name("root/usr/lib/debug", "names"));
	const char *app = stripped_copy("names", NULL);

	assert_described(
		listed_open(app, &(DebugSearch){.directories = ARGV("/nowhere", scratch_path("extra"))}));
	assert_described(listed_open(app, &(DebugSearch){.root = scratch_path("root")}));
}

static void a_debug_file_of_another_build_is_refused(UNUSED_STATE)
{
	Listed listed = listed_open(stripped_copy("names", keep_debug("names-other", "bin/app.dbg")), NULL);

	assert_int_equal(listed_match(listed, "helper")->count, 0);
	assert_contains(listed.list->advice, "app.dbg is from another build (its build id differs)");
}

static void without_a_build_id_the_checksum_decides(UNUSED_STATE)
{
	const char *app = stripped_copy("names-no-id", keep_debug("names-no-id", "bin/app.dbg"));

	assert_described(listed_open(app, NULL));
	keep_debug("names-other", "bin/app.dbg");
	assert_contains(listed_open(app, NULL).list->advice, "its checksum differs");
}

static void a_stripped_file_says_so_and_names_the_remedy(UNUSED_STATE)
{
	Listed own = listed_open(stripped_copy("names", NULL), NULL);
	const char *path = keep(libraries_locate("libelf", NULL), g_free);
	Listed packaged = listed_open(path, NULL);

	assert_matches(own.list->advice, "^app is stripped.*--debug-dir.* -g");
	assert_contains(listed_complaint(own, "helper"), "app is stripped");
	assert_matches(listed_fixture("names-plain").list->advice, "no debug information.* -g");
	assert_null(listed_one(packaged, "elf_begin")->file);
	assert_contains(
		packaged.list->advice,
		textf("install %s-dbgsym", text_match(output_of("dpkg", "-S", strrchr(path, '/') + 1), "^[^:]+")));
}

static const char *refusal_of(const char *path)
{
	g_autoptr(GError) error = NULL;

	assert_null(module_open(path, NULL, &error));
	return textf("%s", error->message);
}

static void what_is_no_binary_is_named_for_what_it_is(UNUSED_STATE)
{
	const char *cut = private_copy(fixture_path("names"));

	assert_matches(refusal_of(scratch_write("run", "#!/usr/bin/env python3\r\nprint(1)\n")),
	               "is a script.* trace python3,");
	assert_contains(refusal_of(source_path("tests")), "is a directory");
	assert_contains(refusal_of(source_path("LICENSE")), "is not an ELF file");
	assert_contains(refusal_of(scratch_write("empty", "")), "is empty");
	assert_contains(refusal_of(scratch_path("missing")), "There is no file");
	assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
	assert_contains(refusal_of(scratch_path("pipe")), "is not a regular file");
	assert_int_equal(truncate(cut, 2000), 0);
	assert_contains(refusal_of(cut), "is cut short or corrupt");
	assert_int_equal(truncate(cut, 10), 0);
	assert_contains(refusal_of(cut), "is cut short or corrupt");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_debug_link_is_followed_beside_the_file_and_below_it),
		TEST(a_build_id_is_looked_up_in_debug_directories_and_the_targets_root),
		TEST(a_debug_file_of_another_build_is_refused),
		TEST(without_a_build_id_the_checksum_decides),
		TEST(a_stripped_file_says_so_and_names_the_remedy),
		TEST(what_is_no_binary_is_named_for_what_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
