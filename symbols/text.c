#include "symbols/text.h"

#include <stdbool.h>

/* Format characters include the ones that reverse the direction of the text around them. */
static bool is_shown_as_is(gunichar character)
{
	return g_unichar_validate(character) && g_unichar_isprint(character) &&
	       g_unichar_type(character) != G_UNICODE_LINE_SEPARATOR &&
	       g_unichar_type(character) != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append(GString *out, const char *bytes, size_t length, bool quoted)
{
	const char *end = bytes + length;

	while (bytes < end) {
		guchar byte = (guchar)*bytes;
		size_t taken = 1;

		if (byte >= ' ' && byte <= '~') {
			if (quoted && (byte == '"' || byte == '\\'))
				g_string_append_c(out, '\\');
			g_string_append_c(out, (char)byte);
		} else if (byte == '\n') {
			g_string_append(out, "\\n");
		} else if (byte == '\t') {
			g_string_append(out, "\\t");
		} else if (is_shown_as_is(g_utf8_get_char_validated(bytes, end - bytes))) {
			taken = (size_t)(g_utf8_next_char(bytes) - bytes);
			g_string_append_len(out, bytes, (gssize)taken);
		} else {
			g_string_append_printf(out, "\\x%02x", byte);
		}
		bytes += taken;
	}
}

void text_append_escaped(GString *out, const char *bytes, size_t length)
{
	append(out, bytes, length, false);
}

void text_append_quoted(GString *out, const char *bytes, size_t length)
{
	g_string_append_c(out, '"');
	append(out, bytes, length, true);
	g_string_append_c(out, '"');
}

char *text_escape(const char *bytes)
{
	GString *out = g_string_new(NULL);

	append(out, bytes, strlen(bytes), false);
	return g_string_free(out, FALSE);
}
