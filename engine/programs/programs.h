/* Loads the embedded BPF objects, gives them their shared maps, and reads the rings that they write. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glib.h>
#include <stdbool.h>

#include "bpf/shared.h"
#include "engine/results/snapshot.h"

typedef struct Programs Programs;

/* A skeleton's NAME_bpf__elf_bytes. */
typedef const void *ObjectBytes(size_t *size);
/* Adjusts an object between opening and loading. */
typedef void ObjectSetup(struct bpf_object *object, void *data);
typedef void RecordHandler(void *data, const void *record, size_t size);
typedef void MapVisitor(void *data, const void *key, const void *value);

/* Creates the shared maps, sized as EngineOptions.planned says, and starts following processes. The error
 * says what this user or kernel lacks. */
Programs *programs_new(GMainContext *context, Measures planned, GError **error);
void programs_free(Programs *programs);

/* The caller closes the object. `setup` may be NULL. PROBETOP_BPF_LOG=FILE keeps what libbpf says. */
struct bpf_object *programs_load(Programs *programs, ObjectBytes *bytes, ObjectSetup *setup, void *data,
                                 GError **error);

/* A shared map's descriptor, which stays ours. */
int programs_map(const Programs *programs, const char *name);
/* The kernel side's own copies: a store takes effect at once. */
volatile struct settings *programs_settings(const Programs *programs);
volatile struct site_rows *programs_sites(const Programs *programs);
volatile struct call_slot *programs_call_slots(const Programs *programs);

void programs_on_record(Programs *programs, enum record_type type, RecordHandler *handler, void *data);
/* Hands over the records that are waiting. This also happens by itself. */
void programs_drain(Programs *programs);
/* Whether an address in the kernel is in the code of a program that programs_load() has loaded. */
bool programs_own_address(const Programs *programs, uint64_t address);

/* How often the kernel has left a program out because BPF was already running on that CPU. */
uint64_t program_count_skipped(int fd);

/* How many entries a table of results may hold: `usual`, unless PROBETOP_TABLE_LIMIT is less. */
uint32_t programs_table_limit(uint32_t usual);
/*
 * Both visit every entry of a hash map, and the visitor may delete the one that it is given. For as long as
 * map_scan() takes, the kernel skips all kprobe and tracepoint programs on that CPU. map_walk() leaves them
 * alone, but is slower and loses its place if the kernel side deletes an entry.
 */
void map_scan(int fd, size_t key_size, size_t value_size, MapVisitor *visit, void *data);
void map_walk(int fd, size_t key_size, size_t value_size, MapVisitor *visit, void *data);
