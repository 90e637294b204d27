#include "symbols/values/style.h"

#include "symbols/text.h"
#include "symbols/values/meanings.h"
#include "symbols/values/style_parts.h"

#include <inttypes.h>
#include <string.h>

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
	bool is_pointer = type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
	style->is_address =
		format == FORMAT_SYMBOL || (is_pointer && (format == FORMAT_NATURAL || format == FORMAT_HEX));
	if (format != FORMAT_NATURAL) {
		style->showing = format == FORMAT_HEX || format == FORMAT_SYMBOL ? SHOW_HEX : SHOW_DECIMAL;
		return style;
	}
	style->showing = natural_showing(type->kind);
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
	g_clear_pointer(&style->members, g_array_unref);
	g_free(style);
}

void value_style_set_meaning(ValueStyle *style, Meaning meaning, bool is_asked_for)
{
	style->meaning = meaning;
	style->is_asked_for = is_asked_for;
}

void value_style_set_undecoded(ValueStyle *style, const char *why)
{
	style->undecoded = why;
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

static void append_decimal(const Fetch *fetch, uint64_t number, GString *out)
{
	bool is_negative = fetch->is_signed && (int64_t)number < 0;
	append_digits(is_negative ? g_string_append_c(out, '-') : out, is_negative ? -number : number, 10);
}

void style_append_number(const ValueStyle *style, const Fetch *fetch, uint64_t number, GString *out)
{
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
		append_float(out, number, fetch->bits == 32);
	} else if (style->showing == SHOW_HEX) {
		append_digits(g_string_append(out, "0x"), number, 16);
	} else {
		append_decimal(fetch, number, out);
	}
}

static void append_failure(const Value *value, const Fetched *fetched, GString *out)
{
	/* A zero is the string's own address only if no pointer on the way to it could have been the null one. */
	const Fetch *fetch = &value->fetch;
	bool is_null = fetch->is_string && fetched->number == 0 && !fetch->string_limit &&
	               (fetch->string_layout == STRING_PLAIN || fetch->string_layout == STRING_ARGV) &&
	               (fetch->loads <= 1 || fetch->offsets[fetch->loads - 1] != 0) &&
	               (fetch->loads != 1 || fetch->offsets[0] != 0);
	if (is_null)
		g_string_append(out, "NULL");
	else if (fetch->base == BASE_BUILTIN)
		g_string_append(out, "? (not where the C library was expected to keep it)");
	else if (fetched->number == 0)
		g_string_append(out, "? (null pointer)");
	else
		g_string_append_printf(out, "? (cannot read 0x%" PRIx64 ")", fetched->number);
}

/* False, with nothing appended, if it has no meaning or no words for this value. */
static bool append_meaning(const Value *value, const Fetched *fetched, GString *out)
{
	Meaning meaning = value->style->meaning;
	if (meaning >= MEANING_THREAD)
		return fetched->namer && fetched->namer->append(fetched->namer, meaning, fetched->number, out);
	if (meaning == MEANING_STRUCT && value->fetch.is_string) {
		style_append_members(value->style, fetched->string, out);
	} else if (meaning == MEANING_STRUCT) {
		style_append_members(value->style, (const char *)&fetched->number, out);
	} else if (meaning == MEANING_IP && value->fetch.is_string) {
		meaning_append_ip(fetched->string, fetched->string_length, out);
	} else if (meaning == MEANING_BYTES) {
		for (size_t i = 0; i < fetched->string_length; i++)
			g_string_append_printf(out, i ? " %02x" : "%02x", (uint8_t)fetched->string[i]);
	} else {
		return meaning_append(meaning, fetched->number, out);
	}
	return true;
}

static void append(const Value *value, const Fetched *fetched, bool decodes, GString *out)
{
	const char *why = value->unreadable || decodes ? value->unreadable : value->style->undecoded;
	if (why) {
		g_string_append_printf(out, "? (%s)", why);
		return;
	}
	if (fetched->failed) {
		append_failure(value, fetched, out);
	} else if (!((decodes || value->style->is_asked_for) && append_meaning(value, fetched, out))) {
		if (value->fetch.is_string)
			text_append_quoted(out, fetched->string, fetched->string_length);
		else
			style_append_number(value->style, &value->fetch, fetched->number, out);
		g_string_append(out, fetched->string_cut ? "..." : "");
	}
	if (value->caveat)
		g_string_append_printf(out, " (%s)", value->caveat);
}

void value_append(const Value *value, const Fetched *fetched, GString *out)
{
	append(value, fetched, false, out);
}

void value_append_decoded(const Value *value, const Fetched *fetched, GString *out)
{
	append(value, fetched, true, out);
}

bool value_append_if_decoded(const Value *value, const Fetched *fetched, GString *out)
{
	Meaning meaning = value_meaning(value);
	if (meaning == MEANING_NONE || value->style->is_asked_for)
		return false;
	if (fetched->failed || value->caveat) {
		value_append_decoded(value, fetched, out);
		return true;
	}
	return append_meaning(value, fetched, out);
}

Meaning value_meaning(const Value *value)
{
	return value->unreadable ? MEANING_NONE : value->style->meaning;
}

static bool is_typed_by_words(Meaning meaning)
{
	return meaning >= MEANING_IP && meaning != MEANING_POINTER;
}

TypedKind value_append_typed(const Value *value, const Fetched *fetched, GString *out)
{
	if (value->unreadable || fetched->failed)
		return TYPED_NULL;
	const ValueStyle *style = value->style;
	size_t start = out->len;
	if (is_typed_by_words(style->meaning) && append_meaning(value, fetched, out))
		return TYPED_TEXT;
	if (value->fetch.is_string) {
		text_append_escaped(out, fetched->string, fetched->string_length);
		return TYPED_TEXT;
	}
	if (style->is_address) {
		append_digits(g_string_append(out, "0x"), fetched->number, 16);
		return TYPED_TEXT;
	}
	if (style->showing == SHOW_FLOAT || style->showing == SHOW_BOOLEAN)
		style_append_number(style, &value->fetch, fetched->number, out);
	else
		append_decimal(&value->fetch,
		               style->meaning == MEANING_PORT ? g_ntohs((uint16_t)fetched->number) : fetched->number,
		               out);
	/* JSON has no `inf` and no `nan`. */
	return style->showing == SHOW_FLOAT && strchr(out->str + start, 'n') ? TYPED_TEXT : TYPED_LITERAL;
}

bool value_append_constant(const Value *value, const Fetched *fetched, GString *out)
{
	Meaning meaning = value_meaning(value);
	if (value->unreadable || fetched->failed || fetched->string_cut || value->style->showing == SHOW_FLOAT ||
	    meaning == MEANING_CALLER || meaning == MEANING_STRUCT ||
	    (value->fetch.is_string &&
	     (value->fetch.string_layout == STRING_BYTES_AT || value->fetch.string_layout == STRING_TWO_WORDS)))
		return false;
	if (value->fetch.is_string)
		text_append_quoted(out, fetched->string, fetched->string_length);
	else if (meaning == MEANING_FAILURE)
		meaning_append(meaning, fetched->number, out);
	else if (value->style->showing == SHOW_HEX)
		append_digits(g_string_append(out, "0x"), fetched->number, 16);
	else
		append_decimal(&value->fetch, fetched->number, out);
	g_string_append(out, meaning == MEANING_DURATION ? "ns" : "");
	return true;
}

bool value_read_constant(const Value *value, const char *text, uint64_t *number)
{
	return !value->fetch.is_string && meaning_parse(value_meaning(value), text, number);
}
