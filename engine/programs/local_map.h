/* What a BPF map is to the kernel side, for the basic tier, whose handlers run in the engine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct LocalMap LocalMap;
typedef void MapVisitor(void *data, const void *key, const void *value);

typedef struct {
	uint32_t key_size;
	uint32_t value_size;
	uint32_t limit;
	bool is_array; /* its keys are the uint32_t below the limit, and its values start as zeros */
} MapShape;

LocalMap *local_map_new(MapShape shape);
void local_map_free(LocalMap *map);
MapShape local_map_shape(const LocalMap *map);

/* NULL if there is none. A value stays in place until local_map_tidy(), even if it is deleted. */
void *local_map_lookup(const LocalMap *map, const void *key);
/* These two give 0 or a negative error, and take flags, as the kernel's maps do. */
int local_map_update(LocalMap *map, const void *key, const void *value, uint64_t flags);
int local_map_delete(LocalMap *map, const void *key);
void local_map_tidy(LocalMap *map);
/* The visitor may delete the entry that it is given. */
void local_map_visit(LocalMap *map, MapVisitor *visit, void *data);

/* Has local_map_announce() call the listener, which is how the basic tier hears of what the engine adds. */
void local_map_listen(LocalMap *map, MapVisitor *listener, void *data);
void local_map_announce(const LocalMap *map, const void *key, const void *value);
