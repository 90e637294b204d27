/* The distribution's redis-server, as a private copy on 127.0.0.1. */
#pragma once

#include "tests/support/child.h"

typedef struct {
	Child *server;
	const char *path;
	const char *port;
} Redis;

/* A TCP port of 127.0.0.1 that was free a moment ago. */
const char *free_port(void);

Redis redis_start(void);
#define redis_cli(redis, ...) output_of("redis-cli", "-h", "127.0.0.1", "-p", (redis).port, __VA_ARGS__)
/* Starts redis-benchmark with tests such as "get,set", each for this many requests. */
Child *redis_load(Redis redis, const char *tests, int requests);
/* How often the server says that it ran a command. */
int64_t redis_calls(Redis redis, const char *command);
