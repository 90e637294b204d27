/*
 * Interned text, frames and call paths: equal things are one pointer. One thread adds to a store; what it has
 * handed out never moves or changes, so any thread that holds a reference may read it. Text and frames last
 * as long as the store, and a path for as long as something keeps it, as a snapshot does through its history.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

typedef struct {
	const char *function;
	const char *module;
	const char *file; /* NULL if unknown */
	const char *spec; /* attaches to the function; NULL if nothing can */
	uint32_t line;
	bool inlined;
	bool kernel;
	const char *language; /* of an interpreted frame; otherwise NULL */
} Frame;

typedef struct Path {
	const char *incomplete; /* why it stops short of the thread's first frame; NULL if it does not */
	const char *process;    /* "comm (pid)" when results are grouped by process; otherwise NULL */
	uint32_t depth;
	const Frame *const *frames; /* innermost first */
	const char *comm;           /* the process's name, where processes of one name are shown as one */
	const char *thread;         /* the name of the thread that was blocked; NULL for other stacks */
	uint32_t pid;               /* these two where the stacks of each thread are kept apart; otherwise 0 */
	uint32_t tid;
	const struct Path *waker; /* of a wait: the stack that ended it, with its thread's name; or NULL */
	const char *lock;         /* with that, the futex that was waited on; or NULL */
} Path;

/* In place of a waker's thread. */
#define WAKER_TIMER "[timer]"
#define WAKER_INTERRUPT "[interrupt]"

/* What lists and graphs call its process, and its thread unless that has the same name. Either may be NULL.
 */
const char *path_process(const Path *path);
const char *path_thread(const Path *path);

/* The values that one group of a probe's hits have in common. */
typedef struct {
	const char *json;      /* an object of them, by the text that asked for each */
	const char *label;     /* as people read them */
	const char *condition; /* that only this group passes; empty if none can be spelt */
} GroupKey;

Store *store_new(void);
Store *store_ref(Store *store);
void store_unref(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_unref)

/* NULL stays NULL. */
const char *store_text(Store *store, const char *text);
/* A copy that is not interned, for bytes that may hold NULs. */
const char *store_bytes(Store *store, const char *bytes, size_t size);
/* Copies the frame and its text. */
const Frame *store_frame(Store *store, const Frame *frame);
/* Copies the path and its text. Its frames and its waker must be this store's. */
const Path *store_path(Store *store, const Path *path);
/* The same for a path of another store, with its frames and its waker. */
const Path *store_foreign_path(Store *store, const Path *path);
/* Stands for the paths that were too rare to keep. Its one frame is called OTHER_PATHS. */
const Path *store_other_path(Store *store);
#define OTHER_PATHS "[other]"
/* The one frame that stands, in a CPU sample, for a probe's trap and its BPF program. */
#define OWN_COST_FRAME "[probetop's cost]"
/* Stands for the function in which a thread waits for its turn to run Python. */
#define GIL_FRAME "[waiting for the GIL]"

/* Copies the key, with text of its own. It lasts as a path does. */
const GroupKey *store_group_key(Store *store, const GroupKey *key);

/* Keep a path or a key of a store, and let it go, on any thread. They take NULL. */
const Path *path_ref(const Path *path);
void path_unref(const Path *path);
const GroupKey *group_key_ref(const GroupKey *key);
void group_key_unref(const GroupKey *key);
/* Frees the paths and keys that nothing keeps, if enough have been added for that to be worth a look. */
void store_release_unkept(Store *store);
