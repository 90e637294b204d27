#include "symbols/spec/scanner.h"

#include "symbols/error.h"
#include "symbols/names.h"
#include "symbols/text.h"

#define MOST_QUOTED_BYTES 60

static void append_excerpt(GString *out, const char *text)
{
	size_t length = strlen(text);

	text_append_escaped(g_string_append_c(out, '`'), text, MIN(length, MOST_QUOTED_BYTES));
	g_string_append(out, length > MOST_QUOTED_BYTES ? "...`" : "`");
}

bool scanner_fail(const Scanner *scanner, const char *at, const char *format, ...)
{
	g_autoptr(GString) message = g_string_new("In ");
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *problem = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	append_excerpt(message, scanner->text);
	if (!*at) {
		g_string_append(message, ", at the end");
	} else if (at > scanner->text) {
		append_excerpt(g_string_append(message, ", at "), at);
		g_string_append_printf(message, " (column %ld)",
		                       g_utf8_strlen(scanner->text, at - scanner->text) + 1);
	}
	text_append_escaped(g_string_append(message, ": "), problem, strlen(problem));
	return refuse(scanner->error, ERROR_USAGE, "%s.", message->str);
}

void scanner_skip_space(Scanner *scanner)
{
	while (g_ascii_isspace(*scanner->at))
		scanner->at++;
}

bool scanner_at_space(const Scanner *scanner)
{
	return !*scanner->at || g_ascii_isspace(*scanner->at);
}

bool scanner_take(Scanner *scanner, const char *expected)
{
	if (*scanner->at != *expected || strncmp(scanner->at, expected, strlen(expected)) != 0)
		return false;
	scanner->at += strlen(expected);
	return true;
}

bool scanner_take_word(Scanner *scanner, const char *word)
{
	size_t length = strlen(word);

	return strncmp(scanner->at, word, length) == 0 && !name_is_word_character(scanner->at[length]) &&
	       scanner_take(scanner, word);
}

char *scanner_read_word(Scanner *scanner)
{
	const char *start = scanner->at;

	while (name_is_word_character(*scanner->at))
		scanner->at++;
	return g_strndup(start, (size_t)(scanner->at - start));
}

bool scanner_at_quote(const Scanner *scanner)
{
	return *scanner->at == '"' || *scanner->at == '\'';
}

/* The scanner is just past a backslash. One that starts no escape stands for itself. */
static char read_escape(Scanner *scanner, bool c_escapes)
{
	const char *at = scanner->at;

	if (*at == '\\' || scanner_at_quote(scanner))
		return *scanner->at++;
	if (!c_escapes)
		return '\\';
	if (at[0] == 'x' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
		scanner->at += 3;
		return (char)(g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]));
	}
	return scanner_take(scanner, "n")   ? '\n'
	       : scanner_take(scanner, "t") ? '\t'
	       : scanner_take(scanner, "r") ? '\r'
	                                    : '\\';
}

char *scanner_read_quoted(Scanner *scanner, bool c_escapes)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const char *open = scanner->at++;

	while (*scanner->at != *open) {
		char character = *scanner->at;

		if (!character) {
			scanner_fail(scanner, open, "this quote is never closed");
			return NULL;
		}
		scanner->at++;
		g_string_append_c(out, character == '\\' ? read_escape(scanner, c_escapes) : character);
	}
	scanner->at++;
	return g_strdup(out->str);
}

bool scanner_parse_count(const char *text, uint32_t *count)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
		return false;
	*count = (uint32_t)number;
	return true;
}

bool scanner_parse_address(const char *text, uint64_t *address)
{
	return g_ascii_strncasecmp(text, "0x", 2) == 0 &&
	       g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX, address, NULL);
}
