#include "engine/tracee/rebuilds.h"

#include <sys/stat.h>

#include "engine/system/loop.h"

#define POLL_NS (100 * NS_PER_MS)

/* Enough to tell that a path leads to other contents. */
typedef struct {
	uint64_t inode;
	int64_t size;
	struct timespec modified;
} Stamp;

typedef struct {
	Stamp followed;
	Stamp latest;
} Watch;

struct Rebuilds {
	Notices *notices;
	Scope *scope;
	RebuildListener *listener;
	void *listener_data;
	GHashTable *watches;    /* by path */
	GPtrArray *unannounced; /* the names of files whose probes are on their way */
	GSource *timer;
};

static Stamp stamp_of(const struct stat *status)
{
	return (Stamp){status->st_ino, status->st_size, status->st_mtim};
}

static bool stamps_agree(Stamp a, Stamp b)
{
	return a.inode == b.inode && a.size == b.size && a.modified.tv_sec == b.modified.tv_sec &&
	       a.modified.tv_nsec == b.modified.tv_nsec;
}

static void watch_members(Rebuilds *rebuilds)
{
	for (guint i = 0; i < rebuilds->scope->members->len; i++) {
		const ModuleFacts *facts = module_facts(((const Image *)rebuilds->scope->members->pdata[i])->module);
		struct stat status;

		if (!g_hash_table_contains(rebuilds->watches, facts->path) && fstat(facts->fd, &status) == 0)
			g_hash_table_insert(rebuilds->watches, g_strdup(facts->path),
			                    g_memdup2(&(Watch){stamp_of(&status), stamp_of(&status)}, sizeof(Watch)));
	}
}

static void follow(const Rebuilds *rebuilds, const char *path)
{
	Scope *scope = rebuilds->scope;
	Image *image = images_open(scope->images, path, NULL);

	if (!image || g_ptr_array_find(scope->members, image, NULL))
		return;
	if (scope->executable && g_str_equal(path, module_facts(scope->executable->module)->path))
		scope_add_binary(scope, path, NULL);
	rebuilds->listener(rebuilds->listener_data, image);
	g_ptr_array_add(rebuilds->unannounced, g_strdup(module_facts(image->module)->name));
}

void rebuilds_announce(Rebuilds *rebuilds)
{
	for (guint i = 0; i < rebuilds->unannounced->len; i++)
		notices_add(rebuilds->notices, NOTICE_WARNING, "%s has been replaced: its probes go to the new file",
		            (const char *)rebuilds->unannounced->pdata[i]);
	g_ptr_array_set_size(rebuilds->unannounced, 0);
}

/* A file is taken once two looks agree, since a linker may still be writing it at the first. */
static void look_at(void *path, void *value, void *rebuilds)
{
	Watch *watch = value;
	struct stat status;

	if (stat(path, &status) != 0)
		return;
	if (stamps_agree(stamp_of(&status), watch->latest) && !stamps_agree(watch->latest, watch->followed)) {
		watch->followed = watch->latest;
		follow(rebuilds, path);
	}
	watch->latest = stamp_of(&status);
}

static void on_timer(void *data)
{
	Rebuilds *rebuilds = data;

	watch_members(rebuilds);
	g_hash_table_foreach(rebuilds->watches, look_at, rebuilds);
}

Rebuilds *rebuilds_new(GMainContext *context, Notices *notices, Scope *scope, RebuildListener *listener,
                       void *data)
{
	Rebuilds *rebuilds = g_new(Rebuilds, 1);

	*rebuilds = (Rebuilds){
		.notices = notices,
		.scope = scope,
		.listener = listener,
		.listener_data = data,
		.watches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.unannounced = g_ptr_array_new_with_free_func(g_free),
		.timer = loop_every(context, POLL_NS, on_timer, rebuilds),
	};
	watch_members(rebuilds);
	return rebuilds;
}

void rebuilds_free(Rebuilds *rebuilds)
{
	if (!rebuilds)
		return;
	loop_cancel(&rebuilds->timer);
	g_hash_table_unref(rebuilds->watches);
	g_ptr_array_unref(rebuilds->unannounced);
	g_free(rebuilds);
}
