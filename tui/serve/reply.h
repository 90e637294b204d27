/* The answers that the server gives, as libmicrohttpd's responses. */
#pragma once

#include <glib.h>
#include <microhttpd.h>

#define TYPE_TEXT "text/plain; charset=utf-8"

/* Takes over the bytes, which came from malloc(). */
enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status, const char *type, char *bytes,
                           size_t length);
/* One line of text. `go tool pprof` shows it to its user. */
enum MHD_Result reply_refusing(struct MHD_Connection *connection, unsigned status, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
