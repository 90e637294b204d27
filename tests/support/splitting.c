#include "tests/support/splitting.h"

#include "tests/support/support.h"

#include <glob.h>

#define SOURCE "tests/fixtures/fragments/main.cc"

static const char *const FUNCTIONS[] = {
	"frameless",      "framed",  "frameless_switch", "framed_switch", "catcher",
	"rare_tail_call", "looping", "many_blocks",      "threaded",      NULL};

static const char *compile(const char *compiler, const char *name, const char *const *flags)
{
	const char *program = scratch_path(name);
	command_output(argv_join(
		ARGV(compiler, "-O2", "-gdwarf-4", "-rdynamic", "-o", program, source_path(SOURCE)), flags));
	return program;
}

const char *split_into_blocks(const char *clang, const char *const *flags)
{
	return compile(clang, "blocks", argv_join(ARGV("-fbasic-block-sections=all"), flags));
}

/* Nothing is thrown, since clang 14 loses an exception whose handler it has moved. */
const char *split_by_profile(const char *clang, const char *profdata)
{
	const char *raw = scratch_path("raw"), *profile = scratch_path("profile");
	output_of(compile(clang, "trainee", ARGV(textf("-fprofile-instr-generate=%s", raw))), "train");
	output_of(profdata, "merge", "-o", profile, raw);
	return compile(
		clang, "profiled",
		ARGV(textf("-fprofile-instr-use=%s", profile), "-fsplit-machine-functions", "-DNEVER_THROWS"));
}

/* BOLT finds its runtime library only when it is run from its own folder. */
static const char *bolt_path(void)
{
	glob_t found;
	assert_int_equal(glob("/usr/lib/llvm-*/bin/llvm-bolt", 0, NULL, &found), 0);
	const char *path = textf("%s", found.gl_pathv[found.gl_pathc - 1]);
	globfree(&found);
	return path;
}

/*
 * At a fixed address, since BOLT 15 otherwise leaves the addresses of labels pointing into the old code.
 * Without -use-gnu-stack, stripping breaks what it writes.
 */
const char *split_by_bolt(void)
{
	const char *plain =
		compile("g++", "plain",
	            ARGV("-fno-reorder-blocks-and-partition", "-Wl,--emit-relocs", "-fno-pic", "-no-pie"));
	const char *trainee = scratch_path("trainee"), *profile = scratch_path("profile"),
			   *program = scratch_path("bolted");
	output_of(bolt_path(), plain, "-o", trainee, "-instrument", textf("-instrumentation-file=%s", profile));
	output_of(trainee, "train");
	output_of(bolt_path(), plain, "-o", program, "-data", profile, "-reorder-blocks=ext-tsp",
	          "-split-functions", "-split-all-cold", "-split-eh", "-use-gnu-stack", "-update-debug-sections");
	return program;
}

void assert_fragments_timed(const char *program, bool has_symbols)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json", "--stacks", "other_helper");
	for (const char *const *name = FUNCTIONS; *name; name++)
		arguments = argv_join(arguments, ARGV("--latency", *name));
	Child *probetop = child_run(argv_join(arguments, ARGV("--", program)), NULL);
	json_t *report = probetop_finish(probetop);
	int64_t calls = fixture_number(probetop, "calls");

	assert_int_equal(number_at(report, "target.exit_code"), 0);
	assert_all_complete(report_stacks(report, "other_helper"), "other_helper",
	                    report_hits(report, "other_helper"));
	for (const char *const *name = FUNCTIONS; *name; name++) {
		const json_t *probe = report_probe(report, *name);
		/* Without names, nothing in the code shows whose labels a table of pointers holds. */
		bool may_say_why = !has_symbols && g_str_equal(*name, "threaded");
		/* clang 19 runs through padding into the aligned loop, which earns the warning but must miss no call.
		 */
		bool says_why =
			strstr(describe_json(probe), "return not observable") && !g_str_equal(*name, "looping");

		if (says_why ? !may_say_why
		             : number_at(probe, "hits") != calls || number_at(probe, "latency.count") != calls ||
		                   number_at(probe, "latency.unfinished") != 0)
			fail_test("%s in %s returned %d times, but has %s", *name, program, (int)calls,
			          describe_json(probe));
	}
}

/* One call in ten of each function passes these lines, which lie in fragments. */
static void assert_rare_lines_counted(const char *program)
{
	const char *const *arguments = ARGV(probetop_path(), "-b", "-f", "json");
	const char *const *lines = ARGV("sink += n * 3;", "return helper(first) * other_helper(n) + 3;");
	for (const char *const *line = lines; *line; line++)
		arguments = argv_join(arguments, ARGV("--count", textf("main.cc:%d", source_line(SOURCE, *line))));
	Child *probetop = child_run(argv_join(arguments, ARGV("--", program)), NULL);
	json_t *probes = array_at(probetop_finish(probetop), "probes");

	assert_int_equal(json_array_size(probes), g_strv_length((char **)lines));
	for (size_t i = 0; i < json_array_size(probes); i++)
		assert_int_equal(number_at(json_array_get(probes, i), "hits"),
		                 fixture_number(probetop, "calls") / 10);
}

void assert_split_functions_timed(const char *program)
{
	const char *stripped = textf("%s-stripped", program);

	assert_non_null(text_match(output_of("nm", program), "frameless_switch\\.(cold|__part)"));
	assert_fragments_timed(program, true);
	assert_rare_lines_counted(program);
	output_of("llvm-strip", "-o", stripped, program);
	assert_fragments_timed(stripped, false);
}
