#include "tui/usage.h"

#include "engine/export/table.h"
#include "tui/options.h"

static const char synopsis[] =
	"Usage: probetop [OPTIONS]                      the kernel, or pick a process\n"
	"       probetop [OPTIONS] BINARY               every process that runs or loads it\n"
	"       probetop [OPTIONS] -p PID|NAME          a running process and its children\n"
	"       probetop [OPTIONS] -- COMMAND [ARG...]  a command, held until it is probed\n"
	"\n"
	"An interactive tracing console. Tracing needs root; --list does not.\n"
	"\n"
	"Options:\n";

static const char specs[] = "\n"
							"SPEC is POINT [VALUE...] [if CONDITION]:\n"
							"  malloc   'proc_*'   libc:malloc   net::Panel::onToggle   server.c:120\n"
							"\n"
							"Examples:\n"
							"  sudo probetop -p redis-server\n"
							"  sudo probetop -b --stacks malloc -- ls\n"
							"  probetop -l 'str*' libc\n"
							"\n"
							"Exit status: 0 done, 1 failed, 2 wrong usage.\n";

void usage_write(FILE *out)
{
	g_autoptr(Table) table = table_new("ll");

	for (const GOptionEntry *option = option_table; option->long_name; option++) {
		char letter[] = {'-', option->short_name, ',', '\0'};
		g_autofree char *spelling = g_strdup_printf("%3s --%s %s", option->short_name ? letter : "",
		                                            option->long_name, option->arg_description ?: "");

		table_add(table, spelling, option->description);
	}
	fputs(synopsis, out);
	table_write(table, "  ", out);
	fputs(specs, out);
}
