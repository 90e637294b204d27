#include "tui/views/event_line.h"

#include "engine/export/units.h"
#include "engine/results/event_values.h"
#include "engine/system/arrays.h"
#include "symbols/names.h"

/* While a value is cut, names get at most one column in so many. */
#define NAMES_SHARE 4
#define VALUE_COLUMNS_MIN 20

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

void event_append_values(GString *text, const Event *event)
{
	EventValues values = event_values(event);
	for (EventValue value; event_values_next(&values, &value);) {
		g_string_append(g_string_append_c(text, ' '), value.is_result ? "" : value.name);
		g_string_append(g_string_append(text, value.is_result ? "= " : "="), value.decoded);
	}
}

int event_values_width(const Event *event)
{
	g_autoptr(GString) text = g_string_new(NULL);
	event_append_values(text, event);
	return text_width(text->str);
}

/* A value on its way to the screen. */
typedef struct {
	EventValue value;
	const char *name; /* the part of it that is shown */
	int name_bytes;
	int name_width; /* with the `=`; 0 if it is left out */
	int width;
} Field;

static int fields_width(const GArray *fields, int widest_value)
{
	int width = 0;
	ARRAY_FOREACH (const Field, field, fields)
		width += 1 + field->name_width + MIN(field->width, widest_value);
	return width;
}

/* `req->path:string` is known by `path`. */
static void shorten_name(Field *field)
{
	const char *name = field->name;
	const char *end = name + strcspn(name, ":");
	const char *start = end;
	while (start > name && name_is_word_character(start[-1]))
		start--;
	if (start < end && g_ascii_isalpha(*start) && !memchr(name, '@', end - name) &&
	    !g_str_has_prefix(end, "::")) {
		field->name = start;
		field->name_bytes = (int)(end - start);
		field->name_width = field->name_bytes + 1;
	}
}

/* Names are shortened, and then dropped from the longest down, until all fits or they take little room. */
static void fit_names(GArray *fields, int room)
{
	if (fields_width(fields, INT_MAX) <= room)
		return;
	ARRAY_FOREACH (Field, field, fields)
		if (!field->value.is_result)
			shorten_name(field);
	while (fields_width(fields, INT_MAX) > room && fields_width(fields, 0) > room / NAMES_SHARE) {
		Field *longest = NULL;
		ARRAY_FOREACH (Field, field, fields)
			if (!field->value.is_result && field->name_width > (longest ? longest->name_width : 0))
				longest = field;
		if (!longest)
			return;
		longest->name_width = 0;
	}
}

static void append_argument(GString *text, const Field *field, int widest)
{
	g_autofree char *value = text_cut(field->value.decoded, widest);
	g_string_append_c(text, ' ');
	if (field->name_width)
		g_string_append_c(g_string_append_len(text, field->name, field->name_bytes), '=');
	g_string_append(text, value);
}

void event_draw_values(Pen *pen, const Event *event, const Filter *filter, int shift)
{
	if (shift) {
		g_autoptr(GString) text = g_string_new(NULL);
		event_append_values(text, event);
		filter_write(filter, pen, STYLE_TEXT, text_skip_columns(text->str, shift));
		return;
	}
	g_autoptr(GArray) fields = g_array_new(false, false, sizeof(Field));
	EventValues values = event_values(event);
	for (EventValue value; event_values_next(&values, &value);) {
		Field field = {value, value.name, (int)strlen(value.name),
		               text_width(value.is_result ? " " : value.name) + 1, text_width(value.decoded)};
		g_array_append_val(fields, field);
	}
	int room = pen_room(pen);
	fit_names(fields, room);

	/* Long values share what the short ones leave. If even that is too little, the result is the last to go.
	 */
	int widest = room;
	while (widest > VALUE_COLUMNS_MIN && fields_width(fields, widest) > room)
		widest--;
	const Field *result = event->result ? &g_array_index(fields, Field, fields->len - 1) : NULL;
	int result_width = result ? 1 + result->name_width + MIN(result->width, widest) : 0;
	g_autoptr(GString) text = g_string_new(NULL);
	ARRAY_FOREACH (const Field, field, fields)
		if (field != result)
			append_argument(text, field, widest);
	Pen arguments = pen_take(pen, MIN(text_width(text->str), MAX(room - result_width, room / 3)));
	filter_write(filter, &arguments, STYLE_TEXT, text->str);
	if (result) {
		pen_write(pen, STYLE_DIM, " = ");
		filter_write(filter, pen, STYLE_GOOD, result->value.decoded);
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
