#include "symbols/kernel/print_format.h"

#include <inttypes.h>

#include "symbols/text.h"

#define WORDS_REMEMBERED 1024

/* What the format does with one field. */
typedef struct {
	Printing printing;
	GString *conversions; /* those that give its words, and their arguments */
	GString *arguments;
} Use;

struct PrintFormat {
	const Tracepoint *tracepoint;
	GHashTable *uses; /* by field */
};

/* Has libtraceevent print a record that holds nothing but the number. */
typedef struct {
	Speller speller;
	Tracepoint *printer;
	const struct tep_format_field *field;
	GHashTable *words; /* by number */
} WordSpeller;

static void use_free(void *data)
{
	Use *use = data;

	g_string_free(use->conversions, TRUE);
	g_string_free(use->arguments, TRUE);
	g_free(use);
}

/* Splits at the commas that are in no brackets and no quotes. */
static GPtrArray *split_arguments(const char *text)
{
	GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
	const char *start = text;
	char quote = 0;
	int depth = 0;

	for (const char *at = text; *at; at++) {
		if (quote) {
			quote = *at == quote ? 0 : quote;
			at += *at == '\\' && at[1];
		} else if (*at == '"' || *at == '\'') {
			quote = *at;
		} else if (*at == ',' && depth == 0) {
			g_ptr_array_add(arguments, g_strndup(start, (size_t)(at - start)));
			start = at + 1;
		} else {
			depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
		}
	}
	g_ptr_array_add(arguments, g_strdup(start));
	return arguments;
}

/* The one field that an argument depends on; NULL if there are none or several. */
static char *only_field_of(const char *argument)
{
	g_autofree char *only = NULL;

	for (const char *at = argument; (at = strstr(at, "REC->"));) {
		at += strlen("REC->");

		size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

		if (only && (strlen(only) != length || strncmp(only, at, length) != 0))
			return NULL;
		if (!only)
			only = g_strndup(at, length);
	}
	return strstr(argument, "__get_") ? NULL : g_steal_pointer(&only);
}

static Printing printing_of(const char *conversion, const char *argument)
{
	bool is_whole = !strpbrk(strstr(argument, "REC->") + strlen("REC->"), "&|<>?+-*/[");

	if (*conversion == 's' && (strstr(argument, "__print_flags") || strstr(argument, "__print_symbolic")))
		return PRINTED_AS_WORDS;
	if (is_whole && (g_str_has_prefix(conversion, "ps") || g_str_has_prefix(conversion, "pS")))
		return PRINTED_AS_SYMBOL;
	if (is_whole && g_str_has_prefix(conversion, "pI4"))
		return PRINTED_AS_IPV4;
	if (is_whole && g_str_has_prefix(conversion, "pI6"))
		return PRINTED_AS_IPV6;
	return is_whole && strchr("xXp", *conversion) ? PRINTED_IN_HEX : PRINTED_PLAINLY;
}

/* `adjoined` is the use whose words end right where this conversion starts. Returns the same for the next. */
static Use *note_use(PrintFormat *format, const char *conversion, const char *argument, Use *adjoined)
{
	g_autofree char *field = only_field_of(argument);

	if (!field)
		return NULL;

	Use *use = g_hash_table_lookup(format->uses, field);
	Printing printing = printing_of(conversion, argument);

	if (!use) {
		use = g_new(Use, 1);
		*use = (Use){PRINTED_PLAINLY, g_string_new(NULL), g_string_new(NULL)};
		g_hash_table_insert(format->uses, g_steal_pointer(&field), use);
	}

	bool has_words = use->printing == PRINTED_AS_WORDS;

	if (has_words ? use != adjoined || *conversion != 's' : printing != PRINTED_AS_WORDS) {
		use->printing = has_words ? use->printing : MAX(use->printing, printing);
		return NULL;
	}
	use->printing = PRINTED_AS_WORDS;
	g_string_append(use->conversions, "%s");
	g_string_append_printf(use->arguments, ",%s", argument);
	return use;
}

