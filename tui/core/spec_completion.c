/* Completes what follows the point in a spec: values, members, formats, constants and keywords. */
#include "engine/system/arrays.h"
#include "symbols/values/system_constants.h"
#include "tui/core/completion.h"
#include "tui/core/offered.h"

#define BUILTINS "pid tid comm cpu uid ppid thread cgroup caller errno retval"
#define FORMATS "string hex int uint errno ip port dev symbol argv"

typedef enum {
	CLAUSE_VALUES,
	CLAUSE_ON,
	CLAUSE_BY,
	CLAUSE_IF,
} Clause;

static bool is_name_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

/* Where the expression that ends at `end` starts, as in `req->header.len` or `table[3].name`. */
static const char *expression_start(const char *text, const char *end)
{
	while (end > text) {
		if (end - text >= 2 && end[-2] == '-' && end[-1] == '>')
			end -= 2;
		else if (is_name_character(end[-1]) || strchr(".[]", end[-1]))
			end--;
		else
			break;
	}
	return end;
}

static Clause clause_at(const char *text, const char *end, Clause clause)
{
	g_autofree char *before = g_strndup(text, end - text);
	g_auto(GStrv) words = g_strsplit_set(before, " (", -1);
	for (char **word = words; *word && clause != CLAUSE_IF; word++)
		clause = g_str_equal(*word, "if")   ? CLAUSE_IF
		         : g_str_equal(*word, "by") ? CLAUSE_BY
		         : g_str_equal(*word, "on") ? CLAUSE_ON
		                                    : clause;
	return clause;
}

static void offer_words(Completion *completion, const char *words, const char *ending)
{
	g_auto(GStrv) list = g_strsplit(words, " ", -1);
	for (char **word = list; *word; word++)
		completion_offer(completion, *word, ending);
}

/* A value that has members gets no space after it, so that the user can go on to one. */
static void offer_all(Completion *completion, const Offers *offers, const char *ending)
{
	ARRAY_FOREACH (const Offer, offer, offers ? offers->list : NULL) {
		if (strchr(offer->text, ':'))
			continue;
		g_autofree char *onward = g_strconcat(offer->text, offer->joint, NULL);
		bool leads_on = offer->flags & OFFER_MEMBERS;
		bool is_typed = g_str_equal(offer->text, completion->word);
		completion_offer(completion, leads_on && is_typed ? onward : offer->text, leads_on ? "" : ending);
	}
}

/* The expression before the last `->` or `.`; NULL if there is none. */
static char *parent_of(const char *word)
{
	const char *name = word + strlen(word);
	while (name > word && is_name_character(name[-1]))
		name--;
	size_t joint = name - word >= 2 && name[-1] == '>' ? 2 : 1;
	return name > word && strchr(".>", name[-1]) ? g_strndup(word, name - word - joint) : NULL;
}

static void offer_variables(Console *console, const char *spec, const char *ending, Completion *completion)
{
	g_autofree char *parent = parent_of(completion->word);
	g_autoptr(Offers) parameters = offered_parameters(console, spec);
	bool is_parameter = false;
	ARRAY_FOREACH (const Offer, offer, parameters->list)
		is_parameter |=
			g_str_has_prefix(offer->text, completion->word) && !g_str_equal(offer->text, completion->word);

	/* Parameters are at hand, and spare the wait for the engine. */
	g_autoptr(Offers) offers = is_parameter && !parent
	                               ? offers_ref(parameters)
	                               : offered_values(console, spec, parent ?: "", &completion->awaited);
	offer_all(completion, offers && offers->list->len == 0 ? parameters : offers, ending);
}

static void complete_clause(Console *console, const char *spec, Clause clause, Completion *completion)
{
	const char *text = completion->word;
	const char *word = completion->word = expression_start(text, text + strlen(text));
	clause = clause_at(text, word, clause);
	const char *ending = clause == CLAUSE_BY || clause == CLAUSE_ON ? "" : " ";
	if (word > text && word[-1] == ':') {
		offer_words(completion, FORMATS, ending);
		completion_offer(completion, "bytes(", "");
		return;
	}
	if (clause == CLAUSE_IF && g_ascii_isupper(*word)) {
		const GPtrArray *constants = system_constant_names();
		for (guint i = 0; i < constants->len; i++)
			completion_offer(completion, constants->pdata[i], "");
		if (completion->count)
			return;
	}
	offer_words(completion, BUILTINS, ending);
	if (clause == CLAUSE_IF) {
		completion_offer(completion, "duration", " ");
		completion_offer(completion, "in(", "");
	} else if (word == text ? clause == CLAUSE_VALUES : word[-1] == ' ' && !g_str_has_suffix(text, "by ")) {
		offer_words(completion, clause == CLAUSE_BY ? "if" : "by if", " ");
	}
	if (spec)
		offer_variables(console, spec, ending, completion);
}

void complete_value(Console *console, const char *spec, Completion *completion)
{
	const char *inside = g_strrstr(completion->word, "in(");
	if (inside && !strchr(inside, ')') && (inside == completion->word || !is_name_character(inside[-1]))) {
		completion->word = inside + strlen("in(");
		complete_point(console, completion);
	} else {
		complete_clause(console, spec, CLAUSE_VALUES, completion);
	}
}

void complete_key(Console *console, const char *spec, Completion *completion)
{
	complete_clause(console, spec, CLAUSE_BY, completion);
}

void complete_after_point(Console *console, Completion *completion)
{
	g_auto(GStrv) words = g_strsplit(completion->word, " ", 4);
	bool is_span = g_str_equal(words[1], "..") && words[2];
	g_autofree char *spec = is_span ? g_strjoin(" ", words[0], words[1], words[2], NULL) : g_strdup(words[0]);
	completion->word += strlen(words[0]) + 1;
	if (is_span && !words[3]) {
		completion->word += strlen(".. ");
		complete_point(console, completion);
		return;
	}
	if (is_span)
		completion->word += strlen(".. ") + strlen(words[2]) + 1;
	if (!completion_has_more_words(completion))
		completion_offer(completion, is_span ? "on" : "..", " ");

	/* In `on a=b`, the second name is one of the end's. */
	const char *text = completion->word, *last = expression_start(text, text + strlen(text));
	bool is_of_end =
		is_span && last > text && last[-1] == '=' && clause_at(text, last, CLAUSE_VALUES) == CLAUSE_ON;
	if (*text != '.')
		complete_value(console, is_of_end ? words[2] : spec, completion);
}
