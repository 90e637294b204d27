/* A probetop that serves on a free port of 127.0.0.1, and the means to ask it. */
#pragma once

#include "tests/support/child.h"

typedef struct {
	Child *probetop;
	const char *address; /* 127.0.0.1:PORT */
} Exporter;

/* It refreshes ten times a second, and has no budget. */
#define exporter_start(...) exporter_start_argv(ARGV(__VA_ARGS__))
Exporter exporter_start_argv(const char *const *arguments);
const char *exporter_url(Exporter exporter, const char *path);

/* The body, whatever the status. */
const char *http_get(const char *url);
/* The figure of the series that begins so, such as `probetop_target_up `; -1 if there is none. */
int64_t exporter_figure(Exporter exporter, const char *series);
