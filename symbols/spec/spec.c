#include "symbols/spec/scanner.h"

#include "symbols/error.h"
#include "symbols/spec/condition.h"
#include "symbols/spec/interpreted.h"

/* Above the longest name that the catalogue makes. */
#define LONGEST_SPEC 65536

void value_request_clear(void *request)
{
	ValueRequest *value = request;

	g_free(value->text);
	g_free(value->expression);
	g_free(value->source);
}

static void clear_spec(void *data)
{
	Spec *spec = data;

	g_free(spec->text);
	g_free(spec->point_text);
	g_free(spec->module);
	g_free(spec->pattern);
	g_free(spec->file);
	g_array_unref(spec->values);
	condition_unref(spec->condition);
	g_array_unref(spec->groups);
	g_free(spec->groups_text);
	g_free(spec->values_text);
	g_free(spec->condition_text);
	spec_unref(spec->end);
	g_free(spec->begin_text);
	g_array_unref(spec->keys);
	g_free(spec->keys_text);
}

Spec *spec_ref(Spec *spec)
{
	return g_atomic_rc_box_acquire(spec);
}

void spec_unref(Spec *spec)
{
	if (spec)
		g_atomic_rc_box_release_full(spec, clear_spec);
}

static Spec *spec_new(const char *text)
{
	Spec *spec = g_atomic_rc_box_new0(Spec);

	spec->text = g_strstrip(g_strdup(text));
	spec->values = g_array_new(FALSE, TRUE, sizeof(ValueRequest));
	spec->groups = g_array_new(FALSE, TRUE, sizeof(ValueRequest));
	spec->keys = g_array_new(FALSE, TRUE, sizeof(ValueRequest));
	g_array_set_clear_func(spec->keys, value_request_clear);
	g_array_set_clear_func(spec->groups, value_request_clear);
	g_array_set_clear_func(spec->values, value_request_clear);
	return spec;
}

/* bpftrace keeps a tracepoint's fields in `args`. Anywhere else that could be a parameter's own name. */
static void drop_args_prefix(ValueRequest *value)
{
	char *expression = value->expression;
	size_t length = g_str_has_prefix(expression, "args->")  ? strlen("args->")
	                : g_str_has_prefix(expression, "args.") ? strlen("args.")
	                                                        : 0;

	if (length)
		memmove(expression, expression + length, strlen(expression + length) + 1);
}

static void respell_fields(Spec *spec)
{
	for (guint i = 0; i < spec->values->len; i++)
		drop_args_prefix(&g_array_index(spec->values, ValueRequest, i));
	for (guint i = 0; i < spec->groups->len; i++)
		drop_args_prefix(&g_array_index(spec->groups, ValueRequest, i));
	for (guint i = 0; spec->condition && i < spec->condition->nodes->len; i++) {
		ConditionNode *node = spec->condition->nodes->pdata[i];

		if (node->kind == NODE_VALUE)
			drop_args_prefix(&node->value);
	}
}

/* The shell does not expand ~ in the middle of a quoted spec. */
static void expand_home(Spec *spec)
{
	if (spec->module && g_str_has_prefix(spec->module, "~/")) {
		g_autofree char *typed = spec->module;

		spec->module = g_build_filename(g_get_home_dir(), typed + 1, NULL);
	}
}

static bool read_point(Scanner *scanner, Spec *spec)
{
	const char *start = scanner->at;

	if (!(spec_is_systemtap(start) ? spec_read_systemtap(scanner, spec) : spec_read_point(scanner, spec)))
		return false;
	if (!scanner_at_space(scanner))
		return scanner_fail(scanner, scanner->at, "expected a space or the end after the probe point");
	if (spec->at_return && spec->kind != POINT_FUNCTION && spec->kind != POINT_KERNEL_FUNCTION &&
	    spec->kind != POINT_ADDRESS)
		return scanner_fail(scanner, start, "only a function has a return");
	spec->point_text = g_strndup(start, (size_t)(scanner->at - start));
	scanner_skip_space(scanner);
	return true;
}

