/* Commands about the results of every view. */
#include "symbols/error.h"
#include "tui/commands/commands.h"
#include "tui/core/time_range.h"

COMMAND(run_freeze)
{
	bool frozen = console->frozen;
	if (!switch_flag(&frozen, argument, error))
		return false;
	console_freeze(console, frozen);
	return true;
}

COMMAND(run_clear)
{
	engine_clear(console->engine);
	console_freeze(console, false);
	return true;
}

COMMAND(run_window)
{
	int choice = *argument ? choose("total|interval", argument, error) : !console->recent_only;
	if (choice < 0)
		return false;
	console->recent_only = choice;
	console_changed(console);
	return true;
}

COMMAND(run_by_process)
{
	if (!switch_flag(&console->settings.by_process, argument, error))
		return false;
	engine_configure(console->engine, &console->settings);
	console_say(console, NOTICE_INFO, "Results are %s by process.",
	            console->settings.by_process ? "grouped" : "no longer grouped");
	return true;
}

static void narrow_to(Console *console, const Focus *focus)
{
	engine_narrow(console->engine, focus);
	console_freeze(console, false);
	time_range_show_all(console);
}

COMMAND(run_narrow)
{
	const char *rest = argument;
	g_autofree char *kind = take_word(&rest);
	g_autofree char *name = unquote(argument);
	bool is_tid = g_str_equal(kind, "tid");
	guint64 id = 0;
	if ((is_tid || g_str_equal(kind, "pid")) &&
	    !g_ascii_string_to_unsigned(rest, 10, 1, INT32_MAX, &id, NULL))
		return refuse(error, ERROR_USAGE, "A %s is a positive number, not '%s'.", kind, rest);
	narrow_to(console, &(Focus){is_tid ? id : 0, is_tid ? 0 : id, id ? NULL : name});
	return true;
}

COMMAND(run_widen)
{
	if (!console->latest->narrowed_to)
		return refuse(error, ERROR_NOT_FOUND, "The results are the whole target's already.");
	narrow_to(console, &(Focus){0});
	return true;
}

const Command result_commands[] = {
	{"window", "[total|interval]", "show figures since the start, or of the last interval",
     .run = run_window},
	{"by-process", "[on|off]", "group hits and paths by process", run_by_process, NULL, COMMAND_TRACES},
	{"narrow", "NAME|tid N|pid N", "from now on, show only what these threads do", run_narrow, NULL,
     COMMAND_TRACES},
	{"widen", NULL, "go back to the whole target's results", run_widen, NULL, COMMAND_TRACES},
	{"freeze", "[on|off]", "hold the display; tracing goes on", .run = run_freeze},
	{"clear", NULL, "zero the results and forget detached probes", run_clear, NULL, COMMAND_TRACES},
	{0},
};
