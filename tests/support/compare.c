#include "tests/support/compare.h"

#include "tests/support/files.h"
#include "tests/support/report.h"
#include "tests/support/scope.h"

void assert_json_holds(const json_t *actual, const json_t *expected, const char *name)
{
	const char *key;
	size_t index;
	json_t *member;

	if (json_is_object(expected) && json_is_object(actual)) {
		json_object_foreach ((json_t *)expected, key, member)
			assert_json_holds(json_object_get(actual, key), member, textf("%s.%s", name, key));
	} else if (json_is_array(expected) && json_is_array(actual) &&
	           json_array_size(actual) == json_array_size(expected)) {
		json_array_foreach (expected, index, member)
			assert_json_holds(json_array_get(actual, index), member, textf("%s.%zu", name, index));
	} else if (!json_equal(actual, expected)) {
		fail_test("%s is %s instead of %s", name, describe_json(actual), describe_json(expected));
	}
}

static void spell_frames(json_t *value, const json_t *table)
{
	json_t *frames = json_object_get(value, "frames");
	const char *key;
	size_t index;
	json_t *member;

	json_object_foreach (value, key, member)
		spell_frames(member, table);
	json_array_foreach (value, index, member)
		spell_frames(member, table);
	json_array_foreach (frames, index, member) {
		if (json_is_integer(member))
			assert_int_equal(
				json_array_set(frames, index, json_array_get(table, (size_t)json_integer_value(member))), 0);
	}
}

json_t *read_session(const char *path)
{
	json_t *session = parse_json(file_text(path));

	spell_frames(session, json_object_get(session, "frames"));
	json_object_del(session, "frames");
	return session;
}
