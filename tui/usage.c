#include "tui/usage.h"

#include "engine/export/table.h"
#include "engine/system/arrays.h"
#include "tui/core/reference.h"
#include "tui/options.h"
#include "tui/wiring.h"

static const char synopsis[] =
	"Usage: probetop [OPTIONS]                      the kernel, or pick a process\n"
	"       probetop [OPTIONS] BINARY               whatever runs or loads it\n"
	"       probetop [OPTIONS] -p PID|NAME          a process and its children\n"
	"       probetop [OPTIONS] --cgroup CGROUP      a unit or a container\n"
	"       probetop [OPTIONS] -- COMMAND [ARG...]  a command, held until probed\n"
	"\n"
	"An interactive tracing console. Tracing needs root; --list and --view do not.\n"
	"\n"
	"Options:\n";

static const char specs[] =
	"\n"
	"SPEC is POINT [VALUE...] [if CONDITION]:\n"
	"  malloc   'proc_*'   libc:malloc   net::Panel::onToggle   server.c:120\n"
	"  k:vfs_read   't:sched:*'   'syscall:*'   usdt:libc:setjmp   'query sql if duration > 5ms'\n"
	"\n"
	"Examples:\n"
	"  sudo probetop -p redis-server\n"
	"  sudo probetop -b --stacks malloc -- ls\n"
	"  sudo probetop --profile -d 10 -f svg -o flame.svg -p nginx\n"
	"  sudo probetop --job open --job exec --cgroup nginx.service\n"
	"  probetop -l 'str*' libc\n"
	"\n"
	"Exit status: 0 done, 1 failed, 2 wrong usage.\n";

static char *spell(const GOptionEntry *option)
{
	char letter[] = {'-', option->short_name, ',', '\0'};
	const char *argument = option->arg_description ?: "";

	return g_strdup_printf("%3s --%s%s%s", option->short_name ? letter : "", option->long_name,
	                       *argument && !g_str_has_prefix(argument, "[=") ? " " : "", argument);
}

void usage_write(FILE *out)
{
	g_autoptr(Table) table = table_new("ll");

	for (const GOptionEntry *option = option_table; option->long_name; option++) {
		g_autofree char *spelling = spell(option);

		table_add(table, spelling, option->description);
	}
	fputs(synopsis, out);
	table_write(table, "  ", out);
	fputs(specs, out);
}

static void write_roff_text(const char *text, FILE *out)
{
	fputs("\\&", out); /* or a leading dot would be a request */
	for (; *text; text++) {
		if (*text == '\\' || *text == '-')
			fputs(*text == '-' ? "\\-" : "\\e", out);
		else
			fputc(*text, out);
	}
}

static void write_roff_entry(const char *term, const char *keys, const char *help, FILE *out)
{
	fputs(".TP\n\\fB", out);
	write_roff_text(term, out);
	fputs("\\fR", out);
	if (*keys) {
		fputs("  (", out);
		write_roff_text(keys, out);
		fputc(')', out);
	}
	fputc('\n', out);
	write_roff_text(help, out);
	fputc('\n', out);
}

void usage_write_manual_sections(const EngineSettings *settings, FILE *out)
{
	g_autoptr(Console) console = console_new(settings);
	g_autoptr(GArray) reference = reference_list(console);
	const char *section = NULL;

	fputs(".SH OPTIONS\n", out);
	for (const GOptionEntry *option = option_table; option->long_name; option++) {
		g_autofree char *spelling = spell(option);

		write_roff_entry(g_strchug(spelling), "", option->description, out);
	}
	fputs(".SH COMMANDS AND KEYS\nA command is typed after a colon, or run by the keys in brackets.\n", out);
	ARRAY_FOREACH (const ReferenceEntry, entry, reference) {
		if (g_strcmp0(entry->section, section) != 0)
			fprintf(out, ".SS %s\n", entry->section);
		section = entry->section;
		write_roff_entry(entry->usage, entry->keys, entry->help, out);
	}
}
