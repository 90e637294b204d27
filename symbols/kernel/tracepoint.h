/* Tracepoints, as their format files describe them. */
#pragma once

#include <traceevent/event-parse.h>

#include "symbols/point.h"

typedef struct {
	char *layout;            /* the format file up to its print format */
	char *print_format;      /* the rest, as C: a string and its arguments */
	struct tep_event *event; /* the id and the fields */
	struct tep_handle *parser;
} Tracepoint;

/* `name` is SUBSYSTEM:NAME. NULL if there is none, or if its format is not understood. */
Tracepoint *tracepoint_read(int tracefs, const char *name);
Tracepoint *tracepoint_parse(const char *subsystem, const char *format);
/* The same record, printed in another way. NULL if libtraceevent cannot follow that. */
Tracepoint *tracepoint_reprinted(const Tracepoint *tracepoint, const char *print_format);
void tracepoint_free(Tracepoint *tracepoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracepoint, tracepoint_free)

/* Its own fields, as a linked list: without those that all have, or that say nothing. */
struct tep_format_field *tracepoint_fields(const Tracepoint *tracepoint);

/* Those that fit SUBSYSTEM:NAME, where either part may be a glob. Without `detailed`, their names only. */
PointList *tracepoints_list(int tracefs, const char *pattern, bool detailed);

/* Appends a Parameter for each field, which lasts as long as the tracepoint, and their list in brackets. */
void tracepoint_describe_fields(const Tracepoint *tracepoint, GArray *fields, GString *signature);
