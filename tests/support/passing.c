#include "tests/support/passing.h"

#include "tests/support/support.h"

/* For arm64, clang 14 gives a char on the stack no location until the function has loaded it. */
#ifdef __x86_64__
#define ODD "'o'"
#else
#define ODD "'o'|\\? \\(optimised out\\)"
#endif

json_t *trace_events(const char *program, const char *const *specs)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");
	for (; *specs; specs++)
		arguments = argv_join(arguments, ARGV("--events", *specs));
	return probetop_finish(child_run(argv_join(arguments, ARGV("--", program)), NULL));
}

const char *events_of(const json_t *report, const char *probe)
{
	GString *lines = g_string_new(NULL);
	size_t i;
	json_t *event, *value;
	json_array_foreach (array_at(report, "events"), i, event) {
		const char *name, *separator = lines->len ? "\n" : "";
		if (!g_str_has_prefix(text_at(event, "probe"), probe))
			continue;
		json_object_foreach (member_at(event, "args"), name, value) {
			g_string_append_printf(lines, "%s%s=%s", separator, name, json_string_value(value));
			separator = " ";
		}
		if (json_is_string(member_at(event, "return")))
			g_string_append_printf(lines, "%s-> %s", separator, text_at(event, "return"));
	}
	return keep(g_string_free(lines, FALSE), g_free);
}

void assert_passing_read(const char *program)
{
	json_t *report = trace_events(program, ARGV("foreign", "plain", "after_gap before after retval",
	                                            "returns_complex first last",
	                                            "crowded h odd aligned.held last retval", "split"));
	assert_string_equal(events_of(report, "foreign"), "a=11 b=12 c=13 d=14 e=15 -> 26");
	assert_string_equal(events_of(report, "plain"), "a=21 text=\"A\" -> 86");
	assert_string_equal(events_of(report, "after_gap"), "before=31 after=32 -> 63");
	assert_string_equal(events_of(report, "returns_complex"), "first=41 last=42");
	assert_matches(events_of(report, "crowded"), "\\Ah=8 odd=(" ODD ") aligned.held=51 last=52 -> 250\\z");
	assert_string_equal(events_of(report, "split"),
	                    "kept=61 text=\"hot\" -> 62\nkept=71 text=\"cold\" -> -71");
}

void assert_classes_read(const char *program)
{
	json_t *report = trace_events(
		program, ARGV("constrained direct.held indirect.held last", "copied defaulted.held extra.held last",
	                  "optionals first last", "packed first arg1 arg2 arg3 retval", "texts text copy view"));
	assert_string_equal(events_of(report, "constrained"), "direct.held=11 indirect.held=12 last=13");
	assert_string_equal(events_of(report, "copied"), "defaulted.held=21 extra.held=22 last=23");
	assert_string_equal(events_of(report, "optionals"), "first=31 last=33");
	assert_string_equal(events_of(report, "packed"), "first=41 arg1=42 arg2=43 arg3=44 -> 170");
	const char *rest = "copy=\"copy\" view=\"view\"";
	assert_matches(
		events_of(report, "texts"),
		textf("\\Atext=\"\" %s\ntext=\"x{22}\" %s\ntext=\"x{23}\" %s\ntext=\"x{256}\"\\.\\.\\. %s\\z", rest,
	          rest, rest, rest));
}
