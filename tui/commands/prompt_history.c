#include "tui/commands/prompt_history.h"

#include "engine/system/user.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <readline/history.h>

#define LINES_KEPT 500

static char *history_path;

void prompt_history_load(void)
{
	history_path = g_build_filename(user_invoking()->state_directory, "history", NULL);
	user_files_begin();
	if (g_file_test(history_path, G_FILE_TEST_IS_REGULAR) && read_history(history_path) == 0 &&
	    history_length > 2 * LINES_KEPT)
		history_truncate_file(history_path, LINES_KEPT);
	user_files_end();
}

/* Line by line, so that a crash loses nothing and two consoles add up. Failing to is not worth a message. */
static void append_to_file(const char *line)
{
	user_files_begin();
	g_mkdir_with_parents(user_invoking()->state_directory, 0700);
	int fd = open(history_path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
	user_files_end();
	if (fd >= 0) {
		dprintf(fd, "%s\n", line);
		close(fd);
	}
}

void prompt_history_remember(const char *line)
{
	const HIST_ENTRY *last = history_get(history_base + history_length - 1);
	if (!*line || (last && g_str_equal(last->line, line)))
		return;
	add_history(line);
	if (history_path)
		append_to_file(line);
}
