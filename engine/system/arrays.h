/* Any of a snapshot's arrays may be NULL, which reads as empty. */
#pragma once

#include <glib.h>

static inline guint array_length(const GArray *array)
{
	return array ? array->len : 0;
}

static inline GArray *array_ref(GArray *array)
{
	return array ? g_array_ref(array) : NULL;
}

/* Appends the elements of `more`, and gives the array back. */
static inline GArray *array_extend(GArray *array, const GArray *more)
{
	return more ? g_array_append_vals(array, more->data, more->len) : array;
}

/* Sorts the array by `identity`, and has `absorb` add each element to the first of its equals. */
void array_coalesce(GArray *array, GCompareFunc identity, void (*absorb)(void *sum, const void *more));

/* For sorting: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares `item` as a pointer to each element of a GArray in turn. */
#define ARRAY_FOREACH(Type, item, array)                                                                     \
	for (Type *item = array_length(array) ? (Type *)(array)->data : NULL,                                    \
	          *item##_end = item ? item + (array)->len : NULL;                                               \
	     item != item##_end; item++)
