#include "engine/session/json_spans.h"

#define DEEPEST 200

typedef struct {
	const char *at;
	const char *end;
	const char *cause;
} Cursor;

const char *json_spans_skip_space(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
		at++;
	return at;
}

static bool fail(Cursor *cursor, const char *cause)
{
	cursor->cause = cursor->at < cursor->end ? cause : "the file ends too soon; it has been cut short";
	return false;
}

/* The next byte that counts; NUL at the end. */
static char peek(Cursor *cursor)
{
	cursor->at = json_spans_skip_space(cursor->at, cursor->end);
	return cursor->at < cursor->end ? *cursor->at : '\0';
}

static bool take(Cursor *cursor, char wanted)
{
	bool found = peek(cursor) == wanted;

	cursor->at += found;
	return found;
}

static bool skip_string(Cursor *cursor)
{
	const char *at = cursor->at + 1;

	for (; at < cursor->end && *at != '"' && *at != '\n'; at++)
		at += *at == '\\' && at + 1 < cursor->end;
	cursor->at = at;
	if (at == cursor->end || *at != '"')
		return fail(cursor, "a string has no closing quote");
	cursor->at++;
	return true;
}

static bool skip_word(Cursor *cursor)
{
	const char *start = cursor->at;
	const char *at = start;

	while (at < cursor->end && (g_ascii_isalnum(*at) || *at == '-' || *at == '+' || *at == '.'))
		at++;
	cursor->at = at;
	return at > start || fail(cursor, "a value was expected");
}

static bool skip_container(Cursor *cursor, int depth, GArray *parts);

static bool skip_value(Cursor *cursor, int depth, Span *value)
{
	char first = peek(cursor);
	bool is_container = first == '{' || first == '[';

	value->start = cursor->at;
	if (!(is_container   ? skip_container(cursor, depth + 1, NULL)
	      : first == '"' ? skip_string(cursor)
	                     : skip_word(cursor)))
		return false;
	value->end = cursor->at;
	return true;
}

static bool skip_key(Cursor *cursor, Span *key)
{
	if (peek(cursor) != '"')
		return fail(cursor, "a key in double quotes was expected");
	return skip_value(cursor, 0, key) && (take(cursor, ':') || fail(cursor, "a colon was expected"));
}

static bool skip_container(Cursor *cursor, int depth, GArray *parts)
{
	bool is_object = take(cursor, '{');
	char closer = is_object ? '}' : ']';

	if (!is_object && !take(cursor, '['))
		return fail(cursor, "an opening bracket was expected");
	if (depth > DEEPEST)
		return fail(cursor, "brackets are nested too deeply");
	if (take(cursor, closer))
		return true;
	for (;;) {
		Part part = {0};

		if ((is_object && !skip_key(cursor, &part.key)) || !skip_value(cursor, depth, &part.value))
			return false;
		if (parts)
			g_array_append_val(parts, part);
		if (!take(cursor, ','))
			return take(cursor, closer) ||
			       fail(cursor, is_object ? "a comma or } was expected" : "a comma or ] was expected");
		if (peek(cursor) == closer)
			return fail(cursor, "a comma comes before the closing bracket, which JSON does not allow");
	}
}

GArray *json_spans_split(Span text, SpanFault *fault)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
	Cursor cursor = {text.start, text.end, NULL};

	if (skip_container(&cursor, 0, parts)) {
		cursor.at = json_spans_skip_space(cursor.at, cursor.end);
		if (cursor.at == cursor.end)
			return g_steal_pointer(&parts);
		fail(&cursor, "more text follows the closing bracket");
	}
	*fault = (SpanFault){cursor.at, cursor.cause};
	return NULL;
}
