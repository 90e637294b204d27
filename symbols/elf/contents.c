#include "symbols/elf/contents.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file up to this size is copied whole when it is opened. */
#define SMALL_FILE (512 << 10)

struct Contents {
	int fd;
	size_t size;
	size_t page_size;
	uint8_t *copy; /* as long as the file; only the pages that are kept take memory */
	pthread_mutex_t lock;
	/* The lock guards the rest. */
	unsigned references;
	bool *is_kept; /* for each page */
	struct timespec modified;
	struct timespec status_changed;
	bool changed;
};

static size_t pages_in(const Contents *contents, uint64_t size)
{
	return (size + contents->page_size - 1) / contents->page_size;
}

Contents *contents_open(int fd)
{
	struct stat status;
	void *copy = fstat(fd, &status) == 0 ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
	                                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
	                                     : MAP_FAILED;

	if (copy == MAP_FAILED) {
		int cause = errno;

		close(fd);
		errno = cause;
		return NULL;
	}
	Contents *contents = g_new(Contents, 1);

	*contents = (Contents){
		.fd = fd,
		.size = (size_t)status.st_size,
		.page_size = (size_t)sysconf(_SC_PAGESIZE),
		.copy = copy,
		.references = 1,
		.modified = status.st_mtim,
		.status_changed = status.st_ctim,
	};
	contents->is_kept = g_new0(bool, pages_in(contents, contents->size));
	pthread_mutex_init(&contents->lock, NULL);
	contents_keep(contents, 0, contents->size <= SMALL_FILE ? contents->size : 1);
	return contents;
}

Contents *contents_ref(Contents *contents)
{
	pthread_mutex_lock(&contents->lock);
	contents->references++;
	pthread_mutex_unlock(&contents->lock);
	return contents;
}

void contents_unref(Contents *contents)
{
	if (!contents)
		return;
	pthread_mutex_lock(&contents->lock);
	bool is_last = --contents->references == 0;

	pthread_mutex_unlock(&contents->lock);
	if (!is_last)
		return;
	pthread_mutex_destroy(&contents->lock);
	munmap(contents->copy, contents->size);
	close(contents->fd);
	g_free(contents->is_kept);
	g_free(contents);
}

int contents_fd(const Contents *contents)
{
	return contents->fd;
}

size_t contents_size(const Contents *contents)
{
	return contents->size;
}

/* The number of bytes, which is less than whole pages at the end of the file; 0 if they cannot all be read.
 */
static size_t read_pages(const Contents *contents, size_t first, size_t end, uint8_t *to)
{
	size_t offset = first * contents->page_size;
	size_t size = MIN(end * contents->page_size, contents->size) - offset;

	for (size_t done = 0; done < size;) {
		ssize_t count = pread(contents->fd, to + done, size - done, (off_t)(offset + done));

		if (count <= 0)
			return 0;
		done += (size_t)count;
	}
	return size;
}

static bool kept_pages_match(const Contents *contents)
{
	g_autofree uint8_t *now = g_malloc(contents->page_size);

	for (size_t page = 0; page < pages_in(contents, contents->size); page++) {
		if (!contents->is_kept[page])
			continue;
		size_t size = read_pages(contents, page, page + 1, now);

		if (size == 0 || memcmp(now, contents->copy + page * contents->page_size, size) != 0)
			return false;
	}
	return true;
}

static bool all_kept(const Contents *contents, uint64_t offset, uint64_t size)
{
	size_t first = offset / contents->page_size;

	return !memchr(contents->is_kept + first, false, pages_in(contents, offset + size) - first);
}

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/*
 * Every write moves the change time, but so do chmod and unlink, and `cp -p` can put the modification time
 * back. Then the bytes decide: those that are kept include the headers and the build id.
 */
