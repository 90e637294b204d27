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

static const char *write_map(const Child *child, int mode, const char *text)
{
	const char *path = keep((char *)textf("/tmp/perf-%d.map", child_pid(child)), remove_file);
	int fd = open(path, O_WRONLY | mode | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(dprintf(fd, "%s", text), strlen(text));
	close(fd);
	return path;
}

static JitNames *names_new(const Child *child)
{
	JitNames *names = keep(jit_names_new(), (GDestroyNotify)jit_names_free);

	assert_true(jit_names_notice(names, (uint32_t)child_pid(child)));
	return names;
}

/* Of the code that runs there now. */
static const char *name_at(const JitNames *names, uint32_t pid, uint64_t address)
{
	return jit_names_find(names, pid, address, jit_names_reading(names)).name;
}

static void assert_never_named(CodeName found)
{
	assert_null(found.name);
	assert_true(found.is_final);
}

static void later_lines_replace_earlier_ones_and_outlast_the_process(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	uint32_t pid = (uint32_t)child_pid(child);

	write_map(child, O_APPEND, "1000 100 JS:*first a.js:1\r\nnonsense\n0x2000 0x10 second\n1080 10 thi");

	JitNames *names = names_new(child);

	assert_string_equal(name_at(names, pid, 0x10ff), "JS:*first a.js:1");
	assert_string_equal(name_at(names, pid, 0x1080), "JS:*first a.js:1");
	assert_null(name_at(names, pid, 0x1100));
	assert_int_equal(unlink(write_map(child, O_APPEND, "rd\x1b\n")), 0);
	fixture_finish(child);
	assert_true(jit_names_read(names));
	assert_string_equal(name_at(names, pid, 0x1080), "third\\x1b");
	assert_null(name_at(names, pid, 0x1000));
	assert_string_equal(name_at(names, pid, 0x2000), "second");
}

static void a_map_that_is_older_than_the_process_is_ignored(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	struct timespec earlier = {.tv_sec = time(NULL) - 3600};

	assert_int_equal(utimensat(AT_FDCWD, write_map(child, O_APPEND, "1000 100 stale\n"),
	                           (struct timespec[]){earlier, earlier}, 0),
	                 0);
	assert_null(name_at(names_new(child), (uint32_t)child_pid(child), 0x1000));
}

static void later_code_lends_no_name_to_what_ran_before(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	uint32_t pid = (uint32_t)child_pid(child);
	JitNames *names = names_new(child);

	assert_false(jit_names_read(names));
	assert_false(jit_names_find(names, pid, 0x1000, 0).is_final);
	write_map(child, O_APPEND, "1000 100 only\n2000 100 old\n2000 10 new\n2080 10 newer\n");
	assert_true(jit_names_read(names));
	assert_string_equal(jit_names_find(names, pid, 0x1000, 0).name, "only");
	assert_never_named(jit_names_find(names, pid, 0x2000, 1));
	assert_never_named(jit_names_find(names, pid, 0x2080, 1));
	assert_string_equal(name_at(names, pid, 0x2080), "newer");
}

static void a_map_that_is_written_afresh_replaces_the_former(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	uint32_t pid = (uint32_t)child_pid(child);
	JitNames *names = names_new(child);

	write_map(child, O_TRUNC, "1000 100 kept\n2000 100 freed\n3000 100 old\n");
	assert_true(jit_names_read(names));
	write_map(child, O_TRUNC, "1000 100 kept\n3000 100 new\n4000 100 compiled since\n");
	assert_true(jit_names_read(names));
	assert_string_equal(jit_names_find(names, pid, 0x1000, 0).name, "kept");
	assert_null(name_at(names, pid, 0x2000));
	assert_never_named(jit_names_find(names, pid, 0x3000, 1));
	assert_never_named(jit_names_find(names, pid, 0x4000, 0));
	assert_string_equal(jit_names_find(names, pid, 0x4000, 1).name, "compiled since");
}

static void the_end_of_an_endless_line_is_not_taken_for_a_line(UNUSED_STATE)
{
	Child *child = fixture_start("names");
	uint32_t pid = (uint32_t)child_pid(child);

	write_map(child, O_APPEND, textf("%*s1000 100 forged\n2000 100 real\n", 1 << 16, "x"));

	JitNames *names = names_new(child);

	assert_null(name_at(names, pid, 0x1000));
	assert_string_equal(name_at(names, pid, 0x2000), "real");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(later_lines_replace_earlier_ones_and_outlast_the_process),
		TEST(a_map_that_is_older_than_the_process_is_ignored),
		TEST(later_code_lends_no_name_to_what_ran_before),
		TEST(a_map_that_is_written_afresh_replaces_the_former),
		TEST(the_end_of_an_endless_line_is_not_taken_for_a_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
