#include "symbols/values/reading.h"

#include "symbols/values/meanings.h"
#include "symbols/values/moved.h"
#include "symbols/values/style.h"

#define STRUCT_SHOWN_BYTES 64
#define IPV6_BYTES 16
#define A_STRUCT "a struct: name its members"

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

static const Site *site_of(const ValueScope *scope, const Reading *reading, const Piece *piece)
{
	return reading->is_of_result && !piece->chain.starts_at_entry ? NULL : scope->site;
}

/* Makes a piece, which is as at the place, into a fetch at the site. */
static void settle(const ValueScope *scope, Reading *reading, Piece piece, Fetch *fetch)
{
	piece = piece_at_site(piece, site_of(scope, reading, &piece));
	*fetch = piece.chain;
	if (piece.unreadable)
		reading_give_up(reading, piece.unreadable);
}

static void read_string(const ValueScope *scope, const Object *object, Reading *reading)
{
	const Type *type = object->variable.type;
	bool in_place = object->is_raw_memory || type->kind >= TYPE_ARRAY;
	Fetch *fetch = &reading->value.fetch;
	Piece address = in_place ? object_address(object) : object_read(object);
	const Site *site = site_of(scope, reading, &address);
	if (site && site->memory_changed && !address.unreadable && address.chain.base != BASE_BUILTIN)
		address = piece_unreadable(OVERWRITTEN);
	settle(scope, reading, address, fetch);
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
		return A_STRUCT;
	if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR)
		return "an array: name its elements";
	if (type->kind == TYPE_UNKNOWN)
		return "of an unknown type";
	if (type->size > sizeof(uint64_t))
		return "wider than 64 bits";
	return type->kind == TYPE_FLOAT && type->size < sizeof(float) ? "a 16-bit float" : NULL;
}

static void read_number(const ValueScope *scope, Object *object, ValueFormat format, uint16_t bits,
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
		object->bit_size = (uint8_t)bits;
	Fetch *fetch = &reading->value.fetch;
	settle(scope, reading, object_read(object), fetch);
	fetch->is_signed = format == FORMAT_INT || (format == FORMAT_NATURAL && type->is_signed);
	fetch->is_signed &= fetch->bits >= object_bits(object);
	fetch->is_signed |= fetch->step == STEP_ERROR_OF_RESULT;
	fetch->may_be_int = format == FORMAT_INT && type->kind == TYPE_WORD && !bits && fetch->bits == 64;
}

/* An array or a struct is the bytes itself, and anything else points at them. */
static void read_bytes(const ValueScope *scope, const Object *object, StringLayout layout, uint64_t size,
                       Reading *reading)
{
	read_string(scope, object, reading);
	reading->value.fetch.string_layout = layout;
	reading->value.fetch.string_limit = (uint16_t)size;
}

/* All the bytes of an array or a struct: as a number if they fit one, and otherwise as a string. */
static void read_whole(const ValueScope *scope, Object object, Reading *reading)
{
	uint64_t size = object.variable.type->size;
	if (size <= sizeof(uint64_t)) {
		settle(scope, reading, object_read(&object), &reading->value.fetch);
	} else if (!object_address(&object).unreadable || size > 2 * sizeof(uint64_t)) {
		read_bytes(scope, &object, STRING_BYTES_AT, size, reading);
	} else {
		reading->is_counted = true;
		settle(scope, reading, object_read(&object), &reading->value.fetch);
		object.bit_offset += 64;
		object.bit_size = (uint8_t)(size * 8 - 64);
		settle(scope, reading, object_read(&object), &reading->length);
		reading->value.fetch.is_string = true;
		reading->value.fetch.string_layout = STRING_TWO_WORDS;
	}
}

static Type *outcome_type(void)
{
	static const Enumerator names[] = {{"ok", 0}, {"failed", 1}, {"Ok", 0}, {"Err", 1}};
	static Type type = {.kind = TYPE_ENUM, .size = 1};
	if (g_once_init_enter(&type.enumerators))
		g_once_init_leave(
			&type.enumerators,
			g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Enumerator)), names, G_N_ELEMENTS(names)));
	return &type;
}

