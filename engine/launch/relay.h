/*
 * A process that reads a launched command's terminal and passes the text on to probetop. It never waits for
 * probetop, so the command can print while probetop is stopped, busy or gone. Lines for which it has no room
 * are dropped and counted, and what is printed after probetop has gone is discarded.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Of a longer line, one byte more than this is passed on, to show that it was cut. */
#define RELAY_LINE_BYTES 4096

/* One message on the socket; it ends with its text. */
typedef struct {
	uint64_t lines_dropped; /* just before this text. The first of them may have begun in earlier packets. */
	char text[32 * 1024];
} RelayPacket;

/*
 * Call in a forked child, with a SOCK_SEQPACKET socket. An empty packet says that it has closed all other
 * descriptors. It exits once nothing can write to the terminal.
 */
G_GNUC_NORETURN void relay_run(int terminal, int socket);
