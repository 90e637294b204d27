#include "engine/launch/relay.h"

#include "engine/launch/inheritance.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define BACKLOG_BYTES (2 * 1024 * 1024)
#define TERMINAL_FD STDIN_FILENO
#define SOCKET_FD STDOUT_FILENO

/* The text that probetop has yet to take. It is static, since the child of a threaded process may not
 * allocate. */
static struct {
	char text[BACKLOG_BYTES];
	size_t length;
	size_t column;
	uint64_t lines_dropped;
} backlog;

static void remove_oldest(size_t length)
{
	backlog.length -= length;
	memmove(backlog.text, backlog.text + length, backlog.length);
}

static void drop_older_half(void)
{
	size_t end = 0;

	while (end < BACKLOG_BYTES / 2 || backlog.text[end - 1] != '\n')
		backlog.lines_dropped += backlog.text[end++] == '\n';
	remove_oldest(end);
}

/* False at the end of the output. */
static bool read_terminal(void)
{
	char bytes[4096];
	ssize_t length = TEMP_FAILURE_RETRY(read(TERMINAL_FD, bytes, sizeof bytes));

	if (backlog.length + sizeof bytes > BACKLOG_BYTES)
		drop_older_half();
	for (ssize_t i = 0; i < length; i++) {
		backlog.column = bytes[i] == '\n' ? 0 : backlog.column + 1;
		if (backlog.column <= RELAY_LINE_BYTES + 1)
			backlog.text[backlog.length++] = bytes[i];
	}
	return length > 0;
}

static void send_oldest(void)
{
	RelayPacket packet;
	size_t length = MIN(backlog.length, sizeof packet.text);

	packet.lines_dropped = backlog.lines_dropped;
	memcpy(packet.text, backlog.text, length);
	if (send(SOCKET_FD, &packet, offsetof(RelayPacket, text) + length, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return;
	backlog.lines_dropped = 0;
	remove_oldest(length);
}

/* For a command that outlives probetop. An exec lets go of probetop's memory and kernel tables. */
G_GNUC_NORETURN static void discard_the_rest(void)
{
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	execve("/bin/cat", (char *[]){"cat", NULL}, (char *[]){NULL});
	_exit(1);
}

void relay_run(int terminal, int socket)
{
	/* Out of reach of what is meant for probetop: its job's Ctrl-Z, and signals that are sent by name. */
	setsid();
	prctl(PR_SET_NAME, "output-relay");
	dup2(terminal, TERMINAL_FD);
	dup2(socket, SOCKET_FD);
	closefrom(SOCKET_FD + 1);
	inheritance_restore_signals();
	send_oldest();

	for (bool is_open = true; is_open || backlog.length;) {
		struct pollfd ends[] = {
			[TERMINAL_FD] = {.fd = is_open ? TERMINAL_FD : -1, .events = POLLIN},
			[SOCKET_FD] = {.fd = SOCKET_FD, .events = backlog.length ? POLLOUT : 0},
		};

		poll(ends, G_N_ELEMENTS(ends), -1);
		if (ends[SOCKET_FD].revents & (POLLHUP | POLLERR))
			discard_the_rest();
		if (ends[SOCKET_FD].revents)
			send_oldest();
		if (ends[TERMINAL_FD].revents)
			is_open = read_terminal();
	}
	_exit(0);
}
