/* `.. POINT [on KEY,...]`: a span's second point, and the values that pair its ends. */
#include "symbols/spec/scanner.h"

static bool at_dots(const Scanner *scanner)
{
	return g_str_has_prefix(scanner->at, "..") && scanner->at[2] != '/';
}

static bool read_key(Scanner *scanner, GArray *keys)
{
	Scanner ahead = *scanner;

	if (spec_at_groups(scanner) || scanner_take_word(&ahead, "if") || !*scanner->at)
		return scanner_fail(scanner, scanner->at,
		                    "expected a value that both ends have, as in `on id` or `on ticket=id`");
	g_array_set_size(keys, keys->len + 1);

	ValueRequest *key = &g_array_index(keys, ValueRequest, keys->len - 1);

	key->column = (uint32_t)g_utf8_strlen(scanner->text, scanner->at - scanner->text) + 1;
	return spec_read_value(scanner, key);
}

/* Moves past `separator` and the space around it, if it comes next. */
static bool take_separator(Scanner *scanner, const char *separator)
{
	Scanner ahead = *scanner;

	scanner_skip_space(&ahead);
	if (!scanner_take(&ahead, separator))
		return false;
	scanner_skip_space(&ahead);
	*scanner = ahead;
	return true;
}

static bool read_pair(Scanner *scanner, Spec *spec, GString *text)
{
	Scanner again = *scanner;

	if (spec->keys->len == SPAN_KEYS_MAX)
		return scanner_fail(scanner, scanner->at, "a span is paired by at most %d values", SPAN_KEYS_MAX);
	if (!read_key(scanner, spec->keys))
		return false;

	bool differs = take_separator(scanner, "==") || take_separator(scanner, "=");

	if (!read_key(differs ? scanner : &again, spec->end->keys))
		return false;
	g_string_append_printf(text, "%s%s", text->len ? "," : "",
	                       g_array_index(spec->keys, ValueRequest, spec->keys->len - 1).text);
	if (differs)
		g_string_append_printf(text, "=%s",
		                       g_array_index(spec->end->keys, ValueRequest, spec->keys->len - 1).text);
	return true;
}

static bool read_keys(Scanner *scanner, Spec *spec)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!scanner_take_word(scanner, "on"))
		return true;
	scanner_skip_space(scanner);
	do {
		if (!read_pair(scanner, spec, text))
			return false;
	} while (take_separator(scanner, ","));
	spec->keys_text = g_strdup(text->str);
	return scanner_at_space(scanner) ||
	       scanner_fail(scanner, scanner->at, "expected a comma, a space or the end after a key");
}

/* What would otherwise be taken for values with odd names. */
bool spec_check_span(const Scanner *scanner, const Spec *spec)
{
	for (guint i = 0; i < spec->values->len; i++) {
		const char *text = g_array_index(spec->values, ValueRequest, i).text;

		if (g_str_equal(text, ".."))
			return scanner_fail(
				scanner, strstr(scanner->text + strlen(spec->begin_text ?: ""), " ..") ?: scanner->text,
				"a span has two points and then its values, as in `begin .. end size`");
	}
	return true;
}

bool spec_read_span(Scanner *scanner, Spec *spec)
{
	if (!at_dots(scanner))
		return true;
	scanner_take(scanner, "..");
	if (*scanner->at == '.')
		return scanner_fail(scanner, scanner->at, "a span has two dots, as in `begin .. end`");
	scanner_skip_space(scanner);

	Scanner ahead = *scanner;

	if (!*scanner->at || (scanner_take_word(&ahead, "on") && *ahead.at == ' '))
		return scanner_fail(scanner, scanner->at, "expected the point at which the span ends");
	spec->end = spec_read_lone_point(scanner);
	if (!spec->end)
		return false;
	if (at_dots(scanner))
		return scanner_fail(scanner, scanner->at,
		                    "a span has only two points; make a second span for the third");
	if (!read_keys(scanner, spec))
		return false;
	scanner_skip_space(scanner);
	spec->begin_text = spec->point_text;
	spec->point_text = spec_spell_span(spec->begin_text, spec->end->point_text, spec->keys_text);
	return true;
}

char *spec_spell_span(const char *begin, const char *end, const char *keys)
{
	return g_strconcat(begin, " .. ", end, keys ? " on " : NULL, keys, NULL);
}
