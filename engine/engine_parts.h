/* What engine.c, which runs the thread and its queue, shares with the requests in engine_requests.c. */
#pragma once

#include <pthread.h>

#include "engine/engine.h"
#include "engine/tracer.h"

typedef struct Request Request;

/* False if it has to wait for files that are being read; it is then run again. */
typedef bool Action(Engine *engine, const Request *request);

struct Request {
	Action *action;
	bool needs_tracer;
	Ticket ticket;
	GStrv words; /* specs, or a command */
	char *name;
	TargetKind target_kind;
	Measures measures;
	AttachFlags flags;
	EngineSettings settings;
	ProfileKind profile;
	uint32_t hz;
	bool marked;
	uint32_t level;
	uint64_t address;
	uint32_t tid;
	uint32_t pid;
	Job *job;
	GPtrArray *jobs;
};

struct Engine {
	pthread_t thread;
	Ticket last_ticket;
	int request_fd;
	int snapshot_fd;
	bool has_stopped;
	Progress *attaching;
	Progress *detaching;

	pthread_mutex_t lock;
	GQueue requests;
	Snapshot *snapshot;
	bool stopping;

	/* The engine thread's own. */
	GMainContext *context;
	EngineOptions options;
	EngineSettings settings;
	Closer *closer;
	Notices notices;
	Tracer *tracer;
	Ticket done;
	uint64_t published_ns;
	GSource *publish_timer;
	int shortage_told;
};

/* Queues it, and takes over all that it points to. */
Ticket engine_submit(Engine *engine, Request request);
