#include "symbols/values/dwarf_numbers.h"

#include "symbols/dwarf/source.h"

#include <dwarf.h>
#include <string.h>

#define ENCODING_COMPLEX_INTEGER DW_ATE_lo_user

/* Other floats of that size are IEEE's, which travel in vector registers. */
static TypeKind float_kind(const char *name, uint64_t size)
{
	bool is_ieee = name && (strstr(name, "128") || strstr(name, "kind=16"));
	return size > sizeof(double) && !is_ieee ? TYPE_LONG_DOUBLE : TYPE_FLOAT;
}

/* The width in `_BitInt(37)` or in Zig's `u7`; otherwise 0. */
static uint64_t width_in_name(const char *name)
{
	const char *open = strstr(name, "_BitInt(");
	guint64 width = 0;
	if (open)
		return g_ascii_strtoull(open + strlen("_BitInt("), NULL, 10);
	if (name[0] == 'u' || name[0] == 'i')
		g_ascii_string_to_unsigned(name + 1, 10, 1, UINT16_MAX, &width, NULL);
	return width;
}

/* The bits past an integer's width hold anything. */
static void read_integer(Type *type, Dwarf_Die *die)
{
	const char *name = type->name ? type->name : "";
	uint64_t width =
		dwarf_hasattr(die, DW_AT_bit_size) ? source_number(die, DW_AT_bit_size) : width_in_name(name);
	type->kind = type->size == 1 && g_str_equal(name, "char") ? TYPE_CHARACTER : TYPE_INTEGER;
	if (width < MIN(type->size, sizeof(uint64_t)) * 8)
		type->bit_size = (uint8_t)width;
	if (!width && (strstr(name, "_BitInt") || strstr(name, "_ExtInt")))
		type->unreadable = "an integer whose width is not described";
}

void dwarf_read_number(Type *type, Dwarf_Die *die, GPtrArray *pool)
{
	uint64_t encoding = source_number(die, DW_AT_encoding), half = type->size / 2;
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	switch (encoding) {
	case DW_ATE_boolean:
		type->kind = TYPE_BOOLEAN;
		break;
	case DW_ATE_float:
		type->kind = float_kind(type->name, type->size);
		break;
	case DW_ATE_decimal_float:
		type->kind = TYPE_FLOAT;
		type->unreadable = UNKNOWN_ENCODING;
		break;
	case DW_ATE_complex_float:
	case ENCODING_COMPLEX_INTEGER:
		type->kind = TYPE_ARRAY;
		type->is_complex = true;
		type->target = type_new(
			pool, encoding == DW_ATE_complex_float ? float_kind(type->name, half) : TYPE_INTEGER, half);
		/* Nothing says whether the parts of a complex integer have a sign. */
		type->target->unreadable = encoding == DW_ATE_complex_float ? NULL : UNKNOWN_ENCODING;
		break;
	case DW_ATE_address:
	case DW_ATE_signed ... DW_ATE_unsigned_char:
	case DW_ATE_UTF ... DW_ATE_ASCII:
		read_integer(type, die);
		break;
	default:
		type->kind = TYPE_INTEGER;
		type->unreadable = UNKNOWN_ENCODING;
	}
	if (source_number(die, DW_AT_endianity) == DW_END_big)
		type->unreadable = UNKNOWN_ENCODING;
}
