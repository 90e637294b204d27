/* A POINT is fields between single colons. This reads probetop's, bpftrace's and perf's, and writes the
 * first. */
#include "symbols/spec/scanner.h"

#include "symbols/names.h"

#include <inttypes.h>

#define MOST_FIELDS 5

typedef struct {
	const char *start; /* in the spec's text */
	char *text;
	bool quoted;
	char *file; /* after an @ */
} Field;

typedef struct {
	Field all[MOST_FIELDS];
	size_t count;
} Fields;

static void fields_clear(Fields *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		g_free(fields->all[i].text);
		g_free(fields->all[i].file);
	}
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_clear)

typedef struct {
	const char *word;
	PointKind kind;
	bool at_return;
} Prefix;

static const Prefix PREFIXES[] = {
	{"k", POINT_KERNEL_FUNCTION, false},
	{"kprobe", POINT_KERNEL_FUNCTION, false},
	{"kr", POINT_KERNEL_FUNCTION, true},
	{"kretprobe", POINT_KERNEL_FUNCTION, true},
	{"fentry", POINT_KERNEL_FUNCTION, false},
	{"fexit", POINT_KERNEL_FUNCTION, true},
	{"kfunc", POINT_KERNEL_FUNCTION, false},
	{"kretfunc", POINT_KERNEL_FUNCTION, true},
	{"t", POINT_TRACEPOINT, false},
	{"tracepoint", POINT_TRACEPOINT, false},
	{"u", POINT_FUNCTION, false},
	{"uprobe", POINT_FUNCTION, false},
	{"ur", POINT_FUNCTION, true},
	{"uretprobe", POINT_FUNCTION, true},
	{"U", POINT_USDT, false},
	{"usdt", POINT_USDT, false},
};

static const Prefix *find_prefix(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
		if (strcmp(PREFIXES[i].word, word) == 0)
			return &PREFIXES[i];
	}
	return NULL;
}

static bool is_path(const char *text)
{
	return *text == '/' || *text == '.' || *text == '~';
}

/* C++ names have spaces outside brackets: `operator new(unsigned long)`, `Panel::size() const`. */
static bool name_continues(const char *start, const char *space)
{
	static const char *const tails[] = {"const", "volatile", "&&", "&", "[deleting]", "[base]"};
	const char *word = g_strrstr_len(start, space - start, "operator");

	if (word && word + name_operator_length(start, word) == space)
		return space[1] == '<' || (space == word + strlen("operator") && g_ascii_isalpha(space[1]));
	for (size_t i = 0; i < G_N_ELEMENTS(tails) && memchr(start, ')', (size_t)(space - start)); i++) {
		size_t length = strlen(tails[i]);

		if (strncmp(space + 1, tails[i], length) == 0 &&
		    (!space[1 + length] || strchr(" \t@#%:", space[1 + length])))
			return true;
	}
	return false;
}

static bool at_field_end(const Scanner *scanner, const char *start)
{
	const char *at = scanner->at;

	if (*at == ' ')
		return !name_continues(start, at);
	if (*at == '@')
		return !is_path(start);
	if (*at == ':')
		return at[1] != ':' || (at[2] == ':' && at > start);
	if (*at == '#')
		return g_ascii_isdigit(at[1]) && !is_path(start);
	return scanner_at_space(scanner) || strncmp(at, "%return", strlen("%return")) == 0;
}

static char *read_bare(Scanner *scanner)
{
	const char *start = scanner->at, *outermost = NULL;
	int depth = 0;

	while (*scanner->at && (depth > 0 || !at_field_end(scanner, start))) {
		const char *at = scanner->at;
		size_t operator_length = name_operator_length(start, at);

		if (operator_length > 0) {
			scanner->at += operator_length;
		} else if (name_is_word_character(*at)) {
			while (name_is_word_character(*scanner->at))
				scanner->at++;
		} else if (!scanner_take(scanner, "::") && !scanner_take(scanner, "->")) {
			if (strchr("([{<", *at) && depth++ == 0)
				outermost = at;
			else if (strchr(")]}>", *at) && depth > 0)
				depth--;
			scanner->at++;
		}
	}
	if (depth > 0) {
		scanner_fail(scanner, outermost, "this bracket is never closed");
		return NULL;
	}
	return g_strndup(start, (size_t)(scanner->at - start));
}

static char *read_text(Scanner *scanner, const char *expected)
{
	char *text = scanner_at_quote(scanner) ? scanner_read_quoted(scanner, false) : read_bare(scanner);

	if (text && !*text) {
		scanner_fail(scanner, scanner->at, "expected %s", expected);
		g_clear_pointer(&text, g_free);
	}
	return text;
}

