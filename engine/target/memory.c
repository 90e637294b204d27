#include "engine/target/memory.h"

#include <fcntl.h>
#include <unistd.h>

struct Memory {
	uint32_t thread;
	int fd; /* bound to the address space that the process had, so that an exec makes reads fail */
	GArray *mappings;
	GHashTable *pages; /* by address; NULL for one that cannot be read */
};

static int open_contents(uint32_t thread, int access)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", thread);

	return open(path, access | O_CLOEXEC);
}

Memory *memory_open(uint32_t thread)
{
	g_autoptr(Memory) memory = g_new(Memory, 1);

	*memory = (Memory){.thread = thread,
	                   .fd = open_contents(thread, O_RDONLY),
	                   .pages = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
	if (memory->fd >= 0)
		memory->mappings = procfs_read_mappings(thread, NULL);
	return memory->mappings && memory->mappings->len > 0 ? g_steal_pointer(&memory) : NULL;
}

void memory_close(Memory *memory)
{
	if (!memory)
		return;
	if (memory->fd >= 0)
		close(memory->fd);
	g_clear_pointer(&memory->mappings, g_array_unref);
	g_hash_table_unref(memory->pages);
	g_free(memory);
}

const GArray *memory_mappings(const Memory *memory)
{
	return memory->mappings;
}

static int compare_with_mapping(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const MappedCode *mapping = element;

	return (address >= mapping->end) - (address < mapping->start);
}

const MappedCode *memory_mapping_at(const Memory *memory, uint64_t address)
{
	return bsearch(&address, memory->mappings->data, memory->mappings->len, sizeof(MappedCode),
	               compare_with_mapping);
}

static const uint8_t *page_at(Memory *memory, uint64_t start)
{
	void *page;

	if (g_hash_table_lookup_extended(memory->pages, GSIZE_TO_POINTER(start), NULL, &page))
		return page;
	page = g_malloc(getpagesize());
	if (pread(memory->fd, page, getpagesize(), (off_t)start) != getpagesize())
		g_clear_pointer(&page, g_free);
	g_hash_table_insert(memory->pages, GSIZE_TO_POINTER(start), page);
	return page;
}

bool memory_read(Memory *memory, uint64_t address, void *bytes, size_t length)
{
	for (size_t done = 0, piece; done < length; done += piece) {
		size_t within = (address + done) % getpagesize();
		const uint8_t *page = page_at(memory, address + done - within);

		if (!page)
			return false;
		piece = MIN(length - done, getpagesize() - within);
		memcpy((uint8_t *)bytes + done, page + within, piece);
	}
	return true;
}

bool memory_write(Memory *memory, uint64_t address, const void *bytes, size_t length)
{
	int fd = open_contents(memory->thread, O_WRONLY);
	bool written = fd >= 0 && pwrite(fd, bytes, length, (off_t)address) == (ssize_t)length;

	if (fd >= 0)
		close(fd);
	g_hash_table_remove_all(memory->pages);
	return written;
}
