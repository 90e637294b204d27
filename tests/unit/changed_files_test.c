#include "engine/target/images.h"
#include "tests/support/support.h"
#include "tests/unit/points.h"

#include <sys/stat.h>
#include <unistd.h>

/* Small files are copied whole and large ones in parts. Padding makes any fixture a large one. */
static const off_t SIZES[] = {200 << 10, 8 << 20};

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_new_contents_are_a_change),
		TEST(an_overwritten_file_is_a_new_image),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
