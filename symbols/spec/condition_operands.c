/* The leaves of a condition. */
#include "symbols/spec/condition_parser.h"

#include "symbols/names.h"

#include <math.h>

static bool is_name_character(char character)
{
	return name_is_word_character(character) || character == '$' || character & 0x80;
}

static const char *past_name(const char *at)
{
	while (is_name_character(*at))
		at++;
	return at;
}

/* From an opening bracket to just past its partner; NULL if it has none. */
static const char *past_brackets(const char *at)
{
	for (int depth = 0; *at; at++) {
		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (depth == 0)
			return at + 1;
	}
	return NULL;
}

static bool starts_with(const char *at, const char *pattern)
{
	return g_regex_match_simple(pattern, at, G_REGEX_ANCHORED | G_REGEX_RAW, 0);
}

/* A name in brackets could be a value, so it is a type only if a star ends it or an operand follows. */
static bool at_cast(const char *at)
{
	return *at == '(' &&
	       starts_with(at, "\\( *+[A-Za-z_][\\w:. ]*+(\\*[* ]*+\\)|\\) *+(?!(and|or)\\b)[\\w$(])");
}

static bool at_displacement(const char *at)
{
	return (*at == '+' || *at == '-') && g_ascii_isdigit(at[1]) && *past_name(at + 1) == '(';
}

/* Go calls a result or parameter without a name ~r0, ~b0 or ~p0. */
static bool at_go_name(const char *at)
{
	return *at == '~' && at[1] && strchr("rbp", at[1]) && g_ascii_isdigit(at[2]);
}

static bool at_suffix(const char *at)
{
	return (*at && strchr(".[:@", *at)) || g_str_has_prefix(at, "->");
}

bool parser_at_value(const ConditionParser *parser)
{
	const char *at = parser->scanner.at, *after = *at == '(' ? past_brackets(at) : NULL;

	return (after && at_suffix(after)) || at_cast(at) || at_displacement(at) || at_go_name(at);
}

/* In a list a VALUE runs up to a space, but here an operator may follow it directly. */
static const char *find_value_end(const char *at)
{
	while (*at == '*' || *at == '&' || at_cast(at)) {
		const char *after = *at == '(' ? past_brackets(at) : at + 1;

		at = after + (*at == '(' ? strspn(after, " ") : 0);
	}
	at = past_name(at + (*at == '%' || at_displacement(at) || at_go_name(at)));
	while (at_suffix(at) || *at == '(') {
		if (*at == '(' || *at == '[')
			at = past_brackets(at) ?: at + strlen(at);
		else
			at = past_name(at + (*at == '-' ? strlen("->") : 1));
	}
	return at;
}

static ConditionNode *read_value(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;
	const char *end = find_value_end(scanner->at);
	ConditionNode *node = parser_add_node(parser, NODE_VALUE, scanner->at);

	if (end == scanner->at) {
		scanner_fail(scanner, end,
		             "expected a value such as arg0, retval or req->length, or a constant such as 1, "
		             "\"text\" or O_CREAT");
		return NULL;
	}
	g_autofree char *head = g_strndup(scanner->text, (size_t)(end - scanner->text));
	Scanner part = {head, head + (scanner->at - scanner->text), scanner->error};

	if (!spec_read_value(&part, &node->value))
		return NULL;
	scanner->at = scanner->text + (part.at - head);
	return node;
}

/* Leaves the scanner where it was if no unit follows the number. */
static bool take_time(Scanner *scanner, double *nanoseconds)
{
	static const struct {
		const char *word;
		double nanoseconds;
	} units[] = {{"ns", 1},   {"us", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3},
	             {"ms", 1e6}, {"s", 1e9},  {"min", 6e10}};
	Scanner ahead = *scanner;
	double amount = g_ascii_strtod(scanner->at, (char **)&ahead.at);

	if (ahead.at == scanner->at)
		return false;
	scanner_skip_space(&ahead);
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		if (scanner_take_word(&ahead, units[i].word)) {
			*nanoseconds = amount * units[i].nanoseconds;
			*scanner = ahead;
			return true;
		}
	}
	return false;
}

