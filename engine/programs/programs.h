/* Loads the embedded BPF objects, gives them their shared maps, and reads the rings that they write. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glib.h>
#include <stdbool.h>

#include "bpf/shared.h"
#include "bpf/shared_capture.h"
#include "engine/programs/maps.h"
#include "engine/results/snapshot.h"

typedef struct Programs Programs;

/* A skeleton's NAME_bpf__elf_bytes. */
typedef const void *ObjectBytes(size_t *size);
/* Adjusts an object between opening and loading. */
typedef void ObjectSetup(struct bpf_object *object, void *data);
typedef void RecordHandler(void *data, const void *record, size_t size);

/* Creates the shared maps, sized as EngineOptions.planned says, and starts following processes. The error
 * says what this user or kernel lacks. */
Programs *programs_new(GMainContext *context, Measures planned, GError **error);
void programs_free(Programs *programs);

/* The caller closes the object. `setup` may be NULL. PROBETOP_BPF_LOG=FILE keeps what libbpf says. */
struct bpf_object *programs_load(Programs *programs, ObjectBytes *bytes, ObjectSetup *setup, void *data,
                                 GError **error);

/* A shared map, which stays ours. */
Map programs_map(const Programs *programs, const char *name);
/* The kernel side's own copies: a store takes effect at once. */
volatile struct settings *programs_settings(const Programs *programs);
volatile struct site_rows *programs_sites(const Programs *programs);
volatile struct call_slot *programs_call_slots(const Programs *programs);

void programs_on_record(Programs *programs, enum record_type type, RecordHandler *handler, void *data);
/* Hands over the records that are waiting. This also happens by itself. */
void programs_drain(Programs *programs);
/* Whether an address in the kernel is in the code of a program that programs_load() has loaded. */
bool programs_own_address(const Programs *programs, uint64_t address);

/* Loads a program that does nothing, to learn what the kernel takes. Gives its descriptor, or -1 with errno.
 */
int program_load_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options);
/* The same, but closes it. Gives 0, or the error. */
int program_try_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options);
/* How often the kernel has left a program out because BPF was already running on that CPU. */
uint64_t program_count_skipped(int fd);

/* How many entries a table of results may hold: `usual`, unless PROBETOP_TABLE_LIMIT is less. */
uint32_t programs_table_limit(uint32_t usual);
/* The same for the map of this name, if it is one of them. */
uint32_t programs_limit_of(const char *map, uint32_t usual);
/* Sets the error for a program that failed to load with this errno. False. */
bool programs_explain_failure(int number, GError **error);

/* ---- The basic tier, in which the handlers run in the engine, on what was copied out at each hit ---- */

typedef enum {
	REPLAY_SO_FAR,
	REPLAY_BEFORE_CHANGE, /* of sites or hooks, which earlier hits must not see */
	REPLAY_AND_HAND_OVER, /* the records too */
} ReplayStep;

typedef struct {
	void *self;
	Map (*find_map)(void *self, const char *name);
	void (*advance)(void *self, ReplayStep step);
	bool (*attach)(void *self, enum capture_kind kind, uint64_t cookie, int event);
	void (*release)(void *self);
} Replayer;

Programs *programs_new_replayed(Replayer replayer);
/* Takes NULL. */
bool programs_are_replayed(const Programs *programs);
/* The opposite, with an error for whatever needs the full tier. */
bool programs_are_full(const Programs *programs, GError **error);
/* Has a perf event's hits replayed, until it is closed. False, with errno, on failure. */
bool programs_capture(const Programs *programs, enum capture_kind kind, uint64_t cookie, int event);
/* Runs the handlers for the hits so far. In the full tier they have run already, and this does nothing. */
void programs_replay(const Programs *programs, ReplayStep step);
/* Gives a record to its handler. */
void programs_dispatch(const Programs *programs, const void *record, size_t size);
