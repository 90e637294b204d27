#include "engine/results/explanation.h"

#include "engine/system/arrays.h"
#include "symbols/values/meanings.h"

static void slice_clear(void *data)
{
	Slice *slice = data;

	event_clear(&slice->call);
	path_unref(slice->path);
}

Explanation *explanation_new(void)
{
	Explanation *explanation = g_atomic_rc_box_new0(Explanation);

	explanation->slices = g_array_new(FALSE, FALSE, sizeof(Slice));
	g_array_set_clear_func(explanation->slices, slice_clear);
	return explanation;
}

const Explanation *explanation_ref(const Explanation *explanation)
{
	return explanation ? g_atomic_rc_box_acquire((Explanation *)explanation) : NULL;
}

static void explanation_clear(void *explanation)
{
	g_array_unref(((Explanation *)explanation)->slices);
}

void explanation_unref(const Explanation *explanation)
{
	if (explanation)
		g_atomic_rc_box_release_full((Explanation *)explanation, explanation_clear);
}

void explanation_add(Explanation *explanation, const Slice *slice)
{
	Slice copy = *slice;

	copy.call = slice->kind == SLICE_CALL ? event_copy(&slice->call) : (Event){0};
	path_ref(copy.path);
	g_array_append_val(explanation->slices, copy);
}

static int compare_starts(const void *left, const void *right)
{
	const Slice *a = left;
	const Slice *b = right;

	return COMPARE(a->summed > 0, b->summed > 0) ?: COMPARE(a->start_ns, b->start_ns) ?: COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->kind, b->kind);
}

static bool encloses(const Slice *outer, const Slice *inner)
{
	return !inner->summed && inner->start_ns + inner->duration_ns <= outer->start_ns + outer->duration_ns &&
	       (outer->kind == SLICE_CALL || inner->kind > SLICE_SYSCALL);
}

void explanation_finish(Explanation *explanation)
{
	Slice *open[SLICES_DEEPEST];
	guint depth = 0;

	g_array_sort(explanation->slices, compare_starts);
	ARRAY_FOREACH (Slice, slice, explanation->slices) {
		while (depth > 0 && !encloses(open[depth - 1], slice))
			depth--;
		for (guint i = 0; i < depth; i++)
			open[i]->descendants++;
		slice->descendants = 0;
		if (slice->kind <= SLICE_SYSCALL && depth < SLICES_DEEPEST)
			open[depth++] = slice;
	}
}

const Slice *explanation_slice(const Explanation *explanation, guint index)
{
	return &g_array_index(explanation->slices, Slice, index);
}

const Slice *explanation_origin(const Explanation *explanation)
{
	ARRAY_FOREACH (const Slice, slice, explanation->slices)
		if (slice->is_origin)
			return slice;
	return NULL;
}

bool slice_has_failed(const Slice *slice)
{
	return slice->kind == SLICE_SYSCALL && slice->result < 0 && slice->result >= -ERRNO_MAX;
}

uint32_t slice_count(const Slice *slice)
{
	return slice->summed ?: 1;
}

static guint hash_alike(const void *data)
{
	const Slice *slice = data;

	return g_direct_hash(slice->name) ^ g_direct_hash(slice->path) ^ slice->tid;
}

static gboolean are_alike(const void *left, const void *right)
{
	const Slice *a = left;
	const Slice *b = right;

	return a->name == b->name && a->path == b->path && a->tid == b->tid;
}

static void sum_clear(void *sum)
{
	g_ptr_array_unref(((SliceSum *)sum)->slices);
}

static int compare_sums(const void *left, const void *right)
{
	const SliceSum *a = left;
	const SliceSum *b = right;

	return COMPARE(b->sum_ns, a->sum_ns) ?: COMPARE(b->count, a->count);
}

GArray *explanation_sums(const Explanation *explanation, SliceKind kind)
{
	GArray *sums = g_array_new(FALSE, FALSE, sizeof(SliceSum));
	g_autoptr(GHashTable) places = g_hash_table_new(hash_alike, are_alike);

	g_array_set_clear_func(sums, sum_clear);
	ARRAY_FOREACH (Slice, slice, explanation->slices) {
		if (slice->kind != kind)
			continue;

		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, slice));

		if (!place) {
			place = g_array_append_vals(sums, &(SliceSum){.slices = g_ptr_array_new()}, 1)->len;
			g_hash_table_insert(places, slice, GUINT_TO_POINTER(place));
		}

		SliceSum *sum = &g_array_index(sums, SliceSum, place - 1);

		g_ptr_array_add(sum->slices, slice);
		sum->count += slice_count(slice);
		sum->sum_ns += slice->duration_ns;
	}
	g_array_sort(sums, compare_sums);
	return sums;
}
