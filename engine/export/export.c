#include "engine/export/export.h"

#include "engine/export/folded.h"
#include "engine/export/json.h"
#include "engine/export/text.h"

/* More would scroll the largest out of sight. */
#define PATHS_ON_A_TERMINAL 10

const char *const export_format_names[] = {
	[EXPORT_TEXT] = "text",
	[EXPORT_JSON] = "json",
	[EXPORT_FOLDED] = "folded",
	NULL,
};

bool export_write(const Snapshot *snapshot, const ExportRequest *request, Output *output, GError **error)
{
	FILE *out = output_stream(output);

	switch (request->format) {
	case EXPORT_TEXT:
		text_write_totals(snapshot, output_is_terminal(output) ? PATHS_ON_A_TERMINAL : 0, out);
		break;
	case EXPORT_JSON:
		json_write_report(snapshot, out);
		break;
	case EXPORT_FOLDED:
		folded_write(snapshot, out);
		break;
	}
	return output_flush(output, error);
}
