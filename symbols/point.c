#include "symbols/point.h"

struct PointStorage {
	GArray *points;
	GStringChunk *text;
	GPtrArray *blocks; /* small arrays are carved from these: most points have one place */
	size_t block_used;
	PointList *source;
};

#define BLOCK_SIZE 4096

PointList *point_list_new(const char *module, const char *path)
{
	PointList *list = g_atomic_rc_box_new0(PointList);

	list->storage = g_new0(struct PointStorage, 1);
	list->storage->points = g_array_new(FALSE, FALSE, sizeof(Point));
	list->storage->text = g_string_chunk_new(BLOCK_SIZE);
	list->storage->blocks = g_ptr_array_new_with_free_func(g_free);
	list->storage->block_used = BLOCK_SIZE;
	list->module = point_list_keep(list, module);
	list->path = point_list_keep(list, path);
	return list;
}

PointList *point_list_new_selection(PointList *source)
{
	PointList *list = point_list_new(NULL, NULL);

	list->module = source->module;
	list->path = source->path;
	list->advice = source->advice;
	list->detailed = source->detailed;
	list->storage->source = point_list_ref(source);
	return list;
}

PointList *point_list_ref(PointList *list)
{
	return g_atomic_rc_box_acquire(list);
}

static void clear_list(void *data)
{
	struct PointStorage *storage = ((PointList *)data)->storage;

	g_array_unref(storage->points);
	g_string_chunk_free(storage->text);
	g_ptr_array_unref(storage->blocks);
	point_list_unref(storage->source);
	g_free(storage);
}

void point_list_unref(PointList *list)
{
	if (list)
		g_atomic_rc_box_release_full(list, clear_list);
}

const char *point_list_keep(PointList *list, const char *text)
{
	return text ? g_string_chunk_insert(list->storage->text, text) : NULL;
}

/* For text that many points have in common. */
static const char *keep_once(PointList *list, const char *text)
{
	return text ? g_string_chunk_insert_const(list->storage->text, text) : NULL;
}

static void *keep_array(PointList *list, const void *elements, size_t size)
{
	struct PointStorage *storage = list->storage;

	if (size == 0)
		return NULL;
	if (storage->block_used + size > BLOCK_SIZE) {
		g_ptr_array_add(storage->blocks, g_malloc(MAX(size, BLOCK_SIZE)));
		storage->block_used = 0;
	}
	char *copy = (char *)storage->blocks->pdata[storage->blocks->len - 1] + storage->block_used;

	storage->block_used += size;
	return memcpy(copy, elements, size);
}

static const char *const *keep_aliases(PointList *list, const char *const *aliases)
{
	size_t count = aliases ? g_strv_length((char **)aliases) : 0;
	const char **copy = count ? keep_array(list, aliases, (count + 1) * sizeof *aliases) : NULL;

	for (size_t i = 0; i < count; i++)
		copy[i] = point_list_keep(list, aliases[i]);
	return copy;
}

static const uint64_t *keep_repeats(PointList *list, const uint64_t *repeats)
{
	size_t count = 0;

	while (repeats && repeats[count])
		count++;
	return count ? keep_array(list, repeats, (count + 1) * sizeof *repeats) : NULL;
}

void point_list_add(PointList *list, const Point *point)
{
	Point copy = *point;
	Parameter *parameters = keep_array(list, point->parameters, point->parameter_count * sizeof(Parameter));
	Place *places = keep_array(list, point->places, point->place_count * sizeof(Place));

	for (uint32_t i = 0; i < point->parameter_count; i++)
		parameters[i] = (Parameter){keep_once(list, parameters[i].name), keep_once(list, parameters[i].type)};
	for (uint32_t i = 0; i < point->place_count; i++) {
		places[i].marker_arguments = keep_once(list, places[i].marker_arguments);
		places[i].repeats = keep_repeats(list, places[i].repeats);
	}
	copy.spec = point_list_keep(list, point->spec);
	copy.name = g_str_has_suffix(point->spec, point->name)
	                ? copy.spec + strlen(point->spec) - strlen(point->name)
	                : point_list_keep(list, point->name);
	copy.symbol =
		g_strcmp0(point->symbol, point->name) == 0 ? copy.name : point_list_keep(list, point->symbol);
	copy.module = list->module;
	copy.file = keep_once(list, point->file);
	copy.signature = point_list_keep(list, point->signature);
	copy.aliases = keep_aliases(list, point->aliases);
	copy.parameters = parameters;
	copy.places = places;
	copy.obstacle = keep_once(list, point->obstacle);
	copy.caveat = keep_once(list, point->caveat);
	point_list_add_shared(list, &copy);
}

void point_list_add_shared(PointList *selection, const Point *point)
{
	GArray *points = g_array_append_vals(selection->storage->points, point, 1);

	selection->points = (const Point *)(void *)points->data;
	selection->count = points->len;
}

static int compare_points(const void *left, const void *right)
{
	const Point *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->spec, b->spec);
}

PointList *point_list_finish(PointList *list)
{
	g_array_sort(list->storage->points, compare_points);
	return list;
}

const char *point_kind_name(PointKind kind)
{
	static const char *const names[] = {
		[POINT_FUNCTION] = "function",      [POINT_LINE] = "line",
		[POINT_ADDRESS] = "address",        [POINT_USDT] = "usdt",
		[POINT_KERNEL_FUNCTION] = "kernel", [POINT_TRACEPOINT] = "tracepoint",
		[POINT_SYSCALL] = "syscall",
	};

	return names[kind];
}

char *point_join_caveats(const char *first, const char *second)
{
	return first && second ? g_strjoin(" ", first, second, NULL) : g_strdup(first ?: second);
}
