#include "symbols/spec/interpreted.h"

#include <string.h>

char *interpreted_spec(const char *language, const char *file, uint32_t first_line, const char *name)
{
	return g_strdup_printf("%s://%s:%u#%s", language, file, first_line, name);
}

bool spec_is_interpreted(const char *text)
{
	return text && g_str_has_prefix(text, "python://");
}

uint32_t interpreted_spec_line(const char *text)
{
	const char *name = strrchr(text, '#');
	const char *line = name ? memrchr(text, ':', (size_t)(name - text)) : NULL;

	return line ? (uint32_t)g_ascii_strtoull(line + 1, NULL, 10) : 0;
}
