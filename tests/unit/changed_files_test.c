#include "engine/target/images.h"
#include "symbols/catalogue/catalogue.h"
#include "symbols/functions/frames.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <sys/stat.h>
#include <unistd.h>

/* Small files are copied whole and large ones in parts. Padding makes any fixture a large one. */
static const off_t SIZES[] = {200 << 10, 20 << 20};

static const char *padded_copy(const char *fixture, const char *name, off_t size)
{
	const char *path = private_copy_as(fixture_path(fixture), textf("%jd/%s", (intmax_t)size, name));

	assert_int_equal(truncate(path, size), 0);
	output_of("touch", "-d", "2020-01-01", path);
	return path;
}

static Module *opened(const char *path)
{
	return keep(module_open(path, NULL, NULL), (GDestroyNotify)module_close);
}

static void only_new_contents_are_a_change(UNUSED_STATE)
{
	for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
		const char *path = padded_copy("names", "app", SIZES[i]);
		const char *other = padded_copy("names-other", "other", SIZES[i]);
		const char *second_name = textf("%s.link", path);
		Module *module = opened(path);

		assert_int_equal(chmod(path, 0700), 0);
		assert_int_equal(link(path, second_name), 0);
		assert_int_equal(unlink(path), 0);
		assert_false(module_has_changed(module));
		/* The size and the modification time stay as they were. */
		output_of("cp", "-p", other, second_name);
		assert_true(module_has_changed(module));
	}
}

static void an_overwritten_file_is_a_new_image(UNUSED_STATE)
{
	Images *images = keep(images_new(NULL, NULL, NULL, NULL), (GDestroyNotify)images_free);
	const char *path = private_copy(fixture_path("names"));
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	MappedCode code = {.device = status.st_dev, .inode = status.st_ino, .path = (char *)path};
	Image *first = images_open(images, path, NULL);

	assert_int_equal(chmod(path, 0700), 0);
	assert_ptr_equal(images_open_mapped(images, getpid(), &code), first);
	output_of("cp", fixture_path("names-other"), path);
	Image *second = images_open_mapped(images, getpid(), &code);

	assert_non_null(second);
	assert_ptr_not_equal(second, first);
	assert_ptr_equal(images_open(images, path, NULL), second);
}

static SourceFrame frame_at(Module *module, uint64_t address)
{
	GArray *frames = keep(frames_at(module, address), (GDestroyNotify)g_array_unref);

	return g_array_index(frames, SourceFrame, frames->len - 1);
}

/* Every function keeps its name. Its line is right, or unknown where the file was too large to be kept. */
static void assert_names_outlast(Module *module, bool has_lines)
{
	Listed original = listed_fixture("names");
	Module *second = keep(module_reopen(module, NULL), (GDestroyNotify)module_close);
	Listed listed = {second, keep(catalogue_read_details(second, NULL), (GDestroyNotify)point_list_unref)};

	for (const char *const *name = ARGV("main", "nothing"); *name; name++) {
		uint64_t address = address_of_symbol(fixture_path("names"), *name);

		assert_string_equal(frame_at(module, address).function, *name);
		assert_int_equal(frame_at(module, address).line,
		                 has_lines ? frame_at(original.module, address).line : 0);
		assert_int_equal(listed_one(listed, *name)->places[0].address, address);
	}
	assert_int_equal(listed.list->advice == NULL, has_lines);
}

static void spoil(const char *path, bool by_truncation)
{
	if (by_truncation)
		assert_int_equal(truncate(path, 0), 0);
	else
		output_of("cp", fixture_path("names-other"), path);
}

static void names_outlast_truncation_and_overwriting(UNUSED_STATE)
{
	for (size_t i = 0; i < 8; i++) {
		bool is_large = i & 1, was_read = i & 2;
		const char *path = padded_copy("names", textf("app%zu", i), SIZES[is_large]);
		Module *module = opened(path);

		if (was_read)
			frame_at(module, address_of_symbol(path, "main"));
		spoil(path, i & 4);
		assert_names_outlast(module, !is_large);
	}
}

static void names_outlast_the_debug_file(UNUSED_STATE)
{
	for (size_t i = 0; i < 6; i++) {
		bool is_large = i & 1, is_removed = i & 4;
		const char *path = scratch_path(textf("app%zu", i)), *debug = textf("%s.debug", path);

		output_of("strip", "-o", path, fixture_path("names"));
		output_of("objcopy", "--only-keep-debug", fixture_path("names"), debug);
		assert_int_equal(truncate(debug, SIZES[is_large]), 0);
		Module *module = opened(path);

		module_hold_files(module);
		if (is_removed)
			assert_int_equal(unlink(debug), 0);
		else
			spoil(debug, i & 2);
		assert_names_outlast(module, is_removed || !is_large);
	}
}

static void a_read_past_the_new_end_gives_zeros(UNUSED_STATE)
{
	const char *path = private_copy(loaded_library("libc.so.6"));
	Module *module = opened(path);
	uint64_t address;
	size_t available;

	assert_true(module_find_function(module, "malloc", true, &address, NULL));
	const volatile uint8_t *code = module_bytes(module, address, &available);

	assert_int_not_equal(*code, 0);
	assert_int_equal(truncate(path, 0), 0);
	assert_int_equal(*code, 0);
	assert_string_equal(frame_at(module, address).function, "malloc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_new_contents_are_a_change),           TEST(an_overwritten_file_is_a_new_image),
		TEST(names_outlast_truncation_and_overwriting), TEST(names_outlast_the_debug_file),
		TEST(a_read_past_the_new_end_gives_zeros),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
