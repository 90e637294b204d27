/*
 * Keeps breakpoints on the wanted addresses in every process of the target, so that other processes pay
 * nothing. Changes are collected, and made by links_commit().
 */
#pragma once

#include "engine/attach/uprobe_links.h"
#include "engine/target/images.h"

typedef struct Links Links;

/* The addresses of one BPF program, which takes its cookie apart with bpf/user_link.h. */
typedef struct LinkSet LinkSet;

#define EVERY_PROCESS 0

Links *links_new(Programs *programs, Closer *closer);
void links_free(Links *links);

/* The set belongs to `links`. Its program is loaded on first use. */
LinkSet *links_add_set(Links *links, ObjectBytes *object, const char *program, bool at_return);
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

/*
 * Puts everything on a process at once, or moves it there to another `anchor`: the live thread by which the
 * kernel recognises the process. False, with errno set, if something is missing.
 */
bool links_add_process(Links *links, uint32_t pid, uint32_t anchor);
void links_remove_process(Links *links, uint32_t pid);

bool links_are_empty(const Links *links);
/* Call now and then: hits are a little cheaper once replaced links are known to be gone. */
void links_settle(Links *links);
