#include "engine/job_runs.h"

#include "engine/attach/fitting.h"
#include "engine/system/arrays.h"
#include "symbols/error.h"

/* What one of a job's probes comes to on this target. */
typedef struct {
	const char *spec; /* NULL if none fits */
	GError *refusal;  /* why its first spec does not; or NULL */
} Choice;

static void choice_clear(void *choice)
{
	g_clear_error(&((Choice *)choice)->refusal);
}

static Search choose_spec(const Tracer *tracer, const JobProbe *probe, Choice *choice)
{
	bool has_files = tracee_target(tracer->tracee)->kind != TARGET_KERNEL;

	for (guint i = 0; i < probe->specs->len && !choice->spec; i++) {
		Search outcome = fitting_check(tracer->probe_table, probe->specs->pdata[i], has_files,
		                               i == 0 ? &choice->refusal : NULL);

		if (outcome == SEARCH_WAITING)
			return outcome;
		if (outcome == SEARCH_FOUND)
			choice->spec = probe->specs->pdata[i];
	}
	return choice->spec ? SEARCH_FOUND : SEARCH_FAILED;
}

static bool suits_target(const Tracer *tracer, const Job *job, GError **error)
{
	TargetKind kind = tracee_target(tracer->tracee)->kind;

	if (job->mistake || tracer->obstacle)
		return refuse(error, ERROR_UNSUPPORTED, "%s", job->mistake ?: tracer->obstacle->message);
	if (job->needs_kernel && kind != TARGET_KERNEL)
		return refuse(error, ERROR_USAGE,
		              "it is about the whole machine, so it needs the kernel as the target");
	if (job->profiles & 1U << PROFILE_LEAKS && kind == TARGET_BINARY)
		return refuse(error, ERROR_USAGE, "it needs a process or the kernel as the target");

	uint32_t in_basic_tier = 1U << PROFILE_CPU | (kind == TARGET_KERNEL ? 0 : 1U << PROFILE_LEAKS);

	return !(job->profiles & ~in_basic_tier) || programs_are_full(tracer->programs, error);
}

/* Appends a Choice for each of the job's probes. At least one probe must fit, even if all are optional. */
static Search fit(const Tracer *tracer, const Job *job, GArray *choices, GError **error)
{
	const GError *refusal = NULL;
	bool has_any = job->profiles;

	g_array_set_clear_func(choices, choice_clear);
	if (!suits_target(tracer, job, error))
		return SEARCH_FAILED;
	ARRAY_FOREACH (const JobProbe, probe, job->probes) {
		Choice choice = {0};
		Search outcome = choose_spec(tracer, probe, &choice);

		g_array_append_val(choices, choice);
		if (outcome == SEARCH_WAITING)
			return outcome;
		has_any |= choice.spec != NULL;
		refusal = refusal ?: choice.refusal;
		if (!choice.spec && !probe->is_optional) {
			has_any = false;
			refusal = choice.refusal;
			break;
		}
	}
	if (!has_any)
		g_propagate_error(error, g_error_copy(refusal));
	return has_any ? SEARCH_FOUND : SEARCH_FAILED;
}

bool tracer_judge_jobs(Tracer *tracer, const GPtrArray *jobs)
{
	g_autoptr(GHashTable) verdicts = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < jobs->len; i++) {
		const Job *job = jobs->pdata[i];
		g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(Choice));
		g_autoptr(GError) error = NULL;

		if (fit(tracer, job, choices, &error) == SEARCH_WAITING)
			return false;
		g_hash_table_insert(verdicts, (char *)store_text(tracer->store, job->name),
		                    (char *)store_text(tracer->store, error ? error->message : ""));
	}
	g_clear_pointer(&tracer->job_verdicts, g_hash_table_unref);
	tracer->job_verdicts = g_steal_pointer(&verdicts);
	return true;
}

static void tell_of_choice(const Tracer *tracer, const Job *job, const JobProbe *probe, const Choice *choice)
{
	if (choice->refusal && choice->spec)
		notices_add(tracer->notices, NOTICE_WARNING,
		            "the job %s uses `%s`, since its first choice does not fit: %s", job->name, choice->spec,
		            choice->refusal->message);
	else if (choice->refusal)
		notices_add(tracer->notices, NOTICE_WARNING, "the job %s leaves out `%s`: %s", job->name,
		            (const char *)probe->specs->pdata[0], choice->refusal->message);
}

/* Steps that have been taken change nothing when they are taken again, so waiting halfway is harmless. */
static bool take_steps(Tracer *tracer, const Job *job, const GArray *choices)
{
	for (guint i = 0; i < choices->len; i++) {
		const char *spec = g_array_index(choices, Choice, i).spec;

		/* Beside other probes, or a condition of one job would take hits away from another. */
		if (spec && !requests_attach(tracer->requests, (const char *const[]){spec, NULL},
		                             g_array_index(job->probes, JobProbe, i).measures, ATTACH_BESIDE, NULL))
			return false;
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		if (job->profiles & 1U << kind &&
		    !profiles_start(tracer->profiles, kind, kind == PROFILE_CPU ? job->profile_hz : 0))
			return false;
	return true;
}

bool tracer_run_job(Tracer *tracer, const Job *job)
{
	g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(Choice));
	g_autoptr(GError) error = NULL;
	Search outcome = fit(tracer, job, choices, &error);

	if (outcome == SEARCH_WAITING || (outcome == SEARCH_FOUND && !take_steps(tracer, job, choices)))
		return false;
	if (error) {
		g_prefix_error(&error, "the job %s does not fit: ", job->name);
		notices_add_error(tracer->notices, error);
		return true;
	}
	for (guint i = 0; i < choices->len; i++)
		tell_of_choice(tracer, job, &g_array_index(job->probes, JobProbe, i),
		               &g_array_index(choices, Choice, i));
	return true;
}
