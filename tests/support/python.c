#include "tests/support/python.h"

#include "tests/support/support.h"

const char *python_stripped(void)
{
	const char *copy = scratch_path("python3");

	output_of("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", SYSTEM_PYTHON, copy);
	return copy;
}

const char *python_claiming_version(int minor)
{
	const char *copy = python_stripped();

	output_of("gdb", "-batch", "-nx", "--write", "-ex", textf("set ((char *)&Py_Version)[2] = %d", minor),
	          copy);
	return copy;
}

const char *python_script(const char *name)
{
	return source_path(textf("tests/fixtures/python/%s", name));
}

const char *python_download(const char *name)
{
	return textf("%s/bin", downloaded_folder("tests/matrix/python/interpreter", name));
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

const char *const *python_embedded(const char *python)
{
	const char *library = output_of(python, "-c",
	                                "from sysconfig import get_config_var as get\n"
	                                "print(f\"{get('LIBDIR')}/libpython{get('LDVERSION')}.so.1.0\", end='')");

	return argv_join(ARGV(fixture_path("embedder"), library), ARGV(python));
}

json_t *python_assert_stacks(const char *const *python)
{
	Child *script = fixture_start_argv(argv_join(python, ARGV(python_script("stacks.py"))));
	Child *probetop = probetop_start("-p", child_pid_text(script), "--stacks", "libc:getppid");

	fixture_finish(script);

	json_t *report = probetop_finish(probetop);

	assert_nothing_lost(report);
	python_assert_same_stacks(array_at(report, "probes.0.stacks"), child_out(script));
	return report;
}

Child *python_spy_start(const char *py_spy, const Child *script, const char *const *options, const char *path)
{
	const char *const *command =
		ARGV(py_spy, "record", "--pid", child_pid_text(script), "--format", "raw", "--output", path);
	Child *spy = child_start(argv_join(command, options), NULL);

	child_wait_for_out(spy, "Sampling process");
	return spy;
}

void python_assert_refused(const char *python, const char *reason)
{
	Child *script = fixture_start(python, python_script("scenes.py"), "calls");
	Child *probetop = probetop_start("-p", child_pid_text(script), "--stacks", "libc:getppid");

	fixture_finish(script);

	json_t *report = probetop_finish(probetop), *stacks = array_at(report, "probes.0.stacks"), *stack;
	size_t index;

	assert_all_complete(stacks, "Py_BytesMain", 100);
	json_array_foreach (stacks, index, stack)
		assert_string_equal(python_frames_text(stack), "");
	assert_matches(describe_json(array_at(report, "warnings")), textf("native frames only: .*%s", reason));
}

json_t *python_trace_scene(const char *scene, const char *const *measures)
{
	Child *script = fixture_start(python_stripped(), python_script("scenes.py"), scene);
	Child *probetop = probetop_start_argv(argv_join(ARGV("-p", child_pid_text(script)), measures));

	fixture_finish(script);
	return probetop_finish(probetop);
}

int python_scene_line(const char *comment)
{
	const char *text = file_text(python_script("scenes.py")), *end = strstr(text, textf("  # %s\n", comment));
	int line = 1;

	assert_non_null(end);
	for (; text < end; text++)
		line += *text == '\n';
	return line;
}

static const char *pattern_of(const char *chain)
{
	char **frames = keep(g_regex_split_simple("(?<!^|<)<", chain, 0, 0), (GDestroyNotify)g_strfreev);
	const char *pattern = "^";

	for (char **frame = frames; *frame; frame++) {
		const char *comment = strchr(*frame, ':');

		pattern =
			textf("%s\\Q%.*s %s:\\E%s(<|$)", pattern, (int)strcspn(*frame, ":"), *frame,
		          python_script("scenes.py"), comment ? textf("%d", python_scene_line(comment + 1)) : "\\d+");
	}
	return textf("(%s)", pattern);
}

int64_t python_sum(const json_t *stacks, const char *chain, const char *member)
{
	const char *pattern = pattern_of(chain);
	int64_t sum = 0;
	size_t index;
	json_t *stack;

	json_array_foreach (stacks, index, stack)
		if (text_match(python_frames_text(stack), pattern))
			sum += number_at(stack, member);
	if (sum == 0)
		fail_test("no stack has %s among\n%s", chain, describe_json(stacks));
	return sum;
}

void python_assert_gil_is_named(const json_t *report)
{
	const json_t *stacks = array_at(report, "offcpu");
	int64_t blocked = stacks_sum(stacks, "spin", "sum_ns");

	/* The threads wait for nothing else there. */
	if (stacks_sum(stacks, "[waiting for the GIL]<spin", "sum_ns") <= blocked * 9 / 10)
		fail_test("most waits in spin are not for the GIL:\n%s", stacks_text(stacks));
}
