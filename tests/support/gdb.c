#include "tests/support/gdb.h"

#include "tests/support/files.h"
#include "tests/support/report.h"

#include <string.h>

typedef struct {
	const char *function; /* NULL if gdb has no name */
	const char *file;
	int line;
} GdbFrame;

Child *gdb_start(const char *function, const char *const *target)
{
	bool running = strcmp(target[0], "-p") == 0;
	const char *script = textf("set backtrace past-main on\n"
	                           "set backtrace past-entry on\n"
	                           "set print frame-arguments none\n"
	                           "set print frame-info location-and-address\n"
	                           "set width 0\n"
	                           "handle SIGUSR1 nostop noprint pass\n"
	                           "%s\n"
	                           "break *%s\n"
	                           "echo armed\\n\n"
	                           "continue\n"
	                           "backtrace\n"
	                           "frame apply all -q info frame\n"
	                           "delete\n",
	                           running ? "" : "starti", function);
	Child *gdb = child_start(
		argv_join(ARGV("gdb", "-nx", "-batch", "-x", scratch_write("gdb-script", script)), target), NULL);
	child_wait_for_out(gdb, "^armed$");
	return gdb;
}

static GArray *read_backtrace(const char *output)
{
	GArray *frames = keep(g_array_new(false, false, sizeof(GdbFrame)), (GDestroyNotify)g_array_unref);
	const char *line;
	for (int level = 0; (line = text_match(output, textf("^#%d +(.*)", level))); level++) {
		if (text_match(output, textf("^Stack level %d,.*\\n.*\\n tail call frame", level)))
			continue;
		const char *number = text_match(line, " at \\S+:(\\d+)$");
		GdbFrame frame = {
			.function = text_match(line, "^(?:0x\\S+ in )?([\\w.]+) \\("),
			.file = text_match(line, " at \\S*?([^/ ]+):\\d+$"),
			.line = number ? (int)g_ascii_strtoll(number, NULL, 10) : 0,
		};
		g_array_append_val(frames, frame);
	}
	return frames;
}

/* gdb shows glibc's internal alias where probetop shows the public name, and `_impl` on a versioned one. */
static const char *plain_name(const char *name)
{
	return text_match(name, "^(?:_|GI_|libc_)*(.*?)(?:_impl)?$");
}

static bool frames_agree(const json_t *frame, const GdbFrame *expected)
{
	if (expected->function &&
	    strcmp(plain_name(text_at(frame, "function")), plain_name(expected->function)) != 0)
		return false;
	if (!expected->file)
		return true;
	return json_is_string(member_at(frame, "file")) &&
	       g_str_has_suffix(text_at(frame, "file"), expected->file) &&
	       number_at(frame, "line") == expected->line;
}

void assert_stack_agrees(const json_t *stack, Child *gdb)
{
	child_succeed(gdb);
	const GArray *expected = read_backtrace(child_out(gdb));
	const json_t *frames = array_at(stack, "frames");
	const char *backtrace = text_match(child_out(gdb), "((?:^#.*\\n)+)");
	if (json_array_size(frames) != expected->len)
		fail_test("%s is not gdb's\n%s", stack_text(stack), backtrace);
	for (size_t i = 0; i < expected->len; i++) {
		GdbFrame frame = g_array_index(expected, GdbFrame, i);
		/* A function's first instruction has several lines; either tool may pick any of them. */
		if (i == 0)
			frame.file = NULL;
		if (!frames_agree(json_array_get(frames, i), &frame))
			fail_test("frame %zu, %s, is not gdb's\n%s", i, describe_json(json_array_get(frames, i)),
			          backtrace);
	}
	assert_true(flag_at(stack, "complete"));
}