static bool read_fields(Scanner *scanner, Fields *fields)
{
	do {
		if (fields->count == MOST_FIELDS)
			return scanner_fail(scanner, scanner->at, "there are too many colons");
		Field *field = &fields->all[fields->count++];

		*field = (Field){.start = scanner->at, .quoted = scanner_at_quote(scanner)};
		if (!(field->text = read_text(scanner, "a name, such as malloc, libc:malloc or server.c:120")))
			return false;
		if (scanner_take(scanner, "@")) {
			scanner_take(scanner, "@");
			if (!(field->file = read_text(scanner, "the name of a source file after @")))
				return false;
		}
	} while (scanner_take(scanner, ":"));
	return true;
}

static bool is_number(const Field *field)
{
	return !field->quoted && strspn(field->text, "0123456789") == strlen(field->text);
}

static bool refuse_shape(Scanner *scanner, const Field *field, const char *shapes)
{
	return scanner_fail(scanner, field->start, "expected %s", shapes);
}

/* NAME, 0xADDRESS or NAME+OFFSET. */
static bool take_name(Scanner *scanner, Field *field, Spec *spec)
{
	char *plus = field->quoted ? NULL : strrchr(field->text, '+');
	guint64 decimal;

	if (!field->quoted && g_ascii_strncasecmp(field->text, "0x", 2) == 0) {
		spec->kind = POINT_ADDRESS;
		return (!field->file && scanner_parse_address(field->text, &spec->address)) ||
		       refuse_shape(scanner, field, "an address of up to 16 hexadecimal digits");
	}
	if (plus && plus > field->text &&
	    g_ascii_string_to_unsigned(plus + 1, 10, 0, UINT32_MAX, &decimal, NULL)) {
		spec->address = decimal;
		spec->kind = POINT_ADDRESS;
	} else if (plus && plus > field->text && scanner_parse_address(plus + 1, &spec->address)) {
		spec->kind = POINT_ADDRESS;
	}
	if (plus && spec->kind == POINT_ADDRESS)
		*plus = '\0';
	spec->pattern = g_steal_pointer(&field->text);
	spec->file = g_steal_pointer(&field->file);
	return true;
}

static bool take_user_point(Scanner *scanner, Field *fields, size_t count, Spec *spec)
{
	if (count > 1 && is_number(&fields[count - 1])) {
		if (!scanner_parse_count(fields[--count].text, &spec->line))
			return refuse_shape(scanner, &fields[count], "a line number, from 1");
		spec->kind = fields[count - 1].file ? POINT_FUNCTION : POINT_LINE;
	}
	bool has_language = count == 3 && strcmp(fields[1].text, "cpp") == 0;

	if (count > 2 && !has_language)
		return refuse_shape(
			scanner, &fields[0],
			"[MODULE:]FUNCTION or [MODULE:]FILE:LINE, or one of the prefixes usdt:, k:, t:, uprobe:");
	if (count > 1)
		spec->module = g_steal_pointer(&fields[0].text);
	if (spec->kind != POINT_LINE)
		return take_name(scanner, &fields[count - 1], spec);
	spec->file = g_steal_pointer(&fields[count - 1].text);
	return true;
}

static bool take_kernel_function(Scanner *scanner, Field *fields, size_t count, Spec *spec)
{
	if (count > 1 && is_number(&fields[count - 1]) && fields[count - 2].file &&
	    scanner_parse_count(fields[count - 1].text, &spec->line))
		count--;
	if (count > 2)
		return refuse_shape(scanner, &fields[0], "[MODULE:]FUNCTION");
	if (count == 2 && strcmp(fields[0].text, "vmlinux") != 0)
		spec->module = g_steal_pointer(&fields[0].text);
	spec->pattern = g_steal_pointer(&fields[count - 1].text);
	spec->file = g_steal_pointer(&fields[count - 1].file);
	return true;
}

/* A marker or a tracepoint. Without its provider or subsystem, any will do. */
static bool take_event(Scanner *scanner, Field *fields, size_t count, Spec *spec)
{
	if (spec->kind == POINT_USDT && (count == 3 || (count == 2 && strchr(fields[0].text, '/')))) {
		spec->module = g_steal_pointer(&fields[0].text);
		fields++;
		count--;
	}
	if (count > 2 || fields[count - 1].file)
		return refuse_shape(scanner, &fields[0],
		                    spec->kind == POINT_USDT ? "[MODULE:]PROVIDER:NAME" : "SUBSYSTEM:NAME");
	spec->pattern = g_strconcat(count == 2 ? fields[0].text : "*", ":", fields[count - 1].text, NULL);
	return true;
}

/* Only the last name can have a source file; in a module's name, @ is a letter like any other. */
static void rejoin_modules(Fields *fields)
{
	for (size_t i = 0; i + 1 < fields->count; i++) {
		Field *field = &fields->all[i];

		if (field->file && !is_number(field + 1)) {
			g_autofree char *name = field->text;
			g_autofree char *rest = g_steal_pointer(&field->file);

			field->text = g_strconcat(name, "@", rest, NULL);
		}
	}
}

