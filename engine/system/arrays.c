#include "engine/system/arrays.h"

void array_coalesce(GArray *array, GCompareFunc identity, void (*absorb)(void *sum, const void *more))
{
	if (!array_length(array))
		return;

	size_t size = g_array_get_element_size(array);
	guint kept = 1;

	g_array_sort(array, identity);
	for (guint i = 1; i < array->len; i++) {
		char *last = array->data + (kept - 1) * size;
		const char *next = array->data + i * size;

		if (identity(last, next) == 0)
			absorb(last, next);
		else
			memmove(array->data + kept++ * size, next, size);
	}
	g_array_set_size(array, kept);
}
