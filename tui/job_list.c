#include "tui/job_list.h"

#include "engine/export/json_writer.h"
#include "engine/export/table.h"
#include "engine/jobs/library.h"

static void write_json(const GPtrArray *jobs, FILE *out)
{
	JsonWriter writer = {.out = out};

	json_writer_open(&writer, NULL, '{');
	json_writer_put(&writer, "version", json_integer(1));
	json_writer_open(&writer, "jobs", '[');
	for (guint i = 0; i < jobs->len; i++) {
		const Job *job = jobs->pdata[i];
		json_t *lines = json_array();

		for (guint line = 0; line < job->lines->len; line++)
			json_array_append_new(lines, json_text(job->lines->pdata[line]));
		json_writer_put(&writer, NULL,
		                json_record({"name", json_text(job->name)},
		                            {"description", json_text(job->description)},
		                            {"path", json_text_if_any(job->path)},
		                            {"mistake", json_text_if_any(job->mistake)}, {"lines", lines}));
	}
	json_writer_close(&writer, ']');
	json_writer_close(&writer, '}');
}

static void write_names(const GPtrArray *jobs, FILE *out)
{
	g_autoptr(Table) table = table_new("ll");

	for (guint i = 0; i < jobs->len; i++) {
		const Job *job = jobs->pdata[i];

		table_add(table, job->name, job->mistake ?: job->description);
	}
	table_write(table, "", out);
}

static void write_texts(const GPtrArray *jobs, FILE *out)
{
	for (guint i = 0; i < jobs->len; i++) {
		const Job *job = jobs->pdata[i];

		for (guint line = 0; line < job->lines->len; line++)
			fprintf(out, "%s%s\n", i > 0 && line == 0 ? "\n" : "", (const char *)job->lines->pdata[line]);
	}
}

void job_list_write(const Options *options, FILE *out)
{
	bool are_named = options->jobs->len > 0;
	g_autoptr(GPtrArray) jobs = are_named ? g_ptr_array_ref(options->jobs) : jobs_list();

	(options->report.format == EXPORT_JSON ? write_json : are_named ? write_texts : write_names)(jobs, out);
}
