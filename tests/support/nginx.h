/* The distribution's nginx, as a private copy on 127.0.0.1 with a master and one worker. */
#pragma once

#include "tests/support/child.h"

typedef struct {
	Child *master;
	pid_t worker;
	const char *url;
} Nginx;

Nginx nginx_start(void);
/* Starts wrk on it for this many seconds. */
Child *nginx_load(Nginx nginx, int seconds);
