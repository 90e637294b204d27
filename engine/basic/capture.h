/* Loads bpf/capture.bpf.c, puts copies of it on perf events, and tells them what to copy out. */
#pragma once

#include "engine/basic/rings.h"
#include "engine/programs/closer.h"
#include "engine/programs/programs.h"

typedef struct Capture Capture;

/* `programs` has the handlers' maps. From now on, it reports what becomes of the tasks that it follows. */
Capture *capture_new(Programs *programs, Closer *closer, GError **error);
void capture_free(Capture *capture);

Rings *capture_rings(const Capture *capture);
/* False, with errno, on failure. The program stays for as long as the event does. */
bool capture_attach(Capture *capture, enum capture_kind kind, uint64_t cookie, int event);
/* A thread that finds no room is counted among the children that were missed. */
void capture_follow(const Capture *capture, uint32_t thread);

/* The second does nothing unless the first has been called since, or the target's reach has changed. */
void capture_expect_change(Capture *capture);
void capture_update_rows(Capture *capture);

struct capture_losses capture_read_losses(const Capture *capture);