static void read_failure(const ValueScope *scope, Object object, Reading *reading)
{
	const FailureTest *test = &object.variable.type->failure;
	object.bit_offset += test->bit_offset;
	object.bit_size = test->bits;
	settle(scope, reading, object_read(&object), &reading->value.fetch);
	reading->value.fetch.step = test->step;
	reading->value.fetch.operand = test->operand;
	reading->type = outcome_type();
}

static void read_ip(const ValueScope *scope, Object object, Reading *reading)
{
	Type *type = object.variable.type;
	if (type->kind == TYPE_POINTER && type->target->kind != TYPE_UNKNOWN && type->target->size != 1) {
		object_follow(&object);
		type = object.variable.type;
	}
	type_members(type);
	if (type->kind >= TYPE_ARRAY && (type->size == sizeof(uint32_t) || type->size == IPV6_BYTES))
		read_whole(scope, object, reading);
	else if (type->kind == TYPE_WORD || (type->kind == TYPE_INTEGER && type->size >= sizeof(uint32_t)))
		read_number(scope, &object, FORMAT_UINT, 32, reading);
	else
		reading_give_up(reading, "no IP address, which has 4 or 16 bytes");
}

/* For the formats that give a meaning, which this returns. */
static Meaning read_formatted(const ValueScope *scope, Object *object, ValueFormat format, uint16_t bits,
                              Reading *reading)
{
	Fetch *fetch = &reading->value.fetch;
	switch (format) {
	case FORMAT_ERRNO:
		read_number(scope, object, FORMAT_INT, 0, reading);
		return MEANING_ERRNO;
	case FORMAT_IP:
		read_ip(scope, *object, reading);
		return MEANING_IP;
	case FORMAT_PORT:
		read_number(scope, object, FORMAT_UINT, 16, reading);
		fetch->step = STEP_SWAP_BYTES;
		return MEANING_NONE;
	case FORMAT_DEVICE:
		read_number(scope, object, FORMAT_UINT, 0, reading);
		return scope->is_kernel ? MEANING_KERNEL_DEVICE : MEANING_USER_DEVICE;
	case FORMAT_SYMBOL:
		read_number(scope, object, FORMAT_HEX, 0, reading);
		fetch->step = STEP_NOTE_ADDRESS;
		return MEANING_SYMBOL;
	case FORMAT_STATUS:
		read_number(scope, object, FORMAT_INT, 0, reading);
		return MEANING_WAIT_STATUS;
	case FORMAT_BYTES:
		read_bytes(scope, object, STRING_BYTES_AT, bits / 8, reading);
		return MEANING_BYTES;
	default:
		read_bytes(scope, object, STRING_ARGV, 0, reading);
		return MEANING_NONE;
	}
}

static Meaning read_plainly(const ValueScope *scope, Object *object, ValueFormat format, uint16_t bits,
                            Reading *reading)
{
	Type *type = object->variable.type;
	Object characters, length;
	if (format <= FORMAT_STRING && split_counted_string(object, &characters, &length)) {
		reading->is_counted = true;
		read_string(scope, &characters, reading);
		settle(scope, reading, object_read(&length), &reading->length);
		return MEANING_NONE;
	}
	if ((format <= FORMAT_STRING && is_flagged_string(type)) || format == FORMAT_STRING ||
	    (format == FORMAT_NATURAL && (is_text(type) || object->variable.is_record_offset))) {
		read_string(scope, object, reading);
		return MEANING_NONE;
	}
	Meaning meaning = format == FORMAT_NATURAL ? meaning_of(type, object->variable.name) : MEANING_NONE;
	reading->undecoded = meaning != MEANING_NONE && type->kind >= TYPE_ARRAY ? why_no_number(type) : NULL;
	if (meaning == MEANING_FAILURE)
		read_failure(scope, *object, reading);
	else if (reading->undecoded)
		read_whole(scope, *object, reading);
	else
		read_number(scope, object, format, bits, reading);
	if (meaning == MEANING_CALLER)
		reading->value.fetch.step = STEP_NOTE_CALLER;
	return meaning;
}

