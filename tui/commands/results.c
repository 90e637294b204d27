/* Commands about the results of every view. */
#include "tui/commands/command.h"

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

const Command result_commands[] = {
	{"window", "[total|interval]", "show figures since the start, or of the last interval",
     .run = run_window},
	{"freeze", "[on|off]", "hold the display; tracing goes on", .run = run_freeze},
	{"clear", NULL, "zero the results and forget detached probes", run_clear, NULL, COMMAND_TRACES},
	{0},
};
