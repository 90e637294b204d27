#include "engine/programs/local_map.h"

#include <errno.h>
#include <glib.h>
#include <linux/bpf.h>

#include "engine/system/hash.h"

/* The value follows it, and then the key. */
typedef struct {
	const char *key;
	size_t key_size;
} Entry;

struct LocalMap {
	MapShape shape;
	char *cells; /* of an array */
	GHashTable *entries;
	GPtrArray *deleted;
	MapVisitor *listener;
	void *listener_data;
};

static guint hash_entry(const void *data)
{
	const Entry *entry = data;
	uint64_t hash = 0;

	for (size_t at = 0; at < entry->key_size; at += sizeof(uint32_t)) {
		uint32_t word;

		memcpy(&word, entry->key + at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	return (guint)hash;
}

static gboolean have_same_key(const void *left, const void *right)
{
	const Entry *a = left, *b = right;

	return memcmp(a->key, b->key, a->key_size) == 0;
}

LocalMap *local_map_new(MapShape shape)
{
	LocalMap map = {
		.shape = shape,
		.cells = shape.is_array ? g_malloc0_n(shape.limit, shape.value_size) : NULL,
		.entries = g_hash_table_new_full(hash_entry, have_same_key, g_free, NULL),
		.deleted = g_ptr_array_new_with_free_func(g_free),
	};

	g_assert(shape.key_size % sizeof(uint32_t) == 0);
	return g_memdup2(&map, sizeof(map));
}

void local_map_free(LocalMap *map)
{
	g_ptr_array_unref(map->deleted);
	g_hash_table_unref(map->entries);
	g_free(map->cells);
	g_free(map);
}

MapShape local_map_shape(const LocalMap *map)
{
	return map->shape;
}

void *local_map_lookup(const LocalMap *map, const void *key)
{
	if (map->cells) {
		size_t index = *(const uint32_t *)key;

		return index < map->shape.limit ? map->cells + index * map->shape.value_size : NULL;
	}

	Entry *entry = g_hash_table_lookup(map->entries, &(Entry){key, map->shape.key_size});

	return entry ? entry + 1 : NULL;
}

int local_map_update(LocalMap *map, const void *key, const void *value, uint64_t flags)
{
	const MapShape *shape = &map->shape;
	void *place = local_map_lookup(map, key);

	if (flags == (place ? BPF_NOEXIST : BPF_EXIST))
		return place ? -EEXIST : -ENOENT;
	if (!place && (map->cells || g_hash_table_size(map->entries) >= shape->limit))
		return -E2BIG;
	if (!place) {
		Entry *entry = g_malloc(sizeof(Entry) + shape->value_size + shape->key_size);

		place = entry + 1;
		*entry = (Entry){memcpy((char *)place + shape->value_size, key, shape->key_size), shape->key_size};
		g_hash_table_add(map->entries, entry);
	}
	memmove(place, value, shape->value_size);
	return 0;
}

int local_map_delete(LocalMap *map, const void *key)
{
	void *entry;

	if (!g_hash_table_steal_extended(map->entries, &(Entry){key, map->shape.key_size}, &entry, NULL))
		return -ENOENT;
	g_ptr_array_add(map->deleted, entry);
	return 0;
}

void local_map_tidy(LocalMap *map)
{
	g_ptr_array_set_size(map->deleted, 0);
}

void local_map_visit(LocalMap *map, MapVisitor *visit, void *data)
{
	g_autofree Entry **entries = (Entry **)g_hash_table_get_keys_as_array(map->entries, NULL);

	for (Entry **entry = entries; *entry; entry++)
		visit(data, (*entry)->key, *entry + 1);
}

void local_map_listen(LocalMap *map, MapVisitor *listener, void *data)
{
	map->listener = listener;
	map->listener_data = data;
}

void local_map_announce(const LocalMap *map, const void *key, const void *value)
{
	if (map->listener)
		map->listener(map->listener_data, key, value);
}
