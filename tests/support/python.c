#include "tests/support/python.h"

#include "tests/support/support.h"

const char *python_script(const char *name)
{
	return source_path(textf("tests/fixtures/python/%s", name));
}

const char *python_frames_text(const json_t *stack)
{
	g_autoptr(GString) text = g_string_new(NULL);
	size_t index;
	json_t *frame;

	json_array_foreach (array_at(stack, "frames"), index, frame) {
		if (!member_at(frame, "language"))
			continue;
		assert_string_equal(text_at(frame, "language"), "python");
		g_string_append_printf(text, "%s%s %s:%lld", text->len ? "<" : "", text_at(frame, "function"),
		                       text_at(frame, "file"), json_integer_value(member_at(frame, "line")));
	}
	return textf("%s", text->str);
}

void python_assert_same_stacks(const json_t *stacks, const char *output)
{
	json_t *left = parse_json(text_match(output, "^\\{.*\\}$")), *stack, *count;
	const char *path;
	size_t index;

	assert_true(json_object_size(left) > 0);
	json_array_foreach (stacks, index, stack) {
		path = python_frames_text(stack);
		count = json_object_get(left, path);
		if (!count || !flag_at(stack, "complete"))
			fail_test("Python saw no such stack, or it is incomplete: %s\n%s", path, describe_json(stack));
		json_integer_set(count, json_integer_value(count) - number_at(stack, "count"));
	}
	json_object_foreach (left, path, count)
		if (json_integer_value(count) != 0)
			fail_test("%lld more calls were made from %s", json_integer_value(count), path);
}

void python_assert_stacks(const char *python)
{
	Child *script = fixture_start(python, python_script("stacks.py"));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--stacks", "libc:getppid");

	fixture_finish(script);

	json_t *report = probetop_finish(probetop);

	assert_nothing_lost(report);
	python_assert_same_stacks(array_at(report, "probes.0.stacks"), child_out(script));
}
