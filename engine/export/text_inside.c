#include "engine/export/table.h"
#include "engine/export/text_parts.h"
#include "engine/export/units.h"
#include "engine/system/arrays.h"

#include <inttypes.h>

#define BLOCKED_PATHS_LISTED 3

static void append_chain(GString *chain, const GArray *levels, const Level *level)
{
	ARRAY_FOREACH (const Level, above, levels) {
		if (above < level && above->id == level->parent) {
			append_chain(chain, levels, above);
			g_string_append(chain, " > ");
			break;
		}
	}
	g_string_append(chain, level->name);
}

static void add_row(Table *table, const Spent *spent, uint64_t whole_ns, const char *place,
                    const char *callee, const char *remark)
{
	Spent net = spent_without_probes(spent);
	uint64_t ns = net.sum_ns;
	g_autofree char *share =
		g_strconcat(spent_is_rough(spent) ? "~" : "", units_share(ns, whole_ns).text, NULL);

	table_add(table, units_exact(spent->count).text, units_duration(ns).text,
	          spent->count ? units_duration(ns / spent->count).text : "-",
	          spent->max_ns ? units_duration(net.max_ns).text : "-", share, place, callee, remark);
}

static void add_call(Table *table, const Call *call, const Spent *spent, uint64_t whole_ns)
{
	g_autofree char *address = g_strdup_printf("0x%" PRIx64, call->address);
	g_autofree char *place = text_place(address, call->file, call->line);
	g_autoptr(GString) remark = g_string_new(NULL);

	if (call->kind == CALL_INDIRECT)
		g_string_append(remark, ", indirect");
	if (call->via)
		g_string_append_printf(remark, ", in %s", call->via);
	if (spent->unfinished)
		g_string_append_printf(remark, ", %" PRIu64 " unfinished", spent->unfinished);
	if (call->note)
		g_string_append_printf(remark, ", %s", call->note);
	add_row(table, spent, whole_ns, place, call->callee, remark->len ? remark->str + strlen(", ") : NULL);
}

static void write_calls(const Page *page, const Level *level, uint64_t whole_ns)
{
	g_autoptr(GPtrArray) calls = calls_by_time(level, page->recent);
	g_autoptr(Table) table = table_new("rrrrrlll");
	guint idle = 0;

	table_add(table, "calls", "total", "mean", "max", "share", "where", "callee");
	for (guint i = 0; i < calls->len; i++) {
		const Call *call = calls->pdata[i];
		const Spent *spent = page->recent ? &call->recent : &call->total;

		if (spent->count || spent->unfinished || call->note)
			add_call(table, call, spent, whole_ns);
		else
			idle++;
	}
	add_row(table, page->recent ? &level->recent_self : &level->self, whole_ns, NULL, "(self)", NULL);
	table_write(table, "  ", page->out);
	if (idle && !page->recent)
		fprintf(page->out, "  ... and %u call site%s that never ran\n", idle, idle == 1 ? "" : "s");
}

static void write_split(const Spent *whole, FILE *out)
{
	fprintf(out, "  running %s, waiting for a CPU %s, blocked %s",
	        units_share(spent_running_ns(whole), whole->sum_ns).text,
	        units_share(whole->waiting_ns, whole->sum_ns).text,
	        units_share(whole->blocked_ns, whole->sum_ns).text);
	if (whole->unsplit_ns)
		fprintf(out, ", not known %s", units_share(whole->unsplit_ns, whole->sum_ns).text);
	fputc('\n', out);
}

void text_write_inside(const Page *page, const Probe *probe)
{
	Page shorter = *page;

	shorter.most_paths = BLOCKED_PATHS_LISTED;
	ARRAY_FOREACH (const Level, level, probe->inside) {
		g_autoptr(GString) chain = g_string_new(NULL);
		Spent measured = level_whole(level, page->recent);
		Spent whole = spent_without_probes(&measured);

		append_chain(chain, probe->inside, level);
		fprintf(page->out, "\nInside %s: %s in %" PRIu64 " calls", chain->str,
		        units_duration(whole.sum_ns).text, whole.count);
		if (whole.unfinished)
			fprintf(page->out, ", and %" PRIu64 " unfinished", whole.unfinished);
		if (measured.probes_ns)
			fprintf(page->out, ", without the probes' own %s", units_duration(measured.probes_ns).text);
		fputc('\n', page->out);
		write_calls(page, level, whole.sum_ns);
		write_split(&whole, page->out);
		if (level->note)
			fprintf(page->out, "  Note: %s\n", level->note);
		if (level->source_is_newer)
			fputs("  Note: the source file is newer than the binary, so its lines may have moved.\n",
			      page->out);
		if (!page->recent)
			text_write_blocked(&shorter, g_string_prepend(chain, "Blocked inside ")->str, level->blocked);
	}
}
