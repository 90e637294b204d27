#include "engine/target/images.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "engine/system/worker.h"
#include "symbols/catalogue/catalogue.h"
#include "symbols/error.h"
#include "symbols/module/download.h"
#include "symbols/unwind/unwind.h"

#define IMAGES_MAX 8192
#define DOWNLOADS_AT_ONCE 2

struct Images {
	const char *const *debug_directories;
	ImageListener *listener;
	void *listener_data;
	GPtrArray *by_id;
	GHashTable *by_identity; /* as fstat tells files apart */
	GHashTable *by_mapping;  /* as /proc does, which on an overlay is differently */
	/* Apart, so that reading a large debug file does not hold up the first stack. */
	Worker *point_reader;
	Worker *row_builder;
	Worker *downloader;
	GQueue jobs;
	atomic_bool cancelled;
};

typedef struct ImageJob {
	Images *images;
	Image *image;
	ImagePart part;
	Module *module;
	PointList *points;
	GArray *rows;
	Download download;
} ImageJob;

static void image_free(void *data)
{
	Image *image = data;

	if (!image)
		return;
	g_clear_pointer(&image->points, point_list_unref);
	module_close(image->module);
	g_free(image);
}

Images *images_new(GMainContext *context, const char *const *debug_directories, ImageListener *listener,
                   void *data)
{
	Images *images = g_new0(Images, 1);

	images->debug_directories = debug_directories;
	images->listener = listener;
	images->listener_data = data;
	images->by_id = g_ptr_array_new_with_free_func(image_free);
	g_ptr_array_add(images->by_id, NULL);
	images->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	images->by_mapping = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (context) {
		images->point_reader = worker_new(context, 1);
		images->row_builder = worker_new(context, 1);
		images->downloader = worker_new(context, DOWNLOADS_AT_ONCE);
	}
	download_forget_failures();
	return images;
}

void images_free(Images *images)
{
	if (!images)
		return;
	images->cancelled = true;
	if (images->downloader && worker_backlog(images->downloader) > 0)
		download_cancel_all();
	worker_free(images->downloader);
	worker_free(images->point_reader);
	worker_free(images->row_builder);
	g_hash_table_unref(images->by_mapping);
	g_hash_table_unref(images->by_identity);
	g_ptr_array_unref(images->by_id);
	g_free(images);
}

static char *identity_of(const struct stat *status)
{
	return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* A file that has been overwritten is another image, though it has the same inode. */
static Image *find_unchanged(GHashTable *table, const char *key)
{
	Image *image = g_hash_table_lookup(table, key);

	return image && !module_has_changed(image->module) ? image : NULL;
}

/* Takes over the module, which may be NULL, and closes it if its file is known already. */
static Image *adopt(Images *images, Module *opened, GError **error)
{
	g_autoptr(Module) module = opened;
	struct stat status = {0};

	if (!module)
		return NULL;
	fstat(module_facts(module)->fd, &status);

	g_autofree char *identity = identity_of(&status);
	Image *image = find_unchanged(images->by_identity, identity);

	if (image)
		return image;
	if (images->by_id->len == IMAGES_MAX) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED,
		            "%d files are open already: choose the target again to start afresh", IMAGES_MAX);
		return NULL;
	}
	image = g_new0(Image, 1);
	image->id = images->by_id->len;
	image->module = g_steal_pointer(&module);
	module_hold_files(image->module);
	image->has[PART_DEBUG_FILE] = !download_is_wanted(image->module);
	g_ptr_array_add(images->by_id, image);
	g_hash_table_insert(images->by_identity, g_steal_pointer(&identity), image);
	return image;
}

Image *images_open(Images *images, const char *path, GError **error)
{
	DebugSearch search = {.directories = images->debug_directories};

	return adopt(images, module_open(path, &search, error), error);
}

static Module *open_mapped_module(const Images *images, uint32_t pid, const MappedCode *code)
{
	if (code->inode == 0)
		return module_open_vdso(NULL);

	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	DebugSearch search = {.directories = images->debug_directories, .root = root};
	int fd = procfs_open_mapped_file(pid, code);

	return fd < 0 ? NULL : module_open_fd(fd, code->path, &search, NULL);
}

Image *images_open_mapped(Images *images, uint32_t pid, const MappedCode *code)
{
	if (code->inode == 0 && !g_str_equal(code->path, "[vdso]"))
		return NULL;

	g_autofree char *key = g_strdup_printf("%" PRIu64 ":%" PRIu64, code->device, code->inode);
	Image *image = find_unchanged(images->by_mapping, key);

	if (!image) {
		image = adopt(images, open_mapped_module(images, pid, code), NULL);
		if (image)
			g_hash_table_insert(images->by_mapping, g_steal_pointer(&key), image);
	}
	return image;
}

