/* Debug information and symbols in their less usual forms. */
#include "symbols/functions/frames.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

/* Runs commands in the test's folder. $1 is the checkout. */
static void in_scratch(const char *script)
{
	child_succeed(child_run(ARGV("sh", "-ec", script, "sh", source_path(".")),
	                        &(ChildOptions){.directory = scratch_path(".")}));
}

static void assert_described(Listed listed)
{
	assert_string_equal(listed.list->advice ?: "", "");
	assert_string_equal(listed_one(listed, "helper@right.c")->signature, "long helper(long amount)");
	assert_string_equal(listed_one(listed, "nothing")->file, source_path("tests/fixtures/names.c"));
}

static void assert_same_points(Listed listed, Listed expected)
{
	assert_string_equal(listed.list->advice ?: "", "");
	assert_int_equal(listed.list->count, expected.list->count);
	for (size_t i = 0; i < expected.list->count; i++) {
		const Point *point = &listed.list->points[i], *other = &expected.list->points[i];

		assert_string_equal(point->name, other->name);
		assert_string_equal(point->signature ?: "", other->signature ?: "");
		assert_int_equal(point->line, other->line);
		assert_int_equal(point->place_count, other->place_count);
	}
}

static void zstd_sections_are_read(UNUSED_STATE)
{
	output_of("objcopy", "--compress-debug-sections=zstd", fixture_path("names"), scratch_path("app"));
	assert_contains(output_of("readelf", "-t", scratch_path("app")), "ZSTD");
	assert_same_points(listed_open(scratch_path("app"), NULL), listed_fixture("names"));
}

static void a_standard_supplement_is_read_and_checked(UNUSED_STATE)
{
	private_copy_as(fixture_path("names"), "app");
	private_copy_as(fixture_path("names"), "second");
	private_copy_as(fixture_path("names-other"), "third");
	private_copy_as(fixture_path("names-other"), "fourth");
	in_scratch("dwz -5 -m common app second; dwz -5 -m other third fourth");
	assert_contains(output_of("readelf", "--debug-dump=abbrev", scratch_path("app")), "DW_FORM_ref_sup4");
	assert_same_points(listed_open(scratch_path("app"), NULL), listed_fixture("names"));
	in_scratch("objcopy --compress-debug-sections=zstd app; objcopy --compress-debug-sections=zstd common");
	assert_same_points(listed_open(scratch_path("app"), NULL), listed_fixture("names"));
	in_scratch("mv other common");
	assert_contains(listed_open(scratch_path("app"), NULL).list->advice, "common is from another build");
}

static void check_package(const char *compiler, const char *packer)
{
	in_scratch(
		textf("n=0; for source in names.c names/left.c names/right.c names/deep/left.c; do n=$((n + 1));"
	          "%1$s -O2 -gsplit-dwarf -D_GNU_SOURCE -I\"$1\" -c \"$1\"/tests/fixtures/$source -o $n.o; done;"
	          "%1$s ?.o -o app",
	          compiler));
	Listed with_dwo_files = listed_open(scratch_path("app"), NULL);

	in_scratch(textf("%s -o app.dwp ?.dwo; rm ?.dwo", packer));
	assert_described(listed_open(scratch_path("app"), NULL));
	assert_same_points(listed_open(scratch_path("app"), NULL), with_dwo_files);
}

static void packages_of_both_versions_are_read(UNUSED_STATE)
{
	check_package("gcc -gdwarf-4", "dwp");
	in_scratch("mv app.dwp first.dwp; rm app");
	check_package("clang -gdwarf-5", "llvm-dwp");
	in_scratch("mv first.dwp app.dwp");
	assert_contains(listed_open(scratch_path("app"), NULL).list->advice, "app.dwp is from another build");
	assert_int_equal(truncate(scratch_path("app.dwp"), 1000), 0);
	assert_contains(listed_open(scratch_path("app"), NULL).list->advice, "app.dwp is cut short or corrupt");
}

static void a_debug_file_is_found_inside_a_chroot(UNUSED_STATE)
{
	const char *app = private_copy_as(fixture_path("names"), "jail/opt/app");

	in_scratch("mkdir -p jail/usr/lib/debug/opt jail/store; objcopy --only-keep-debug jail/opt/app "
	           "jail/store/app.dbg;"
	           "objcopy --strip-all --add-gnu-debuglink=jail/store/app.dbg jail/opt/app;"
	           "ln -s /store/app.dbg jail/usr/lib/debug/opt/app.dbg");
	assert_described(listed_open(app, NULL));
	/* The link stands for /proc/PID/root. */
	in_scratch("rm -r jail/usr; ln -s /store/app.dbg jail/opt/app.dbg; ln -s \"$PWD/jail\" root");
	assert_non_null(listed_open(app, NULL).list->advice);
	assert_described(listed_open(app, &(DebugSearch){.root = scratch_path("root")}));
}

