#include "symbols/functions/pattern.h"

#include "symbols/names.h"

#include <fnmatch.h>

struct NamePattern {
	char *bare;
	char *needle;     /* a word that every match contains */
	char *parameters; /* normalised; NULL to take any */
	bool glob;
	bool anchored; /* it starts with :: */
	GString *scratch;
};

/* Drops spaces and counts each `const` at the front, so that `const char *` equals `char const*`. */
static char *normalise_parameters(const char *text, size_t length)
{
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < length; i++) {
		if (strncmp(text + i, "const", 5) == 0 && i > 0 && !name_is_word_character(text[i - 1]) &&
		    !name_is_word_character(text[i + 5]) && memchr(text + i, ')', length - i)) {
			g_string_prepend_c(out, '+');
			i += 4;
		} else if (text[i] != ' ') {
			g_string_append_c(out, text[i]);
		}
	}
	g_string_replace(out, "(void)", "()", 0);
	return g_string_free(out, FALSE);
}

static char *longest_word(const char *text, bool glob)
{
	const char *best = text;
	size_t best_length = 0;

	for (const char *at = text; *at && !(glob && *at == '['); at += *at != '\0') {
		const char *start = at;

		while (name_is_word_character(*at))
			at++;
		if ((size_t)(at - start) > best_length) {
			best = start;
			best_length = (size_t)(at - start);
		}
		if (glob && *at == '[')
			break;
	}
	return g_strndup(best, best_length);
}

NamePattern *name_pattern_new(const char *text, bool glob)
{
	NamePattern *pattern = g_new0(NamePattern, 1);

	pattern->anchored = g_str_has_prefix(text, "::");
	text += pattern->anchored ? 2 : 0;
	size_t bare = name_bare_length(text);

	pattern->bare = g_strchomp(g_strndup(text, bare));
	pattern->needle = longest_word(pattern->bare, glob);
	if (text[bare] && strcmp(text + bare, "(*)") != 0)
		pattern->parameters = normalise_parameters(text + bare, strlen(text + bare));
	pattern->glob = glob;
	pattern->scratch = g_string_new(NULL);
	return pattern;
}

void name_pattern_free(NamePattern *pattern)
{
	if (!pattern)
		return;
	g_free(pattern->bare);
	g_free(pattern->needle);
	g_free(pattern->parameters);
	g_string_free(pattern->scratch, TRUE);
	g_free(pattern);
}

static bool parameters_match(const NamePattern *pattern, const char *rest)
{
	if (!pattern->parameters)
		return true;
	const char *close = strrchr(rest, ')');
	bool any_qualifier = close && g_str_has_suffix(pattern->parameters, ")");
	g_autofree char *normal =
		normalise_parameters(rest, any_qualifier ? (size_t)(close + 1 - rest) : strlen(rest));

	return strcmp(normal, pattern->parameters) == 0;
}

static bool text_matches(const NamePattern *pattern, const char *text)
{
	return pattern->glob ? fnmatch(pattern->bare, text, FNM_NOESCAPE) == 0 : strcmp(pattern->bare, text) == 0;
}

static int depth_change(const char *name, const char *at)
{
	if (*at == '>')
		return at > name && at[-1] == '-' ? 0 : -1;
	return (*at == '<' || *at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
}

static bool matches_in_any_scope(const NamePattern *pattern, const char *bare)
{
	int depth = 0;

	if (text_matches(pattern, bare))
		return true;
	/* A thunk leads to its function, which would count the call again. */
	if (pattern->anchored || strstr(bare, " thunk to "))
		return false;
	for (const char *at = bare; *at; at++) {
		size_t operator_length = name_operator_length(bare, at);

		if (operator_length > 0) {
			at += operator_length - 1;
			continue;
		}
		depth += depth_change(bare, at);
		bool ends_scope = *at == '.' || *at == '/' || (*at == ':' && at > bare && at[-1] == ':');

		if (depth == 0 && ends_scope && text_matches(pattern, at + 1))
			return true;
	}
	return false;
}

/* Drops template arguments and ABI tags. Rust's `<Type as Trait>::run` becomes `Type::run`. */
static void write_plain(GString *out, const char *name, size_t length)
{
	int depth = 0;
	bool in_self_type = name[0] == '<';

	g_string_truncate(out, 0);
	for (const char *at = name + in_self_type; at < name + length; at++) {
		size_t operator_length = depth == 0 ? name_operator_length(name, at) : 0;

		if (operator_length > 0) {
			g_string_append_len(out, at, (gssize)operator_length);
			at += operator_length - 1;
		} else if (in_self_type && depth == 0 && (*at == '>' || g_str_has_prefix(at, " as "))) {
			in_self_type = false;
			depth = *at != '>';
		} else if (*at == '<' || (*at == '[' && at[1] != ']') || depth > 0) {
			if (depth == 0 && g_str_has_suffix(out->str, "::"))
				g_string_truncate(out, out->len - 2);
			depth += depth_change(name, at);
		} else {
			g_string_append_c(out, *at);
		}
	}
	g_string_truncate(out, strlen(g_strchomp(out->str)));
}

bool name_pattern_matches(NamePattern *pattern, const char *name)
{
	if (!strstr(name, pattern->needle))
		return false;
	size_t bare = name_bare_length(name);

	g_string_append_len(g_string_truncate(pattern->scratch, 0), name, (gssize)bare);
	if (!matches_in_any_scope(pattern, pattern->scratch->str)) {
		if (!strpbrk(pattern->scratch->str, "<["))
			return false;
		write_plain(pattern->scratch, name, bare);
		if (!matches_in_any_scope(pattern, pattern->scratch->str))
			return false;
	}
	return parameters_match(pattern, name + bare);
}
