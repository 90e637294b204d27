#include "tests/support/exporter.h"

#include "tests/support/probetop.h"

Exporter exporter_start_argv(const char *const *arguments)
{
	Child *probetop =
		probetop_start_argv(argv_join(ARGV("--listen", "0", "-i", "0.1", "--max-overhead", "0"), arguments));

	return (Exporter){probetop,
	                  child_wait_for_err(probetop, "serving http://(127\\.0\\.0\\.1:\\d+)/metrics")};
}

const char *exporter_url(Exporter exporter, const char *path)
{
	return textf("http://%s%s", exporter.address, path);
}

const char *http_get(const char *url)
{
	return child_out(child_run(ARGV("curl", "-sg", "--noproxy", "*", url), NULL));
}

int64_t exporter_figure(Exporter exporter, const char *series)
{
	g_autofree char *start = g_regex_escape_string(series, -1);
	const char *figure =
		text_match(http_get(exporter_url(exporter, "/metrics")), textf("^%s.*?(\\d+)$", start));

	return figure ? g_ascii_strtoll(figure, NULL, 10) : -1;
}
