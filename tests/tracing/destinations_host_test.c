/* Where reports and sessions are written, above all under sudo. Every file is in the test's own folder. */
#include "engine/system/destination.h"
#include "tests/support/support.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const OPTIONS[] = {"-o", "--save"};

static const char *folder(const char *name, uid_t owner, mode_t mode)
{
	const char *path = scratch_path(name);

	assert_true(mkdir(path, 0700) == 0 && chown(path, owner, owner) == 0 && chmod(path, mode) == 0);
	return path;
}

static const char *link_of(uid_t owner, const char *name, const char *target)
{
	assert_true(symlink(target, scratch_path(name)) == 0 && lchown(scratch_path(name), owner, owner) == 0);
	return scratch_path(name);
}

static Child *write_under_sudo(const char *option, const char *path)
{
	const char *session = source_path("tests/fixtures/sessions/version-1.json");

	return child_run(ARGV(probetop_path(), "--view", session, "-f", "json", option, path),
	                 &(ChildOptions){.environment = ARGV("SUDO_UID=65534", "SUDO_GID=65534")});
}

static void assert_refused(const char *option, const char *path)
{
	Child *probetop = write_under_sudo(option, path);

	assert_int_equal(child_wait(probetop), 1);
	assert_contains(child_err(probetop), "the user who ran sudo may not write there");
}

static uid_t owner_of_report(const char *path)
{
	struct stat status;

	assert_contains(file_text(path), "\"probes\"");
	assert_int_equal(stat(path, &status), 0);
	return status.st_uid;
}

static void a_users_link_leads_nowhere_that_they_cannot_write(UNUSED_STATE)
{
	const char *closed = folder("closed", 0, 0755);
	const char *precious = scratch_write("closed/precious", "kept");

	folder("home", NOBODY, 0755);
	folder("tmp", 0, 01777);

	const char *const paths[] = {
		link_of(NOBODY, "home/file", precious),
		link_of(NOBODY, "home/dangling", "../closed/new"),
		textf("%s/new", link_of(NOBODY, "home/folder", closed)),
		scratch_path("home/folder/precious"),
		link_of(NOBODY, "tmp/file", precious),
		link_of(0, "home/moved", precious),
		link_of(0, "closed/onwards", "../home/file"),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(paths); j++)
			assert_refused(OPTIONS[i], paths[j]);
	assert_string_equal(file_text(precious), "kept");
	assert_string_equal(output_of("ls", "-A", closed), "onwards\nprecious\n");
}

static void a_second_name_for_roots_file_is_not_written_through(UNUSED_STATE)
{
	folder("closed", 0, 0755);
	folder("home", NOBODY, 0755);
	folder("tmp", 0, 01777);

	const char *precious = scratch_write("closed/precious", "kept");

	assert_true(link(precious, scratch_path("home/hard")) == 0 &&
	            link(precious, scratch_path("tmp/hard")) == 0);
	assert_refused("-o", scratch_path("home/hard"));
	assert_refused("-o", scratch_path("tmp/hard"));
	child_succeed(write_under_sudo("--save", scratch_path("home/hard")));
	assert_string_equal(file_text(precious), "kept");
}

static void the_users_links_work_among_their_own_files(UNUSED_STATE)
{
	folder("home", NOBODY, 0700);
	for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
		const char *path = link_of(NOBODY, textf("home/link%zu", i), textf("file%zu", i));

		child_succeed(write_under_sudo(OPTIONS[i], path));
		child_succeed(write_under_sudo(OPTIONS[i], path));
		assert_int_equal(owner_of_report(scratch_path(textf("home/file%zu", i))), NOBODY);
	}
	assert_string_equal(output_of("ls", "-A", scratch_path("home")), "file0\nfile1\nlink0\nlink1\n");
}

static void root_still_writes_to_its_own_places(UNUSED_STATE)
{
	folder("closed", 0, 0700);
	folder("tmp", 0, 01777);
	link_of(0, "closed/here", ".");
	for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++) {
		const char *const paths[] = {textf("%s/here/new%zu", scratch_path("closed"), i),
		                             scratch_write(textf("closed/old%zu", i), ""),
		                             scratch_write(textf("tmp/old%zu", i), "")};

		for (size_t j = 0; j < G_N_ELEMENTS(paths); j++) {
			child_succeed(write_under_sudo(OPTIONS[i], paths[j]));
			assert_int_equal(owner_of_report(paths[j]), i ? NOBODY : 0);
		}
	}
	assert_contains(child_out(write_under_sudo("-o", "/dev/stdout")), "\"probes\"");
}

static void die_halfway(FILE *file, G_GNUC_UNUSED const void *data)
{
	fputs("half", file);
	fflush(file);
	raise(SIGKILL);
}

static void a_kill_while_saving_leaves_only_the_old_file(UNUSED_STATE)
{
	const char *path = scratch_write("saves/session", "old");
	pid_t saver = fork();
	int status;

	if (saver == 0)
		_exit(destination_replace(path, die_halfway, NULL));
	assert_true(waitpid(saver, &status, 0) == saver && WIFSIGNALED(status));
	assert_string_equal(output_of("ls", "-A", scratch_path("saves")), "session\n");
	assert_string_equal(file_text(path), "old");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_users_link_leads_nowhere_that_they_cannot_write),
		TEST(a_second_name_for_roots_file_is_not_written_through),
		TEST(the_users_links_work_among_their_own_files),
		TEST(root_still_writes_to_its_own_places),
		TEST(a_kill_while_saving_leaves_only_the_old_file),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