Image *images_get(const Images *images, uint32_t id)
{
	return id < images->by_id->len ? images->by_id->pdata[id] : NULL;
}

void images_forget_mappings(Images *images)
{
	g_hash_table_remove_all(images->by_mapping);
}

static void read_part(ImageJob *job, Module *module)
{
	if (job->images->cancelled)
		return;
	if (job->part == PART_DEBUG_FILE)
		download_debug_file(module, &job->download);
	else if (job->part == PART_NAMES)
		job->points = catalogue_read_names(module);
	else if (job->part == PART_DETAILS)
		job->points = catalogue_read_details(module, &job->images->cancelled);
	else
		job->rows = unwind_rows_build(module);
}

static void run_job(void *data)
{
	ImageJob *job = data;

	read_part(job, job->module);
	module_close(job->module);
	/* Reading debug information leaves tens of megabytes of free heap behind. */
	if (job->part == PART_DETAILS)
		malloc_trim(0);
}

static void finish_job(void *data)
{
	g_autofree ImageJob *job = data;
	g_autoptr(PointList) points = job->points;
	g_autoptr(GArray) rows = job->rows;
	Images *images = job->images;
	Image *image = job->image;

	g_queue_remove(&images->jobs, job);
	image->jobs[job->part] = NULL;
	if (images->cancelled)
		return;
	if (points && !image->has[PART_DETAILS]) {
		g_clear_pointer(&image->points, point_list_unref);
		image->points = point_list_ref(points);
		image->has[PART_NAMES] = true;
		image->has[PART_DETAILS] = points->detailed;
	}
	image->has[job->part] = true;
	if (job->part == PART_DEBUG_FILE) {
		module_refresh(image->module);
		if (image->awaits_details)
			images_require(images, image, PART_DETAILS);
	}
	if (images->listener)
		images->listener(images->listener_data, image, rows);
}

static Worker *worker_for(const Images *images, ImagePart part)
{
	if (part == PART_DEBUG_FILE)
		return images->downloader;
	return part == PART_ROWS ? images->row_builder : images->point_reader;
}

bool images_prefetch(Images *images, Image *image, ImagePart part)
{
	if (image->has[part] || image->jobs[part])
		return image->has[part];

	/* Stacks are better for a debug file too, but do not wait for one. */
	if (part != PART_DEBUG_FILE && !images_prefetch(images, image, PART_DEBUG_FILE) && part == PART_DETAILS) {
		image->awaits_details = true;
		return false;
	}

	ImageJob *job = g_new(ImageJob, 1);
	Worker *worker = worker_for(images, part);

	*job = (ImageJob){.images = images, .image = image, .part = part};
	download_init(&job->download);
	job->module = worker ? module_reopen(image->module, NULL) : NULL;
	if (!job->module) {
		read_part(job, image->module);
		finish_job(job);
		return true;
	}
	image->jobs[part] = job;
	g_queue_push_tail(&images->jobs, job);
	worker_submit(worker, run_job, finish_job, job);
	return false;
}

bool images_require(Images *images, Image *image, ImagePart part)
{
	if (images_prefetch(images, image, part))
		return true;
	if (!image->jobs[part])
		part = PART_DEBUG_FILE;
	worker_hurry(worker_for(images, part), image->jobs[part]);
	return false;
}

static char *describe_share(const Download *download)
{
	uint64_t total = download->total;
	g_autofree char *size = g_format_size(total);

	return total > 0
	           ? g_strdup_printf(": %" PRIu64 "%% of %s", MIN(download->received, total) * 100 / total, size)
	           : g_strdup("");
}

char *images_describe_progress(const Images *images)
{
	static const char *const doing[PARTS] = {
		[PART_DEBUG_FILE] = "downloading the debug file of",
		[PART_NAMES] = "reading the symbols of",
		[PART_DETAILS] = "reading the debug information of",
		[PART_ROWS] = "reading the unwind tables of",
	};

	if (images->jobs.length == 0)
		return NULL;

	const ImageJob *job = images->jobs.head->data;
	const char *name = module_facts(job->image->module)->name;

	g_autofree char *share = describe_share(&job->download);

	if (images->jobs.length == 1)
		return g_strdup_printf("%s %s%s", doing[job->part], name, share);
	return g_strdup_printf("%s %s%s (%u more)", doing[job->part], name, share, images->jobs.length - 1);
}
