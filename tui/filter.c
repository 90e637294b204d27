#include "tui/filter.h"

#include <fnmatch.h>

struct Filter {
	char *text;
	bool glob;
};

bool is_glob(const char *text)
{
	const char *bracket = strchr(text, '[');
	return strpbrk(text, "*?") || (bracket && bracket[1] && strchr(bracket + 2, ']'));
}

Filter *filter_new(const char *text)
{
	return g_memdup2(&(Filter){g_strdup(text), is_glob(text)}, sizeof(Filter));
}

void filter_free(Filter *filter)
{
	if (filter)
		g_free(filter->text);
	g_free(filter);
}

const char *filter_text(const Filter *filter)
{
	return filter->text;
}

bool filter_matches(const Filter *filter, const char *text)
{
	if (!filter)
		return true;
	return text && (strcasestr(text, filter->text) || (filter->glob && fnmatch(filter->text, text, 0) == 0));
}

void filter_write(const Filter *filter, Pen *pen, Style style, const char *text)
{
	const char *match = filter && text ? strcasestr(text, filter->text) : NULL;
	if (!match) {
		pen_write(pen, filter && filter_matches(filter, text) ? STYLE_MATCH : style, text);
		return;
	}
	size_t length = strlen(filter->text);
	pen_format(pen, style, "%.*s", (int)(match - text), text);
	pen_format(pen, STYLE_MATCH, "%.*s", (int)length, match);
	pen_write(pen, style, match + length);
}
