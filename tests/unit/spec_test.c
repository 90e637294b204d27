#include "symbols/error.h"
#include "symbols/spec/condition.h"
#include "tests/support/support.h"

static Spec *parse(const char *text)
{
	g_autoptr(GError) error = NULL;
	Spec *spec = spec_parse(text, &error);

	assert_no_error(error);
	return keep(spec, (GDestroyNotify)spec_unref);
}

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

/* kind|module|pattern|file|line, then any ordinal, address and return. */
static const char *parts_of(const char *text)
{
	const Spec *spec = parse(text);

	return textf("%s|%s|%s|%s|%u%s%s%s", point_kind_name(spec->kind), or_dash(spec->module),
	             or_dash(spec->pattern), or_dash(spec->file), spec->line,
	             spec->ordinal ? textf("|#%u", spec->ordinal) : "",
	             spec->address ? textf("|%" G_GINT64_MODIFIER "x", spec->address) : "",
	             spec->at_return ? "|return" : "");
}

static void check_points(const char *const (*rows)[2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_string_equal(parts_of(rows[i][0]), rows[i][1]);
		assert_string_equal(parts_of(textf("  %s  arg0 if pid == 1\r\n", rows[i][0])), rows[i][1]);
		if (!parse(rows[i][0])->at_return)
			assert_string_equal(parts_of(keep(spec_spell_point(parse(rows[i][0])), g_free)), rows[i][1]);
	}
}

static void points_in_probetops_spelling(UNUSED_STATE)
{
	static const char *const rows[][2] = {
		{"malloc", "function|-|malloc|-|0"},
		{"libc:proc_*", "function|libc|proc_*|-|0"},
		{"./a.out:net::Panel::onToggle(char const*, int)",
	     "function|./a.out|net::Panel::onToggle(char const*, int)|-|0"},
		{"a.out:::size", "function|a.out|::size|-|0"},
		{"Panel::size() const", "function|-|Panel::size() const|-|0"},
		{"operator new(unsigned long)", "function|-|operator new(unsigned long)|-|0"},
		{"Panel::operator<", "function|-|Panel::operator<|-|0"},
		{"std::map<int, long>::operator[]", "function|-|std::map<int, long>::operator[]|-|0"},
		{"<Ledger as Audit<fn() -> u8>>::audit", "function|-|<Ledger as Audit<fn() -> u8>>::audit|-|0"},
		{"net/http.(*Server).Serve", "function|-|net/http.(*Server).Serve|-|0"},
		{"helper@src/left.c:12", "function|-|helper|src/left.c|12"},
		{"app:helper#2", "function|app|helper|-|0|#2"},
		{"\"./my program\":main", "function|./my program|main|-|0"},
		{"\"./my program:main\"", "function|./my program|main|-|0"},
		{"node_modules/@scope/x.node:run", "function|node_modules/@scope/x.node|run|-|0"},
		{"server.c:120", "line|-|-|server.c|120"},
		{"./a.out:server.c:120", "line|./a.out|-|server.c|120"},
		{"./a.out:0x11d0", "address|./a.out|-|-|0|11d0"},
		{"main+16", "address|-|main|-|0|10"},
		{"usdt:python:gc__start", "usdt|-|python:gc__start|-|0"},
		{"usdt:libc:libc:setjmp", "usdt|libc|libc:setjmp|-|0"},
		{"k:vfs_read", "kernel|-|vfs_read|-|0"},
		{"k:ext4:*", "kernel|ext4|*|-|0"},
		{"t:sched:*", "tracepoint|-|sched:*|-|0"},
	};

	check_points(rows, G_N_ELEMENTS(rows));
}

