#include "symbols/values/style.h"

#include "symbols/text.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
	SHOW_DECIMAL,
	SHOW_HEX,
	SHOW_CHARACTER,
	SHOW_BOOLEAN,
	SHOW_FLOAT,
} Showing;

struct ValueStyle {
	Showing showing;
	GHashTable *names; /* of an enum's values, by their low `mask` bits; or NULL */
	uint64_t mask;
	Speller *speller;
	bool is_address;
	Meaning meaning;
};

static Showing natural_showing(TypeKind kind)
{
	switch (kind) {
	case TYPE_INTEGER:
	case TYPE_ENUM:
		return SHOW_DECIMAL;
	case TYPE_CHARACTER:
		return SHOW_CHARACTER;
	case TYPE_BOOLEAN:
		return SHOW_BOOLEAN;
	case TYPE_FLOAT:
		return SHOW_FLOAT;
	default:
		return SHOW_HEX;
	}
}

ValueStyle *value_style_new(const Type *type, ValueFormat format)
{
	ValueStyle *style = g_new0(ValueStyle, 1);
	style->is_address = type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
	if (format != FORMAT_NATURAL) {
		style->showing = format == FORMAT_HEX ? SHOW_HEX : SHOW_DECIMAL;
		return style;
	}
	style->showing = natural_showing(type->kind);
	style->meaning = type->meaning;
	style->speller = type->speller ? g_atomic_rc_box_acquire(type->speller) : NULL;
	if (!type->enumerators)
		return style;
	style->mask = type->size >= sizeof(uint64_t) ? UINT64_MAX : (UINT64_C(1) << type->size * 8) - 1;
	style->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	/* Backwards, so that the first of several names for a value wins. */
	for (guint i = type->enumerators->len; i-- > 0;) {
		const Enumerator *enumerator = &g_array_index(type->enumerators, Enumerator, i);
		g_hash_table_insert(style->names, GSIZE_TO_POINTER(enumerator->value & style->mask),
		                    text_escape(enumerator->name));
	}
	return style;
}

void value_style_free(ValueStyle *style)
{
	if (!style)
		return;
	g_clear_pointer(&style->names, g_hash_table_unref);
	speller_release(style->speller);
	g_free(style);
}

/* With the fewest digits that still tell it from its neighbours. */
static void append_float(GString *out, uint64_t bits, bool is_single)
{
	float single;
	double number;
	memcpy(&single, &bits, sizeof single);
	memcpy(&number, &bits, sizeof number);
	char text[G_ASCII_DTOSTR_BUF_SIZE], format[16];
	for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
		g_snprintf(format, sizeof format, "%%.%dg", digits);
		double back =
			g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, is_single ? single : number), NULL);
		if (is_single ? (float)back == single : back == number)
			break;
	}
	g_string_append(out, text);
}

/* By hand, since printf would be most of the cost of an event. */
static void append_digits(GString *out, uint64_t number, unsigned base)
{
	char digits[20], *end = digits + sizeof digits, *first = end;
	do {
		*--first = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	g_string_append_len(out, first, end - first);
}

static void append_number(const Value *value, uint64_t number, GString *out)
{
	const ValueStyle *style = value->style;
	const char *name =
		style->names ? g_hash_table_lookup(style->names, GSIZE_TO_POINTER(number & style->mask)) : NULL;
	if (style->speller) {
		style->speller->append(style->speller, number, out);
	} else if (name) {
		g_string_append(out, name);
	} else if (style->showing == SHOW_BOOLEAN && number <= 1) {
		g_string_append(out, number ? "true" : "false");
	} else if (style->showing == SHOW_CHARACTER && number >= ' ' && number <= '~') {
		g_string_append_printf(out, number == '\'' || number == '\\' ? "'\\%c'" : "'%c'", (int)number);
	} else if (style->showing == SHOW_FLOAT) {
		append_float(out, number, value->fetch.bits == 32);
	} else if (style->showing == SHOW_HEX) {
		append_digits(g_string_append(out, "0x"), number, 16);
	} else if (value->fetch.is_signed && (int64_t)number < 0) {
		append_digits(g_string_append_c(out, '-'), -number, 10);
	} else {
		append_digits(out, number, 10);
	}
}

void value_append(const Value *value, const Fetched *fetched, GString *out)
{
	/* A zero is the string's own address only if no pointer on the way to it could have been the null one. */
	const Fetch *fetch = &value->fetch;
	bool is_null = fetch->is_string && fetched->number == 0 && !fetch->string_limit &&
	               fetch->string_layout == STRING_PLAIN &&
	               (fetch->loads <= 1 || fetch->offsets[fetch->loads - 1] != 0) &&
	               (fetch->loads != 1 || fetch->offsets[0] != 0);
	if (value->unreadable) {
		g_string_append_printf(out, "? (%s)", value->unreadable);
	} else if (fetched->failed && is_null) {
		g_string_append(out, "NULL");
	} else if (fetched->failed && fetched->number == 0) {
		g_string_append(out, "? (null pointer)");
	} else if (fetched->failed) {
		g_string_append_printf(out, "? (cannot read 0x%" PRIx64 ")", fetched->number);
	} else if (fetch->is_string) {
		text_append_quoted(out, fetched->string, fetched->string_length);
		g_string_append(out, fetched->string_cut ? "..." : "");
	} else {
		append_number(value, fetched->number, out);
	}
	if (value->caveat && !value->unreadable)
		g_string_append_printf(out, " (%s)", value->caveat);
}

static bool append_name(const Value *value, const Fetched *fetched, GString *out)
{
	return !value->unreadable && !fetched->failed && value->style->meaning >= MEANING_THREAD &&
	       fetched->namer &&
	       fetched->namer->append(fetched->namer, value->style->meaning, fetched->number, out);
}

void value_append_decoded(const Value *value, const Fetched *fetched, GString *out)
{
	if (!append_name(value, fetched, out))
		value_append(value, fetched, out);
}

static void append_decimal(const Value *value, uint64_t number, GString *out)
{
	bool is_negative = value->fetch.is_signed && (int64_t)number < 0;
	append_digits(is_negative ? g_string_append_c(out, '-') : out, is_negative ? -number : number, 10);
}

TypedKind value_append_typed(const Value *value, const Fetched *fetched, GString *out)
{
	if (value->unreadable || fetched->failed)
		return TYPED_NULL;
	if (value->fetch.is_string) {
		text_append_escaped(out, fetched->string, fetched->string_length);
	} else if (value->style->is_address || value->style->showing == SHOW_FLOAT) {
		append_number(value, fetched->number, out);
	} else if (!append_name(value, fetched, out)) {
		append_decimal(value, fetched->number, out);
		return TYPED_LITERAL;
	}
	return TYPED_TEXT;
}

bool value_append_constant(const Value *value, const Fetched *fetched, GString *out)
{
	if (value->unreadable || fetched->failed || fetched->string_cut || value->style->showing == SHOW_FLOAT)
		return false;
	if (value->fetch.is_string)
		text_append_quoted(out, fetched->string, fetched->string_length);
	else
		append_decimal(value, fetched->number, out);
	g_string_append(out, value->style->meaning == MEANING_DURATION ? "ns" : "");
	return true;
}
