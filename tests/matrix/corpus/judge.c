#include "tests/matrix/corpus/judge.h"

#include "tests/matrix/corpus/named.h"
#include "tests/support/support.h"

typedef struct {
	const char *folder;
	bool has_debug_information;
	bool has_only_exports;
	Score *score;
	GString *faults;
	GString *unread;
} Judge;

static const char *cell_text(const Judge *judge, const char *name)
{
	const char *path = textf("%s/%s", judge->folder, name);

	return g_file_test(path, G_FILE_TEST_EXISTS) ? file_text(path) : "";
}

/* NULL if probetop did not get as far as a report. */
static json_t *judge_run(const Judge *judge, const char *run)
{
	const char *text = cell_text(judge, textf("%s.json", run));
	const char *output = cell_text(judge, textf("%s.out", run));
	const char *errors = cell_text(judge, textf("%s.err", run));

	if (!*text) {
		g_string_append_printf(judge->faults, "the %s run gave no report:\n%s", run, errors);
		judge->score->miscounted++;
		return NULL;
	}

	json_t *report = parse_json(text);
	const json_t *status = member_at(report, "target.exit_code");

	if (!g_str_equal(output, cell_text(judge, "untraced.out")) || !json_is_integer(status) ||
	    json_integer_value(status) != 0) {
		g_string_append_printf(judge->faults, "the %s run harmed the program: %s\n%s%.1000s", run,
		                       describe_json(member_at(report, "target")), output, errors);
		judge->score->harmed++;
	}
	return report;
}

/* The members of an array that name the function, in whatever scope. */
static json_t *about(const json_t *array, const char *key, const Function *function)
{
	json_t *found = keep(json_array(), (GDestroyNotify)json_delete);

	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *name = text_at(json_array_get(array, i), key);

		if (g_str_has_suffix(name, function->name) || strstr(name, textf("%s(", function->name)))
			json_array_append(found, json_array_get(array, i));
	}
	return found;
}

/* Gives its events, or NULL if there is not one for each call. */
static json_t *judge_count(const Judge *judge, const json_t *report, const Function *function, bool is_timed)
{
	const json_t *probes = about(array_at(report, "probes"), "name", function);
	json_t *events = about(member_at(report, "events"), "probe", function);
	const json_t *probe = json_array_get(probes, 0);
	json_int_t hits = json_integer_value(member_at(probe, "hits"));
	json_int_t timed = json_integer_value(member_at(probe, "latency.count"));

	if (json_array_size(probes) == 1 && hits == function->calls && json_array_size(events) == (size_t)hits &&
	    (!is_timed || timed == hits))
		return events;
	g_string_append_printf(judge->faults,
	                       "%s: %d calls, but %zu probes, %lld hits, %lld timed and %zu events: %.400s\n",
	                       function->name, function->calls, json_array_size(probes), hits, timed,
	                       json_array_size(events), describe_json(probe));
	judge->score->miscounted++;
	return NULL;
}

/* A register's upper bits mean nothing, and an address may be written in either base. */
static bool is_true(const char *shown, const Type *type, uint64_t seed, Group group)
{
	if (group != GROUP_REGISTERS && type->kind != KIND_ADDRESS)
		return g_str_equal(shown, value_text(type, seed));

	char *end;
	uint64_t number = g_ascii_strtoull(shown, &end, 0);

	return *shown && !*end && (number & UINT64_MAX >> (64 - type->bits)) == value_bits(type, seed);
}

static void judge_value(const Judge *judge, const Function *function, const json_t *event, const char *name,
                        const Type *type, uint64_t seed, Group group)
{
	const json_t *value = g_str_equal(name, "retval") ? json_object_get(event, "return")
	                                                  : json_object_get(json_object_get(event, "args"), name);
	const char *shown = json_string_value(value) ?: "? (not shown)";

	judge->score->asked[group]++;
	if (*shown == '?') {
		if (group != GROUP_OTHERS && group != GROUP_FLOATS)
			g_string_append_printf(judge->unread, "%s: %s %s is %s\n", function->name, type->name, name,
			                       shown);
	} else if (type->kind != KIND_RECORD && is_true(shown, type, seed, group)) {
		judge->score->read[group]++;
	} else {
		g_string_append_printf(judge->faults, "%s: %s %s is %s, but is shown as %s\n", function->name,
		                       type->name, name, value_text(type, seed), shown);
		judge->score->wrong++;
	}
}

static bool is_scalar(const Type *type)
{
	return type->kind < KIND_FLOAT;
}

static void judge_whole(const Judge *judge, const json_t *report, const Function *function)
{
	const json_t *events = judge_count(judge, report, function, true);
	const Slot *result = &function->result;

	judge->score->calls += function->calls;
	for (size_t call = 0; judge->has_debug_information && call < json_array_size(events); call++) {
		const json_t *event = json_array_get(events, call);

		for (int i = 0; i < function->parameter_count; i++) {
			const Slot *slot = &function->parameters[i];
			Group group = slot->type->kind == KIND_FLOAT ? GROUP_FLOATS : GROUP_OTHERS;

			judge_value(judge, function, event, slot->name, slot->type, slot->seeds[call],
			            is_scalar(slot->type) ? GROUP_SCALARS : group);
		}
		if (result->type)
			judge_value(judge, function, event, result->name, result->type, result->seeds[call],
			            is_scalar(result->type) ? GROUP_RESULTS : GROUP_OTHERS);
	}
}

static void judge_named(const Judge *judge, const json_t *report, const Function *function)
{
	Named named[NAMED_MAX];
	int count = (judge->has_debug_information ? name_members : name_registers)(function, named);
	const json_t *events = count ? judge_count(judge, report, function, false) : NULL;
	Group group = judge->has_debug_information ? GROUP_MEMBERS : GROUP_REGISTERS;

	for (size_t call = 0; call < json_array_size(events); call++)
		for (const Named *value = named; value < named + count; value++)
			judge_value(judge, function, json_array_get(events, call), value->name, value->type,
			            value->seeds[call], value->type->kind == KIND_FLOAT ? GROUP_OTHERS : group);
}

void judge_cell(const char *folder, Score *score, GString *faults, GString *unread)
{
	Judge judge = {.folder = folder, .score = score, .faults = faults, .unread = unread};
	const char *facts = cell_text(&judge, "facts");
	uint32_t seed = g_ascii_strtoull(cell_text(&judge, "../seed"), NULL, 10);

	if (!*cell_text(&judge, "untraced.out"))
		fail_test("it was not built, or does not run:\n%.4000s", cell_text(&judge, "build.log"));
	judge.has_debug_information = text_match(facts, "^names debug$");
	judge.has_only_exports = text_match(facts, "^names exports$");
	score->builds++;

	const json_t *whole = judge_run(&judge, "whole");
	const json_t *named = judge_run(&judge, "named");

	for (const Language *const *language = LANGUAGES; *language; language++) {
		if (!text_match(facts, textf("^languages.* %s\\b", (*language)->name)))
			continue;

		const Corpus *corpus = corpus_generate(*language, seed);

		for (const Function *function = corpus->functions; function < corpus->functions + FUNCTIONS;
		     function++) {
			if (judge.has_only_exports && function->style == STYLE_LOCAL && *language != &GO)
				continue;
			if (whole)
				judge_whole(&judge, whole, function);
			if (named)
				judge_named(&judge, named, function);
		}
	}
}