/* "./my program:main" has its quotes around too much, but can only mean one thing. */
static void split_quoted_path(Fields *fields)
{
	Field *whole = &fields->all[0];
	char *colon =
		fields->count == 1 && whole->quoted && is_path(whole->text) ? strchr(whole->text, ':') : NULL;

	if (!colon || !colon[1])
		return;
	*colon = '\0';
	fields->all[fields->count++] =
		(Field){.start = whole->start, .text = g_strdup(colon + 1), .file = g_steal_pointer(&whole->file)};
}

static bool read_suffixes(Scanner *scanner, Spec *spec)
{
	const char *start = scanner->at;

	if (scanner_take(scanner, "#")) {
		g_autofree char *digits = scanner_read_word(scanner);

		if (!scanner_parse_count(digits, &spec->ordinal))
			return scanner_fail(scanner, start, "expected the number of a namesake, from 1");
	}
	spec->at_return |= scanner_take(scanner, "%return");
	return true;
}

bool spec_read_point(Scanner *scanner, Spec *spec)
{
	g_auto(Fields) fields = {0};

	if (!read_fields(scanner, &fields) || !read_suffixes(scanner, spec))
		return false;
	split_quoted_path(&fields);
	rejoin_modules(&fields);
	const Prefix *prefix = fields.count > 1 && !fields.all[0].quoted ? find_prefix(fields.all[0].text) : NULL;
	Field *first = &fields.all[prefix != NULL];
	size_t count = fields.count - (prefix != NULL);

	if (prefix) {
		spec->kind = prefix->kind;
		spec->at_return |= prefix->at_return;
	}
	if (spec->kind == POINT_FUNCTION)
		return take_user_point(scanner, first, count, spec);
	if (spec->kind == POINT_KERNEL_FUNCTION)
		return take_kernel_function(scanner, first, count, spec);
	return take_event(scanner, first, count, spec);
}

/* Whether the text, wherever it stands in a point, would be read back as itself. */
static bool needs_no_quotes(const char *text)
{
	const char *plus = strrchr(text, '+');
	Scanner scanner = {text, text, NULL};

	if (!*text || g_ascii_isdigit(*text) || *text == ':' || scanner_at_quote(&scanner) ||
	    (plus && g_ascii_isdigit(plus[1])) || g_str_has_suffix(text, ":") ||
	    g_str_has_suffix(text, "operator"))
		return false;
	g_autofree char *read = read_bare(&scanner);

	return read && !*scanner.at;
}

static void append_quoted(GString *out, const char *text)
{
	g_string_append_c(out, '"');
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			g_string_append_c(out, '\\');
		g_string_append_c(out, *text);
	}
	g_string_append_c(out, '"');
}

static void append_field(GString *out, const char *text)
{
	bool could_be_prefix = out->len == 0 && (find_prefix(text) || spec_is_systemtap(text));

	if (needs_no_quotes(text) && !could_be_prefix)
		g_string_append(out, text);
	else
		append_quoted(out, text);
}

static void append_event(GString *out, const char *pattern)
{
	const char *colon = strchr(pattern, ':');
	g_autofree char *group = colon ? g_strndup(pattern, (size_t)(colon - pattern)) : g_strdup("*");

	append_field(out, group);
	append_field(g_string_append_c(out, ':'), colon ? colon + 1 : pattern);
}

char *spec_spell_point(const Spec *parts)
{
	static const char *const prefixes[] = {[POINT_USDT] = "usdt:",
	                                       [POINT_KERNEL_FUNCTION] = "k:",
	                                       [POINT_TRACEPOINT] = "t:",
	                                       [POINT_SYSCALL] = "syscall:"};
	GString *out = g_string_new(prefixes[parts->kind]);

	if (parts->module) {
		append_field(out, parts->module);
		g_string_append_c(out, ':');
	}
	if (parts->kind == POINT_USDT || parts->kind == POINT_TRACEPOINT)
		append_event(out, parts->pattern);
	else if (parts->pattern && is_path(parts->pattern))
		append_quoted(out, parts->pattern);
	else if (parts->pattern)
		append_field(out, parts->pattern);
	if (parts->kind == POINT_ADDRESS)
		g_string_append_printf(out, "%s0x%" PRIx64, parts->pattern ? "+" : "", parts->address);
	if (parts->file)
		append_field(g_string_append(out, parts->pattern ? "@" : ""), parts->file);
	if (parts->line > 0)
		g_string_append_printf(out, ":%" PRIu32, parts->line);
	if (parts->ordinal > 0)
		g_string_append_printf(out, "#%" PRIu32, parts->ordinal);
	return g_string_free(out, FALSE);
}