/* Registers, the stack and a tracepoint's record have changed by the return, so what they hold is kept. */
static void defer_to_return(Reading *reading, Fetch *fetch)
{
	bool is_kept_in_memory =
		fetch->base == BASE_RECORD ||
		(fetch->base == BASE_REGISTER && fetch->base_register == processor_facts()->stack_pointer);
	if (fetch->base != BASE_REGISTER && fetch->base != BASE_RECORD)
		return;
	fetch->starts_at_entry = true;
	fetch->entry_loads = is_kept_in_memory;
	if (fetch->loads + (fetch->is_string && fetch->string_layout != STRING_TWO_WORDS) <= fetch->entry_loads)
		reading_give_up(reading, "gone by the return: only what it points at can be read there");
}

static Reading begin_reading(const Object *object)
{
	Role role = object->variable.role;
	Reading reading = {.type = object->variable.type,
	                   .is_of_result = role == ROLE_RESULT || role == ROLE_LATER_RESULT};
	reading.value.at_return = reading.is_of_result || object->at_return;
	reading.value.caveat = object->variable.caveat;
	return reading;
}

static void finish_reading(const ValueScope *scope, Reading *reading)
{
	if (reading->value.at_return && !reading->is_of_result) {
		if (!scope->is_entry && !scope_result(scope))
			reading_give_up(reading, "wanted at the return, and only a whole call has one");
		defer_to_return(reading, &reading->value.fetch);
		if (reading->is_counted && reading->length.loads)
			defer_to_return(reading, &reading->length);
		else if (reading->is_counted)
			reading_give_up(reading, "gone by the return: only what it points at can be read there");
		if (scope->has_moving_stack && reading->value.fetch.starts_at_entry)
			reading->value.caveat = "stale if it is on a goroutine's stack that has moved";
	}
	if (reading->value.unreadable && reading->undecoded) {
		g_free(reading->value.unreadable);
		reading->value.unreadable = g_strdup(reading->undecoded);
	}
	if (reading->value.unreadable)
		reading_give_up(reading, NULL);
	value_style_set_undecoded(reading->value.style, reading->undecoded);
}

static Reading read_at_point(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits)
{
	look_through_reference(&object, format);
	Reading reading = begin_reading(&object);
	Meaning meaning = format >= FORMAT_ERRNO ? read_formatted(scope, &object, format, bits, &reading)
	                                         : read_plainly(scope, &object, format, bits, &reading);
	reading.value.style = value_style_new(reading.type, format);
	value_style_set_meaning(reading.value.style, meaning,
	                        format > FORMAT_ERRNO ||
	                            (meaning >= MEANING_THREAD && meaning != MEANING_POINTER));
	finish_reading(scope, &reading);
	return reading;
}

static Reading show_at_point(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits,
                             bool is_asked_for)
{
	Reading plain = read_at_point(scope, object, format, bits);
	Type *type = object.variable.type;
	if (format != FORMAT_NATURAL || g_strcmp0(plain.value.unreadable, A_STRUCT) != 0 || type->meaning ||
	    type->size > (is_asked_for ? STRUCT_SHOWN_BYTES : sizeof(uint64_t)))
		return plain;
	Reading reading = begin_reading(&object);
	reading.value.style = value_style_new(type, format);
	reading.undecoded = A_STRUCT;
	if (value_style_set_members(reading.value.style, type))
		read_whole(scope, object, &reading);
	else
		reading_give_up(&reading, A_STRUCT);
	finish_reading(scope, &reading);
	value_clear(&plain.value);
	return reading;
}

Reading reading_to_show(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits,
                        bool is_asked_for)
{
	const ValueScope *own = object.is_of_end ? scope->end : scope;
	Reading reading = show_at_point(own, object, format, bits, is_asked_for);

	if (scope->end)
		reading_place_in_span(&reading, own, object.is_of_end);
	return reading;
}

Reading reading_of(const ValueScope *scope, Object object, ValueFormat format, uint16_t bits)
{
	const ValueScope *own = object.is_of_end ? scope->end : scope;
	Reading reading = read_at_point(own, object, format, bits);

	if (scope->end)
		reading_place_in_span(&reading, own, object.is_of_end);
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