static void remove_section_headers(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	Elf64_Ehdr header;

	assert_int_equal(pread(fd, &header, sizeof header, 0), sizeof header);
	assert_int_equal(ftruncate(fd, (off_t)header.e_shoff), 0);
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	assert_int_equal(pwrite(fd, &header, sizeof header, 0), sizeof header);
	close(fd);
}

static void exports_are_read_without_section_headers(UNUSED_STATE)
{
	/* libc has both kinds of hash table, and versions. The other has GNU's table only. */
	for (const char *const *file = ARGV(loaded_library("libc.so.6"), fixture_path("libversions.so")); *file;
	     file++) {
		const char *path = scratch_path(strrchr(*file, '/') + 1);

		output_of("objcopy", "--strip-all", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", *file, path);
		Listed whole = listed_open(path, NULL);

		remove_section_headers(path);
		assert_contains(output_of("readelf", "-S", path), "no sections");
		Listed bare = listed_open(path, NULL);

		assert_true(whole.list->count > 1);
		assert_int_equal(bare.list->count, whole.list->count);
		for (size_t i = 0; i < whole.list->count; i++) {
			assert_string_equal(bare.list->points[i].spec, whole.list->points[i].spec);
			assert_int_equal(bare.list->points[i].places[0].address, whole.list->points[i].places[0].address);
		}
	}
}

static void assert_fragment_of(const char *path, const char *fragment, const char *function)
{
	Listed listed = listed_open(path, NULL);
	g_autoptr(GArray) frames = frames_at(listed.module, address_of_symbol(path, fragment));

	assert_string_equal(g_array_index(frames, SourceFrame, frames->len - 1).function, function);
	assert_string_equal(listed_names(listed, textf("%s*", function)), function);
	assert_int_equal(listed_one(listed, function)->place_count, 1);
	assert_int_equal(listed_one(listed, function)->places[0].address, address_of_symbol(path, function));
}

#define CHOOSER                                                                                              \
	"volatile int seen;\n"                                                                                   \
	"__attribute__((noinline)) int choose(int n) { if (n > 5) { seen = n; seen = 2; } return seen; }\n"      \
	"int main(int count, char **words) { return choose(count); }\n"

static void block_sections_are_named_after_their_function(UNUSED_STATE)
{
	scratch_write("app.c", CHOOSER);
	in_scratch(
		"clang --target=x86_64-linux-gnu -O2 -g -fbasic-block-sections=all -nostdlib -fuse-ld=lld -e main "
		"app.c -o app");
	assert_fragment_of(scratch_path("app"), "choose.__part.1", "choose");
}

static void debug_information_that_bolt_left_stale_is_not_used(UNUSED_STATE)
{
	const char *bolt = "\"$(ls /usr/bin/llvm-bolt-[0-9]* | tail -n 1)\" app -reorder-blocks=reverse";

	scratch_write("app.c", CHOOSER);
	in_scratch(
		textf("gcc -O2 -gdwarf-4 -no-pie -Wl,--emit-relocs,--build-id=none app.c -o app;"
	          "objcopy --only-keep-debug app app.dbg; objcopy --add-gnu-debuglink=app.dbg app; %1$s -o stale;"
	          "%1$s -update-debug-sections -o updated",
	          bolt));
	Listed stale = listed_open(scratch_path("stale"), NULL);

	assert_contains(stale.list->advice, "run BOLT with -update-debug-sections");
	assert_null(listed_one(stale, "choose")->signature);
	assert_int_equal(listed_one(stale, "choose")->places[0].address,
	                 address_of_symbol(scratch_path("stale"), "choose"));
	assert_string_equal(listed_one(listed_open(scratch_path("updated"), NULL), "choose")->signature,
	                    "int choose(int n)");
}

static void clones_of_c_functions_are_found_in_a_go_program(UNUSED_STATE)
{
	const char *path = fixture_path("cgo_clone");
	const Point *point = listed_one(listed_open(path, NULL), "scale");

	assert_int_equal(point->place_count, 1);
	assert_int_equal(point->places[0].kind, PLACE_CLONE);
	assert_int_equal(point->places[0].address,
	                 address_of_symbol(path, text_match(output_of("nm", path), " (scale\\.constprop\\S+)$")));
	/* This is no copy of `main.init`. */
	assert_string_equal(listed_one(listed_open(path, NULL), "main.init.0")->name, "main.init.0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(zstd_sections_are_read),
		TEST(a_standard_supplement_is_read_and_checked),
		TEST(packages_of_both_versions_are_read),
		TEST(a_debug_file_is_found_inside_a_chroot),
		TEST(exports_are_read_without_section_headers),
		TEST(block_sections_are_named_after_their_function),
		TEST(debug_information_that_bolt_left_stale_is_not_used),
		TEST(clones_of_c_functions_are_found_in_a_go_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