static void points_as_other_tracers_spell_them(UNUSED_STATE)
{
	static const char *const rows[][2] = {
		{"uprobe:/bin/bash:readline", "function|/bin/bash|readline|-|0"},
		{"uretprobe:bash:readline", "function|bash|readline|-|0|return"},
		{"uprobe:./app:cpp:\"Panel::size\"", "function|./app|Panel::size|-|0"},
		{"usdt:./app:tick", "usdt|./app|*:tick|-|0"},
		{"kprobe:vfs_*", "kernel|-|vfs_*|-|0"},
		{"kretprobe:vfs_read", "kernel|-|vfs_read|-|0|return"},
		{"tracepoint:syscalls:sys_enter_read", "tracepoint|-|syscalls:sys_enter_read|-|0"},
		{"readline%return", "function|-|readline|-|0|return"},
		{"process(\"/bin/my app\").function(\"proc_*\")", "function|/bin/my app|proc_*|-|0"},
		{"process(\"app\").function(\"*@left.c\").return", "function|app|*|left.c|0|return"},
		{"process(\"app\").library(\"libc\").function(\"free\").call", "function|libc|free|-|0"},
		{"process(\"app\").statement(\"*@server.c:120\")", "line|app|-|server.c|120"},
		{"process(\"app\").statement(0x11d0)", "address|app|-|-|0|11d0"},
		{"process(\"app\").mark(\"tick\")", "usdt|app|*:tick|-|0"},
		{"process.provider(\"clock\").mark(\"tick\")", "usdt|-|clock:tick|-|0"},
		{"kernel.function(\"vfs_read\").return", "kernel|-|vfs_read|-|0|return"},
		{"module(\"ext4\").function(\"*\")", "kernel|ext4|*|-|0"},
		{"kernel.trace(\"sched_switch\")", "tracepoint|-|*:sched_switch|-|0"},
	};

	check_points(rows, G_N_ELEMENTS(rows));
}

static void values_keep_their_text_and_lose_their_dialect(UNUSED_STATE)
{
	static const struct {
		const char *text;
		const char *expression;
		ValueFormat format;
		int bits;
	} expected[] = {
		{"req->length", "req->length", FORMAT_NATURAL, 0},
		{"arg0:hex", "arg0", FORMAT_HEX, 0},
		{"+0($retval):string", "+0(retval)", FORMAT_STRING, 0},
		{"$return", "retval", FORMAT_NATURAL, 0},
		{"str(arg1)", "arg1", FORMAT_STRING, 0},
		{"fd", "arg0", FORMAT_INT, 32},
		{"iffy", "iffy", FORMAT_NATURAL, 0},
	};
	const char *values = "req->length arg0:hex +0($retval):string $return, str(arg1) fd=$arg1:s32 iffy";
	const Spec *spec = parse(textf("f %s if pid == 1", values));

	assert_string_equal(spec->values_text, values);
	assert_int_equal(spec->values->len, G_N_ELEMENTS(expected));
	for (guint i = 0; i < spec->values->len; i++) {
		const ValueRequest *value = &g_array_index(spec->values, ValueRequest, i);

		assert_string_equal(value->text, expected[i].text);
		assert_string_equal(value->expression, expected[i].expression);
		assert_int_equal(value->format, expected[i].format);
		assert_int_equal(value->bits, expected[i].bits);
	}
	assert_string_equal(g_array_index(parse("t:sched:* args->comm")->values, ValueRequest, 0).expression,
	                    "comm");
}

static void combining_keeps_every_value_and_the_later_condition(UNUSED_STATE)
{
	Spec *both = keep(spec_combine(parse("f%return n=arg0 x if x > 1"), parse("libc:f x y"), false),
	                  (GDestroyNotify)spec_unref);
	Spec *again = keep(spec_combine(both, parse("f if y == 2"), false), (GDestroyNotify)spec_unref);

	assert_string_equal(both->text, "libc:f n=arg0 x y if x > 1");
	assert_int_equal(both->values->len, 3);
	assert_false(both->at_return);
	assert_string_equal(again->text, "f n=arg0 x y if y == 2");
	assert_string_equal(again->condition->root->left->value.text, "y");
}

