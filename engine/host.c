#include "engine/host.h"

#include "symbols/error.h"
#include "symbols/text.h"

#define NOTICES_KEPT 256

Host *host_new(const EngineOptions *options, const EngineSettings *settings)
{
	Host *host = g_new0(Host, 1);

	host->context = g_main_context_new();
	host->options = *options;
	host->options.debug_directories = (const char *const *)g_strdupv((GStrv)options->debug_directories);
	host->settings = *settings;
	host->closer = closer_new(host->context);
	return host;
}

static void notice_free(void *data)
{
	Notice *notice = data;

	g_free((char *)notice->text);
	g_free((char *)notice->confirm_spec);
	g_free(notice);
}

void host_free(Host *host)
{
	closer_free(host->closer);
	g_queue_clear_full(&host->notices, notice_free);
	g_strfreev((GStrv)host->options.debug_directories);
	g_main_context_unref(host->context);
	g_free(host);
}

void host_announce(Host *host, News news)
{
	host->news = MAX(host->news, news);
}

static void add_notice(Host *host, NoticeLevel level, bool wrong_usage, const char *text)
{
	Notice notice = {
		.serial = ++host->notice_count,
		.level = level,
		.wrong_usage = wrong_usage,
		.text = text_escape(text),
	};

	g_queue_push_tail(&host->notices, g_memdup2(&notice, sizeof(notice)));
	if (host->notices.length > NOTICES_KEPT)
		notice_free(g_queue_pop_head(&host->notices));
	host_announce(host, NEWS_URGENT);
}

void host_notify(Host *host, NoticeLevel level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	add_notice(host, level, false, text);
}

void host_report_error(Host *host, const GError *error)
{
	add_notice(host, NOTICE_ERROR, g_error_matches(error, PROBETOP_ERROR, ERROR_USAGE), error->message);
}

void host_ask_to_confirm(Host *host, const char *text, const char *spec, Measures measures)
{
	add_notice(host, NOTICE_ERROR, false, text);

	Notice *notice = g_queue_peek_tail(&host->notices);

	notice->confirm_spec = g_strdup(spec);
	notice->confirm_measures = measures;
}

GArray *host_notices(const Host *host, Store *store)
{
	GArray *notices = g_array_sized_new(FALSE, FALSE, sizeof(Notice), host->notices.length);

	for (const GList *link = host->notices.head; link; link = link->next) {
		Notice notice = *(const Notice *)link->data;

		notice.text = store_text(store, notice.text);
		notice.confirm_spec = store_text(store, notice.confirm_spec);
		g_array_append_val(notices, notice);
	}
	return notices;
}