PrintFormat *print_format_new(const Tracepoint *tracepoint)
{
	PrintFormat *format = g_new(PrintFormat, 1);
	g_autoptr(GPtrArray) arguments = split_arguments(tracepoint->print_format);
	const char *at = arguments->pdata[0];
	Use *adjoined = NULL;
	guint next = 1;

	*format = (PrintFormat){tracepoint, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, use_free)};
	for (const char *percent; (percent = strchr(at, '%'));) {
		const char *conversion = percent + 1;

		for (; *conversion && strchr("-+ #0123456789.*hlLzZtj", *conversion); conversion++)
			next += *conversion == '*';
		if (!*conversion || next >= arguments->len)
			break;
		if (*conversion != '%')
			adjoined =
				note_use(format, conversion, arguments->pdata[next++], percent == at ? adjoined : NULL);
		at = conversion + 1;
	}
	return format;
}

void print_format_free(PrintFormat *format)
{
	if (!format)
		return;
	g_hash_table_unref(format->uses);
	g_free(format);
}

Printing print_format_of(const PrintFormat *format, const char *field)
{
	const Use *use = g_hash_table_lookup(format->uses, field);

	return use ? use->printing : PRINTED_PLAINLY;
}

static char *print_words(const WordSpeller *speller, uint64_t number)
{
	const struct tep_format_field *field = speller->field;
	uint16_t id = (uint16_t)speller->printer->event->id;
	g_autofree char *bytes = g_malloc0(field->offset + sizeof(number));
	struct tep_record record = {.data = bytes, .size = field->offset + (int)sizeof(number)};
	struct trace_seq printed;

	memcpy(bytes, &id, sizeof(id));
	memcpy(bytes + field->offset, &number, sizeof(number));
	trace_seq_init(&printed);
	tep_print_event(speller->printer->parser, &printed, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&printed);

	char *words =
		*printed.buffer ? text_escape(printed.buffer) : g_strdup_printf("%" PRId64, (int64_t)number);

	trace_seq_destroy(&printed);
	return words;
}

static void append_words(Speller *base, uint64_t number, GString *out)
{
	WordSpeller *speller = (WordSpeller *)base;
	char *words = g_hash_table_lookup(speller->words, GSIZE_TO_POINTER(number));

	if (!words) {
		if (g_hash_table_size(speller->words) == WORDS_REMEMBERED)
			g_hash_table_remove_all(speller->words);
		words = print_words(speller, number);
		g_hash_table_insert(speller->words, GSIZE_TO_POINTER(number), words);
	}
	g_string_append(out, words);
}

static void word_speller_clear(void *data)
{
	WordSpeller *speller = data;

	tracepoint_free(speller->printer);
	g_hash_table_unref(speller->words);
}

/* False if a constant is a name that the kernel did not resolve, which libtraceevent would only guess at. */
static bool collect_constants(const struct tep_print_arg *argument, GArray *constants)
{
	const struct tep_print_flag_sym *constant = NULL;

	if (argument && argument->type == TEP_PRINT_OP)
		return collect_constants(argument->op.left, constants) &&
		       collect_constants(argument->op.right, constants);
	if (argument && argument->type == TEP_PRINT_FLAGS)
		constant = argument->flags.flags;
	if (argument && argument->type == TEP_PRINT_SYMBOL)
		constant = argument->symbol.symbols;
	for (; constant; constant = constant->next) {
		char *end;
		Enumerator enumerator = {constant->str, g_ascii_strtoull(constant->value, &end, 0)};

		if (end == constant->value)
			return false;
		g_array_append_val(constants, enumerator);
	}
	return true;
}

bool print_format_add_words(const PrintFormat *format, const char *field, Type *type)
{
	const Use *use = g_hash_table_lookup(format->uses, field);
	g_autofree char *text = g_strdup_printf("\"%s\"%s", use->conversions->str, use->arguments->str);
	g_autoptr(Tracepoint) printer = tracepoint_reprinted(format->tracepoint, text);
	g_autoptr(GArray) constants = g_array_new(FALSE, FALSE, sizeof(Enumerator));

	if (!printer || !collect_constants(printer->event->print_fmt.args, constants))
		return false;

	WordSpeller *speller = g_atomic_rc_box_new(WordSpeller);

	speller->speller = (Speller){append_words, word_speller_clear};
	speller->field = tep_find_field(printer->event, field);
	speller->printer = g_steal_pointer(&printer);
	speller->words = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	type->speller = &speller->speller;
	g_clear_pointer(&type->enumerators, g_array_unref);
	type->enumerators = g_steal_pointer(&constants);
	return true;
}
