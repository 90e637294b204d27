/* A session's history: its intervals with their rows, and tables of the paths and groups that those refer to.
 */
#include "engine/export/json_parts.h"
#include "engine/system/arrays.h"

typedef struct {
	Numbering paths;
	Numbering keys;
} Tables;

static json_t *figure_if_any(int64_t figure)
{
	return figure ? json_integer(figure) : NULL;
}

static json_t *record_of_row(const Row *row, Tables *tables)
{
	const RowKey *key = &row->key;

	return json_record({"owner", json_text(g_quark_to_string(key->owner))},
	                   {"metric", json_string(metric_names[key->metric])}, {"item", figure_if_any(key->item)},
	                   {"label", json_text_if_any(key->label)},
	                   {"path", key->path ? numbering_take(&tables->paths, key->path) : NULL},
	                   {"group", key->group ? numbering_take(&tables->keys, key->group) : NULL},
	                   {"count", figure_if_any(row->cell.count)}, {"sum", figure_if_any(row->cell.sum)},
	                   {"min", figure_if_any(row->cell.min)}, {"max", figure_if_any(row->cell.max)});
}

static void write_interval(Report *report, const Interval *interval, Tables *tables)
{
	JsonWriter *json = &report->json;

	json_writer_open(json, NULL, '{');
	json_writer_put_members(json, json_record({"from_ns", json_count(interval->time.from_ns)},
	                                          {"to_ns", json_count(interval->time.to_ns)},
	                                          {"host", json_text_if_any(interval->host)}));
	json_writer_open(json, "rows", '[');
	ARRAY_FOREACH (const Row, row, interval->rows)
		json_writer_put(json, NULL, record_of_row(row, tables));
	json_writer_close(json, ']');
	json_writer_open(json, "slowest", '[');
	ARRAY_FOREACH (const SlowCall, call, interval->slowest) {
		json_t *record = report_slow_call(report, call);

		json_object_update_new(
			record, json_record({"owner", json_text(g_quark_to_string(call->owner))},
		                        {"path", call->path ? numbering_take(&tables->paths, call->path) : NULL}));
		json_writer_put(json, NULL, record);
	}
	json_writer_close(json, ']');
	json_writer_close(json, '}');
}

void report_write_history(Report *report, const GPtrArray *history)
{
	JsonWriter *json = &report->json;
	Tables tables = {numbering_new(), numbering_new()};

	json_writer_open(json, "history", '[');
	for (guint i = 0; i < history->len; i++)
		write_interval(report, history->pdata[i], &tables);
	json_writer_close(json, ']');
	json_writer_open(json, "paths", '[');
	for (guint i = 0; i < tables.paths.items->len; i++)
		report_write_with_path(report, json_object(), tables.paths.items->pdata[i]);
	json_writer_close(json, ']');
	json_writer_open(json, "group_keys", '[');
	for (guint i = 0; i < tables.keys.items->len; i++)
		json_writer_put(json, NULL, record_of_group_key(tables.keys.items->pdata[i]));
	json_writer_close(json, ']');
	numbering_clear(&tables.paths);
	numbering_clear(&tables.keys);
}
