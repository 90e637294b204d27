/* A frame's name, at the length that is wanted. */
#pragma once

#include "engine/results/store.h"

typedef enum {
	LABEL_TEMPLATES = 1 << 0, /* otherwise their arguments are `<…>` */
	LABEL_PARAMETERS = 1 << 1,
	LABEL_LINE = 1 << 2,
	LABEL_PLACE = 1 << 3, /* its file, or else its module */
} LabelParts;

/* The caller frees both. */
char *frame_label_with(const Frame *frame, LabelParts parts);
/* The function without its parameters, and with the line if that is wanted. */
char *frame_label(const Frame *frame, bool with_line);
/* The part that their labels need, beyond `parts`, in order to differ; 0 if none is needed or none helps. */
LabelParts frame_label_difference(const Frame *a, const Frame *b, LabelParts parts);
