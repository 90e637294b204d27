#include "engine/interpreters/code_text.h"

#include <string.h>

#include "symbols/text.h"

/* Python keeps each byte of a file name that is no UTF-8 as this plus the byte. */
#define ESCAPED_BYTES 0xdc00
#define REPLACEMENT 0xfffd

char *code_text_read(const struct code_text *text)
{
	if ((text->width != 1 && text->width != 2 && text->width != 4) || text->length == 0)
		return g_strdup("?");

	g_autoptr(GString) raw = g_string_new(NULL);
	GString *shown = g_string_new(NULL);
	size_t count = MIN(text->length, CODE_TEXT_BYTES / text->width);

	for (size_t i = 0; i < count; i++) {
		gunichar character = 0;

		memcpy(&character, text->bytes + i * text->width, text->width);
		if (character >> 8 == ESCAPED_BYTES >> 8)
			g_string_append_c(raw, (char)character);
		else
			g_string_append_unichar(raw, g_unichar_validate(character) ? character : REPLACEMENT);
	}
	text_append_escaped(shown, raw->str, raw->len);
	if (count < text->length)
		g_string_append(shown, "...");
	return g_string_free(shown, FALSE);
}
