#include "tests/support/recipe.h"

#include "tests/support/files.h"

Child *recipe_start(const char *heading, pid_t pid)
{
	const char *pattern = textf("^## \\Q%s\\E\\n[^`]*(?:`[^`]+`[^`]*)*?```sh\\n([^`]+)```", heading);
	const char *commands = text_match(file_text(source_path("docs/recipes.md")), pattern);
	const char *folder = keep(g_path_get_dirname(probetop_path()), g_free);

	if (!commands)
		fail_test("there is no recipe called \"%s\"", heading);

	ChildOptions options = {
		.environment = ARGV(textf("PATH=%s:%s", folder, g_getenv("PATH")), textf("PID=%d", pid)),
		.directory = scratch_path("."),
	};
	Child *shell = child_start(ARGV("sh", "-ec", commands), &options);

	child_close_input(shell);
	return shell;
}

const char *recipe_output(const char *heading, pid_t pid)
{
	Child *shell = recipe_start(heading, pid);

	child_succeed(shell);
	return child_out(shell);
}
