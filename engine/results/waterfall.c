#include "engine/results/waterfall.h"

#include "engine/results/path_key.h"
#include "engine/results/waits.h"
#include "engine/system/arrays.h"

/* Where more calls than this lie side by side, the brief ones of each function share a row. */
#define CALLS_LISTED_APART 24
/* As parts of the explained call. */
#define BRIEF_PART 100
#define LONG_PART 10

typedef struct {
	uint64_t duration_ns;
	const Slice *origin;
	GHashTable *flipped;
	GArray *rows;
} Lister;

static void row_clear(void *row)
{
	g_ptr_array_unref(((WaterfallRow *)row)->slices);
}

static GArray *rows_of_waterfall(void)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(WaterfallRow));

	g_array_set_clear_func(rows, row_clear);
	return rows;
}

static bool leads_to_origin(const Lister *lister, const Slice *slice)
{
	return lister->origin && lister->origin >= slice && lister->origin <= slice + slice->descendants;
}

/* The same for the slices that share a row. Whatever is long has one to itself. */
static uint64_t likeness(const Lister *lister, const Slice *slice, bool is_crowded)
{
	uint64_t key = key_add(slice->kind, slice->summed > 0);
	bool is_brief = slice->duration_ns < lister->duration_ns / BRIEF_PART;
	const Frame *landmark = slice->path && slice->kind != SLICE_WAITING ? path_landmark(slice->path) : NULL;

	if (slice->kind == SLICE_CALL ? !is_crowded || !is_brief || leads_to_origin(lister, slice)
	                              : !slice->summed && slice->duration_ns >= lister->duration_ns / LONG_PART)
		return key_add(key, (uintptr_t)slice);
	if (slice->kind == SLICE_BLOCKED)
		key = key_add_text(key_add(key, (uintptr_t)slice->path->lock), wait_name(slice->path));
	if (slice->kind == SLICE_WAITING)
		return key_add(key, is_brief ? 0 : (uintptr_t)slice->name);
	key = key_add(key_add(key, (uintptr_t)slice->name), slice_has_failed(slice) ? slice->result : 0);
	return key_add(key, landmark ? (uintptr_t)landmark->function : (uintptr_t)slice->path);
}

static void append_outermost(GPtrArray *list, const Slice *first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i += first[i].descendants + 1)
		g_ptr_array_add(list, (void *)&first[i]);
}

/* Rows that do not own their slices yet. */
static GArray *share_rows(const Lister *lister, const GPtrArray *siblings, const WaterfallRow *parent)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(WaterfallRow));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	guint calls = 0;

	for (guint i = 0; i < siblings->len; i++)
		calls += ((const Slice *)siblings->pdata[i])->kind == SLICE_CALL;
	for (guint i = 0; i < siblings->len; i++) {
		const Slice *slice = siblings->pdata[i];
		uint64_t key = key_add(parent ? parent->key : 0, likeness(lister, slice, calls > CALLS_LISTED_APART));
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(key)));

		if (!place) {
			WaterfallRow added = {g_ptr_array_new(), .key = key, .depth = parent ? parent->depth + 1 : 0};

			place = g_array_append_val(rows, added)->len;
			g_hash_table_insert(places, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(place));
		}

		WaterfallRow *row = &g_array_index(rows, WaterfallRow, place - 1);

		g_ptr_array_add(row->slices, (void *)slice);
		row->count += slice_count(slice);
		row->sum_ns += slice->duration_ns;
		row->has_children |= slice->descendants > 0;
		row->leads_to_origin |= leads_to_origin(lister, slice);
	}
	return rows;
}

static void list_rows(const Lister *lister, const GPtrArray *siblings, const WaterfallRow *parent)
{
	g_autoptr(GArray) rows = share_rows(lister, siblings, parent);

	ARRAY_FOREACH (WaterfallRow, row, rows) {
		bool is_flipped =
			lister->flipped && g_hash_table_contains(lister->flipped, GSIZE_TO_POINTER(row->key));
		/* With an error to follow, the way to it is all that matters at first. */
		bool is_notable =
			lister->origin ? row->leads_to_origin : row->sum_ns >= lister->duration_ns / LONG_PART;
		g_autoptr(GPtrArray) children = g_ptr_array_new();

		row->is_unfolded = row->has_children && is_notable != is_flipped;
		g_array_append_vals(lister->rows, row, 1);
		for (guint i = 0; row->is_unfolded && i < row->slices->len; i++) {
			const Slice *slice = row->slices->pdata[i];

			append_outermost(children, slice + 1, slice->descendants);
		}
		if (children->len > 0)
			list_rows(lister, children, row);
	}
}

GArray *waterfall_rows(const SlowCall *call, GHashTable *flipped)
{
	const GArray *slices = call->explanation->slices;
	Lister lister = {call->event.duration_ns, explanation_origin(call->explanation), flipped,
	                 rows_of_waterfall()};
	g_autoptr(GPtrArray) outermost = g_ptr_array_new();

	append_outermost(outermost, (const Slice *)slices->data, slices->len);
	list_rows(&lister, outermost, NULL);
	return lister.rows;
}

GArray *waterfall_search(const SlowCall *call, bool (*is_wanted)(const WaterfallRow *row, const void *data),
                         const void *data)
{
	GArray *rows = rows_of_waterfall();

	ARRAY_FOREACH (Slice, slice, call->explanation->slices) {
		WaterfallRow row = {g_ptr_array_new(), slice_count(slice), slice->duration_ns, (uintptr_t)slice,
		                    .leads_to_origin = slice->is_origin};

		g_ptr_array_add(row.slices, slice);
		if (is_wanted(&row, data))
			g_array_append_val(rows, row);
		else
			row_clear(&row);
	}
	return rows;
}
