/* The CONDITION of a spec. */
#include "symbols/spec/scanner.h"

#include "symbols/names.h"

#include <math.h>

static bool read_comparison(Scanner *scanner, Comparison *comparison)
{
	static const struct {
		const char *sign;
		Comparison comparison;
	} signs[] = {{"==", COMPARE_EQUAL},         {"!=", COMPARE_NOT_EQUAL},
	             {"<=", COMPARE_LESS_OR_EQUAL}, {">=", COMPARE_GREATER_OR_EQUAL},
	             {"<", COMPARE_LESS},           {">", COMPARE_GREATER},
	             {"=", COMPARE_EQUAL}};

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (scanner_take(scanner, signs[i].sign)) {
			*comparison = signs[i].comparison;
			return true;
		}
	}
	return scanner_fail(scanner, scanner->at, "expected a comparison: ==, !=, <, <=, > or >=");
}

static bool read_time(Scanner *scanner, Clause *clause)
{
	static const struct {
		const char *word;
		double nanoseconds;
	} units[] = {{"ns", 1},   {"us", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3},
	             {"ms", 1e6}, {"s", 1e9},  {"min", 6e10}};
	const char *start = scanner->at;
	double amount =
		g_ascii_isdigit(*start) || *start == '.' ? g_ascii_strtod(start, (char **)&scanner->at) : -1;

	scanner_skip_space(scanner);
	for (size_t i = 0; i < G_N_ELEMENTS(units) && amount >= 0; i++) {
		if (!scanner_take_word(scanner, units[i].word))
			continue;
		if (amount * units[i].nanoseconds >= 0x1p63)
			return scanner_fail(scanner, start, "this time is too long");
		clause->number = (uint64_t)llround(amount * units[i].nanoseconds);
		return true;
	}
	return (amount == 0 && scanner->at > start) ||
	       scanner_fail(scanner, start, "expected a time with its unit (ns, us, ms or s), such as 5ms");
}

static bool read_number(Scanner *scanner, Clause *clause)
{
	const char *start = scanner->at;
	bool minus = scanner_take(scanner, "-");
	g_autofree char *digits = scanner_read_word(scanner);
	bool octal = digits[0] == '0' && g_ascii_isdigit(digits[1]);
	uint64_t size;

	if (*scanner->at == '.' ||
	    (!scanner_parse_address(digits, &size) &&
	     !g_ascii_string_to_unsigned(digits, octal ? 8 : 10, 0, UINT64_MAX, &size, NULL)) ||
	    (minus && size > (uint64_t)INT64_MAX + 1))
		return scanner_fail(scanner, start,
		                    "expected a whole number that fits in 64 bits, such as 65536, -1 or 0x1f");
	clause->number = minus ? -size : size;
	clause->negative = minus && size > 0;
	return true;
}

static bool read_constant(Scanner *scanner, Clause *clause)
{
	const char *start = scanner->at;

	if (strcmp(clause->subject.expression, "duration") == 0)
		return read_time(scanner, clause);
	if (scanner_at_quote(scanner))
		return (clause->string = scanner_read_quoted(scanner, true)) != NULL;
	if (*start == '-' || g_ascii_isdigit(*start))
		return read_number(scanner, clause);
	if (!name_is_word_character(*start))
		return scanner_fail(scanner, start, "expected a constant: a number, a \"string\" or an enumerator");
	while (!scanner_at_space(scanner) && !strchr("&|)", *scanner->at))
		scanner->at++;
	clause->string = g_strndup(start, (size_t)(scanner->at - start));
	return true;
}

/* With only && between clauses, brackets change nothing; they need only balance. */
static bool read_clause(Scanner *scanner, Clause *clause, int *depth)
{
	for (scanner_skip_space(scanner); scanner_take(scanner, "("); scanner_skip_space(scanner))
		++*depth;
	if (!spec_read_value(scanner, &clause->subject))
		return false;
	scanner_skip_space(scanner);
	if (!read_comparison(scanner, &clause->comparison))
		return false;
	scanner_skip_space(scanner);
	if (!read_constant(scanner, clause))
		return false;
	for (scanner_skip_space(scanner); *depth > 0 && scanner_take(scanner, ")"); scanner_skip_space(scanner))
		--*depth;
	return true;
}

bool spec_read_condition(Scanner *scanner, Spec *spec)
{
	int depth = 0;

	if (!scanner_take_word(scanner, "if"))
		return true;
	spec->condition_text = g_strstrip(g_strdup(scanner->at));
	do {
		g_array_set_size(spec->clauses, spec->clauses->len + 1);
		if (!read_clause(scanner, &g_array_index(spec->clauses, Clause, spec->clauses->len - 1), &depth))
			return false;
	} while (scanner_take(scanner, "&&") || scanner_take_word(scanner, "and"));
	if (*scanner->at)
		return scanner_fail(scanner, scanner->at, "%s",
		                    *scanner->at == '|' ? "comparisons can only be joined by &&"
		                                        : "expected && or the end");
	return depth == 0 || scanner_fail(scanner, scanner->at, "expected )");
}
