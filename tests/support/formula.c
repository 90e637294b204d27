#include "tests/support/formula.h"

#include "tests/support/scope.h"

#include <inttypes.h>

#define KNOWN_BYTES 256
#define LIMIT ((__int128)1 << 64)
#define PICK(random, array) ((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])

enum {
	OR,
	AND,
	COMPARISON,
	BIT_OR,
	BIT_XOR,
	BIT_AND,
	SHIFT,
	SUM,
	PRODUCT,
	TIGHTEST
};

typedef struct {
	const char *sign;
	int level;
} Sign;

struct Formula {
	Sign sign;                   /* or a value's name; NULL for a constant */
	const Formula *left, *right; /* a prefix has only the right one */
	__int128 number;
	const char *string; /* that `name` is tested against, by the sign */
	const char *text;
};

static const char *within(const Formula *formula, int level)
{
	return formula->sign.level < level ? textf("(%s)", formula->text) : formula->text;
}

static const Formula *kept(Formula formula)
{
	return keep(g_memdup2(&formula, sizeof(formula)), g_free);
}

static const Formula *join(GRand *random, Sign sign, const Formula *left, const Formula *right)
{
	const char *space = g_rand_boolean(random) ? " " : "", *after = within(right, sign.level + 1);
	const char *text = textf("%s%s%s%s%s", within(left, sign.level), space, sign.sign, space, after);

	return kept((Formula){.sign = sign, .left = left, .right = right, .text = text});
}

static const Formula *prefix(const char *sign, const Formula *operand)
{
	return kept((Formula){
		.sign = {sign, TIGHTEST}, .right = operand, .text = textf("%s%s", sign, within(operand, TIGHTEST))});
}

static const Formula *random_constant(GRand *random)
{
	uint64_t state = g_rand_int(random), number = judged_number(&state);
	bool is_negative = (int64_t)number < 0 && g_rand_boolean(random);
	const char *text = is_negative              ? textf("%" PRId64, (int64_t)number)
	                   : g_rand_boolean(random) ? textf("%" PRIu64, number)
	                                            : textf("0x%" PRIx64, number);

	return kept((Formula){.sign.level = TIGHTEST,
	                      .number = is_negative ? (__int128)(int64_t)number : (__int128)number,
	                      .text = text});
}

/* Always with a value in it, since a mistake in constants alone is refused. */
static const Formula *random_number(GRand *random, int depth)
{
	static const char *const values[] = {"wide", "size", "small", "byte", "box->held", "retval"};
	static const Sign signs[] = {{"|", BIT_OR},  {"^", BIT_XOR}, {"&", BIT_AND}, {"<<", SHIFT},
	                             {">>", SHIFT},  {"+", SUM},     {"-", SUM},     {"*", PRODUCT},
	                             {"/", PRODUCT}, {"%", PRODUCT}};
	int choice = depth ? g_rand_int_range(random, 0, 12) : 0;
	const char *name = PICK(random, values);
	Sign sign = PICK(random, signs);

	if (choice < 3)
		return kept((Formula){.sign = {name, TIGHTEST}, .text = name});

	const Formula *operand = random_number(random, depth - 1), *constant = random_constant(random);
	bool is_refused =
		sign.level == SHIFT ? constant->number < 0 || constant->number > 63 : constant->number == 0;

	if (choice == 3)
		return prefix(g_rand_boolean(random) ? "-" : "~", operand);
	if (choice < 6)
		return join(random, sign, constant, operand);
	return join(random, sign, operand,
	            choice < 9 && !is_refused ? constant : random_number(random, depth - 1));
}

static const Formula *random_string_test(GRand *random)
{
	static const char *const signs[] = {"==", "!=", "~", "!~", "~"};
	static const char *const texts[] = {"", "a", "ab", "abab", "abababab", "ababababa", "ababababb", "a*"};
	static const char *const pieces[] = {"a", "b", "ab",  "*",   "*",    "*",
	                                     "?", "?", "\\*", "\\?", "\\\\", "\u00e9"};
	const char *sign = PICK(random, signs), *string = strchr(sign, '~') ? "" : PICK(random, texts);

	for (int count = strchr(sign, '~') ? g_rand_int_range(random, 0, 5) : 0; count > 0; count--)
		string = textf("%s%s", string, PICK(random, pieces));
	return kept((Formula){
		.sign = {sign, COMPARISON}, .string = string, .text = textf("name %s \"%s\"", sign, string)});
}

static const Formula *random_test(GRand *random)
{
	static const char *const signs[] = {"==", "!=", "<", "<=", ">", ">="};
	int choice = g_rand_int_range(random, 0, 8);

	if (choice < 2)
		return random_string_test(random);

	const Formula *left = random_number(random, g_rand_int_range(random, 0, 3)),
				  *right = random_constant(random);
	/* A constant that a value's type cannot reach is refused. */
	bool is_unsigned = g_str_equal(left->text, "size") || g_str_equal(left->text, "byte");
	bool is_refused = !left->right && (is_unsigned ? right->number < 0 : right->number > INT64_MAX);

	if (choice == 2)
		return left;
	return join(random, (Sign){PICK(random, signs), COMPARISON}, left,
	            choice < 5 || is_refused ? random_number(random, 1) : right);
}

