#include "tests/bench/bench.h"

#include <poll.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAUSE_MS 100
#define END_OF_REDRAW_MS 5
#define LEAVE_ALTERNATE_SCREEN "\033[?1049l"

struct Pty {
	pid_t pid;
	int fd;
	GString *output;
	double sent_ms;
	double received_ms;
};

static void pty_free(void *data)
{
	Pty *pty = data;
	kill(pty->pid, SIGKILL);
	close(pty->fd);
	waitpid(pty->pid, NULL, 0);
	g_string_free(pty->output, true);
	g_free(pty);
}

Pty *pty_start(const char *const *argv)
{
	const char *home = scratch_path("");
	const char *config = child_config_home();
	Pty pty = {.output = g_string_new(NULL), .sent_ms = now_ms()};
	pty.pid = forkpty(&pty.fd, NULL, NULL, &(struct winsize){.ws_row = 45, .ws_col = 160});
	assert_true(pty.pid >= 0);
	if (pty.pid == 0) {
		setenv("TERM", "xterm-256color", true);
		setenv("LC_ALL", "C.UTF-8", true);
		setenv("XDG_CONFIG_HOME", config, true);
		setenv("XDG_STATE_HOME", home, true);
		execvp(argv[0], (char *const *)argv);
		_exit(127);
	}
	return keep(g_memdup2(&pty, sizeof pty), pty_free);
}

pid_t pty_pid(const Pty *pty)
{
	return pty->pid;
}

static bool receive(Pty *pty, int patience_ms)
{
	if (poll(&(struct pollfd){.fd = pty->fd, .events = POLLIN}, 1, patience_ms) != 1)
		return false;
	char bytes[1 << 16];
	ssize_t length = read(pty->fd, bytes, sizeof bytes);
	if (length <= 0)
		fail_test("the program ended:\n%s", (char *)keep(g_strescape(pty->output->str, NULL), g_free));
	pty->received_ms = now_ms();
	g_string_append_len(pty->output, bytes, length);
	return true;
}

void pty_send(Pty *pty, const char *keys)
{
	g_string_truncate(pty->output, 0);
	pty->sent_ms = now_ms();
	assert_int_equal(write(pty->fd, keys, strlen(keys)), strlen(keys));
}

double pty_wait_for(Pty *pty, const char *text)
{
	for (int64_t deadline = wait_deadline(); !strstr(pty->output->str, text); receive(pty, PAUSE_MS))
		if (g_get_monotonic_time() > deadline)
			fail_test("never saw \"%s\" in:\n%s", text,
			          (char *)keep(g_strescape(pty->output->str, NULL), g_free));
	return pty->received_ms - pty->sent_ms;
}

void pty_settle(Pty *pty)
{
	for (int64_t deadline = wait_deadline(); receive(pty, PAUSE_MS);)
		assert_true(g_get_monotonic_time() < deadline);
}

double pty_time_key(Pty *pty, const char *key)
{
	while (receive(pty, END_OF_REDRAW_MS))
		continue;
	pty_send(pty, key);
	pty_wait_for(pty, "\033");
	while (receive(pty, END_OF_REDRAW_MS))
		continue;
	return pty->received_ms - pty->sent_ms;
}

double pty_time_quit(Pty *pty)
{
	pty_send(pty, "q");
	return pty_wait_for(pty, LEAVE_ALTERNATE_SCREEN);
}

void pty_drain_for(Pty *pty, double milliseconds)
{
	for (double end = now_ms() + milliseconds; now_ms() < end;)
		receive(pty, (int)MIN(PAUSE_MS, end - now_ms() + 1));
}

double time_to_find(const char *binary, const char *search, const char *text)
{
	Samples times = {0};
	for (int round = 0; round < 3; round++) {
		double start = now_ms();
		Pty *pty = pty_start(ARGV(probetop_path(), binary));
		pty_wait_for(pty, "quit");
		pty_send(pty, textf("/%s\r", search));
		pty_wait_for(pty, text);
		samples_add(&times, now_ms() - start);
		kill(pty->pid, SIGKILL);
	}
	return median(&times);
}
