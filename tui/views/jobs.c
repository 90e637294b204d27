/* The list of jobs: those that fit the target first, and for the others why they do not. */
#include "engine/jobs/library.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "tui/views/probing.h"
#include "tui/views/views.h"

#define DETAILS_LINES 7

typedef struct {
	GPtrArray *jobs;   /* read once for each visit */
	GPtrArray *listed; /* of those */
	Ticket judged;
} JobList;

enum {
	NAME,
	DESCRIPTION
};

static const Column COLUMNS[] = {
	[NAME] = {"job", .width = 16},
	[DESCRIPTION] = {"what it shows", .width = 20, .grow = 1},
};

static void clear_state(Pane *pane)
{
	JobList *list = pane->state;
	g_clear_pointer(&list->jobs, g_ptr_array_unref);
	g_clear_pointer(&list->listed, g_ptr_array_unref);
}

static void enter(Pane *pane)
{
	JobList *list = pane->state;
	clear_state(pane);
	list->jobs = jobs_list();
	list->listed = g_ptr_array_new();
	list->judged = pane->console->engine ? engine_judge_jobs(pane->console->engine, list->jobs) : 0;
	pane->rows = 0;
	pane_search(pane, NULL);
	pane_restart(pane);
}

static bool is_judged(const Pane *pane)
{
	return pane->console->latest->requests_done >= ((const JobList *)pane->state)->judged;
}

/* NULL if it fits, or is not known not to. */
static const char *misfit_of(const Pane *pane, const Job *job)
{
	GHashTable *verdicts = is_judged(pane) ? pane->console->latest->job_verdicts : NULL;
	const char *verdict = verdicts ? g_hash_table_lookup(verdicts, job->name) : job->mistake;
	return verdict && *verdict ? verdict : NULL;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	JobList *list = pane->state;
	if (!list->jobs)
		return;
	g_ptr_array_set_size(list->listed, 0);
	for (int misfits = 0; misfits <= 1; misfits++) {
		for (guint i = 0; i < list->jobs->len; i++) {
			Job *job = list->jobs->pdata[i];
			if ((misfit_of(pane, job) != NULL) == misfits &&
			    (filter_matches(pane->filter, job->name) || filter_matches(pane->filter, job->description)))
				g_ptr_array_add(list->listed, job);
		}
	}
	pane->rows = list->listed->len;
}

static Job *job_at(const Pane *pane, size_t index)
{
	return ((const JobList *)pane->state)->listed->pdata[index];
}

static void draw_caption(Pane *pane, Pen *pen)
{
	size_t fitting = 0;
	for (size_t i = 0; i < pane->rows; i++)
		fitting += !misfit_of(pane, job_at(pane, i));
	if (!is_judged(pane))
		pen_write(pen, STYLE_DIM, " finding those that fit the target… ");
	else if (pane->console->latest->job_verdicts)
		pen_format(pen, STYLE_DIM, " %zu of %zu fit the target ", fitting, pane->rows);
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Job *job = job_at(pane, index);
	const char *misfit = misfit_of(pane, job);
	Pen name = row_pen(row, NAME), description = row_pen(row, DESCRIPTION);
	filter_write(pane->filter, &name, misfit ? STYLE_DIM : STYLE_STRONG, job->name);
	if (misfit)
		pen_format(&description, STYLE_DIM, "not here: %s", misfit);
	else
		filter_write(pane->filter, &description, STYLE_TEXT, job->description);
}

static int details_height(Pane *pane, Area area)
{
	return pane->rows ? MIN(DETAILS_LINES, area.height / 3) : 0;
}

static void draw_details(Pane *pane, Area area)
{
	const Job *job = job_at(pane, pane->selected);
	if (misfit_of(pane, job))
		area_write(&area, STYLE_WARNING, misfit_of(pane, job));
	for (guint i = misfit_of(pane, job) ? 0 : 1; i < job->lines->len && area.height > 0; i++) {
		const char *text = job->lines->pdata[i];
		Pen line = area_take_line(&area);
		if (area.height == 0 && i + 1 < job->lines->len)
			pen_format(&line, STYLE_DIM, "… probetop --jobs --job %s prints all of it", job->name);
		else
			pen_write(&line, *text == '#' ? STYLE_DIM : STYLE_PLACE, text);
	}
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return g_str_hash(job_at(pane, index)->name);
}

static bool has_failed_since(const Console *console, uint64_t notice_serial)
{
	ARRAY_FOREACH (const Notice, notice, console->latest->notices) {
		if (notice->serial > notice_serial && notice->level == NOTICE_ERROR)
			return true;
	}
	return false;
}

typedef struct {
	Job *job;
	uint64_t last_notice; /* when it was asked for */
} Started;

static void started_free(void *started)
{
	job_unref(((Started *)started)->job);
	g_free(started);
}

static void show_results(Console *console, void *data)
{
	const Started *started = data;
	if (has_failed_since(console, started->last_notice))
		return;
	console_show(console, &probes_view);
	for (guint i = 0; i < started->job->display->len; i++)
		command_obey(console, started->job->display->pdata[i]);
}

void jobs_view_follow(Console *console, Job *job, Ticket ticket)
{
	Started started = {job_ref(job), console->last_notice};
	probing_reveal(console, ticket);
	console_after(console,
	              (TicketCallback){ticket, show_results, g_memdup2(&started, sizeof started), started_free});
}

COMMAND(run_job)
{
	if (!*argument) {
		console_show(console, &jobs_view);
		return true;
	}
	g_autofree char *name = path_from_argument(argument);
	g_autoptr(Job) job = job_find(name, error);
	if (job)
		jobs_view_follow(console, job, engine_run_job(console->engine, job));
	return job;
}

static void complete_job(G_GNUC_UNUSED Console *console, Completion *completion)
{
	g_autoptr(GPtrArray) jobs = jobs_list();
	for (guint i = 0; i < jobs->len; i++)
		completion_offer(completion, ((const Job *)jobs->pdata[i])->name, "");
}

static bool open_row(Pane *pane)
{
	g_autofree char *line = g_strconcat("job ", job_at(pane, pane->selected)->name, NULL);
	command_obey(pane->console, line);
	return true;
}

const View jobs_view = {
	.name = "jobs",
	.title = "Jobs",
	.timeless = true,
	.placement = PLACEMENT_DIALOGUE,
	.commands = (const Command[]){{"job", "[NAME]", "run a ready-made job; alone, list them", run_job,
                                   complete_job, COMMAND_TRACES},
                                  {0}},
	.bindings = "bind J job\n",
	.hints = (const Hint[]){{"open", "run"}, {"search", "search"}, {"back", "back"}, {0}},
	.state_size = sizeof(JobList),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.open = open_row,
	.enter = enter,
};
