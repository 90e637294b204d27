/*
 * Puts the kernel programs on tracepoints and functions, each by the best mechanism that takes it. Changes
 * are collected, and made by attachments_commit().
 */
#pragma once

#include "bpf/kernel_sites.h"
#include "engine/programs/closer.h"
#include "engine/programs/programs.h"

typedef struct Attachments Attachments;
/* One way in which one site is attached. A site has two while it changes from one to another. */
typedef struct Attachment Attachment;

typedef struct {
	uint32_t user;       /* each has a lane of its own on a point */
	uint16_t thread_key; /* as in struct kernel_site */

	uint32_t tracepoint; /* its id; 0 for a function */
	uint16_t task_fields[TASK_FIELDS];
	bool switches_tasks;

	uint64_t address;
	bool with_return;
	const char *trampoline_name; /* in BTF; NULL if no trampoline will do */
	uint64_t module_stamp;
} AttachmentRequest;

/* From now on it knows the target's threads. */
Attachments *attachments_new(Programs *programs, Closer *closer, Progress *progress, GError **error);
void attachments_free(Attachments *attachments);

/* Holds are counted. NULL when there is no room. */
Attachment *attachments_hold(Attachments *attachments, const AttachmentRequest *request, GError **error);
/* Not for one that has a hook. */
void attachments_release(Attachments *attachments, Attachment *attachment);
void attachments_commit(Attachments *attachments);

uint32_t attachment_site(const Attachment *attachment);
/* After the commit: why the kernel did not take it; NULL if it did. */
const char *attachment_failure(const Attachment *attachment);
/* Then: how it is attached, for the user. */
const char *attachment_mechanism(const Attachment *attachment);
/* Makes this the attachment that counts at its site, with this hook. One that is all zero mutes the site. */
void attachments_set_hook(Attachments *attachments, const Attachment *attachment, union hook hook);
/* Until its hook is set again, the site counts no entries but still closes their calls. */
void attachments_mute_entry(Attachments *attachments, const Attachment *attachment);

/* How often the kernel has left a program out because another one was running. */
uint64_t attachments_count_skipped(const Attachments *attachments);