static bool read_number(Scanner *scanner, ConditionNode *node)
{
	double nanoseconds;
	uint64_t number;

	if (take_time(scanner, &nanoseconds)) {
		if (nanoseconds >= 0x1p63)
			return scanner_fail(scanner, node->at, "this time is too long");
		node->is_time = true;
		node->number = llround(nanoseconds);
		return true;
	}
	/* Zero is a whole number, however it is spelt. */
	if (starts_with(scanner->at, "(0+\\.0*+|\\.0++)(?!\\w)")) {
		scanner->at += strspn(scanner->at, "0.");
		return true;
	}
	g_autofree char *digits = scanner_read_word(scanner);
	bool octal = digits[0] == '0' && g_ascii_isdigit(digits[1]);

	if (starts_with(node->at, "\\d+\\.\\d+\\.\\d"))
		return scanner_fail(scanner, node->at, "an address goes in quotes, as in daddr:ip == \"10.0.0.1\"");
	if (*scanner->at == '.' ||
	    (!scanner_parse_address(digits, &number) &&
	     !g_ascii_string_to_unsigned(digits, octal ? 8 : 10, 0, UINT64_MAX, &number, NULL)))
		return scanner_fail(
			scanner, node->at,
			"expected a whole number that fits in 64 bits, such as 65536, -1 or 0x1f, or a time "
			"with its unit (ns, us, ms or s)");
	node->number = number;
	return true;
}

static bool read_inside(Scanner *scanner, ConditionNode *node)
{
	const char *open = strchr(scanner->at, '('), *end = past_brackets(open);

	if (!end || end[-1] != ')')
		return scanner_fail(scanner, open, "this bracket is never closed");
	node->text = g_strstrip(g_strndup(open + 1, (size_t)(end - open) - 2));
	scanner->at = end;

	g_autoptr(Spec) point = spec_parse(node->text, NULL);

	return (point && !point->end && g_str_equal(point->point_text, point->text)) ||
	       scanner_fail(scanner, open + 1,
	                    "expected one point and nothing else, as in in(serve) or in(k:vfs_read)");
}

static bool read_text(Scanner *scanner, ConditionNode *node)
{
	node->is_quoted = scanner_at_quote(scanner);
	if (node->is_quoted)
		return (node->text = scanner_read_quoted(scanner, true)) != NULL;
	while (name_is_word_character(*scanner->at) || *scanner->at == ':')
		scanner->at++;
	node->text = g_strndup(node->at, (size_t)(scanner->at - node->at));
	return true;
}

ConditionNode *parser_read_operand(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;
	const char *at = scanner->at;
	bool is_scoped_name = name_is_word_character(*at) && g_str_has_prefix(past_name(at), "::");
	ConditionNode *node;

	if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
		return read_number(scanner, node = parser_add_node(parser, NODE_NUMBER, at)) ? node : NULL;
	if (scanner_at_quote(scanner) || is_scoped_name)
		return read_text(scanner, node = parser_add_node(parser, NODE_TEXT, at)) ? node : NULL;
	if (g_str_has_prefix(at, "in(") || g_str_has_prefix(at, "in ("))
		return read_inside(scanner, node = parser_add_node(parser, NODE_INSIDE, at)) ? node : NULL;
	return read_value(parser);
}

ConditionNode *parser_read_pattern(ConditionParser *parser)
{
	Scanner *scanner = &parser->scanner;
	ConditionNode *node = parser_add_node(parser, NODE_TEXT, scanner->at);

	if (!scanner_at_quote(scanner)) {
		scanner_fail(scanner, scanner->at, "expected a pattern in quotes, such as \"/api/*\"");
		return NULL;
	}
	if (!read_text(scanner, node))
		return NULL;

	/* Read again with each \\ doubled, so that \\* is a backslash and a wildcard, and \* a star. */
	g_autoptr(GString) typed = g_string_new_len(node->at, scanner->at - node->at);

	g_string_replace(typed, "\\\\", "\\\\\\\\", 0);
	g_autofree char *plain = scanner_read_quoted(&(Scanner){typed->str, typed->str, NULL}, true);
	GString *pattern = g_string_new(NULL);

	for (const char *at = plain; *at; at++) {
		if (*at == '\\') {
			g_string_append_c(pattern, '\\');
			at += at[1] && strchr("\\*?", at[1]);
		}
		g_string_append_c(pattern, *at);
	}
	g_free(node->text);
	node->text = g_string_free(pattern, FALSE);
	return node;
}

const char *parser_find_word_end(const ConditionParser *parser)
{
	Scanner ahead = parser->scanner;

	if (!name_is_word_character(*ahead.at) || g_ascii_isdigit(*ahead.at))
		return NULL;
	while (!scanner_at_space(&ahead) && !strchr("&|)", *ahead.at))
		ahead.at++;

	const char *end = ahead.at;

	scanner_skip_space(&ahead);
	bool is_last = !*ahead.at || *ahead.at == ')' || scanner_take(&ahead, "&&") ||
	               scanner_take(&ahead, "||") || scanner_take_word(&ahead, "and") ||
	               scanner_take_word(&ahead, "or");

	return is_last ? end : NULL;
}

bool condition_has_inside(const Condition *condition)
{
	for (guint i = 0; condition && i < condition->nodes->len; i++)
		if (((const ConditionNode *)condition->nodes->pdata[i])->kind == NODE_INSIDE)
			return true;
	return false;
}
