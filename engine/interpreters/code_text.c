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

uint64_t code_text_hash(const char *name, size_t length)
{
	glong count = 0;
	g_autofree gunichar *characters = g_utf8_to_ucs4(name, (glong)length, NULL, &count, NULL);
	__u64 words[CODE_NAME_WORDS] = {0};
	size_t width = 1;

	for (glong i = 0; characters && i < count; i++)
		while (width < sizeof *characters && characters[i] >> 8 * width)
			width *= 2;
	for (size_t i = 0; characters && i < MIN((size_t)count, sizeof words / width); i++)
		memcpy((char *)words + i * width, &characters[i], width);
	return code_name_hash(words, (size_t)count * width);
}
