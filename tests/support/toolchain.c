#include "tests/support/toolchain.h"

#include "tests/support/files.h"
#include "tests/support/scope.h"

#include <sys/wait.h>

#define UNAVAILABLE 77

const char *toolchain_command(const char *toolchain, const char *command)
{
	/* A Child would have a cache folder of its own, and too little time for a download. */
	char *folder = NULL;
	int status = 0;
	GError *error = NULL;
	g_spawn_sync(NULL, (char **)ARGV(source_path("tests/matrix/toolchain"), toolchain), NULL, G_SPAWN_DEFAULT,
	             NULL, NULL, &folder, NULL, &status, &error);
	assert_no_error(error);
	keep(folder, g_free);
	if (WIFEXITED(status) && WEXITSTATUS(status) == UNAVAILABLE)
		skip();
	if (status != 0)
		fail_test("cannot unpack %s", toolchain);
	return textf("%s/bin/%s", g_strchomp(folder), command);
}
