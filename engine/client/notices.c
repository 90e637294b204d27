#include "engine/client/notices.h"

#include "symbols/error.h"
#include "symbols/text.h"

#define NOTICES_KEPT 256

static void notice_free(void *data)
{
	Notice *notice = data;

	g_free((char *)notice->text);
	g_free((char *)notice->confirm_spec);
	g_free(notice);
}

void notices_clear(Notices *notices)
{
	g_queue_clear_full(&notices->kept, notice_free);
}

void notices_announce(Notices *notices, News news)
{
	notices->news = MAX(notices->news, news);
}

static void add_notice(Notices *notices, NoticeLevel level, bool wrong_usage, const char *text)
{
	Notice notice = {
		.serial = ++notices->count,
		.level = level,
		.wrong_usage = wrong_usage,
		.text = text_escape(text),
	};

	g_queue_push_tail(&notices->kept, g_memdup2(&notice, sizeof(notice)));
	if (notices->kept.length > NOTICES_KEPT)
		notice_free(g_queue_pop_head(&notices->kept));
	notices_announce(notices, NEWS_URGENT);
}

void notices_add(Notices *notices, NoticeLevel level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	add_notice(notices, level, false, text);
}

void notices_add_error(Notices *notices, const GError *error)
{
	add_notice(notices, NOTICE_ERROR, g_error_matches(error, PROBETOP_ERROR, ERROR_USAGE), error->message);
}

void notices_ask_to_confirm(Notices *notices, const char *text, const char *spec, Measures measures)
{
	add_notice(notices, NOTICE_ERROR, false, text);

	Notice *notice = g_queue_peek_tail(&notices->kept);

	notice->confirm_spec = g_strdup(spec);
	notice->confirm_measures = measures;
}

GArray *notices_list(const Notices *notices, Store *store)
{
	GArray *list = g_array_sized_new(FALSE, FALSE, sizeof(Notice), notices->kept.length);

	for (const GList *link = notices->kept.head; link; link = link->next) {
		Notice notice = *(const Notice *)link->data;

		notice.text = store_text(store, notice.text);
		notice.confirm_spec = store_text(store, notice.confirm_spec);
		g_array_append_val(list, notice);
	}
	return list;
}