static void a_mistake_is_pointed_at_with_what_would_do(UNUSED_STATE)
{
	static const char *const rows[][2] = {
		{" ", "The spec is empty"},
		{"libc:", "at the end: expected a name"},
		{"f(int", "at `(int` (column 2): this bracket is never closed"},
		{"f arg0:strng", "at `strng` (column 8): expected a format: string, hex, int or uint"},
		{"./my program:main", "a path with spaces goes in quotes"},
		{"f bytes > 1", "at `> 1` (column 9): a comparison needs `if`"},
		{"f if", "at the end: expected a value"},
		{"f if x >", "at the end: expected a value"},
		{"f if x > 99999999999999999999", "fits in 64 bits"},
		{"f if duration > 5", "with its unit (ns, us, ms or s)"},
		{"f if comm == \"sh", "this quote is never closed"},
		{"kprob:ext4:f", "one of the prefixes"},
		{"a.c:0", "a line number, from 1"},
		{"a.c:3%return", "only a function has a return"},
		{"process(\"a\").funktion(\"f\")", "expected .function, .statement, .mark"},
		{"f \x1b[2J(", "\\x1b[2J"},
		{"f\xff", "not valid UTF-8"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(spec_parse(rows[i][0], &error));
		assert_int_equal(error->code, ERROR_USAGE);
		assert_contains(error->message, rows[i][1]);
	}
}

static char *random_text(GRand *random)
{
	static const char *const pieces[] = {"a", "k",       "0x1",      "7",      ":",        "::", "@", "#",
	                                     "+", "%return", " ",        "const",  "operator", "(",  ")", "<",
	                                     ">", "[",       "{",        "\"",     "'",        "\\", "/", ".",
	                                     "*", "if",      "process(", "\u00e9", "cpp",      "-"};
	GString *text = g_string_new(NULL);

	for (int count = g_rand_int_range(random, 1, 6); count > 0; count--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
	return g_string_free(text, FALSE);
}

static void combining_keeps_a_function_called_operator_apart_from_its_groups(UNUSED_STATE)
{
	g_autoptr(Spec) spec = spec_parse("operator  by kind", NULL);
	g_autoptr(Spec) combined = spec_combine(spec, spec, false);

	assert_string_equal(combined->pattern, "operator");
	assert_string_equal(combined->groups_text, "kind");
}

static void a_python_function_is_refused_whatever_space_comes_first(UNUSED_STATE)
{
	for (const char *const *text = ARGV("python://shop.py:3#sell", " python://shop.py:3#sell", "\npython://");
	     *text; text++) {
		g_autoptr(GError) error = NULL;

		assert_null(spec_parse(*text, &error));
		assert_contains(error->message, "C function");
	}
}

static void any_names_are_spelt_so_that_they_parse_back(UNUSED_STATE)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 20000; i++) {
		g_autofree char *module = random_text(random), *name = random_text(random);
		g_autofree char *file = i % 2 ? random_text(random) : NULL;
		g_autofree char *text = spec_spell_point(
			&(Spec){.module = module, .pattern = name, .file = file, .line = file ? i % 3 : 0});
		g_autoptr(Spec) spec = spec_parse(text, NULL);

		if (!spec || spec->kind != POINT_FUNCTION || g_strcmp0(spec->module, module) != 0 ||
		    g_strcmp0(spec->pattern, name) != 0 || g_strcmp0(spec->file, file) != 0 || spec->values->len > 0)
			fail_test("`%s` does not parse back to `%s`, `%s` and `%s`", text, module, name, or_dash(file));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(points_in_probetops_spelling),
		TEST(points_as_other_tracers_spell_them),
		TEST(values_keep_their_text_and_lose_their_dialect),
		TEST(combining_keeps_every_value_and_the_later_condition),
		TEST(a_mistake_is_pointed_at_with_what_would_do),
		TEST(combining_keeps_a_function_called_operator_apart_from_its_groups),
		TEST(a_python_function_is_refused_whatever_space_comes_first),
		TEST(any_names_are_spelt_so_that_they_parse_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
