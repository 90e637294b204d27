#include "tests/support/toolchain.h"

#include "tests/support/files.h"
#include "tests/support/scope.h"

#include <sys/wait.h>

#define UNAVAILABLE 77

const char *downloaded_folder(const char *script, const char *name)
{
	/* A Child would have a cache folder of its own, and too little time for a download. */
	char *folder = NULL;
	int status = 0;
	GError *error = NULL;
	g_spawn_sync(NULL, (char **)ARGV(source_path(script), name), NULL, G_SPAWN_DEFAULT, NULL, NULL, &folder,
	             NULL, &status, &error);
	assert_no_error(error);
	keep(folder, g_free);
	if (WIFEXITED(status) && WEXITSTATUS(status) == UNAVAILABLE)
		skip();
	if (status != 0)
		fail_test("cannot unpack %s", name);
	return g_strchomp(folder);
}

const char *toolchain_command(const char *toolchain, const char *command)
{
	return textf("%s/bin/%s", downloaded_folder("tests/matrix/toolchain", toolchain), command);
}
