/* The engine's access to the handlers' maps, wherever those run. */
#pragma once

#include <stddef.h>

#include "engine/programs/local_map.h"

/* One that does not exist has neither, and every access to it fails. */
typedef struct {
	int fd;          /* in the kernel; or -1 */
	LocalMap *local; /* in the engine; or NULL */
} Map;

#define MAP_IN_KERNEL(fd) ((Map){(fd), NULL})

/* Each gives 0 or a negative error. */
int map_lookup(Map map, const void *key, void *value);
int map_update(Map map, const void *key, const void *value, uint64_t flags);
int map_delete(Map map, const void *key);
int map_take(Map map, const void *key, void *value);

/*
 * Both visit every entry of a hash map, and the visitor may delete the one that it is given. For as long as
 * map_scan() takes, the kernel skips all kprobe and tracepoint programs on that CPU. map_walk() leaves them
 * alone, but is slower and loses its place if the kernel side deletes an entry.
 */
void map_scan(Map map, size_t key_size, size_t value_size, MapVisitor *visit, void *data);
void map_walk(Map map, size_t key_size, size_t value_size, MapVisitor *visit, void *data);

/* An array's values, in which a store takes effect at once; NULL on failure. */
void *map_memory(Map map, size_t size);
/* Takes NULL. */
void map_release_memory(Map map, volatile void *memory, size_t size);
