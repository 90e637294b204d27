#include "tests/support/report.h"

#include "tests/support/invariants.h"
#include "tests/support/scope.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void release_json(void *value)
{
	json_decref(value);
}

json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!value)
		fail_test("not JSON (line %d: %s):\n%.4000s", error.line, error.text, text);
	keep(value, release_json);
	if (json_object_get(value, "elapsed_ns") && json_object_get(value, "lost"))
		assert_report_is_consistent(value);
	return value;
}

const char *describe_json(const json_t *value)
{
	const char *text = keep(json_dumps(value, JSON_ENCODE_ANY), free);
	return textf("%.4000s", text ?: "nothing");
}

json_t *member_at(const json_t *value, const char *path)
{
	g_auto(GStrv) steps = g_strsplit(path, ".", -1);
	for (char **step = steps; *step; step++)
		value = json_is_array(value) && g_ascii_isdigit(**step)
		            ? json_array_get(value, g_ascii_strtoull(*step, NULL, 10))
		            : json_object_get(value, *step);
	return (json_t *)value;
}

static json_t *typed_member_at(const json_t *value, const char *path, json_type type, const char *type_name)
{
	json_t *member = member_at(value, path);
	if (!member || (json_is_false(member) ? JSON_TRUE : json_typeof(member)) != type)
		fail_test("no %s at \"%s\" in %s", type_name, path, describe_json(value));
	return member;
}

json_t *array_at(const json_t *value, const char *path)
{
	return typed_member_at(value, path, JSON_ARRAY, "array");
}

int64_t number_at(const json_t *value, const char *path)
{
	return json_integer_value(typed_member_at(value, path, JSON_INTEGER, "integer"));
}

const char *text_at(const json_t *value, const char *path)
{
	return json_string_value(typed_member_at(value, path, JSON_STRING, "text"));
}

bool flag_at(const json_t *value, const char *path)
{
	return json_is_true(typed_member_at(value, path, JSON_TRUE, "boolean"));
}

json_t *find_by(const json_t *array, const char *path, const char *text)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (g_strcmp0(json_string_value(member_at(json_array_get(array, i), path)), text) == 0)
			return json_array_get(array, i);
	return NULL;
}

json_t *report_probe(const json_t *report, const char *name)
{
	json_t *probe = find_by(array_at(report, "probes"), "name", name);
	if (!probe)
		fail_test("no probe \"%s\" in %s", name, describe_json(report));
	return probe;
}

int64_t report_hits(const json_t *report, const char *name)
{
	return number_at(report_probe(report, name), "hits");
}

json_t *report_stacks(const json_t *report, const char *name)
{
	return array_at(report_probe(report, name), "stacks");
}

const char *stack_text(const json_t *stack)
{
	const json_t *frames = array_at(stack, "frames");
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(frames); i++)
		g_string_append_printf(text, "%s%s", i ? "<" : "", text_at(json_array_get(frames, i), "function"));
	return keep(g_string_free(text, false), g_free);
}

const char *stacks_text(const json_t *stacks)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(stacks); i++) {
		const json_t *stack = json_array_get(stacks, i);
		g_string_append_printf(text, "%8" PRId64 " %s%s\n", number_at(stack, "count"), stack_text(stack),
		                       flag_at(stack, "complete") ? "" : " (incomplete)");
	}
	return keep(g_string_free(text, false), g_free);
}

int64_t stacks_sum(const json_t *stacks, const char *chain, const char *member)
{
	const char *wanted = textf("<%s<", chain);
	int64_t sum = 0;
	for (size_t i = 0; i < json_array_size(stacks); i++) {
		const json_t *stack = json_array_get(stacks, i);
		if (!*chain || strstr(textf("<%s<", stack_text(stack)), wanted))
			sum += number_at(stack, member);
	}
	return sum;
}

int64_t stacks_count(const json_t *stacks, const char *chain)
{
	return stacks_sum(stacks, chain, "count");
}

int64_t stacks_count_complete(const json_t *stacks)
{
	int64_t sum = 0;
	for (size_t i = 0; i < json_array_size(stacks); i++)
		if (flag_at(json_array_get(stacks, i), "complete"))
			sum += number_at(json_array_get(stacks, i), "count");
	return sum;
}

void assert_nothing_lost(const json_t *report)
{
	json_t *lost = typed_member_at(report, "lost", JSON_OBJECT, "object");
	for (void *member = json_object_iter(lost); member; member = json_object_iter_next(lost, member))
		if (json_integer_value(json_object_iter_value(member)) != 0)
			fail_test("something was lost: %s", describe_json(lost));
}

void assert_all_complete(const json_t *stacks, const char *chain, int64_t count)
{
	if (stacks_count(stacks, chain) != count || stacks_count_complete(stacks) != stacks_count(stacks, ""))
		fail_test("not all complete, with %" PRId64 " through %s:\n%.8000s", count, chain,
		          stacks_text(stacks));
}

/* Timers that fire late are not made up for, so on a loaded machine there are fewer, and in a guest far
 * fewer. */
void assert_sampled(const json_t *stacks, const char *chain, int64_t expected)
{
	int64_t found = stacks_count(stacks, chain);
	if (found < expected / (g_getenv("TEST_GUEST") ? 10 : 2) || found > expected * 3 / 2)
		fail_test("%s has %" PRId64 " samples instead of about %" PRId64 ":\n%s", chain, found, expected,
		          stacks_text(stacks));
}
