/*
 * Serves /metrics and /debug/pprof/ from the engine's snapshots. It runs in its caller's loop and never
 * blocks, and the engine has a thread of its own, so no client can hold tracing up.
 */
#pragma once

#include "engine/engine.h"

#define SERVER_CONNECTIONS_MAX 32
#define SERVER_REQUEST_BYTES (16 * 1024)

typedef struct Server Server;

/* Takes over the listening socket. */
Server *server_new(int socket, Engine *engine, GError **error);
void server_free(Server *server);

/* For poll(): readable when there is work, which there also is after so many milliseconds (-1: never). */
int server_fd(const Server *server);
int server_wait_ms(const Server *server);
/* Call then, and with each new snapshot. */
void server_run(Server *server, Snapshot *latest);
