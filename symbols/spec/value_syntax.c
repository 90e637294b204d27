/* VALUEs. What an expression means is decided later, against the point's debug information.
 */
#include "symbols/spec/scanner.h"

#include "symbols/names.h"

static bool read_sized_format(const char *word, ValueRequest *value)
{
	const char *width = word + (*word != '\0');

	if (!*word || !strchr("sux", *word) ||
	    !g_strv_contains((const char *const[]){"", "8", "16", "32", "64", NULL}, width))
		return false;
	value->format = *word == 's' ? FORMAT_INT : *word == 'u' ? FORMAT_UINT : FORMAT_HEX;
	value->bits = (uint8_t)g_ascii_strtoull(width, NULL, 10);
	return true;
}

static bool read_byte_count(Scanner *scanner, ValueRequest *value)
{
	const char *start = scanner->at;
	g_autofree char *digits = scanner_take(scanner, "(") ? scanner_read_word(scanner) : NULL;
	uint32_t count;

	if (!digits || !scanner_parse_count(digits, &count) || count > FORMAT_BYTES_MAX ||
	    !scanner_take(scanner, ")"))
		return scanner_fail(scanner, start, "expected how many bytes, from 1 to %d, as in :bytes(16)",
		                    FORMAT_BYTES_MAX);
	value->format = FORMAT_BYTES;
	value->bits = (uint16_t)(count * 8);
	return true;
}

static bool read_format(Scanner *scanner, ValueRequest *value)
{
	static const struct {
		const char *word;
		ValueFormat format;
	} formats[] = {{"string", FORMAT_STRING}, {"ustring", FORMAT_STRING}, {"hex", FORMAT_HEX},
	               {"int", FORMAT_INT},       {"uint", FORMAT_UINT},      {"errno", FORMAT_ERRNO},
	               {"ip", FORMAT_IP},         {"port", FORMAT_PORT},      {"dev", FORMAT_DEVICE},
	               {"symbol", FORMAT_SYMBOL}, {"status", FORMAT_STATUS},  {"argv", FORMAT_ARGV}};
	const char *start = scanner->at;
	g_autofree char *word = scanner_read_word(scanner);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (strcmp(word, formats[i].word) == 0) {
			value->format = formats[i].format;
			return true;
		}
	}
	if (strcmp(word, "bytes") == 0)
		return read_byte_count(scanner, value);
	bool path_has_space = strchr("/.", *scanner->text) != NULL;

	return read_sized_format(word, value) ||
	       scanner_fail(
			   scanner, start,
			   "expected a format: string, hex, int or uint; errno, ip, port, dev, symbol, status, argv or "
			   "bytes(N); or s32, u8, x64 and the like%s",
			   path_has_space ? "; a path with spaces goes in quotes, as in \"./my program\":main" : "");
}

/* perf and SystemTap put $ before a name, and count arguments from 1. */
static void append_dollar_name(Scanner *scanner, GString *out)
{
	g_autofree char *word = scanner_read_word(scanner);
	uint32_t number;

	if (g_str_has_prefix(word, "arg") && scanner_parse_count(word + strlen("arg"), &number))
		g_string_append_printf(out, "arg%u", number - 1);
	else
		g_string_append(out, strcmp(word, "return") == 0 ? "retval" : word);
}

size_t spec_cast_length(const char *text)
{
	if (*text != '(')
		return 0;

	const char *name = text + 1 + strspn(text + 1, " "), *end = name;

	while (name_is_word_character(*end) || (*end && strchr(" :./", *end)))
		end++;

	const char *stars = end;

	end += strspn(end, "* ");
	if (!(g_ascii_isalpha(*name) || *name == '_') || *end != ')')
		return 0;
	/* Without a star, only what follows tells `(int)x` from a name in brackets. */
	bool has_operand = name_is_word_character(end[1]) || (end[1] && strchr("($%", end[1]));

	return *stars == '*' || has_operand ? (size_t)(end + 1 - text) : 0;
}

