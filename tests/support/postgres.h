/* The distribution's PostgreSQL, as a private copy on 127.0.0.1 that an unprivileged user runs. */
#pragma once

#include "tests/support/child.h"

typedef struct {
	Child *server;
	const char *path;
	const char *pgbench;
	const char *port;
	size_t log_start; /* what comes before is about setting it up */
} Postgres;

/* With pgbench's tables. It logs every statement. */
Postgres postgres_start(void);
/* Runs pgbench's usual transaction so many times from each of two clients, and waits for its end. */
void postgres_load(Postgres postgres, int transactions);
/* The first so many bytes of each statement, to how often the log has it, as GUINT_TO_POINTER(). */
GHashTable *postgres_logged(Postgres postgres, size_t bytes);
