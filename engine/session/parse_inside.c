#include "engine/session/parse_parts.h"

/* Text, since JSON's numbers cannot hold every address. */
static uint64_t read_address(Record *record, const char *key)
{
	const char *text = record_text_or(record, key, "0x0");
	guint64 address = 0;

	if (!g_str_has_prefix(text, "0x") ||
	    !g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT64, &address, NULL))
		record_fail(record, key, "\"%s\" must be an address such as \"0x11d0\"", key);
	return address;
}

static Spent read_spent(Record *record)
{
	return (Spent){
		.count = record_count(record, "count"),
		.unfinished = record_count(record, "unfinished"),
		.sum_ns = record_count(record, "sum_ns"),
		.waiting_ns = record_count(record, "waiting_ns"),
		.blocked_ns = record_count(record, "blocked_ns"),
		.unsplit_ns = record_count(record, "unsplit_ns"),
		.probes_ns = record_count(record, "probes_ns"),
		.max_ns = record_count(record, "max_ns"),
	};
}

static void read_call(Record *record, void *calls)
{
	Call call = {
		.callee = record_text_or(record, "callee", UNKNOWN),
		.module = record_text(record, "module"),
		.spec = record_text(record, "spec"),
		.via = record_text(record, "via"),
		.file = record_text(record, "file"),
		.line = record_number32(record, "line"),
		.address = read_address(record, "address"),
		.kind = (CallKind)record_choice(record, "kind", call_kind_words, CALL_DIRECT),
		.is_tail = record_flag(record, "tail", false),
		.note = record_text(record, "note"),
		.total = read_spent(record),
	};

	g_array_append_val(calls, call);
}

static GArray *read_line_numbers(Record *record)
{
	json_auto_t *listed = record_value(record, "lines", JSON_ARRAY);
	GArray *lines = listed ? g_array_new(FALSE, FALSE, sizeof(uint32_t)) : NULL;
	size_t i;
	json_t *each;

	json_array_foreach (listed, i, each) {
		uint32_t line = (uint32_t)record_inner_number(record, "lines", each, UINT32_MAX);

		g_array_append_val(lines, line);
	}
	return lines;
}

/* The first level's figures are members of its probe, so what names it is kept apart. */
static void read_level(Record *identity, Record *figures, GArray *levels)
{
	g_auto(Record) self = record_child(figures, "self", RECORD_SMALL);
	Level level = {
		.id = record_number32(identity, "id") ?: levels->len + 1,
		.parent = levels->len ? record_number32(identity, "parent") : 0,
		.call_address = read_address(identity, "call_address"),
		.is_live = record_flag(identity, "live", true),
		.name = record_text(identity, "name") ?: record_text_or(figures, "name", UNKNOWN),
		.spec = record_text(identity, "spec") ?: record_text_or(figures, "spec", UNKNOWN),
		.module = record_text(identity, "module") ?: record_text_or(figures, "module", UNKNOWN),
		.file = record_text(identity, "file"),
		.first_line = record_number32(identity, "first_line"),
		.last_line = record_number32(identity, "last_line"),
		.lines = read_line_numbers(identity),
		.line_prefix = record_text(identity, "line_prefix"),
		.built_ns = record_count(identity, "built_seconds") * 1000000000,
		.source_is_newer = record_flag(figures, "source_is_newer", false),
		.note = record_text(figures, "inside_note"),
		.calls = record_array(figures, "inside", sizeof(Call), read_call),
		.self = read_spent(&self),
		.blocked = parse_stacks(figures, "blocked"),
	};
	bool has_parent = levels->len == 0;

	for (guint i = 0; i < levels->len; i++) {
		has_parent |= g_array_index(levels, Level, i).id == level.parent;
		if (g_array_index(levels, Level, i).id == level.id)
			record_fail(identity, "id", "two levels have this \"id\"");
	}
	if (!has_parent)
		record_fail(identity, "parent", "\"parent\" must be the \"id\" of an earlier level");
	level.self.sum_ns = record_count(figures, "self_ns");
	calls_coalesce(level.calls);
	g_array_append_val(levels, level);
}

static void read_level_below(Record *record, void *levels)
{
	read_level(record, record, levels);
}

GArray *parse_inside(Record *probe)
{
	if (!record_has(probe, "inside"))
		return NULL;

	g_auto(Record) identity = record_child(probe, "level", RECORD_SMALL);
	GArray *levels = levels_new();

	if (record_has(probe, "level") || record_has(probe, "self_ns"))
		read_level(&identity, probe, levels);
	record_each(probe, "below", RECORD_LARGE, read_level_below, levels);
	return levels;
}