static bool at_expression_end(const Scanner *scanner, int depth)
{
	return scanner_at_space(scanner) || strchr(",:=!<>|\"'", *scanner->at) ||
	       (*scanner->at == ')' && depth == 0) || (scanner->at[0] == '&' && scanner->at[1] == '&');
}

static bool read_expression(Scanner *scanner, ValueRequest *value)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const char *start = scanner->at;
	int depth = 0;

	while (!at_expression_end(scanner, depth)) {
		size_t cast = spec_cast_length(scanner->at);

		if (cast) {
			g_string_append_len(out, scanner->at, (gssize)cast);
			scanner->at += cast;
			scanner_skip_space(scanner);
		} else if (scanner_take(scanner, "->")) {
			g_string_append(out, "->");
		} else if (scanner_take(scanner, "$")) {
			append_dollar_name(scanner, out);
		} else {
			depth += (*scanner->at == '(') - (*scanner->at == ')');
			g_string_append_c(out, *scanner->at++);
		}
	}
	if (out->len == 0)
		return scanner_fail(
			scanner, start,
			"expected a value: a parameter's name, arg0, retval or a member such as req->length");
	if (depth > 0)
		return scanner_fail(scanner, strchr(start, '('), "this bracket is never closed");
	value->expression = g_strdup(out->str);
	return true;
}

bool spec_read_value(Scanner *scanner, ValueRequest *value)
{
	const char *start = scanner->at;
	bool in_call = scanner_take(scanner, "str(") || scanner_take(scanner, "user_string(") ||
	               scanner_take(scanner, "kernel_string(");

	if (!read_expression(scanner, value))
		return false;
	if (in_call && !scanner_take(scanner, ")"))
		return scanner_fail(scanner, scanner->at, "expected )");
	if (in_call)
		value->format = FORMAT_STRING;
	else if (scanner_take(scanner, ":") && !read_format(scanner, value))
		return false;
	/* It may come before the format too, as a part of the expression. */
	if (scanner_take_word(scanner, "@return")) {
		g_autofree char *expression = value->expression;

		value->expression = g_strconcat(expression, "@return", NULL);
	}
	value->text = g_strndup(start, (size_t)(scanner->at - start));
	return true;
}

/* perf's NAME=VALUE gives a value another key. */
static char *read_label(Scanner *scanner)
{
	const char *start = scanner->at;
	char *label = scanner_read_word(scanner);

	if (*label && scanner->at[0] == '=' && scanner->at[1] != '=') {
		scanner->at++;
		return label;
	}
	scanner->at = start;
	g_free(label);
	return NULL;
}

bool spec_read_listed_value(Scanner *scanner, GArray *values)
{
	const char *start = scanner->at;
	g_autofree char *label = read_label(scanner);

	g_array_set_size(values, values->len + 1);
	ValueRequest *value = &g_array_index(values, ValueRequest, values->len - 1);

	if (!spec_read_value(scanner, value))
		return false;
	value->source = g_strndup(start, (size_t)(scanner->at - start));
	if (label) {
		g_free(value->text);
		value->text = g_steal_pointer(&label);
	}
	return true;
}

static bool at_condition(const Scanner *scanner)
{
	Scanner ahead = *scanner;

	return scanner_take_word(&ahead, "if");
}

bool spec_read_values(Scanner *scanner, Spec *spec)
{
	const char *start = scanner->at;

	while (*scanner->at && !at_condition(scanner) && !spec_at_groups(scanner)) {
		/* These two ask for every parameter, which is what no values at all means. */
		if (!scanner_take_word(scanner, "$$parms") && !scanner_take_word(scanner, "$params") &&
		    !spec_read_listed_value(scanner, spec->values))
			return false;
		scanner_skip_space(scanner);
		if (*scanner->at && strchr("=!<>", *scanner->at))
			return scanner_fail(scanner, scanner->at,
			                    "a comparison needs `if` before it, as in `malloc if bytes > 100`");
		scanner_take(scanner, ",");
		scanner_skip_space(scanner);
	}
	if (spec->values->len > 0)
		spec->values_text = g_strchomp(g_strndup(start, (size_t)(scanner->at - start)));
	return true;
}