/* At most six tests of five steps each, which is within the limit on a condition. */
static const Formula *random_truth(GRand *random, int tests)
{
	int first = tests > 1 ? g_rand_int_range(random, 1, tests) : 0;
	Sign sign = g_rand_boolean(random) ? (Sign){"&&", AND} : (Sign){"||", OR};
	const Formula *left = first ? random_truth(random, first) : random_test(random);
	const Formula *whole = first ? join(random, sign, left, random_truth(random, tests - first)) : left;

	return g_rand_int_range(random, 0, 4) ? whole : prefix("!", whole);
}

const Formula *formula_random(GRand *random)
{
	return random_truth(random, g_rand_int_range(random, 1, 7));
}

const char *formula_text(const Formula *formula)
{
	return formula->text;
}

static bool is(const Formula *formula, const char *sign)
{
	return g_strcmp0(formula->sign.sign, sign) == 0;
}

static bool read_value(const Formula *formula, const JudgedCall *call, __int128 *number)
{
	const struct {
		const char *name;
		__int128 number;
	} values[] = {{NULL, formula->number}, {"wide", call->wide}, {"size", call->size},
	              {"small", call->small},  {"byte", call->byte}, {"box->held", call->held},
	              {"retval", call->result}};

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		if (is(formula, values[i].name))
			*number = values[i].number;
	return call->has_box || !is(formula, "box->held");
}

static bool calculate(const Formula *formula, const JudgedCall *call, __int128 *result)
{
	__int128 a = 0, b = 0;

	if (!formula->right)
		return read_value(formula, call, result);
	if ((formula->left && !calculate(formula->left, call, &a)) || !calculate(formula->right, call, &b))
		return false;

	char sign = *formula->sign.sign;
	bool scales = strchr("*/%<", sign);

	if ((strchr("<>", sign) && (b < 0 || b > 63)) || (strchr("/%", sign) && b == 0) ||
	    (scales && (a == -LIMIT || b == -LIMIT)))
		return false;
	if (sign == '*' || sign == '<') {
		__int128 factor = sign == '*' ? b : (__int128)1 << b;
		bool fits = factor == 0 || ABS(a) <= (LIMIT - 1) / ABS(factor);

		*result = fits ? a * factor : 0;
		return fits;
	}
	*result = sign == '|'   ? a | b
	          : sign == '^' ? a ^ b
	          : sign == '&' ? a & b
	          : sign == '>' ? a >> b
	          : sign == '+' ? a + b
	          : sign == '-' ? a - b
	          : sign == '/' ? a / b
	          : sign == '%' ? a % b
	                        : ~b;
	return *result >= -LIMIT && *result < LIMIT;
}

static Truth truth_of(bool holds)
{
	return holds ? TRUTH_YES : TRUTH_NO;
}

/* By a regular expression. Of a string that was cut, a partial match means that the rest would decide. */
static Truth match(const char *pattern, const char *string)
{
	g_autoptr(GString) expression = g_string_new("^");
	g_autofree char *known = g_strndup(string, KNOWN_BYTES);
	g_autoptr(GMatchInfo) found = NULL;
	bool ends_in_star = false;

	for (const char *at = pattern; *at; at++) {
		ends_in_star = *at == '*';
		if (*at == '*' || *at == '?')
			g_string_append(expression, *at == '*' ? ".*?" : ".");
		else if (*at == '\\')
			g_string_append_len(expression, at++, 2);
		else
			g_string_append_c(expression, *at);
	}
	bool is_cut = strlen(string) > KNOWN_BYTES;
	g_autoptr(GRegex) regex = g_regex_new(g_string_append(expression, "$")->str, 0, 0, NULL);
	bool matches = g_regex_match(regex, known, is_cut ? G_REGEX_MATCH_PARTIAL_SOFT : 0, &found);

	if (!is_cut || (matches && ends_in_star))
		return truth_of(matches);
	return matches || g_match_info_is_partial_match(found) ? TRUTH_UNKNOWN : TRUTH_NO;
}

static Truth test_string(const Formula *formula, const char *string)
{
	if (!string)
		return TRUTH_UNKNOWN;

	Truth truth = strchr(formula->sign.sign, '~') ? match(formula->string, string)
	                                              : truth_of(g_str_equal(string, formula->string));

	return *formula->sign.sign == '!' ? TRUTH_YES - truth : truth;
}

static Truth judge(const Formula *formula, const JudgedCall *call, bool at_entry)
{
	__int128 a = 0, b = 0;

	if (is(formula, "!"))
		return TRUTH_YES - judge(formula->right, call, at_entry);
	if (formula->sign.level < COMPARISON) {
		Truth left = judge(formula->left, call, at_entry), right = judge(formula->right, call, at_entry);

		return is(formula, "&&") ? MIN(left, right) : MAX(left, right);
	}
	if (formula->string)
		return test_string(formula, call->name);
	if (at_entry && strstr(formula->text, "retval"))
		return TRUTH_UNKNOWN;
	if (formula->sign.level != COMPARISON)
		return calculate(formula, call, &a) ? truth_of(a != 0) : TRUTH_UNKNOWN;
	if (!calculate(formula->left, call, &a) || !calculate(formula->right, call, &b))
		return TRUTH_UNKNOWN;
	return truth_of(is(formula, "!=") ? a != b
	                                  : strchr(formula->sign.sign, a < b   ? '<'
	                                                               : a > b ? '>'
	                                                                       : '=') != NULL);
}

Truth formula_truth(const Formula *formula, const JudgedCall *call)
{
	return judge(formula, call, false);
}

bool formula_fails_at_entry(const Formula *formula, const JudgedCall *call)
{
	return judge(formula, call, true) == TRUTH_NO;
}
