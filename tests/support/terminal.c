#include "tests/support/terminal.h"

#include "tests/support/files.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct Terminal {
	const char *socket;
	Child *server;
	int command; /* a pidfd */
};

static const char configuration[] = "set -g status off\n"
									"set -g remain-on-exit on\n"
									"set -gq remain-on-exit-format ''\n"
									"set -g default-shell /bin/sh\n"
									"set -g default-terminal tmux-256color\n"
									"set -s escape-time 0\n";

static void terminal_free(void *data)
{
	Terminal *terminal = data;
	if (terminal->command >= 0) {
		syscall(SYS_pidfd_send_signal, terminal->command, SIGKILL, NULL, 0);
		close(terminal->command);
	}
	g_free(terminal);
}

Terminal *terminal_start(int columns, int rows, const char *const *argv)
{
	static unsigned serial;
	const char *socket = scratch_path(textf("tmux-%u", ++serial));
	Child *server =
		child_start(ARGV("tmux", "-D", "-u", "-S", socket, "-f", scratch_write("tmux.conf", configuration)),
	                &(ChildOptions){.environment = ARGV("LANG=C.UTF-8", "LC_ALL", "LC_CTYPE", "NO_COLOR",
	                                                    "TMUX", "LINES", "COLUMNS")});
	WAIT_UNTIL(child_wait(child_run(ARGV("tmux", "-N", "-S", socket, "show", "-g", "status"), NULL)) == 0);

	Terminal *terminal = keep(g_memdup2(&(Terminal){socket, server, -1}, sizeof(Terminal)), terminal_free);
	/* tmux hands a lone argument to a shell; `env` makes sure that there are two. */
	terminal_tmux_argv(terminal, argv_join(ARGV("new-session", "-d", "-x", textf("%d", columns), "-y",
	                                            textf("%d", rows), "env"),
	                                       argv));
	terminal->command = (int)syscall(SYS_pidfd_open, terminal_pid(terminal), 0);
	return terminal;
}

const char *terminal_tmux_argv(Terminal *terminal, const char *const *arguments)
{
	return command_output(argv_join(ARGV("tmux", "-N", "-u", "-S", terminal->socket), arguments));
}

const char *terminal_format(Terminal *terminal, const char *format)
{
	return g_strchomp((char *)terminal_tmux(terminal, "display-message", "-p", format));
}

pid_t terminal_pid(Terminal *terminal)
{
	return (pid_t)g_ascii_strtoll(terminal_format(terminal, "#{pane_pid}"), NULL, 10);
}

void terminal_type(Terminal *terminal, const char *text)
{
	terminal_tmux(terminal, "load-buffer", scratch_write("typed", text), ";", "paste-buffer", "-d", "-r");
}

void terminal_resize(Terminal *terminal, int columns, int rows)
{
	terminal_tmux(terminal, "resize-window", "-x", textf("%d", columns), "-y", textf("%d", rows));
}

const char *terminal_screen(Terminal *terminal)
{
	return terminal_tmux(terminal, "capture-pane", "-p");
}

const char *terminal_styled_screen(Terminal *terminal)
{
	return terminal_tmux(terminal, "capture-pane", "-p", "-e");
}

static const char *wait_for_screen(Terminal *terminal, const char *pattern, bool wanted)
{
	for (int64_t deadline = wait_deadline();;) {
		const char *screen = terminal_screen(terminal);
		if ((text_match(screen, pattern) != NULL) == wanted)
			return screen;
		if (!wait_more(deadline))
			fail_test("the screen %s /%s/:\n%s", wanted ? "never showed" : "still shows", pattern, screen);
	}
}

const char *terminal_wait_for(Terminal *terminal, const char *pattern)
{
	return wait_for_screen(terminal, pattern, true);
}

const char *terminal_wait_until_gone(Terminal *terminal, const char *pattern)
{
	return wait_for_screen(terminal, pattern, false);
}

int terminal_wait_exit(Terminal *terminal)
{
	for (int64_t deadline = wait_deadline();;) {
		/* tmux 3.3 can miss this signal while it updates utmp, and then never reaps the command. */
		child_signal(terminal->server, SIGCHLD);
		const char *end = terminal_format(terminal, "#{pane_dead_status}:#{pane_dead_signal}");
		if (strcmp(end, ":") != 0)
			return (int)(*end == ':' ? 128 + g_ascii_strtoll(end + 1, NULL, 10)
			                         : g_ascii_strtoll(end, NULL, 10));
		if (!wait_more(deadline))
			fail_test("the command did not end:\n%s", terminal_screen(terminal));
	}
}
