/* Any of a snapshot's arrays may be NULL, which reads as empty. */
#pragma once

#include <glib.h>

static inline guint array_length(const GArray *array)
{
	return array ? array->len : 0;
}

/* Declares `item` as a pointer to each element of a GArray in turn. */
#define ARRAY_FOREACH(Type, item, array)                                                                     \
	for (Type *item = array_length(array) ? (Type *)(array)->data : NULL,                                    \
	          *item##_end = item ? item + (array)->len : NULL;                                               \
	     item != item##_end; item++)
