#include "engine/export/json.h"
#include "engine/export/json_writer.h"

static json_t *point_json(const Point *point)
{
	json_t *parameters = json_array();
	json_t *aliases = point->aliases && *point->aliases ? json_array() : NULL;

	for (uint32_t i = 0; i < point->parameter_count; i++)
		json_array_append_new(parameters, json_record({"name", json_text(point->parameters[i].name)},
		                                              {"type", json_text(point->parameters[i].type)}));
	for (const char *const *alias = point->aliases; aliases && *alias; alias++)
		json_array_append_new(aliases, json_text(*alias));
	return json_record({"name", json_text(point->name)}, {"spec", json_text(point->spec)},
	                   {"kind", json_text(point_kind_name(point->kind))},
	                   {"module", json_text(point->module)}, {"file", json_text(point->file)},
	                   {"line", json_count_or_null(point->line)}, {"params", parameters},
	                   {"signature", json_text_if_any(point->signature)}, {"aliases", aliases},
	                   {"obstacle", json_text_if_any(point->obstacle)});
}

void json_write_points(const GPtrArray *lists, FILE *out)
{
	JsonWriter json = {.out = out};

	json_writer_open(&json, NULL, '{');
	json_writer_put(&json, "version", json_integer(JSON_VERSION));
	json_writer_open(&json, "points", '[');
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (size_t j = 0; j < list->count; j++)
			json_writer_put(&json, NULL, point_json(&list->points[j]));
	}
	json_writer_close(&json, ']');
	json_writer_close(&json, '}');
}
