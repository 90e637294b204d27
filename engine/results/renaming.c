#include "engine/results/renaming.h"

#include "engine/system/arrays.h"

void renaming_clear(Renaming *renaming)
{
	g_clear_pointer(&renaming->successors, g_hash_table_unref);
}

static const Path *rename_path(Renaming *renaming, const Path *path)
{
	if (!path)
		return NULL;
	if (!renaming->successors)
		renaming->successors = g_hash_table_new(NULL, NULL);

	const Path *successor = g_hash_table_lookup(renaming->successors, path);

	if (successor)
		return successor;

	g_autofree const Frame **frames = g_new(const Frame *, path->depth);
	Path renamed = *path;

	renamed.frames = frames;
	renamed.waker = rename_path(renaming, path->waker);

	bool differs = renamed.waker != path->waker;

	for (uint32_t i = 0; i < path->depth; i++) {
		frames[i] = renaming->rename(path->frames[i], path, renaming->data);
		differs |= frames[i] != path->frames[i];
	}
	successor = differs ? store_path(renaming->store, &renamed) : path;
	g_hash_table_insert(renaming->successors, (void *)path, (void *)successor);
	return successor;
}

static bool rename_row(Row *row, void *renaming)
{
	row->key.path = rename_path(renaming, row->key.path);
	return true;
}

void renaming_apply_to_rows(Renaming *renaming, GArray *rows)
{
	ARRAY_FOREACH (Row, row, rows)
		rename_row(row, renaming);
}

/* NULL if nothing in it changes. */
static Explanation *rename_explanation(Renaming *renaming, const Explanation *former)
{
	bool differs = false;

	ARRAY_FOREACH (const Slice, slice, former ? former->slices : NULL)
		differs |= rename_path(renaming, slice->path) != slice->path;
	if (!differs)
		return NULL;

	Explanation *explanation = explanation_new();
	GArray *slices = explanation->slices;

	*explanation = *former;
	explanation->slices = slices;
	ARRAY_FOREACH (const Slice, slice, former->slices) {
		Slice renamed = *slice;

		renamed.path = rename_path(renaming, slice->path);
		explanation_add(explanation, &renamed);
	}
	explanation_finish(explanation);
	return explanation;
}

bool renaming_apply_to_calls(Renaming *renaming, GArray *calls)
{
	bool differs = false;

	ARRAY_FOREACH (SlowCall, call, calls) {
		const Path *path = path_ref(rename_path(renaming, call->path));
		const Explanation *explanation = rename_explanation(renaming, call->explanation);

		differs |= path != call->path || explanation;
		path_unref(call->path);
		call->path = path;
		if (explanation) {
			explanation_unref(call->explanation);
			call->explanation = explanation;
		}
	}
	return differs;
}

Interval *renaming_interval(Renaming *renaming, const Interval *interval)
{
	g_autoptr(GArray) slowest = slow_calls_merge(interval->slowest, NULL);
	bool differs = renaming_apply_to_calls(renaming, slowest);
	Interval model = *interval;

	ARRAY_FOREACH (const Row, row, interval->rows)
		differs |= rename_path(renaming, row->key.path) != row->key.path;
	model.slowest = slowest;
	return differs ? interval_rewrite(&model, rename_row, renaming) : interval_ref(interval);
}
