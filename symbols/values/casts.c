#include "symbols/values/casts.h"

#include "symbols/spelling.h"
#include "symbols/values/expression.h"

#define SUGGESTIONS_MAX 8

/* The integers of C and of <stdint.h>, and the kernel's short names, need no debug information. */
static Type *standard_type(const char *name, GPtrArray *pool)
{
	g_autoptr(GRegex) sized =
		g_regex_new("^(?:(u?)int(8|16|32|64)_t|(?:__)?(?:(u)|s)(8|16|32|64))$", G_REGEX_RAW, 0, NULL);
	Type *type = type_new(pool, TYPE_INTEGER, sizeof(int));
	if (g_regex_match(sized, name, 0, NULL)) {
		type->size = g_ascii_strtoull(strpbrk(name, "1368"), NULL, 10) / 8;
		type->is_signed = !strchr(name, 'u');
	} else if (g_regex_match_simple("^((un)?signed|char|short|int|long)( (?1))*$", name, G_REGEX_RAW, 0)) {
		type->kind = g_str_equal(name, "char") ? TYPE_CHARACTER : TYPE_INTEGER;
		type->size = strstr(name, "char") ? 1 : strstr(name, "short") ? 2 : strstr(name, "long") ? 8 : 4;
		type->is_signed = !strstr(name, "unsigned");
	} else if (g_str_equal(name, "size_t") || g_str_equal(name, "ssize_t")) {
		type->size = sizeof(size_t);
		type->is_signed = g_str_equal(name, "ssize_t");
	} else {
		*type = (Type){.kind = TYPE_UNKNOWN};
		return g_str_equal(name, "void") ? type : NULL;
	}
	return type;
}

/* The words of the type, one space apart, without stars and qualifiers. */
static char *name_in(const char *spelling)
{
	g_auto(GStrv) words = g_strsplit_set(spelling, " \t*", -1);
	GString *name = g_string_new(NULL);
	for (char **word = words; *word; word++)
		if (**word && !g_strv_contains((const char *const[]){"const", "volatile", "__user", NULL}, *word))
			g_string_append(g_string_append(name, name->len ? " " : ""), *word);
	return g_string_free(name, FALSE);
}

static const char *last_word(const char *name)
{
	const char *space = strrchr(name, ' ');
	return space ? space + 1 : name;
}

static bool is_near(const char *typed, const char *word)
{
	return spelling_distance(typed, strlen(typed), word, strlen(word), spelling_tolerance(strlen(typed))) !=
	       SPELLING_FAR;
}

static int compare_lengths(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	return (int)strlen(a) - (int)strlen(b) ?: strcmp(a, b);
}

static char *describe_missing(const char *name, GPtrArray *known)
{
	if (known->len == 0)
		return g_strdup_printf(
			"no debug information describes '%s', or any other type. Give an offset instead, as in +8(arg0).",
			name);
	if (g_ptr_array_find_with_equal_func(known, name, g_str_equal, NULL))
		return g_strdup_printf(
			"several different types are named '%s'. Give an offset instead, as in +8(arg0).", name);
	g_autoptr(GPtrArray) near = g_ptr_array_new();
	g_ptr_array_sort(known, compare_lengths);
	for (guint i = 0; i < known->len && near->len < SUGGESTIONS_MAX; i++) {
		const char *word = last_word(known->pdata[i]);
		if (strstr(word, last_word(name)) || is_near(last_word(name), word))
			g_ptr_array_add(near, known->pdata[i]);
	}
	g_autofree char *list = expression_list_names(near->len ? near : known);
	return g_strdup_printf("there is no type '%s'. %s: %s.", name, near->len ? "The nearest" : "There are",
	                       list);
}

Type *cast_find_type(const ValueScope *scope, const char *spelling, char **complaint)
{
	g_autofree char *name = name_in(spelling);
	g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
	Type *type = standard_type(name, scope->types);
	if (!type && scope->find_type)
		type = scope->find_type(scope, name, known);
	if (!type) {
		*complaint = describe_missing(name, known);
		return NULL;
	}
	for (const char *star = strchr(spelling, '*'); star; star = strchr(star + 1, '*')) {
		Type *pointer = type_new(scope->types, TYPE_POINTER, sizeof(void *));
		pointer->target = type;
		type = pointer;
	}
	if (type->kind > TYPE_UNKNOWN && type->kind <= TYPE_POINTER)
		return type;
	*complaint = g_strdup_printf("a cast makes a pointer or an integer, as in (%s *).", name);
	return NULL;
}
