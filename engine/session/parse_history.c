#include "engine/results/figures.h"
#include "engine/session/parse_parts.h"

typedef struct {
	GPtrArray *paths; /* the file's tables */
	GPtrArray *keys;
	GPtrArray *history;
	Interval interval; /* the one that is being read */
} Reader;

static void read_path(Record *record, void *paths)
{
	g_ptr_array_add(paths, (void *)parse_path(record));
}

static void read_key(Record *record, void *keys)
{
	g_ptr_array_add(keys, (void *)parse_group_key(record));
}

/* What a member refers to in one of the file's tables; NULL if it is absent. */
static const void *look_up(Record *record, const char *key, const GPtrArray *table)
{
	if (!record_has(record, key))
		return NULL;
	if (table->len > 0)
		return table->pdata[record_number(record, key, table->len - 1)];
	record_fail(record, key, "this refers to a table that the file lacks");
	return NULL;
}

static Owner owner_of(Record *record)
{
	return g_quark_from_string(record_text_or(record, "owner", UNKNOWN));
}

static int64_t figure_of(Record *record, const char *key)
{
	int64_t figure = record_signed(record, key);

	return MAX(figure, -INT64_MAX);
}

static void read_row(Record *record, void *data)
{
	Reader *reader = data;
	RowKey key = {owner_of(record),
	              (Metric)record_choice(record, "metric", metric_names, METRIC_HITS),
	              record_signed(record, "item"),
	              record_text(record, "label"),
	              look_up(record, "path", reader->paths),
	              look_up(record, "group", reader->keys)};

	rows_add(reader->interval.rows, key,
	         (Cell){figure_of(record, "count"), figure_of(record, "sum"), figure_of(record, "min"),
	                figure_of(record, "max")});
}

static void read_slow_call(Record *record, void *data)
{
	Reader *reader = data;

	SlowCall call = {parse_event(record), look_up(record, "path", reader->paths), owner_of(record), NULL};

	call.explanation = parse_explanation(record, &call.event);
	/* Whatever reads an explained call's place counts on its explanation. */
	if (call.explanation || !g_str_has_suffix(g_quark_to_string(call.owner), EXPLAINED_OWNER_ENDING))
		slow_calls_add(reader->interval.slowest, &call);
	explanation_unref(call.explanation);
}

static void read_interval(Record *record, void *data)
{
	Reader *reader = data;
	Interval *interval = &reader->interval;

	*interval = (Interval){{record_count(record, "from_ns"), record_count(record, "to_ns")},
	                       record_text(record, "host"),
	                       .rows = rows_new(),
	                       .slowest = slow_calls_new()};
	if (interval->time.to_ns < interval->time.from_ns)
		record_fail(record, "to_ns", "an interval's \"to_ns\" must be at least its \"from_ns\"");
	record_each(record, "rows", RECORD_SMALL, read_row, reader);
	record_each(record, "slowest", RECORD_SMALL, read_slow_call, reader);
	rows_sort(interval->rows);
	g_ptr_array_add(reader->history, interval_new(*interval));
}

GPtrArray *parse_history(Record *session, const Snapshot *results)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	g_autoptr(GPtrArray) history = history_new();
	Reader reader = {.paths = paths, .keys = keys, .history = history};

	record_each(session, "paths", RECORD_SMALL, read_path, paths);
	record_each(session, "group_keys", RECORD_SMALL, read_key, keys);
	record_each(session, "history", RECORD_LARGE, read_interval, &reader);
	if (history->len == 0 && results->started_unix_ns && results->runs <= 1) {
		Interval *whole;
		g_autoptr(Interval) recent = NULL;

		figures_to_rows(results, &whole, &recent);
		g_ptr_array_add(history, whole);
	}
	return history->len ? history_join(history, NULL) : NULL;
}
