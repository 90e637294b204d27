#include "engine/results/event_values.h"

/* A value's details are a byte with its TypedForm and these, and then the texts that it announces. */
enum {
	FORM_MASK = 3,
	TYPED_IS_INSIDE_QUOTES = 1 << 2,
	TYPED_FOLLOWS = 1 << 3,
	DECODED_FOLLOWS = 1 << 4,
};

EventValues event_values(const Event *event)
{
	const char *details = event->arguments + event_arguments_size(event) - event->details_size;

	return (EventValues){
		.event = event, .argument = event->arguments, .details = event->details_size ? details : NULL};
}

static const char *take_text(const char **cursor)
{
	const char *text = *cursor;

	*cursor += strlen(text) + 1;
	return text;
}

bool event_values_next(EventValues *values, EventValue *value)
{
	const Event *event = values->event;

	if (values->index >= event->argument_count + (event->result ? 1U : 0U))
		return false;
	*value = (EventValue){
		.name = "retval", .is_result = values->index++ == event->argument_count, .text = event->result};
	if (!value->is_result)
		event_next_argument(&values->argument, &value->name, &value->text);

	int flags = values->details ? *values->details++ : FORM_ABSENT;
	size_t quotes = flags & TYPED_IS_INSIDE_QUOTES ? 1 : 0;

	value->form = (TypedForm)(flags & FORM_MASK);
	value->typed = flags & TYPED_FOLLOWS ? take_text(&values->details) : value->text + quotes;
	value->typed_length = strlen(value->typed) - quotes;
	value->decoded = flags & DECODED_FOLLOWS ? take_text(&values->details) : value->text;
	return true;
}

static int relate_typed(const EventValue *value)
{
	size_t length = strlen(value->text);

	if (value->form <= FORM_NULL ||
	    (length == value->typed_length && memcmp(value->text, value->typed, length) == 0))
		return 0;
	return length == value->typed_length + 2 && memcmp(value->text + 1, value->typed, length - 2) == 0
	           ? TYPED_IS_INSIDE_QUOTES
	           : TYPED_FOLLOWS;
}

void event_details_append(GString *details, const EventValue *value)
{
	bool is_decoded = value->decoded != value->text && !g_str_equal(value->decoded, value->text);
	int flags = (int)value->form | relate_typed(value) | (is_decoded ? DECODED_FOLLOWS : 0);

	g_string_append_c(details, (char)flags);
	if (flags & TYPED_FOLLOWS)
		g_string_append_c(g_string_append_len(details, value->typed, (gssize)value->typed_length), '\0');
	if (is_decoded)
		g_string_append_len(details, value->decoded, (gssize)strlen(value->decoded) + 1);
}
