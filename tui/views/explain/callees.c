#include "tui/views/explain/callees.h"

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/names.h"
#include "symbols/spec/spec.h"
#include "tui/views/probing.h"

#define NAMES_LISTED 4

static void record_callees(Console *console, void *specs)
{
	engine_attach(console->engine, specs, MEASURE_CALLS, ATTACH_WHERE_POSSIBLE | ATTACH_KEEP_MISSING);
	console_say(console, NOTICE_INFO, "Calls that are explained from now on show them.");
}

static void ask(Console *console, G_GNUC_UNUSED void *data)
{
	const GArray *outlines = console->latest->outlines;
	const Level *function = array_length(outlines) ? &g_array_index(outlines, Level, 0) : NULL;
	g_autoptr(GPtrArray) specs = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	g_autoptr(GString) names = g_string_new(NULL);

	ARRAY_FOREACH (const Call, call, function ? function->calls : NULL) {
		if (!call->spec || probing_measures(console, call->spec) & MEASURE_CALLS ||
		    g_ptr_array_find_with_equal_func(specs, call->spec, g_str_equal, NULL))
			continue;
		if (specs->len <= NAMES_LISTED)
			g_string_append_printf(names, "%s%.*s", specs->len ? ", " : "",
			                       specs->len < NAMES_LISTED ? (int)name_bare_length(call->callee)
			                                                 : (int)strlen("…"),
			                       specs->len < NAMES_LISTED ? call->callee : "…");
		g_ptr_array_add(specs, g_strdup(call->spec));
	}
	if (function && specs->len == 0)
		console_say(console, NOTICE_INFO, "%s makes no further call that can be named; :calls takes a glob.",
		            function->name);
	if (specs->len == 0)
		return;

	char *text =
		g_strdup_printf("Record %u callee%s (%s)?", specs->len, specs->len == 1 ? "" : "s", names->str);

	console_ask(console, (Question){text, record_callees, g_ptr_array_free(g_steal_pointer(&specs), FALSE),
	                                (GDestroyNotify)g_strfreev});
}

bool callees_offer(Console *console, const char *spec, GError **error)
{
	g_autoptr(Spec) parsed = spec_parse(spec, error);

	if (!parsed)
		return false;
	if (is_kernel_kind(parsed->kind))
		return refuse(error, ERROR_UNSUPPORTED,
		              "The kernel's code is not read; give a glob, as in :calls k:*mount*");
	console_after(console, (TicketCallback){engine_open_function(console->engine, parsed->begin_text ?: spec),
	                                        .run = ask});
	return true;
}

void callees_stop(Console *console)
{
	engine_detach(console->engine, NULL, MEASURE_CALLS);
	probing_forget_intents(console);
}
