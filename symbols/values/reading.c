#include "symbols/values/reading.h"

#include "symbols/values/style.h"

/* Strings that keep their length instead of ending in NUL: Go's, Rust's and most of C++'s. */
static const struct {
	const char *type_pattern;
	const char *characters[3];
	const char *length;
} counted_strings[] = {
	{"string", {"str"}, "len"},
	{"&str", {"data_ptr"}, "length"},
	{"&mut str", {"data_ptr"}, "length"},
	{"basic_string<char,*", {"_M_dataplus", "_M_p"}, "_M_string_length"},
	{"basic_string_view<char,*", {"_M_str"}, "_M_len"},
	{"basic_string_view<char,*", {"__data_"}, "__size_"},
	{"basic_string_view<char,*", {"__data"}, "__size"},
};

static bool split_counted_string(const Object *object, Object *characters, Object *length)
{
	const char *name = object->variable.type->name;
	for (size_t i = 0; name && i < G_N_ELEMENTS(counted_strings); i++) {
		*characters = *length = *object;
		bool found = g_pattern_match_simple(counted_strings[i].type_pattern, name) &&
		             object_select(length, counted_strings[i].length);
		for (const char *const *member = counted_strings[i].characters; found && *member; member++)
			found = object_select(characters, *member);
		if (found)
			return true;
	}
	return false;
}

static bool is_flagged_string(Type *type)
{
	return type->kind == TYPE_RECORD && type_members(type) && type->string_layout != STRING_PLAIN;
}

static bool is_text(const Type *type)
{
	return !type->unreadable && (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) &&
	       type->target->kind == TYPE_CHARACTER;
}

/* A reference shows what it refers to, unless all that could be said of that is its address. */
static void look_through_reference(Object *object, ValueFormat format)
{
	if (object->variable.type->kind != TYPE_REFERENCE)
		return;
	Object referred = *object, characters, length;
	object_follow(&referred);
	TypeKind kind = referred.variable.type->kind;
	if ((kind > TYPE_UNKNOWN && kind <= TYPE_FLOAT) ||
	    (format <= FORMAT_STRING && (is_flagged_string(referred.variable.type) ||
	                                 split_counted_string(&referred, &characters, &length))))
		*object = referred;
}

void reading_give_up(Reading *reading, const char *why)
{
	if (!reading->value.unreadable)
		reading->value.unreadable = g_strdup(why);
	reading->value.fetch = (Fetch){0};
	reading->is_counted = false;
}

/* Makes a piece, which is as at the place, into a fetch at the site. */
static void settle(const ValueScope *scope, Reading *reading, Piece piece, Fetch *fetch)
{
	const Site *site = reading->value.at_return ? NULL : scope->site;
	bool by_register = piece.chain.base == BASE_REGISTER;
	if (site && ((by_register && site->overwritten & register_bit(piece.chain.base_register)) ||
	             (site->memory_changed && piece.chain.loads)))
		piece = piece_unreadable("overwritten before the first instruction that can be probed");
	else if (site && by_register && piece.chain.base_register == processor_facts()->stack_pointer)
		piece.chain.offsets[0] = (int64_t)((uint64_t)piece.chain.offsets[0] + site->stack_depth);
	*fetch = piece.chain;
	if (piece.unreadable)
		reading_give_up(reading, piece.unreadable);
}

static void read_string(const ValueScope *scope, const Object *object, Reading *reading)
{
	const Type *type = object->variable.type;
	bool in_place = object->is_raw_memory || type->kind >= TYPE_ARRAY;
	Fetch *fetch = &reading->value.fetch;
	settle(scope, reading, in_place ? object_address(object) : object_read(object), fetch);
	if (fetch->base == BASE_BUILTIN && fetch->builtin != BUILTIN_COMM)
		reading_give_up(reading, "a number, not a string");
	fetch->is_string = true;
	fetch->string_layout = object->is_raw_memory ? STRING_PLAIN : type->string_layout;
	fetch->is_record_offset = object->variable.is_record_offset;
	if (type->kind == TYPE_ARRAY && type->size > 1 && type->size <= VALUE_STRING_BYTES)
		fetch->string_limit = (uint16_t)type->size;
}

static const char *why_no_number(Type *type)
{
	if (type->unreadable)
		return type->unreadable;
	if (type->size == 0 && type->kind != TYPE_UNKNOWN && type->kind != TYPE_ARRAY &&
	    (type->kind != TYPE_RECORD || (type_members(type) && type->size == 0)))
		return "of a type that has no size";
	if (type->kind == TYPE_RECORD)
		return "a struct: name its members";
	if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR)
		return "an array: name its elements";
	if (type->kind == TYPE_UNKNOWN)
		return "of an unknown type";
	if (type->size > sizeof(uint64_t))
		return "wider than 64 bits";
	return type->kind == TYPE_FLOAT && type->size < sizeof(float) ? "a 16-bit float" : NULL;
}

static void read_number(const ValueScope *scope, Object *object, ValueFormat format, uint8_t bits,
                        Reading *reading)
{
	Type *type = object->variable.type;
	const char *why = why_no_number(type);
	if (why && !(format != FORMAT_NATURAL && type->size && type->size <= sizeof(uint64_t))) {
		reading_give_up(reading, why);
		return;
	}
	if (type->kind == TYPE_POINTER && object_read(object).chain.base == BASE_BUILTIN)
		reading_give_up(reading, "a string, not a number");
	if (bits && bits < object_bits(object))
		object->bit_size = bits;
	Fetch *fetch = &reading->value.fetch;
	settle(scope, reading, object_read(object), fetch);
	fetch->is_signed = format == FORMAT_INT || (format == FORMAT_NATURAL && type->is_signed);
	fetch->is_signed &= fetch->bits >= object_bits(object);
	fetch->is_signed |= fetch->step == STEP_ERROR_OF_RESULT;
	if (type->meaning == MEANING_CALLER && format == FORMAT_NATURAL)
		fetch->step = STEP_NOTE_CALLER;
	fetch->may_be_int = format == FORMAT_INT && type->kind == TYPE_WORD && !bits && fetch->bits == 64;
}

Reading reading_of(const ValueScope *scope, Object object, ValueFormat format, uint8_t bits)
{
	Role role = object.variable.role;
	Reading reading = {.value.at_return = role == ROLE_RESULT || role == ROLE_LATER_RESULT};
	reading.value.caveat = object.variable.caveat;
	look_through_reference(&object, format);
	reading.type = object.variable.type;

	Object characters, length;
	if (format <= FORMAT_STRING && split_counted_string(&object, &characters, &length)) {
		reading.is_counted = true;
		read_string(scope, &characters, &reading);
		settle(scope, &reading, object_read(&length), &reading.length);
	} else if ((format <= FORMAT_STRING && is_flagged_string(object.variable.type)) ||
	           format == FORMAT_STRING ||
	           (format == FORMAT_NATURAL && (is_text(reading.type) || object.variable.is_record_offset))) {
		read_string(scope, &object, &reading);
	} else {
		read_number(scope, &object, format, bits, &reading);
	}
	if (reading.value.unreadable)
		reading_give_up(&reading, NULL);
	reading.value.style = value_style_new(reading.type, format);
	return reading;
}

void value_clear(void *data)
{
	Value *value = data;
	g_free(value->name);
	g_free(value->key_source);
	g_free(value->unreadable);
	value_style_free(value->style);
}
