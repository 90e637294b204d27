#include "engine/export/metric_labels.h"

#include <jansson.h>

#include "symbols/text.h"

/* Prometheus gives these a meaning, and so does the exporter. */
static const char *const RESERVED[] = {"probe", "ungrouped", "le", "quantile", "job", "instance", NULL};

void metric_label_append(GString *labels, const char *name, const char *value)
{
	g_autofree char *safe = text_escape(value);

	g_string_append(g_string_append(labels, name), "=\"");
	for (const char *at = safe; *at; at++)
		g_string_append_c(*at == '"' || *at == '\\' ? g_string_append_c(labels, '\\') : labels, *at);
	g_string_append_c(labels, '"');
}

/* `req->urlPath:string` becomes `req_url_path`. */
static GString *name_label(const char *asked)
{
	GString *name = g_string_new(NULL);
	const char *format = strrchr(asked, ':');
	const char *end = format && format > asked && format[-1] != ':' ? format : asked + strlen(asked);

	for (const char *at = asked; at < end; at++) {
		bool follows_gap =
			at > asked && (!g_ascii_isalnum(at[-1]) || (g_ascii_islower(at[-1]) && g_ascii_isupper(*at)));

		if (g_ascii_isalnum(*at))
			g_string_append_c(follows_gap && name->len ? g_string_append_c(name, '_') : name,
			                  g_ascii_tolower(*at));
	}
	if (!g_ascii_isalpha(*name->str) || g_strv_contains(RESERVED, name->str))
		g_string_prepend(name, "key_");
	return name;
}

void metric_labels_append_key(GString *labels, const GroupKey *key)
{
	json_auto_t *values = json_loads(key->json, 0, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *asked;
	json_t *value;

	json_object_foreach (values, asked, value) {
		GString *name = name_label(asked);
		g_autofree char *literal = json_dumps(value, JSON_ENCODE_ANY);

		while (g_hash_table_contains(names, name->str))
			g_string_append_printf(name, "_%u", g_hash_table_size(names) + 1);
		metric_label_append(g_string_append_c(labels, ','), name->str, json_string_value(value) ?: literal);
		g_hash_table_add(names, g_string_free(name, FALSE));
	}
}
