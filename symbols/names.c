#include "symbols/names.h"

#include "symbols/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back-references let a short symbol demangle to gigabytes. */
#define LONGEST_NAME 16384

static const struct {
	const char *word;
	BodyKind kind;
} SUFFIXES[] = {
	{"cold", BODY_COLD},       {"part", BODY_PART},         {"isra", BODY_CLONE},
	{"constprop", BODY_CLONE}, {"specialized", BODY_CLONE}, {"argprom", BODY_CLONE},
	{"argelim", BODY_CLONE},   {"lto_priv", BODY_WHOLE},    {"llvm", BODY_WHOLE},
	{"__uniq", BODY_WHOLE},    {"localalias", BODY_WHOLE},  {"__part", BODY_COLD},
	{"eh", BODY_COLD},         {"warm", BODY_COLD},
};

static bool read_suffix_word(const char *word, size_t length, BodyKind *kind)
{
	for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
		if (strlen(SUFFIXES[i].word) == length && memcmp(SUFFIXES[i].word, word, length) == 0) {
			*kind = MAX(*kind, SUFFIXES[i].kind);
			return true;
		}
	}
	return length > 0 && strspn(word, "0123456789") >= length;
}

size_t name_stem_length(const char *symbol, BodyKind *kind)
{
	size_t length = strlen(symbol);
	const char *dot;

	*kind = BODY_WHOLE;
	while ((dot = memrchr(symbol, '.', length)) && dot > symbol &&
	       read_suffix_word(dot + 1, length - (size_t)(dot + 1 - symbol), kind))
		length = (size_t)(dot - symbol);
	return length;
}

bool name_is_rust(const char *symbol)
{
	const char *hash = g_str_has_prefix(symbol, "_ZN") ? g_strrstr(symbol, "17h") : NULL;

	return g_str_has_prefix(symbol, "_R") ||
	       (hash && strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E');
}

typedef struct {
	GString *out;
	size_t limit;
	jmp_buf too_long;
} Demangling;

static void take_piece(const char *piece, size_t length, void *data)
{
	Demangling *demangling = data;

	if (demangling->out->len + length > demangling->limit)
		longjmp(demangling->too_long, 1);
	g_string_append_len(demangling->out, piece, (gssize)length);
}

static bool demangle(GString *out, const char *symbol)
{
	Demangling demangling = {.out = out, .limit = out->len + LONGEST_NAME};

	if (setjmp(demangling.too_long))
		return false;
	if (name_is_rust(symbol))
		return rust_demangle_callback(symbol, DMGL_NO_OPTS, take_piece, &demangling);
	return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, take_piece,
	                                  &demangling);
}

void name_append_demangled(GString *out, const char *symbol)
{
	size_t start = out->len;

	if (symbol[0] != '_' || !demangle(out, symbol) || out->len == start)
		g_string_append(g_string_truncate(out, start), symbol);
	for (const char *at = out->str + start; *at; at++) {
		if (!g_ascii_isprint(*at)) {
			g_autofree char *raw = g_strdup(out->str + start);

			text_append_escaped(g_string_truncate(out, start), raw, strlen(raw));
			return;
		}
	}
}

bool name_is_word_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

size_t name_operator_length(const char *name, const char *at)
{
	static const char *const longer[] = {"()", "[]", "<=>", "<<=", ">>=", "->*",
	                                     "<<", ">>", "<=",  ">=",  "->"};
	size_t length = strlen("operator");

	if (*at != 'o' || strncmp(at, "operator", length) != 0 || (at > name && name_is_word_character(at[-1])) ||
	    name_is_word_character(at[length]))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(longer); i++) {
		if (strncmp(at + length, longer[i], strlen(longer[i])) == 0)
			return length + strlen(longer[i]);
	}
	return length + (at[length] == '<' || at[length] == '>');
}

size_t name_bare_length(const char *name)
{
	size_t length = strcspn(name, "@");
	const char *close = memrchr(name, ')', length);
	int depth = 0;

	/* Go's `main.(*T).Run` and the scope `f(int)::local` have parentheses that are not parameters. */
	if (!close || (close[1] && !strchr(" @&", close[1]) && !g_str_has_prefix(close + 1, "const")) ||
	    memchr(close, '>', length - (size_t)(close - name)))
		return length;
	for (size_t i = (size_t)(close - name) + 1; i-- > 0;) {
		depth += (name[i] == ')') - (name[i] == '(');
		if (depth > 0)
			continue;
		size_t word = strlen("operator");
		bool is_operator = i >= word && name_operator_length(name, name + i - word) == word + 2;

		return i == 0 || is_operator ? length : i;
	}
	return length;
}
