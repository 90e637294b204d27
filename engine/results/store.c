#include "engine/results/store.h"

#include "engine/system/hash.h"

struct Store {
	GStringChunk *text;
	GHashTable *frames;
	GHashTable *paths;
	guint kept_paths; /* when some were last released */
};

typedef struct {
	Path path;
	int references;
	const Frame *frames[];
} StoredPath;

/* Whatever a frame or a path points to is interned already, so pointers stand for contents. */
static guint frame_hash(const void *key)
{
	const Frame *frame = key;
	uint64_t hash = hash_mix(frame->line, (uintptr_t)frame->function);

	return (guint)hash_mix(hash_mix(hash, (uintptr_t)frame->module), (uintptr_t)frame->file);
}

static gboolean frame_equal(const void *left, const void *right)
{
	const Frame *a = left;
	const Frame *b = right;

	return a->function == b->function && a->module == b->module && a->file == b->file && a->spec == b->spec &&
	       a->line == b->line && a->inlined == b->inlined && a->kernel == b->kernel;
}

static guint path_hash(const void *key)
{
	const Path *path = key;
	uint64_t hash = hash_mix((uintptr_t)path->incomplete, (uintptr_t)path->process);

	for (uint32_t i = 0; i < path->depth; i++)
		hash = hash_mix(hash, (uintptr_t)path->frames[i]);
	return (guint)hash;
}

static gboolean path_equal(const void *left, const void *right)
{
	const Path *a = left;
	const Path *b = right;

	return a->incomplete == b->incomplete && a->process == b->process && a->depth == b->depth &&
	       (!a->depth || memcmp(a->frames, b->frames, a->depth * sizeof(Frame *)) == 0);
}

Store *store_new(void)
{
	Store *store = g_atomic_rc_box_new0(Store);

	store->text = g_string_chunk_new(16384);
	store->frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL);
	store->paths = g_hash_table_new_full(path_hash, path_equal, g_free, NULL);
	return store;
}

Store *store_ref(Store *store)
{
	return g_atomic_rc_box_acquire(store);
}

static void store_clear(void *data)
{
	Store *store = data;

	g_hash_table_unref(store->paths);
	g_hash_table_unref(store->frames);
	g_string_chunk_free(store->text);
}

void store_unref(Store *store)
{
	if (store)
		g_atomic_rc_box_release_full(store, store_clear);
}

const char *store_text(Store *store, const char *text)
{
	return text ? g_string_chunk_insert_const(store->text, text) : NULL;
}

const char *store_bytes(Store *store, const char *bytes, size_t size)
{
	return size ? g_string_chunk_insert_len(store->text, bytes, (gssize)size) : "";
}

const Frame *store_frame(Store *store, const Frame *frame)
{
	Frame key = *frame;

	key.function = store_text(store, frame->function);
	key.module = store_text(store, frame->module);
	key.file = store_text(store, frame->file);
	key.spec = store_text(store, frame->spec);

	Frame *kept = g_hash_table_lookup(store->frames, &key);

	if (!kept) {
		kept = g_memdup2(&key, sizeof key);
		g_hash_table_add(store->frames, kept);
	}
	return kept;
}

const Path *store_path(Store *store, const Path *path)
{
	Path key = *path;

	key.incomplete = store_text(store, path->incomplete);
	key.process = store_text(store, path->process);

	StoredPath *kept = g_hash_table_lookup(store->paths, &key);

	if (!kept) {
		kept = g_malloc(sizeof(StoredPath) + key.depth * sizeof(Frame *));
		*kept = (StoredPath){.path = key};
		for (uint32_t i = 0; i < key.depth; i++)
			kept->frames[i] = key.frames[i];
		kept->path.frames = kept->frames;
		g_hash_table_add(store->paths, kept);
	}
	return &kept->path;
}

const Path *store_other_path(Store *store)
{
	const Frame *frame = store_frame(store, &(Frame){.function = OTHER_PATHS, .module = ""});

	return store_path(
		store,
		&(Path){.incomplete = "rare paths that history had no room for", .depth = 1, .frames = &frame});
}

const Path *path_ref(const Path *path)
{
	if (path)
		__atomic_add_fetch(&((StoredPath *)path)->references, 1, __ATOMIC_RELAXED);
	return path;
}

void path_unref(const Path *path)
{
	if (path)
		__atomic_sub_fetch(&((StoredPath *)path)->references, 1, __ATOMIC_RELEASE);
}

static gboolean is_unkept(void *path, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return __atomic_load_n(&((StoredPath *)path)->references, __ATOMIC_ACQUIRE) == 0;
}

void store_release_paths(Store *store)
{
	if (g_hash_table_size(store->paths) <= store->kept_paths + store->kept_paths / 32)
		return;
	g_hash_table_foreach_remove(store->paths, is_unkept, NULL);
	store->kept_paths = g_hash_table_size(store->paths);
}
