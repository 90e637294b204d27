#include "engine/measures/surveyor.h"

#include "engine/arrays.h"
#include "engine/cost/costs.h"
#include "engine/export/words.h"
#include "engine/target/subject.h"

#define USUAL_HZ 99

static const Surveyor *const SURVEYORS[SURVEY_KINDS] = {
	[SURVEY_PROFILE] = &PROFILE_SURVEYOR,
	[SURVEY_OFFCPU] = &OFFCPU_SURVEYOR,
	[SURVEY_LEAKS] = &LEAKS_SURVEYOR,
};

struct Surveys {
	Tracer *tracer;
	SurveyRun runs[SURVEY_KINDS];
	Heap heap;
};

Surveys *surveys_new(Tracer *tracer)
{
	Surveys *surveys = g_new0(Surveys, 1);

	surveys->tracer = tracer;
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		surveys->runs[kind] = (SurveyRun){
			.tracer = tracer, .heap = &surveys->heap, .state = g_malloc0(SURVEYORS[kind]->state_size)};
	return surveys;
}

void surveys_free(Surveys *surveys)
{
	if (!surveys)
		return;
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++) {
		SURVEYORS[kind]->release(&surveys->runs[kind]);
		g_clear_pointer(&surveys->runs[kind].shown.stacks, g_array_unref);
		g_free(surveys->runs[kind].state);
	}
	g_clear_pointer(&surveys->heap.since_mark, g_array_unref);
	g_free(surveys);
}

void survey_note(SurveyRun *run, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (run->shown.note && strstr(run->shown.note, text))
		return;

	g_autofree char *all = run->shown.note ? g_strjoin("; ", run->shown.note, text, NULL) : g_strdup(text);

	run->shown.note = store_text(run->tracer->store, all);
	host_notify(run->tracer->host, NOTICE_WARNING, "%s", text);
}

bool survey_has_tree(const SurveyRun *run)
{
	TargetKind kind = subject_target(run->tracer->subject)->kind;

	return kind == TARGET_PROCESS || kind == TARGET_COMMAND;
}

static void show_nothing_yet(SurveyRun *run)
{
	g_clear_pointer(&run->shown.stacks, g_array_unref);
	if (run->shown.on)
		run->shown.stacks = g_array_new(FALSE, FALSE, sizeof(Stack));
}

bool surveys_are_on(const Surveys *surveys)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		if (surveys->runs[kind].shown.on)
			return true;
	return false;
}

static void set_rate(Surveys *surveys, uint32_t hz)
{
	SurveyRun *run = &surveys->runs[SURVEY_PROFILE];

	if (hz == run->shown.hz)
		return;
	surveys_stop(surveys, SURVEY_PROFILE);
	if (array_length(run->shown.stacks) > 0)
		survey_note(run, "the samples were taken at different rates: clear them to compare their counts");
	run->shown.hz = hz;
}

bool surveys_start(Surveys *surveys, SurveyKind kind, uint32_t hz)
{
	Tracer *tracer = surveys->tracer;
	SurveyRun *run = &surveys->runs[kind];
	bool was_idle = !tracer->has_measured || (!surveys_are_on(surveys) && links_are_empty(tracer->links));
	g_autoptr(GError) error = NULL;

	if (!tracer_prepare_stacks(tracer))
		return false;
	if (kind == SURVEY_PROFILE)
		set_rate(surveys, hz ?: run->shown.hz ?: USUAL_HZ);
	if (run->shown.on)
		return true;
	if (run->shown.paused)
		run->shown.note = run->note_before_pause;
	run->is_over_budget_by_choice = run->shown.paused;
	run->shown.paused = false;
	if (!SURVEYORS[kind]->start(run, &error)) {
		host_report_error(tracer->host, error);
		return true;
	}
	run->shown.on = true;
	if (!run->shown.stacks)
		show_nothing_yet(run);
	costs_reconsider(tracer->costs);
	if (was_idle)
		tracer_expect_results(tracer);
	return true;
}

