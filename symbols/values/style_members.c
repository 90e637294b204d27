/* Shows a small struct as `{first=1, second=2}`. */
#include "symbols/text.h"
#include "symbols/values/meanings.h"
#include "symbols/values/style_parts.h"

#define MEMBERS_SHOWN_MAX 12
#define NESTING_SHOWN_MAX 3

typedef struct {
	char *name; /* NULL for a base class or an anonymous member */
	TypeKind kind;
	uint64_t bit_offset;
	uint64_t size;
	bool is_text;
	Fetch fetch; /* only its bits and its sign */
	ValueStyle *style;
} ShownMember;

static void clear_member(void *data)
{
	ShownMember *member = data;
	g_free(member->name);
	value_style_free(member->style);
}

static bool set_members(ValueStyle *style, Type *record, int depth);

static bool describe_member(const Member *member, uint64_t record_size, int depth, ShownMember *shown)
{
	Type *type = member->type;
	type_members(type);
	*shown = (ShownMember){
		.name = member->name ? text_escape(member->name) : NULL,
		.kind = type->kind,
		.bit_offset = member->bit_offset,
		.size = type->size,
		.is_text = type->kind == TYPE_ARRAY && type->target->kind == TYPE_CHARACTER,
		.style = value_style_new(type, FORMAT_NATURAL),
	};
	shown->style->meaning = meaning_of(type, member->name);
	uint64_t bits = member->bit_size ?: type->bit_size ?: type->size * 8;
	if (type->unreadable || type->size > record_size || member->bit_offset > record_size * 8 ||
	    member->bit_offset + bits > record_size * 8)
		return false;
	if (type->kind == TYPE_RECORD)
		return shown->style->meaning == MEANING_IP || set_members(shown->style, type, depth + 1);
	shown->fetch = (Fetch){.bits = (uint8_t)bits, .is_signed = type->is_signed};
	return type->kind == TYPE_ARRAY ||
	       (type->kind > TYPE_UNKNOWN && type->kind <= TYPE_FLOAT && bits &&
	        member->bit_offset % 8 + bits <= 64 && (type->kind != TYPE_FLOAT || bits >= 32));
}

static bool set_members(ValueStyle *style, Type *record, int depth)
{
	const GArray *members = type_members(record);
	if (!members || members->len == 0 || members->len > MEMBERS_SHOWN_MAX || depth >= NESTING_SHOWN_MAX)
		return false;
	g_autoptr(GArray) shown = g_array_new(FALSE, TRUE, sizeof(ShownMember));
	g_array_set_clear_func(shown, clear_member);
	g_array_set_size(shown, members->len);
	for (guint i = 0; i < members->len; i++)
		if (!describe_member(&g_array_index(members, Member, i), record->size, depth,
		                     &g_array_index(shown, ShownMember, i)))
			return false;
	style->members = g_steal_pointer(&shown);
	style->meaning = MEANING_STRUCT;
	return true;
}

bool value_style_set_members(ValueStyle *style, Type *record)
{
	return set_members(style, record, 0);
}

static uint64_t read_number(const ShownMember *member, const char *start)
{
	uint64_t word = 0;
	unsigned shift = member->bit_offset % 8, unused_bits = 64U - member->fetch.bits;
	memcpy(&word, start, (shift + member->fetch.bits + 7) / 8);
	word = word >> shift << unused_bits;
	return member->fetch.is_signed ? (uint64_t)((int64_t)word >> unused_bits) : word >> unused_bits;
}

static void append_member(const ShownMember *member, const char *bytes, GString *out)
{
	const char *start = bytes + member->bit_offset / 8;
	if (member->style->members)
		style_append_members(member->style, start, out);
	else if (member->kind == TYPE_RECORD)
		meaning_append_ip(start, member->size, out);
	else if (member->is_text)
		text_append_quoted(out, start, strnlen(start, member->size));
	else if (member->kind == TYPE_ARRAY)
		g_string_append(out, "[...]");
	else if (!meaning_append(member->style->meaning, read_number(member, start), out))
		style_append_number(member->style, &member->fetch, read_number(member, start), out);
}

void style_append_members(const ValueStyle *style, const char *bytes, GString *out)
{
	for (guint i = 0; i < style->members->len; i++) {
		const ShownMember *member = &g_array_index(style->members, ShownMember, i);
		g_string_append(out, i ? ", " : "{");
		if (member->name)
			g_string_append_c(g_string_append(out, member->name), '=');
		append_member(member, bytes, out);
	}
	g_string_append_c(out, '}');
}
