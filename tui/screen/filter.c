#include "tui/screen/filter.h"

#include <stdint.h>

struct Filter {
	char *text;
	bool glob;
};

bool is_glob(const char *text)
{
	const char *bracket = strchr(text, '[');
	return strpbrk(text, "*?") || (bracket && bracket[1] && strchr(bracket + 2, ']'));
}

/* Reads [a-z] into a bit for each byte, and returns what follows; NULL if the pattern starts otherwise. */
static const char *read_class(const char *pattern, uint64_t bits[4])
{
	const char *close = *pattern == '[' && pattern[1] ? strchr(pattern + 2, ']') : NULL;
	if (!close)
		return NULL;
	bool negated = pattern[1] == '!' || pattern[1] == '^';
	memset(bits, 0, 4 * sizeof *bits);
	for (const char *at = pattern + 1 + negated; at < close; at++) {
		unsigned first = (unsigned char)*at;
		if (at[1] == '-' && at + 2 < close)
			at += 2;
		for (unsigned byte = first; byte <= (unsigned char)*at; byte++)
			bits[byte / 64] |= UINT64_C(1) << byte % 64;
	}
	for (int i = 0; negated && i < 4; i++)
		bits[i] = ~bits[i];
	return close + 1;
}

/* The first byte that the pattern's first item matches, or `end`. *rest is what follows that item. */
static const char *find_item(const char *pattern, const char *text, const char *end, const char **rest)
{
	uint64_t bits[4];
	if ((*rest = read_class(pattern, bits))) {
		while (text < end && !(bits[(unsigned char)*text / 64] >> (unsigned char)*text % 64 & 1))
			text++;
		return text;
	}
	*rest = pattern + 1;
	return *pattern == '?' ? text : memchr(text, *pattern, end - text) ?: end;
}

/* fnmatch() widens every text to wchar_t first, which is twenty times too slow to follow typing. */
bool filter_glob_match(const char *pattern, const char *text, const char *end)
{
	const char *after_star = NULL;
	const char *retry = NULL;
	while (text < end) {
		const char *next;
		if (*pattern == '*') {
			after_star = ++pattern;
			if (!*pattern)
				return true;
		} else if (pattern == after_star) {
			retry = find_item(pattern, text, end, &next);
			if (retry == end)
				return false;
			text = *pattern == '?' ? g_utf8_next_char(retry) : retry + 1;
			pattern = next;
		} else if (*pattern && find_item(pattern, text, text + 1, &next) == text) {
			text = *pattern == '?' ? g_utf8_next_char(text) : text + 1;
			pattern = next;
		} else if (after_star) {
			pattern = after_star;
			text = retry + 1;
		} else {
			return false;
		}
	}
	while (*pattern == '*')
		pattern++;
	return !*pattern;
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
	return text && (strcasestr(text, filter->text) ||
	                (filter->glob && filter_glob_match(filter->text, text, text + strlen(text))));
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
