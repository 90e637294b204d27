#include "engine/programs/maps.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <sys/mman.h>

#define BATCH_BYTES (256 * 1024)

int map_lookup(Map map, const void *key, void *value)
{
	if (!map.local)
		return bpf_map_lookup_elem(map.fd, key, value);

	const void *found = local_map_lookup(map.local, key);

	if (found)
		memcpy(value, found, local_map_shape(map.local).value_size);
	return found ? 0 : -ENOENT;
}

int map_update(Map map, const void *key, const void *value, uint64_t flags)
{
	if (!map.local)
		return bpf_map_update_elem(map.fd, key, value, flags);

	bool is_new = !local_map_lookup(map.local, key);
	int failure = local_map_update(map.local, key, value, flags);

	if (is_new && !failure)
		local_map_announce(map.local, key, value);
	return failure;
}

int map_delete(Map map, const void *key)
{
	return map.local ? local_map_delete(map.local, key) : bpf_map_delete_elem(map.fd, key);
}

int map_take(Map map, const void *key, void *value)
{
	if (!map.local)
		return bpf_map_lookup_and_delete_elem(map.fd, key, value);
	return map_lookup(map, key, value) ?: map_delete(map, key);
}

void map_scan(Map map, size_t key_size, size_t value_size, MapVisitor *visit, void *data)
{
	if (map.local) {
		local_map_visit(map.local, visit, data);
		return;
	}

	uint32_t capacity = BATCH_BYTES / (key_size + value_size);
	g_autofree char *keys = g_malloc_n(capacity, key_size);
	g_autofree char *values = g_malloc_n(capacity, value_size);
	uint32_t position = 0;
	int result = 0;

	while (result == 0) {
		uint32_t count = capacity;

		result = bpf_map_lookup_batch(map.fd, &position, &position, keys, values, &count, NULL);
		for (uint32_t i = 0; i < count && (result == 0 || result == -ENOENT); i++)
			visit(data, keys + i * key_size, values + i * value_size);
	}
}

void map_walk(Map map, size_t key_size, size_t value_size, MapVisitor *visit, void *data)
{
	if (map.local) {
		local_map_visit(map.local, visit, data);
		return;
	}

	g_autofree void *key = g_malloc(key_size);
	g_autofree void *next = g_malloc(key_size);
	g_autofree void *value = g_malloc(value_size);

	for (bool has_more = bpf_map_get_next_key(map.fd, NULL, next) == 0; has_more;) {
		memcpy(key, next, key_size);
		has_more = bpf_map_get_next_key(map.fd, key, next) == 0;
		if (bpf_map_lookup_elem(map.fd, key, value) == 0)
			visit(data, key, value);
	}
}

void *map_memory(Map map, size_t size)
{
	void *memory = map.local ? local_map_lookup(map.local, &(uint32_t){0})
	                         : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map.fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void map_release_memory(Map map, volatile void *memory, size_t size)
{
	if (memory && !map.local)
		munmap((void *)memory, size);
}
