/*
 * Keeps breakpoints on the wanted addresses in every process of the target: by one link for the file where
 * that is claimed, and otherwise by a link for each process, so that other processes pay nothing. Changes are
 * collected, and made by links_commit(). Each address is checked against each process's memory before it is
 * linked, just after, and from time to time.
 *
 * With links for each process, a child's hits count only once all of its links exist.
 */
#pragma once

#include "engine/links/claims.h"
#include "engine/links/inspection.h"
#include "engine/links/uprobe_links.h"

typedef struct Links Links;

/* The addresses of one BPF program, which takes its cookie apart with bpf/user_trap.h. */
typedef struct LinkSet LinkSet;

typedef struct {
	GMainContext *context;
	Programs *programs;
	Closer *closer;
	const Scope *scope;
	LinkScope link_scope;
	Notices *notices;
	/* Told that some addresses have new troubles, and lent the warnings that the user has not had yet. */
	void (*on_trouble)(void *data, const GPtrArray *warnings);
	void *data;
} LinksOptions;

Links *links_new(LinksOptions options);
void links_free(Links *links);

/* The set belongs to `links`. Its program is loaded on first use or, in the basic tier, replayed as
 * `captured_as`. */
LinkSet *links_add_set(Links *links, ObjectBytes *object, const char *program, bool at_return,
                       enum capture_kind captured_as);
/* Loads the program now, so that its shared maps exist and the first attachment is quick. */
bool link_set_load(LinkSet *set, GError **error);

/* `id`, below SITES_MAX, is what the program sees, and always means this address. Holds are counted. */
void link_set_hold(LinkSet *set, uint32_t id, Image *image, uint64_t address, uint64_t semaphore);
void link_set_release(LinkSet *set, uint32_t id);

/* A link that is the caller's own, on an address in probetop itself. NULL on failure. */
UprobeLink *link_set_open_on_self(LinkSet *set, uint32_t id, const Module *module, uint64_t address);

void links_commit(Links *links);
/* Why the last commit could not probe an address that is held; NULL if it could. */
const char *link_set_failure(const LinkSet *set, uint32_t id);
/* Adds, unless they are there, the reasons why it may have missed hits since. They last until links change.
 */
void link_set_list_troubles(const LinkSet *set, uint32_t id, GPtrArray *texts);

/* Puts everything on a process at once, or follows a change to it. False, with errno, if something is
 * missing. */
bool links_set_process(Links *links, const LinkedProcess *process);
void links_remove_process(Links *links, uint32_t pid);

/* Checks a process now. That also happens by itself, a few times a second where there are few. */
void links_audit_process(Links *links, uint32_t pid);
/* Checks as many processes as it can in a moment, for when tracing ends. */
void links_audit_once_more(Links *links);
/* For a process that was seen to make part of a file's code writable. */
void links_note_writable(Links *links, uint32_t pid, const Image *image, uint64_t offset, uint64_t length);
/* Whether a link waits for a process to finish loading this file or, given NULL, any. */
bool links_await_loading(const Links *links, uint32_t pid, const Image *image);

bool links_are_empty(const Links *links);
/* Whether a new process needs links of its own, since some file has none that covers it from its fork. */
bool links_are_by_process(const Links *links);
/* For how much of a stretch of time that was so, as far as its latest spell goes. */
uint64_t links_time_by_process(const Links *links, uint64_t from_ns, uint64_t to_ns);
/* Call when a child has been missed: tells the user, once for each file, why and what would help. */
void links_explain_missed_child(Links *links);
/* Call now and then: hits are a little cheaper once replaced links are known to be gone. */
void links_settle(Links *links);
