#include "engine/stacks/jit_names.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_file(void *path)
{
	unlink(path);
}

static const char *append_to_map(const Child *child, const char *text)
{
	const char *path = keep((char *)textf("/tmp/perf-%d.map", child_pid(child)), remove_file);
	int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(dprintf(fd, "%s", text), strlen(text));
	close(fd);
	return path;
}

static JitNames *names_new(void)
{
	return keep(jit_names_new(), (GDestroyNotify)jit_names_free);
}

static void later_lines_replace_earlier_ones_and_outlast_the_process(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	uint32_t pid = (uint32_t)child_pid(child);
	JitNames *names = names_new();

	append_to_map(child, "1000 100 JS:*first a.js:1\r\nnonsense\n0x2000 0x10 second\n1080 10 thi");
	assert_string_equal(jit_names_find(names, pid, 0x10ff), "JS:*first a.js:1");
	assert_string_equal(jit_names_find(names, pid, 0x1080), "JS:*first a.js:1");
	assert_null(jit_names_find(names, pid, 0x1100));
	assert_int_equal(unlink(append_to_map(child, "rd\x1b\n")), 0);
	fixture_finish(child);
	assert_string_equal(jit_names_find(names, pid, 0x1080), "third\\x1b");
	assert_null(jit_names_find(names, pid, 0x1000));
	assert_string_equal(jit_names_find(names, pid, 0x2000), "second");
}

static void a_map_that_is_older_than_the_process_is_ignored(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	struct timespec earlier = {.tv_sec = time(NULL) - 3600};

	assert_int_equal(utimensat(AT_FDCWD, append_to_map(child, "1000 100 stale\n"),
	                           (struct timespec[]){earlier, earlier}, 0),
	                 0);
	assert_null(jit_names_find(names_new(), (uint32_t)child_pid(child), 0x1000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(later_lines_replace_earlier_ones_and_outlast_the_process),
		TEST(a_map_that_is_older_than_the_process_is_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