void surveys_stop(Surveys *surveys, SurveyKind kind)
{
	SurveyRun *run = &surveys->runs[kind];

	if (run->shown.on)
		SURVEYORS[kind]->stop(run);
	run->shown.on = false;
}

GArray *surveys_tolls(const Surveys *surveys, SurveyKind kind)
{
	const SurveyRun *run = &surveys->runs[kind];
	GArray *tolls = run->shown.on ? g_array_new(FALSE, FALSE, sizeof(Toll)) : NULL;

	if (tolls)
		SURVEYORS[kind]->list_tolls(run, tolls);
	return tolls;
}

void surveys_set_cost(Surveys *surveys, SurveyKind kind, double share)
{
	surveys->runs[kind].shown.cost = share;
}

void surveys_pause(Surveys *surveys, SurveyKind kind, const char *reason)
{
	SurveyRun *run = &surveys->runs[kind];

	if (run->is_over_budget_by_choice)
		return;
	surveys_stop(surveys, kind);
	run->shown.paused = true;
	run->note_before_pause = run->shown.note;
	survey_note(run, "%s: stopped %s; switch it on again to accept that", graph_words[kind].title, reason);
}

void surveys_mark_leaks(Surveys *surveys, bool marked)
{
	leaks_mark(&surveys->runs[SURVEY_LEAKS], marked);
}

void surveys_note_process(Surveys *surveys, ProcessChange change, uint32_t pid, uint64_t time_ns)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		if (surveys->runs[kind].shown.on && SURVEYORS[kind]->note_process)
			SURVEYORS[kind]->note_process(&surveys->runs[kind], change, pid, time_ns);
}

void surveys_begin(Surveys *surveys)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		if (surveys->runs[kind].shown.on && SURVEYORS[kind]->begin)
			SURVEYORS[kind]->begin(&surveys->runs[kind]);
}

void surveys_note_file(Surveys *surveys)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++)
		if (surveys->runs[kind].shown.on && SURVEYORS[kind]->note_file)
			SURVEYORS[kind]->note_file(&surveys->runs[kind]);
}

static bool passes_through(const Path *path, const char *module)
{
	for (uint32_t i = 0; i < path->depth; i++)
		if (g_strcmp0(path->frames[i]->module, module) == 0)
			return true;
	return false;
}

/* Nothing tells the kernel side which processes have loaded a binary, but their stacks show it. */
static void keep_to_binary(const Tracer *tracer, GArray *stacks)
{
	const char *module = module_facts(tracer->scope->executable->module)->name;
	guint kept = 0;

	ARRAY_FOREACH (const Stack, stack, stacks) {
		if (passes_through(stack->path, module))
			g_array_index(stacks, Stack, kept++) = *stack;
	}
	g_array_set_size(stacks, kept);
}

void surveys_refresh(Surveys *surveys, uint64_t read_ns)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++) {
		SurveyRun *run = &surveys->runs[kind];

		if (!run->shown.stacks)
			continue;

		run->read_ns = read_ns;

		GArray *stacks = SURVEYORS[kind]->read(run);

		if (subject_target(run->tracer->subject)->kind == TARGET_BINARY)
			keep_to_binary(run->tracer, stacks);
		g_array_unref(run->shown.stacks);
		run->shown.stacks = stacks;
	}
}

void surveys_clear(Surveys *surveys)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++) {
		if (surveys->runs[kind].shown.stacks)
			SURVEYORS[kind]->clear(&surveys->runs[kind]);
		show_nothing_yet(&surveys->runs[kind]);
	}
}

void surveys_publish(const Surveys *surveys, Snapshot *snapshot)
{
	for (SurveyKind kind = 0; kind < SURVEY_KINDS; kind++) {
		snapshot->surveys[kind] = surveys->runs[kind].shown;
		if (snapshot->surveys[kind].stacks)
			g_array_ref(snapshot->surveys[kind].stacks);
	}
	snapshot->heap = surveys->heap;
	if (snapshot->heap.since_mark)
		g_array_ref(snapshot->heap.since_mark);
}
