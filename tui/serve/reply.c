#include "tui/serve/reply.h"

enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status, const char *type, char *bytes,
                           size_t length)
{
	struct MHD_Response *response = MHD_create_response_from_buffer(length, bytes, MHD_RESPMEM_MUST_FREE);

	if (!response) {
		free(bytes);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	if (status >= MHD_HTTP_BAD_REQUEST)
		MHD_add_response_header(response, "X-Go-Pprof", "1");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

enum MHD_Result reply_refusing(struct MHD_Connection *connection, unsigned status, const char *format, ...)
{
	GString *text = g_string_new(NULL);
	va_list arguments;

	va_start(arguments, format);
	g_string_vprintf(text, format, arguments);
	va_end(arguments);

	size_t length = g_string_append_c(text, '\n')->len;

	return reply_with(connection, status, TYPE_TEXT, g_string_free(text, FALSE), length);
}
