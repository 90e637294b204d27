#include "tui/core/state.h"

#include "symbols/text.h"
#include "tui/core/narrowing.h"
#include "tui/core/time_range.h"

#define MESSAGES_KEPT 1000
#define INFO_SHOWN_US ((gint64)5 * G_USEC_PER_SEC)

static void message_clear(void *message)
{
	g_free(((Message *)message)->text);
}

static void callback_free(void *data)
{
	TicketCallback *callback = data;
	if (callback->free_data)
		callback->free_data(callback->data);
	g_free(callback);
}

void console_init(Console *console, const EngineSettings *settings)
{
	*console = (Console){.settings = *settings, .mouse = true, .context = g_main_context_new()};
	console->settings.sampling = true;
	console->narrowing = narrowing_new();
	console->messages = g_array_new(false, false, sizeof(Message));
	g_array_set_clear_func(console->messages, message_clear);

	g_autoptr(Store) store = store_new();
	console->latest = snapshot_new(store);
	console->latest->target.state = TARGET_OPENING;
	console->whole = snapshot_ref(console->latest);
	console->shown = snapshot_ref(console->latest);
}

void console_clear(Console *console)
{
	g_queue_clear_full(&console->callbacks, callback_free);
	snapshot_unref(console->baseline);
	g_array_unref(console->messages);
	snapshot_unref(console->shown);
	snapshot_unref(console->whole);
	snapshot_unref(console->latest);
	g_free(console->selected_spec);
	g_free(console->selected_id);
	g_free(console->selected_name);
	narrowing_free(console->narrowing);
	g_main_context_unref(console->context);
}

void console_freeze(Console *console, bool frozen)
{
	console->frozen = frozen;
	if (!frozen)
		time_range_follow(console, snapshot_ref(console->latest));
}

void console_run_callbacks(Console *console)
{
	for (TicketCallback *next;
	     (next = g_queue_peek_head(&console->callbacks)) && next->ticket <= console->latest->requests_done;) {
		g_queue_pop_head(&console->callbacks);
		next->run(console, next->data);
		callback_free(next);
	}
}

void console_after(Console *console, TicketCallback callback)
{
	g_queue_push_tail(&console->callbacks, g_memdup2(&callback, sizeof callback));
	console_run_callbacks(console);
}

void console_set_baseline(Console *console, Snapshot *baseline)
{
	G_GNUC_UNUSED g_autoptr(Snapshot) former = console->baseline;
	console->baseline = baseline ? snapshot_ref(baseline) : NULL;
	console_changed(console);
}

void console_changed(Console *console)
{
	console->revision++;
}

void console_select_point(Console *console, const char *id, const Point *point)
{
	if (g_strcmp0(id, console->selected_id) == 0)
		return;
	g_free(console->selected_id);
	g_free(console->selected_spec);
	g_free(console->selected_name);
	console->selected_id = g_strdup(id);
	console->selected_spec = point ? g_strdup(point->spec) : NULL;
	console->selected_name = point ? g_strdup(point->name) : NULL;
	console_changed(console);
}

/* Line breaks stay: a mistake in a spec is pointed at from the next line. */
static char *escape_lines(const char *text)
{
	GString *escaped = g_string_new(NULL);
	for (const char *end; *text; text = *end ? end + 1 : end) {
		end = strchrnul(text, '\n');
		if (escaped->len)
			g_string_append_c(escaped, '\n');
		text_append_escaped(escaped, text, end - text);
	}
	return g_string_free(escaped, false);
}

void console_say(Console *console, NoticeLevel level, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	Message message = {level, g_get_real_time() / G_USEC_PER_SEC, escape_lines(text)};
	g_array_append_val(console->messages, message);
	if (console->messages->len > MESSAGES_KEPT) {
		g_array_remove_index(console->messages, 0);
		console->messages_dropped++;
	}
	bool passing = level == NOTICE_INFO && (console->unread == 0 || console->unread_expires_us);
	console->unread_expires_us = passing ? g_get_monotonic_time() + INFO_SHOWN_US : 0;
	console->unread = passing ? 1 : MIN(console->unread + 1, MESSAGES_KEPT);
	console_changed(console);
}

void console_ask(Console *console, Question question)
{
	console_answer(console, false);
	console->question = question;
}

void console_answer(Console *console, bool yes)
{
	Question question = console->question;
	console->question = (Question){0};
	if (yes && question.agreed)
		question.agreed(console, question.data);
	if (question.free_data)
		question.free_data(question.data);
	g_free(question.text);
}

bool is_reading_points(const Snapshot *snapshot)
{
	return snapshot->progress || snapshot->target.state == TARGET_OPENING;
}

size_t count_probes(const Snapshot *snapshot)
{
	return snapshot->probes ? snapshot->probes->len : 0;
}

const Probe *probe_at(const Snapshot *snapshot, size_t index)
{
	return &g_array_index(snapshot->probes, Probe, index);
}

const Probe *find_probe(const Snapshot *snapshot, const char *id)
{
	for (size_t i = 0; id && i < count_probes(snapshot); i++)
		if (g_str_equal(probe_id(probe_at(snapshot, i)), id))
			return probe_at(snapshot, i);
	return NULL;
}

const char *point_spec_of(const Snapshot *snapshot, const char *id)
{
	const Probe *probe = find_probe(snapshot, id);
	return probe ? probe->spec : id;
}

const Point *find_point(const Snapshot *snapshot, const char *text)
{
	for (guint i = 0; text && snapshot->catalogue && i < snapshot->catalogue->len; i++) {
		const PointList *list = snapshot->catalogue->pdata[i];
		for (const Point *point = list->points; point < list->points + list->count; point++)
			if (g_str_equal(point->spec, text) || g_str_equal(point->name, text))
				return point;
	}
	return NULL;
}

bool probe_is_live(const Probe *probe)
{
	return probe && (probe->state == PROBE_ATTACHED || probe->state == PROBE_PENDING);
}

bool is_kernel_kind(PointKind kind)
{
	return kind == POINT_KERNEL_FUNCTION || kind == POINT_TRACEPOINT || kind == POINT_SYSCALL;
}
