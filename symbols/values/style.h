/* How a fetched number or string is shown. value_append() is here too. */
#pragma once

#include "symbols/values/type.h"
#include "symbols/values/values.h"

typedef struct ValueStyle ValueStyle;

/* Keeps nothing of the type. */
ValueStyle *value_style_new(const Type *type, ValueFormat format);
void value_style_free(ValueStyle *style);
