/* How a fetched number or string is shown. The value_append() family is here too. */
#pragma once

#include "symbols/values/type.h"
#include "symbols/values/values.h"

typedef struct ValueStyle ValueStyle;

/* Keeps nothing of the type. */
ValueStyle *value_style_new(const Type *type, ValueFormat format);
void value_style_free(ValueStyle *style);

/* With `is_asked_for`, a format or a built-in value has the meaning, so that value_append() spells it too. */
void value_style_set_meaning(ValueStyle *style, Meaning meaning, bool is_asked_for);
/* For what can be shown only decoded: value_append() then gives this static reason instead. */
void value_style_set_undecoded(ValueStyle *style, const char *why);
/* Makes it show a struct by its members. False if it has too many, or any that cannot be shown. */
bool value_style_set_members(ValueStyle *style, Type *record);
