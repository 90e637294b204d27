/* Commands about the results of every view. */
#include "tui/commands/commands.h"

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

const Command result_commands[] = {
	{"window", "[total|interval]", "show figures since the start, or of the last interval",
     .run = run_window},
	{"by-process", "[on|off]", "group hits and paths by process", run_by_process, NULL, COMMAND_TRACES},
	{"freeze", "[on|off]", "hold the display; tracing goes on", .run = run_freeze},
	{"clear", NULL, "zero the results and forget detached probes", run_clear, NULL, COMMAND_TRACES},
	{0},
};
