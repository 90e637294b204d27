/* `by VALUE,...`: what a probe's hits are grouped by. */
#include "symbols/spec/scanner.h"

static bool at_word(const Scanner *scanner, const char *word)
{
	Scanner ahead = *scanner;

	return scanner_take_word(&ahead, word);
}

/* Where no value follows it, the word can only be a variable's name. */
bool spec_at_groups(const Scanner *scanner)
{
	Scanner ahead = *scanner;

	if (!scanner_take_word(&ahead, "by") || !(*ahead.at == '(' || scanner_at_space(&ahead)))
		return false;
	scanner_skip_space(&ahead);
	return *ahead.at && *ahead.at != ',' && !at_word(&ahead, "if");
}

static bool read_key(Scanner *scanner, Spec *spec)
{
	const char *start = scanner->at;

	if (spec->groups->len == GROUP_KEYS_MAX)
		return scanner_fail(scanner, start, "hits can be grouped by at most %d values", GROUP_KEYS_MAX);
	if (!spec_read_listed_value(scanner, spec->groups))
		return false;
	for (guint i = 0; i + 1 < spec->groups->len; i++)
		if (g_str_equal(g_array_index(spec->groups, ValueRequest, i).text,
		                g_array_index(spec->groups, ValueRequest, spec->groups->len - 1).text))
			return scanner_fail(scanner, start, "the hits are grouped by this already");
	return true;
}

bool spec_read_groups(Scanner *scanner, Spec *spec)
{
	if (!spec_at_groups(scanner))
		return true;
	scanner_take_word(scanner, "by");
	spec->groups_are_bracketed = scanner_take(scanner, "(");
	scanner_skip_space(scanner);

	g_autoptr(GString) text = g_string_new(NULL);

	do {
		if (!read_key(scanner, spec))
			return false;
		g_string_append_printf(text, "%s%s", text->len ? "," : "",
		                       g_array_index(spec->groups, ValueRequest, spec->groups->len - 1).source);
		scanner_skip_space(scanner);
		if (*scanner->at && strchr("=!<>", *scanner->at))
			return scanner_fail(scanner, scanner->at,
			                    "a comparison needs `if` before it, as in `read by fd if fd > 2`");
		scanner_take(scanner, ",");
		scanner_skip_space(scanner);
	} while (*scanner->at && *scanner->at != ')' && !at_word(scanner, "if"));
	if (spec->groups_are_bracketed != scanner_take(scanner, ")"))
		return scanner_fail(scanner, scanner->at,
		                    spec->groups_are_bracketed ? "expected )" : "this bracket was never opened");
	scanner_skip_space(scanner);
	spec->groups_text = g_strdup(text->str);
	return !*scanner->at || at_word(scanner, "if") ||
	       scanner_fail(scanner, scanner->at, "expected `if` or the end");
}
