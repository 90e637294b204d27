/* Adds a spec's condition to a plan. */
#include "symbols/error.h"
#include "symbols/text.h"
#include "symbols/values/draft.h"

#include <string.h>

#define COMM_LENGTH_MAX 15

G_GNUC_PRINTF(3, 4) static bool complain(const Draft *draft, const Clause *clause, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *complaint = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *subject = text_escape(clause->subject.text);
	return refuse(draft->error, ERROR_NOT_FOUND, "The condition cannot test '%s' in %s: %s.", subject,
	              draft->scope->owner, complaint);
}

static bool set_string(const Draft *draft, const Clause *clause, int longest, ValueTest *test)
{
	if (!clause->string)
		return complain(draft, clause, "it is a string, so compare it with one in quotes");
	if (clause->comparison != COMPARE_EQUAL && clause->comparison != COMPARE_NOT_EQUAL)
		return complain(draft, clause, "strings can only be compared with == and !=");
	if (strlen(clause->string) > (size_t)longest)
		return complain(draft, clause, "the string to compare it with may have at most %d bytes", longest);
	test->string = g_strdup(clause->string);
	return true;
}

static bool means_null(const char *word)
{
	return g_strv_contains((const char *const[]){"NULL", "nullptr", "nil", NULL}, word);
}

static bool set_named_number(const Draft *draft, const Clause *clause, const Reading *reading,
                             ValueTest *test)
{
	const char *word = clause->string, *unscoped = strrchr(word, ':');
	const GArray *enumerators = reading->type->enumerators;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (guint i = 0; enumerators && i < enumerators->len; i++) {
		const Enumerator *enumerator = &g_array_index(enumerators, Enumerator, i);
		int unused_bits = 64 - (int)CLAMP(reading->type->size, 1, 8) * 8;
		uint64_t raised = enumerator->value << unused_bits;
		test->number = reading->value.fetch.is_signed ? (uint64_t)((int64_t)raised >> unused_bits)
		                                              : raised >> unused_bits;
		if (g_str_equal(enumerator->name, unscoped ? unscoped + 1 : word))
			return true;
		g_ptr_array_add(names, (char *)enumerator->name);
	}
	if (reading->type->kind == TYPE_CHARACTER && strlen(word) == 1) {
		test->number = (unsigned char)*word;
		return true;
	}
	test->number = g_str_equal(word, "true");
	if (test->number || g_str_equal(word, "false") || means_null(word))
		return true;
	g_autofree char *list = expression_list_names(names), *text = text_escape(word);
	if (enumerators)
		return complain(draft, clause, "its type has no constant '%s'. Valid names: %s", text, list);
	return complain(draft, clause, "it is a number, and '%s' is not; add :string if it points at one", text);
}

static bool set_constant(const Draft *draft, const Clause *clause, const Reading *reading, ValueTest *test)
{
	const Fetch *fetch = &reading->value.fetch;
	if (reading->value.unreadable)
		return complain(draft, clause, "it is %s", reading->value.unreadable);
	if (fetch->is_string)
		return set_string(draft, clause, VALUE_TEST_STRING_BYTES - 1, test);
	if (reading->type->kind == TYPE_FLOAT)
		return complain(draft, clause, "BPF cannot compare floating-point numbers");
	if (clause->string)
		return set_named_number(draft, clause, reading, test);
	if (clause->negative && !fetch->is_signed && reading->type->kind != TYPE_POINTER)
		return complain(draft, clause,
		                "it is unsigned, so it is never negative; add :int to read it with a sign");
	if (!clause->negative && fetch->is_signed && (int64_t)clause->number < 0)
		return complain(draft, clause,
		                "it is signed, so it is never that large; add :uint to read it without a sign");
	return true;
}

/* Where the user gave none, the constant tells whether a pointer, a string or a signed number is meant. */
static ValueFormat format_for(const Clause *clause, const Object *object)
{
	TypeKind kind = object->variable.type->kind;
	ValueFormat format = clause->subject.format;
	bool is_number = !clause->string || means_null(clause->string);
	if (kind == TYPE_POINTER && is_number && format <= FORMAT_STRING)
		return FORMAT_HEX;
	if (format != FORMAT_NATURAL || kind != TYPE_WORD)
		return format;
	if (!is_number)
		return FORMAT_STRING;
	bool asks_sign = clause->number == 0 && clause->comparison >= COMPARE_LESS;
	return clause->negative || asks_sign ? FORMAT_INT : format;
}

static bool test_value(Draft *draft, const Clause *clause, ValueTest *test)
{
	Object object;
	if (!expression_evaluate(draft->scope, clause->subject.expression, &object, draft->error))
		return false;
	Reading reading = reading_of(draft->scope, object, format_for(clause, &object), clause->subject.bits);
	if (!set_constant(draft, clause, &reading, test)) {
		value_clear(&reading.value);
		return false;
	}
	test->value = (uint8_t)draft_entry_for(draft, reading, clause->subject.text);
	return true;
}

static bool add_test(Draft *draft, const Clause *clause)
{
	static const char *const subjects[] = {[SUBJECT_DURATION] = "duration",
	                                       [SUBJECT_PID] = "pid",
	                                       [SUBJECT_TID] = "tid",
	                                       [SUBJECT_COMM] = "comm"};
	ValueTest test = {.comparison = clause->comparison, .number = clause->number};
	for (TestSubject subject = SUBJECT_DURATION; subject <= SUBJECT_COMM; subject++)
		if (g_str_equal(clause->subject.expression, subjects[subject]) &&
		    !g_str_has_prefix(clause->subject.text, "args"))
			test.subject = subject;

	bool valid;
	if (test.subject == SUBJECT_VALUE)
		valid = test_value(draft, clause, &test);
	else if (test.subject == SUBJECT_COMM)
		valid = set_string(draft, clause, COMM_LENGTH_MAX, &test);
	else
		valid = (!clause->string && !clause->negative) ||
		        complain(draft, clause, "it is a number that is never negative");
	if (valid)
		g_array_append_val(draft->tests, test);
	return valid;
}

bool draft_add_condition(Draft *draft, const Spec *spec)
{
	if (spec->clauses->len > VALUE_TESTS_MAX)
		return refuse(draft->error, ERROR_USAGE, "A condition may have at most %d comparisons.",
		              VALUE_TESTS_MAX);
	for (guint i = 0; i < spec->clauses->len; i++)
		if (!add_test(draft, &g_array_index(spec->clauses, Clause, i)))
			return false;
	return true;
}
