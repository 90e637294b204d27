#include "engine/results/store.h"

#include "engine/system/hash.h"

struct Store {
	GStringChunk *text;
	GHashTable *frames;
	GHashTable *paths;
	GHashTable *group_keys;
	guint kept; /* of those two, when some were last released */
};

/* Stands before a path or a group's key, whose frames or text follow it. */
typedef struct {
	int64_t references;
} Counter;

static void *counted_new(size_t size)
{
	return (Counter *)g_malloc0(sizeof(Counter) + size) + 1;
}

static void counted_free(void *thing)
{
	g_free((Counter *)thing - 1);
}

static int64_t count_references(const void *thing, int change)
{
	return thing ? __atomic_add_fetch(&((Counter *)thing - 1)->references, change, __ATOMIC_ACQ_REL) : 0;
}

static guint group_key_hash(const void *key)
{
	return g_str_hash(((const GroupKey *)key)->json);
}

static gboolean group_key_equal(const void *left, const void *right)
{
	const GroupKey *a = left, *b = right;

	return g_str_equal(a->json, b->json) && g_str_equal(a->label, b->label) &&
	       g_str_equal(a->condition, b->condition);
}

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
	       a->line == b->line && a->inlined == b->inlined && a->kernel == b->kernel &&
	       a->language == b->language;
}

static guint path_hash(const void *key)
{
	const Path *path = key;
	uint64_t hash = hash_mix((uintptr_t)path->incomplete, (uintptr_t)path->process);

	hash = hash_mix(hash_mix(hash, (uintptr_t)path->thread), path->tid);
	hash = hash_mix(hash_mix(hash, (uintptr_t)path->waker), (uintptr_t)path->lock);
	for (uint32_t i = 0; i < path->depth; i++)
		hash = hash_mix(hash, (uintptr_t)path->frames[i]);
	return (guint)hash;
}

static gboolean path_equal(const void *left, const void *right)
{
	const Path *a = left;
	const Path *b = right;

	return a->incomplete == b->incomplete && a->process == b->process && a->depth == b->depth &&
	       a->comm == b->comm && a->thread == b->thread && a->pid == b->pid && a->tid == b->tid &&
	       a->waker == b->waker && a->lock == b->lock &&
	       (!a->depth || memcmp(a->frames, b->frames, a->depth * sizeof(Frame *)) == 0);
}

Store *store_new(void)
{
	Store *store = g_atomic_rc_box_new0(Store);

	store->text = g_string_chunk_new(16384);
	store->frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL);
	store->paths = g_hash_table_new_full(path_hash, path_equal, counted_free, NULL);
	store->group_keys = g_hash_table_new_full(group_key_hash, group_key_equal, counted_free, NULL);
	return store;
}

Store *store_ref(Store *store)
{
	return g_atomic_rc_box_acquire(store);
}

static void store_clear(void *data)
{
	Store *store = data;

	g_hash_table_unref(store->group_keys);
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
	key.language = store_text(store, frame->language);

	Frame *kept = g_hash_table_lookup(store->frames, &key);

	if (!kept) {
		kept = g_memdup2(&key, sizeof key);
		g_hash_table_add(store->frames, kept);
	}
	return kept;
}

const char *path_process(const Path *path)
{
	return path->comm ?: path->process;
}

const char *path_thread(const Path *path)
{
	return path->thread == path->comm ? NULL : path->thread;
}

const Path *store_path(Store *store, const Path *path)
{
	Path key = *path;

	key.incomplete = store_text(store, path->incomplete);
	key.process = store_text(store, path->process);
	key.comm = store_text(store, path->comm);
	key.thread = store_text(store, path->thread);
	key.lock = store_text(store, path->lock);

	Path *kept = g_hash_table_lookup(store->paths, &key);

	if (!kept) {
		kept = counted_new(sizeof key + key.depth * sizeof(Frame *));

		const Frame **frames = (const Frame **)(kept + 1);

		for (uint32_t i = 0; i < key.depth; i++)
			frames[i] = key.frames[i];
		*kept = key;
		kept->frames = frames;
		path_ref(kept->waker);
		g_hash_table_add(store->paths, kept);
	}
	return kept;
}

const Path *store_foreign_path(Store *store, const Path *path)
{
	g_autofree const Frame **frames = g_new(const Frame *, path->depth);
	Path copy = *path;

	for (uint32_t i = 0; i < path->depth; i++)
		frames[i] = store_frame(store, path->frames[i]);
	copy.frames = frames;
	copy.waker = path->waker ? store_foreign_path(store, path->waker) : NULL;
	return store_path(store, &copy);
}

const GroupKey *store_group_key(Store *store, const GroupKey *key)
{
	GroupKey *kept = g_hash_table_lookup(store->group_keys, key);

	if (!kept) {
		kept = counted_new(sizeof *key + strlen(key->json) + strlen(key->label) + strlen(key->condition) + 3);
		kept->json = (char *)(kept + 1);
		kept->label = g_stpcpy((char *)kept->json, key->json) + 1;
		kept->condition = g_stpcpy((char *)kept->label, key->label) + 1;
		g_stpcpy((char *)kept->condition, key->condition);
		g_hash_table_add(store->group_keys, kept);
	}
	return kept;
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
	count_references(path, 1);
	return path;
}

void path_unref(const Path *path)
{
	count_references(path, -1);
}

const GroupKey *group_key_ref(const GroupKey *key)
{
	count_references(key, 1);
	return key;
}

void group_key_unref(const GroupKey *key)
{
	count_references(key, -1);
}

static gboolean is_unkept(void *thing, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
	return __atomic_load_n(&((Counter *)thing - 1)->references, __ATOMIC_ACQUIRE) == 0;
}

/* Its waker goes at a later look. */
static gboolean is_unkept_path(void *path, void *value, void *data)
{
	if (!is_unkept(path, value, data))
		return false;
	path_unref(((const Path *)path)->waker);
	return true;
}

void store_release_unkept(Store *store)
{
	if (g_hash_table_size(store->paths) + g_hash_table_size(store->group_keys) <=
	    store->kept + store->kept / 32)
		return;
	g_hash_table_foreach_remove(store->paths, is_unkept_path, NULL);
	g_hash_table_foreach_remove(store->group_keys, is_unkept, NULL);
	store->kept = g_hash_table_size(store->paths) + g_hash_table_size(store->group_keys);
}
