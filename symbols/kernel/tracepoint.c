#include "symbols/kernel/tracepoint.h"

#include <fcntl.h>
#include <unistd.h>

#include "symbols/kernel/kallsyms.h"
#include "symbols/kernel/tracefs.h"
#include "symbols/spec/spec.h"

#define PRINT_FORMAT_MARK "\nprint fmt: "

static Tracepoint *parse(const char *subsystem, const char *layout, const char *print_format)
{
	g_autoptr(Tracepoint) tracepoint = g_new0(Tracepoint, 1);
	g_autofree char *text = g_strconcat(layout, PRINT_FORMAT_MARK, print_format, "\n", NULL);

	tep_set_loglevel(TEP_LOG_NONE);
	tracepoint->layout = g_strdup(layout);
	tracepoint->parser = tep_alloc();
	tep_set_long_size(tracepoint->parser, sizeof(long));
	if (tep_parse_format(tracepoint->parser, &tracepoint->event, text, strlen(text), subsystem) != 0 ||
	    tracepoint->event->flags & TEP_EVENT_FL_FAILED)
		return NULL;
	return g_steal_pointer(&tracepoint);
}

/* A system call's number is in its name, and its copied strings are not filled in for BPF programs. */
static char *without_hidden_fields(const char *subsystem, const char *layout)
{
	g_auto(GStrv) lines = g_strsplit(layout, "\n", -1);
	GString *kept = g_string_new(lines[0]);

	for (char **line = lines + (*lines != NULL); *line; line++)
		if (!g_str_equal(subsystem, "syscalls") ||
		    !(strstr(*line, " __syscall_nr;") || strstr(*line, "__data_loc")))
			g_string_append(g_string_append_c(kept, '\n'), *line);
	return g_string_free(kept, FALSE);
}

/* Print formats are most of the work, and libtraceevent fails on many, so the fields are read without. */
Tracepoint *tracepoint_parse(const char *subsystem, const char *format)
{
	g_auto(GStrv) parts = g_strsplit(format, PRINT_FORMAT_MARK, 2);
	g_autofree char *layout = g_strv_length(parts) == 2 ? without_hidden_fields(subsystem, parts[0]) : NULL;
	Tracepoint *tracepoint = layout ? parse(subsystem, layout, "\"\"") : NULL;

	if (tracepoint)
		tracepoint->print_format = g_strdup(g_strstrip(parts[1]));
	return tracepoint;
}

Tracepoint *tracepoint_reprinted(const Tracepoint *tracepoint, const char *print_format)
{
	return parse(tracepoint->event->system, tracepoint->layout, print_format);
}

Tracepoint *tracepoint_read(int tracefs, const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, ":", 2);
	g_autofree char *path = g_strdup_printf("events/%s/%s/format", parts[0], parts[1]);
	g_autofree char *format = tracefs_read(tracefs, path);

	return format ? tracepoint_parse(parts[0], format) : NULL;
}

void tracepoint_free(Tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	tep_free(tracepoint->parser);
	g_free(tracepoint->layout);
	g_free(tracepoint->print_format);
	g_free(tracepoint);
}

struct tep_format_field *tracepoint_fields(const Tracepoint *tracepoint)
{
	return tracepoint->event->format.fields;
}

static const char *type_as_declared(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_DYNAMIC && strchr(field->type, ' ') ? strchr(field->type, ' ') + 1
	                                                                       : field->type;
}

void tracepoint_describe_fields(const Tracepoint *tracepoint, GArray *fields, GString *signature)
{
	g_string_append_c(signature, '(');
	for (const struct tep_format_field *field = tracepoint_fields(tracepoint); field; field = field->next) {
		Parameter parameter = {field->name, type_as_declared(field)};
		int base_length = (int)strcspn(parameter.type, "[");

		g_string_append_printf(signature, "%s%.*s%s%s%s", fields->len ? ", " : "", base_length,
		                       parameter.type, g_str_has_suffix(parameter.type, "*") ? "" : " ",
		                       parameter.name, parameter.type + base_length);
		g_array_append_val(fields, parameter);
	}
	g_string_append_c(signature, ')');
}

static void add_point(PointList *list, int tracefs, const char *subsystem, const char *event)
{
	g_autofree char *name = g_strconcat(subsystem, ":", event, NULL);
	g_autofree char *spec = spec_spell_point(&(Spec){.kind = POINT_TRACEPOINT, .pattern = name});
	g_autoptr(Tracepoint) tracepoint = list->detailed ? tracepoint_read(tracefs, name) : NULL;
	g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(Parameter));
	g_autoptr(GString) signature = g_string_new(name);

	if (tracepoint)
		tracepoint_describe_fields(tracepoint, fields, signature);
	point_list_add(list, &(Point){
							 .kind = POINT_TRACEPOINT,
							 .name = name,
							 .spec = spec,
							 .signature = tracepoint ? signature->str : NULL,
							 .parameters = (const Parameter *)(void *)fields->data,
							 .parameter_count = fields->len,
						 });
}

/* A plain name is looked up, since a request may name hundreds one by one. */
static GStrv list_folders(int tracefs, const char *folder, const char *glob)
{
	g_autofree char *path = g_strconcat(folder, "/", glob, "/enable", NULL);

	if (strpbrk(glob, "*?[/.") || faccessat(tracefs, path, F_OK, AT_EACCESS) != 0)
		return tracefs_list(tracefs, folder, glob);
	return g_strdupv((char *[]){(char *)glob, NULL});
}

PointList *tracepoints_list(int tracefs, const char *pattern, bool detailed)
{
	PointList *list = point_list_new(KERNEL_MODULE, KERNEL_MODULE);
	g_auto(GStrv) globs = g_strsplit(pattern, ":", 2);
	g_auto(GStrv) subsystems = list_folders(tracefs, "events", globs[0]);

	list->detailed = detailed;
	for (char **subsystem = subsystems; *subsystem; subsystem++) {
		/* These are the records of ftrace's own tracers. */
		if (g_str_equal(*subsystem, "ftrace"))
			continue;

		g_autofree char *folder = g_strconcat("events/", *subsystem, NULL);
		g_auto(GStrv) events = list_folders(tracefs, folder, globs[1]);

		for (char **event = events; *event; event++)
			add_point(list, tracefs, *subsystem, *event);
	}
	return point_list_finish(list);
}
