/* Line tables, and the weaving of interpreted frames among native ones. */
#include "engine/interpreters/python_lines.h"
#include "engine/interpreters/weaving.h"
#include "tests/support/support.h"

/*
 * The tables are of one function at line 10, with a loop, a handler and a gap of 200 lines. The lines of its
 * instructions are as that version's `dis.findlinestarts()` or `co_lines()` gives them, with 0 for none.
 */
static void assert_lines(unsigned minor, const uint8_t *table, size_t length, const char *expected)
{
	InterpretedCode code = {.first_line = 10, .lines = table, .lines_length = length};
	char **lines = keep(g_strsplit(expected, " ", -1), (GDestroyNotify)g_strfreev);

	assert_int_equal(python_line_at(minor, &code, -1), 10);
	for (int32_t i = 0; lines[i]; i++)
		assert_string_equal(textf("%u", python_line_at(minor, &code, minor == 9 ? 2 * i : i)), lines[i]);
}

static void lines_of_3_9_are_pythons_own(UNUSED_STATE)
{
	static const uint8_t table[] = "\x00\x01\x08\x01\x02\x01\x04\x01\x02\xff\x08\x02\x0c\x01\x08\x7f\x00\x4a";

	assert_lines(9, table, sizeof table - 1,
	             "11 11 11 11 12 13 13 14 13 13 13 13 15 15 15 15 15 15 16 16 16 16 217 217");
}

static void lines_of_3_10_are_pythons_own(UNUSED_STATE)
{
	static const uint8_t table[] =
		"\x08\x01\x02\x01\x04\x01\x02\x01\x08\xff\x0c\x02\x04\x01\x02\xff\x00\x7f\x04\x4b";

	assert_lines(10, table, sizeof table - 1,
	             "11 11 11 11 12 13 13 14 13 13 13 13 15 15 15 15 15 15 16 16 15 217 217");
}

static void lines_of_3_11_are_pythons_own(UNUSED_STATE)
{
	static const uint8_t table[] =
		"\x80\x00\xd8\x0d\x0e\xf0\x00\x05\x05\x11\xf0\x00\x05\x05\x11\x88\x01\xf0\x02\x04\x09\x11"
		"\xdd\x0c\x0d\x88\x61\xd8\x0e\x0f\xf1\x03\x01\x0d\x11\xf4\x00\x01\x0d\x11\xf0\x00\x01\x0d"
		"\x11\xf0\x00\x01\x0d\x11\xf8\xe5\x0f\x10\xf0\x00\x01\x09\x11\xf0\x00\x01\x09\x11\xf0\x00"
		"\x01\x09\x11\xd8\x0c\x10\x88\x44\xf0\x03\x01\x09\x11\xf8\xf8\xf8\xf0\x54\x06\x00\x0c\x0d"
		"\x80\x48";

	assert_lines(11, table, sizeof table - 1,
	             "10 11 11 11 11 12 13 13 13 13 13 13 13 14 13 13 13 13 13 13 13 13 13 0 15 15 15 15 15 15 "
	             "15 15 15 16 16 15 0 0 0 217 217");
}

static void an_instruction_beyond_its_table_has_no_line(UNUSED_STATE)
{
	InterpretedCode code = {.first_line = 10, .lines = (const uint8_t *)"\x80\x00", .lines_length = 2};

	assert_int_equal(python_line_at(10, &code, 64), 0);
	assert_int_equal(python_line_at(11, &code, 1), 0);
}

/*
 * A letter is a frame, innermost first. Native ones: L is the loop, O the interpreter's own, G its wait for
 * the lock, and F foreign. Interpreted ones: a digit, then a dot if it ends a run; ! if the rest is cut.
 */
static const char *woven(const char *frames, enum stack_end end, bool keeps_native)
{
	struct stack_record stack = {.end = end, .is_sample = true};
	NativeRole roles[FRAMES_MAX] = {};
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	const char *text = "";

	for (; *frames; frames++) {
		if (*frames == '.') {
			stack.frames[stack.depth - 1] |= INTERPRETED_ENDS_RUN;
			continue;
		}
		roles[stack.depth] = *frames == 'L'   ? NATIVE_LOOP
		                     : *frames == 'O' ? NATIVE_OWN
		                     : *frames == 'G' ? NATIVE_AWAITS_LOCK
		                                      : NATIVE_FOREIGN;
		stack.frames[stack.depth++] =
			(g_ascii_isalpha(*frames) ? 0 : INTERPRETED_TAG) | (*frames == '!' ? CODE_CUT : (uint8_t)*frames);
	}

	const char *reason = weave_by_roles(roles, &stack, 0, keeps_native, words);

	for (guint i = 0; i < words->len; i++)
		text = textf("%s%c", text, (char)g_array_index(words, uint64_t, i) ?: '!');
	return reason ? textf("%s: %s", text, reason) : text;
}

static void each_run_takes_the_place_of_its_loop(UNUSED_STATE)
{
	assert_string_equal(woven("FGOLOFOLOF12.34.", END_COMPLETE, false), "FG12F34F");
	assert_string_equal(woven("FGOLOFOLOF12.34.", END_COMPLETE, true), "FGO12LOFO34LOF");
}

static void the_innermost_loop_may_have_no_run_yet(UNUSED_STATE)
{
	assert_string_equal(woven("LFLF12.", END_COMPLETE, false), "F12F");
}

static void a_cut_stack_is_matched_from_the_inside(UNUSED_STATE)
{
	assert_string_equal(woven("LFO1.2.", END_TOO_DEEP, false), "1FO2");
	assert_string_equal(woven("LFLF1.!", END_COMPLETE, false),
	                    "1F!F: an interpreted frame could not be read");
}

static void lists_that_disagree_say_so(UNUSED_STATE)
{
	assert_string_equal(woven("LFLF1.2.3.", END_COMPLETE, false),
	                    "123FF: its interpreted frames do not match the native ones");
	assert_string_equal(woven("OLOF", END_COMPLETE, false), "OLOF: its interpreted frames were not read");
}

static void a_thread_that_runs_no_python_keeps_its_frames(UNUSED_STATE)
{
	assert_string_equal(woven("FOOF", END_COMPLETE, false), "FOOF");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(lines_of_3_9_are_pythons_own),
		TEST(lines_of_3_10_are_pythons_own),
		TEST(lines_of_3_11_are_pythons_own),
		TEST(an_instruction_beyond_its_table_has_no_line),
		TEST(each_run_takes_the_place_of_its_loop),
		TEST(the_innermost_loop_may_have_no_run_yet),
		TEST(a_cut_stack_is_matched_from_the_inside),
		TEST(lists_that_disagree_say_so),
		TEST(a_thread_that_runs_no_python_keeps_its_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