Spec *spec_read_lone_point(Scanner *scanner)
{
	g_autoptr(Spec) spec = spec_new("");

	if (!read_point(scanner, spec))
		return NULL;
	g_free(spec->text);
	spec->text = g_strdup(spec->point_text);
	expand_home(spec);
	return g_steal_pointer(&spec);
}

static bool read_spec(Scanner *scanner, Spec *spec)
{
	if (spec_is_interpreted(spec->text))
		return refuse(scanner->error, ERROR_UNSUPPORTED, "%s", INTERPRETED_OBSTACLE);
	if (strlen(spec->text) > LONGEST_SPEC)
		return refuse(scanner->error, ERROR_USAGE, "A spec can be at most %d bytes long.", LONGEST_SPEC);
	if (!*spec->text)
		return refuse(scanner->error, ERROR_USAGE,
		              "The spec is empty; name a function, such as malloc or 'proc_*'.");
	if (!g_utf8_validate(spec->text, -1, NULL))
		return refuse(scanner->error, ERROR_USAGE,
		              "The spec is not valid UTF-8; write other bytes as \\xNN.");
	return read_point(scanner, spec) && spec_read_span(scanner, spec) && spec_read_values(scanner, spec) &&
	       spec_check_span(scanner, spec) && spec_read_groups(scanner, spec) &&
	       spec_read_condition(scanner, spec);
}

static Spec *parse(const char *text, bool knows_syscalls, GError **error)
{
	g_autoptr(Spec) spec = spec_new(text);
	Scanner scanner = {spec->text, spec->text, error};

	if (!read_spec(&scanner, spec))
		return NULL;
	if (knows_syscalls)
		spec_recognise_syscall(spec);
	if (spec->kind == POINT_TRACEPOINT)
		respell_fields(spec);
	expand_home(spec);
	return g_steal_pointer(&spec);
}

Spec *spec_parse(const char *text, GError **error)
{
	return parse(text, true, error);
}

Spec *spec_as_function(const Spec *spec)
{
	return parse(spec->text, false, NULL);
}

static bool has_value(const GArray *values, const char *text)
{
	for (guint i = 0; i < values->len; i++) {
		if (strcmp(g_array_index(values, ValueRequest, i).text, text) == 0)
			return true;
	}
	return false;
}

/* Appends the values that it does not have yet. */
static void spell_values(GString *text, const GArray *values, const GArray *spelt)
{
	for (guint i = 0; i < values->len; i++) {
		const ValueRequest *value = &g_array_index(values, ValueRequest, i);

		/* With the comma, a variable called `by` stays one. */
		if (!spelt || !has_value(spelt, value->text))
			g_string_append_printf(text, g_str_equal(value->source, "by") ? " %s," : " %s", value->source);
	}
}

Spec *spec_combine(const Spec *former, const Spec *later, bool leads)
{
	const Spec *first = leads ? later : former;
	const Spec *grouped = later->groups_text ? later : former;
	const char *condition = later->condition_text ?: former->condition_text;
	g_autoptr(GString) text = g_string_new(later->point_text);

	spell_values(text, first->values, NULL);
	spell_values(text, (leads ? former : later)->values, first->values);
	if (grouped->groups_text)
		g_string_append_printf(text, grouped->groups_are_bracketed ? " by(%s)" : " by %s",
		                       grouped->groups_text);
	if (condition)
		g_string_append_printf(text, " if %s", condition);

	g_autoptr(Spec) trial = spec_parse(text->str, NULL);

	/* A C++ name can go on after one space, as in `operator new`, but not after two. */
	if (!trial || !g_str_equal(trial->point_text, later->point_text))
		g_string_insert_c(text, (gssize)strlen(later->point_text), ' ');

	/* Together they may be past a limit that each is within. */
	Spec *spec = spec_parse(text->str, NULL) ?: spec_parse(later->text, NULL);

	spec->at_return &= former->at_return;
	return spec;
}
