#include "tui/status.h"

#include "symbols/error.h"
#include "symbols/text.h"

#include <stdio.h>

void status_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_autofree char *shown = text_escape(*line);

		fprintf(stderr, "%s%s\n", line == lines ? "probetop: " : "", shown);
	}
}

ExitStatus status_of_error(const GError *error)
{
	/* Whoever pipes a report into head does not need to be told that head stopped reading. */
	if (!g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
		status_say("%s", error->message);
	return g_error_matches(error, PROBETOP_ERROR, ERROR_USAGE) ? STATUS_WRONG_USAGE : STATUS_FAILED;
}
