#include "tui/views/event_line.h"

#include "engine/export/units.h"
#include "engine/results/event_values.h"

void event_draw_time(Pen pen, const Event *event, const Snapshot *snapshot)
{
	double seconds = (double)(int64_t)(event->time_ns - snapshot->started_ns) / 1e9;
	g_autofree char *text = g_strdup_printf("%.6f", seconds);
	/* After hours, the last digits give way. */
	if (text_width(text) > pen_room(&pen) && strchr(text + pen_room(&pen), '.') == NULL)
		text[pen_room(&pen)] = '\0';
	pen_write_right(&pen, STYLE_DIM, text);
}

void event_draw_thread(Pen pen, const Event *event, const Filter *filter)
{
	g_autofree char *tid = g_strdup_printf(" %u", event->tid);
	pen_write_right(&pen, STYLE_DIM, tid);
	filter_write(filter, &pen, STYLE_PLACE, event->comm);
}

/* Returns the result, or NULL. */
static const char *append_arguments(GString *text, const Event *event)
{
	EventValues values = event_values(event);
	for (EventValue value; event_values_next(&values, &value);) {
		if (value.is_result)
			return value.decoded;
		g_string_append_c(text, ' ');
		g_string_append(text, value.name);
		g_string_append_c(text, '=');
		g_string_append(text, value.decoded);
	}
	return NULL;
}

void event_append_values(GString *text, const Event *event)
{
	const char *result = append_arguments(text, event);
	if (result)
		g_string_append(g_string_append(text, " = "), result);
}

void event_draw_values(Pen *pen, const Event *event, const Filter *filter, int shift)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *result = append_arguments(text, event);
	const char *arguments = text_skip_columns(text->str, shift);
	int result_width = result ? text_width(result) + 3 : 0;
	int room = MAX(pen_room(pen) - result_width, pen_room(pen) / 3);
	Pen part = pen_take(pen, MIN(text_width(arguments), room));
	filter_write(filter, &part, STYLE_TEXT, arguments);
	if (result) {
		pen_write(pen, STYLE_DIM, " = ");
		filter_write(filter, pen, STYLE_GOOD, text_skip_columns(result, shift - text_width(text->str)));
	}
}

void event_draw_details(Area area, const Event *event)
{
	Pen pen = area_take_line(&area);
	pen_format(&pen, STYLE_DIM, "%s, pid %u, thread %u, CPU %u", event->comm, event->pid, event->tid,
	           event->cpu);
	if (event->kind == EVENT_RETURNED)
		pen_format(&pen, STYLE_DIM, ", returned after %s", units_duration(event->duration_ns).text);
	else if (event->kind == EVENT_UNFINISHED)
		pen_write(&pen, STYLE_WARNING, ", never returned");
	else if (event->kind == EVENT_NO_ENTRY)
		pen_write(&pen, STYLE_WARNING, ", was already running at attach");
	g_autoptr(GString) text = g_string_new(event->probe);
	event_append_values(text, event);
	area_write(&area, STYLE_TEXT, text->str);
}