static bool check_for_change(Contents *contents)
{
	struct stat now;

	if (contents->changed || fstat(contents->fd, &now) != 0 || (size_t)now.st_size != contents->size)
		return contents->changed = true;
	bool was_written = !same_time(now.st_mtim, contents->modified);

	if (!was_written && same_time(now.st_ctim, contents->status_changed))
		return false;
	contents->modified = now.st_mtim;
	contents->status_changed = now.st_ctim;
	contents->changed =
		(was_written && !all_kept(contents, 0, contents->size)) || !kept_pages_match(contents);
	return contents->changed;
}

bool contents_have_changed(Contents *contents)
{
	pthread_mutex_lock(&contents->lock);
	bool changed = check_for_change(contents);

	pthread_mutex_unlock(&contents->lock);
	return changed;
}

/* The first page after this one that differs from it in being kept. */
static size_t end_of_run(const Contents *contents, size_t page, size_t end)
{
	const bool *other = memchr(contents->is_kept + page, !contents->is_kept[page], end - page);

	return other ? (size_t)(other - contents->is_kept) : end;
}

static bool keep_pages(Contents *contents, size_t first, size_t end)
{
	for (size_t page = first, next; page < end; page = next) {
		next = end_of_run(contents, page, end);
		if (contents->is_kept[page])
			continue;
		/* A write moves the file's times before its bytes, so a check after the read covers the read. */
		if (contents->changed ||
		    !read_pages(contents, page, next, contents->copy + page * contents->page_size) ||
		    check_for_change(contents))
			return false;
		memset(contents->is_kept + page, true, next - page);
	}
	return true;
}

static bool is_within(const Contents *contents, uint64_t offset, uint64_t size)
{
	return offset <= contents->size && size <= contents->size - offset;
}

const uint8_t *contents_keep(Contents *contents, uint64_t offset, uint64_t size)
{
	if (!is_within(contents, offset, size))
		return NULL;
	pthread_mutex_lock(&contents->lock);
	bool kept = keep_pages(contents, offset / contents->page_size, pages_in(contents, offset + size));

	pthread_mutex_unlock(&contents->lock);
	return kept ? contents->copy + offset : NULL;
}

bool contents_are_lost(Contents *contents)
{
	pthread_mutex_lock(&contents->lock);
	bool lost = !all_kept(contents, 0, contents->size) && check_for_change(contents);

	pthread_mutex_unlock(&contents->lock);
	return lost;
}

/* The kernel puts breakpoints into every private mapping of a probed file, so this one is shared. */
static void *map_part(const Contents *contents, size_t offset, size_t size)
{
	/* With an old size of 0, mremap() maps shared memory a second time. */
	if (contents->is_kept[offset / contents->page_size])
		return mremap(contents->copy + offset, 0, size, MREMAP_MAYMOVE);
	if (contents->changed)
		return mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return mmap(NULL, size, PROT_READ, MAP_SHARED, contents->fd, (off_t)offset);
}

/* Where a part cannot be mapped, what is there stays. */
void contents_overlay(Contents *contents, void *mapping)
{
	size_t end = pages_in(contents, contents->size);

	pthread_mutex_lock(&contents->lock);
	for (size_t page = 0, next; page < end; page = next) {
		next = end_of_run(contents, page, end);
		size_t offset = page * contents->page_size, size = (next - page) * contents->page_size;
		void *part = map_part(contents, offset, size);

		if (part != MAP_FAILED &&
		    (mprotect(part, size, PROT_READ) != 0 || mremap(part, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
		                                                    (uint8_t *)mapping + offset) == MAP_FAILED))
			munmap(part, size);
	}
	pthread_mutex_unlock(&contents->lock);
}

uint8_t *contents_copy(Contents *contents, size_t spare)
{
	uint8_t *copy = g_try_malloc0(contents->size + spare);

	pthread_mutex_lock(&contents->lock);
	for (size_t at = 0; copy && at < contents->size; at += contents->page_size) {
		if (contents->is_kept[at / contents->page_size])
			memcpy(copy + at, contents->copy + at, MIN(contents->page_size, contents->size - at));
	}
	pthread_mutex_unlock(&contents->lock);
	return copy;
}
