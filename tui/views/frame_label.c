#include "tui/views/frame_label.h"

#include "symbols/names.h"
#include "tui/core/finder.h"
#include "tui/views/parts.h"

#define SUFFIXES_SHOWN_MAX 16

/* Rust's `<T as Trait>::method` has no name before its bracket, and stays. */
static void append_without_templates(GString *label, const char *name, const char *end)
{
	int depth = 0;
	for (const char *at = name; at < end; at++) {
		size_t operator_length = *at == 'o' && !depth ? name_operator_length(name, at) : 0;
		if (operator_length) {
			g_string_append_len(label, at, MIN((gssize)operator_length, end - at));
			at += operator_length - 1;
		} else if (*at == '<' && (depth || (at > name && name_is_word_character(at[-1])))) {
			g_string_append(label, depth++ ? "" : "<…>");
		} else if (depth) {
			depth -= *at == '>' && at[-1] != '-';
		} else {
			g_string_append_c(label, *at);
		}
	}
}

/* Such as `_sqlite3.cpython-313-x86_64-linux-gnu.so+0xe8f0`, which would crowd out the frames with names. */
static bool is_offset_in_long_module(const Frame *frame)
{
	const char *suffixes = frame->module ? strchr(frame->module, '.') : NULL;
	return suffixes && strlen(suffixes) > SUFFIXES_SHOWN_MAX &&
	       g_str_has_prefix(frame->function, frame->module) && frame->function[strlen(frame->module)] == '+';
}

char *frame_label_with(const Frame *frame, LabelParts parts)
{
	const char *name = frame->function;
	const char *parameters = name + name_without_parameters(name);
	GString *label = g_string_new(NULL);
	if (!(parts & LABEL_PLACE) && is_offset_in_long_module(frame))
		g_string_append_printf(label, "%.*s…%s", (int)strcspn(name, "."), name, name + strlen(frame->module));
	else if (parts & LABEL_TEMPLATES || !strchr(name, '<'))
		g_string_append_len(label, name, parameters - name);
	else
		append_without_templates(label, name, parameters);
	if (parts & LABEL_PARAMETERS)
		g_string_append(label, parameters);
	if (parts & LABEL_PLACE) {
		g_autofree char *place = describe_place(frame->file, 0, frame->module);
		g_string_append_printf(label, "@%s", place ?: "?");
	}
	if (parts & LABEL_LINE && frame->line)
		g_string_append_printf(label, ":%u", frame->line);
	return g_string_free(label, false);
}

char *frame_label(const Frame *frame, bool with_line)
{
	return frame_label_with(frame, LABEL_TEMPLATES | (with_line ? LABEL_LINE : 0));
}

static bool labels_differ(const Frame *a, const Frame *b, LabelParts parts)
{
	g_autofree char *left = frame_label_with(a, parts);
	g_autofree char *right = frame_label_with(b, parts);
	return !g_str_equal(left, right);
}

LabelParts frame_label_difference(const Frame *a, const Frame *b, LabelParts parts)
{
	static const LabelParts tried[] = {0, LABEL_TEMPLATES, LABEL_PARAMETERS, LABEL_PLACE, LABEL_LINE};
	bool same_function = g_strcmp0(a->spec, b->spec) == 0 && g_strcmp0(a->module, b->module) == 0;
	for (size_t i = 0; i < G_N_ELEMENTS(tried); i++)
		if (!(tried[i] == LABEL_PLACE && same_function && a->line != b->line) &&
		    labels_differ(a, b, parts | tried[i]))
			return tried[i];
	return 0;
}
