#include "engine/jobs/library.h"

#include "engine/system/text_file.h"
#include "engine/system/user.h"
#include "symbols/error.h"
#include "symbols/spelling.h"

#define ENDING ".job"

static const struct {
	const char *name;
	const char *text;
} BUNDLED[] = {
#include "bundled_jobs.h"
};

/* NULL if there is no such file. */
static Job *read_job(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *text = NULL;
	g_autoptr(GError) error = NULL;
	size_t length = 0;

	if (g_str_has_suffix(name, ENDING))
		name[strlen(name) - strlen(ENDING)] = '\0';
	if (!text_file_read(path, &text, &length, &error))
		return job_new_broken(name, path, error->message);
	return text ? job_parse(name, path, text, length) : NULL;
}

static void add_own_jobs(GPtrArray *jobs)
{
	g_autofree char *folder = g_build_filename(user_invoking()->config_directory, "jobs", NULL);

	user_files_begin();

	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	user_files_end();
	for (const char *file; files && (file = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(folder, file, NULL);
		Job *job = *file != '.' && g_str_has_suffix(file, ENDING) ? read_job(path) : NULL;

		if (job)
			g_ptr_array_add(jobs, job);
	}
}

static gboolean is_named(const void *job, const void *name)
{
	return g_str_equal(((const Job *)job)->name, name);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(const Job *const *)left)->name, (*(const Job *const *)right)->name);
}

GPtrArray *jobs_list(void)
{
	GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);

	add_own_jobs(jobs);
	for (size_t i = 0; i < G_N_ELEMENTS(BUNDLED); i++)
		if (!g_ptr_array_find_with_equal_func(jobs, BUNDLED[i].name, is_named, NULL))
			g_ptr_array_add(jobs, job_parse(BUNDLED[i].name, NULL, BUNDLED[i].text, strlen(BUNDLED[i].text)));
	g_ptr_array_sort(jobs, compare_names);
	return jobs;
}

static Job *find_by_name(const char *name, GError **error)
{
	g_autoptr(GPtrArray) jobs = jobs_list();
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < jobs->len; i++) {
		Job *job = jobs->pdata[i];

		if (g_ascii_strcasecmp(job->name, name) == 0)
			return job_ref(job);
		g_ptr_array_add(names, job->name);
	}

	const char *near = spelling_nearest(name, names);

	if (near)
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "No job is called %s; did you mean %s?", name, near);
	else
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "No job is called %s; probetop --jobs lists them.",
		            name);
	return NULL;
}

Job *job_find(const char *name, GError **error)
{
	bool is_path = strchr(name, '/') || g_str_has_suffix(name, ENDING);
	g_autoptr(Job) job = is_path ? read_job(name) : find_by_name(name, error);

	if (!job && is_path)
		g_set_error(error, PROBETOP_ERROR, ERROR_USAGE, "There is no file %s that you may read.", name);
	if (job && job->mistake)
		g_set_error_literal(error, PROBETOP_ERROR, ERROR_USAGE, job->mistake);
	return job && !job->mistake ? g_steal_pointer(&job) : NULL;
}
