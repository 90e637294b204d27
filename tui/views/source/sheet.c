#include "tui/views/source/sheet.h"

#include "engine/system/arrays.h"
#include "symbols/names.h"
#include "symbols/spec/interpreted.h"

#define CONTEXT_LINES 3

typedef struct {
	Sheet *sheet;
	const Level *level;
	const Snapshot *snapshot;
	bool recent;
	bool folds_idle;
} Maker;

static const Spent *spent_on(const Maker *maker, const Call *call)
{
	return maker->recent ? &call->recent : &call->total;
}

static bool is_on_line(const Maker *maker, const Call *call, uint32_t line)
{
	return call->line == line && g_strcmp0(call->file, maker->level->file) == 0;
}

static bool has_run(const Call *call)
{
	return call->total.count || call->total.unfinished;
}

static void add_call(const Maker *maker, const Call *call, uint32_t line, bool is_repeated)
{
	if (maker->folds_idle && !has_run(call) && !call->note) {
		maker->sheet->idle_calls++;
		return;
	}

	Entry entry = {
		.kind = ENTRY_CALL,
		.line = line,
		.is_repeated = is_repeated,
		.call = call,
		.spent = spent_without_probes(spent_on(maker, call)),
		.is_rough = spent_is_rough(spent_on(maker, call)),
		.spec = g_strdup(call->spec),
	};
	g_array_append_val(maker->sheet->entries, entry);
}

/* Whether the line's text names the callee, scope and parameters apart. */
static bool names_callee(const char *text, const Call *call)
{
	const char *end = call->callee + name_bare_length(call->callee);
	const char *start = end;
	while (start > call->callee && name_is_word_character(start[-1]))
		start--;
	g_autofree char *word = g_strndup(start, end - start);
	return call->kind != CALL_INDIRECT && *word && strstr(text, word);
}

static bool has_code(const Level *level, uint32_t line)
{
	ARRAY_FOREACH (const uint32_t, with_code, level->lines) {
		if (*with_code >= line)
			return *with_code == line;
	}
	return false;
}

/* A line speaks for its one call. Calls get rows of their own where it has several, or does not name one. */
static void add_line(const Maker *maker, uint32_t line, const char *text)
{
	const Level *level = maker->level;
	Sheet *sheet = maker->sheet;
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	Spent measured = {0};
	Entry entry = {
		.kind = ENTRY_LINE,
		.line = line,
		.text = text,
		.has_code = has_code(level, line),
		.is_context = line < level->first_line || line > level->last_line,
		.spec = level->line_prefix                 ? g_strdup_printf("%s%u", level->line_prefix, line)
	            : spec_is_interpreted(level->spec) ? g_strdup(level->spec)
	                                               : NULL,
	};
	ARRAY_FOREACH (const Call, call, level->calls) {
		if (!is_on_line(maker, call, line))
			continue;

		Spent net = spent_without_probes(spent_on(maker, call));

		spent_add(&entry.spent, &net);
		spent_add(&measured, spent_on(maker, call));
		if (!entry.call || net.sum_ns > spent_net_ns(spent_on(maker, entry.call)))
			entry.call = call;
		if (!sheet->is_timed || has_run(call))
			g_ptr_array_add(listed, (void *)call);
	}
	entry.is_rough = spent_is_rough(&measured);
	entry.probe = entry.has_code && entry.spec ? find_probe(maker->snapshot, entry.spec) : NULL;
	sheet->has_line_probes |= entry.probe != NULL;
	g_array_append_val(sheet->entries, entry);
	if (text[strspn(text, " ")])
		sheet->indent = MIN(sheet->indent, (int)strspn(text, " "));
	if (listed->len == 1 && (!sheet->is_timed || names_callee(text, listed->pdata[0])))
		return;
	for (guint i = 0; i < listed->len; i++)
		add_call(maker, listed->pdata[i], line, listed->len == 1);
}

static bool is_blank(const char *text)
{
	return !text || !text[strspn(text, " ")];
}

/* The paragraphs that the function starts and ends in, which hold its comment and its closing brace. */
static void add_lines(const Maker *maker, const SourceText *text)
{
	const Level *level = maker->level;
	uint32_t first = MAX(level->first_line, 1);
	uint32_t last = MIN(level->last_line, text->lines->len);
	while (first + CONTEXT_LINES > level->first_line && !is_blank(source_text_line(text, first - 1)))
		first--;
	while (last < level->last_line + CONTEXT_LINES && !is_blank(source_text_line(text, last + 1)))
		last++;
	maker->sheet->indent = INT_MAX;
	for (uint32_t line = first; line <= last; line++)
		add_line(maker, line, source_text_line(text, line));
	ARRAY_FOREACH (const Call, call, level->calls) {
		if (call->line < first || call->line > last || !is_on_line(maker, call, call->line))
			add_call(maker, call, 0, false);
	}
}

static bool stands_for(const Entry *entry, const Frame *frame, const Frame *callee)
{
	if (entry->kind == ENTRY_LINE)
		return entry->line == frame->line;
	if (entry->kind != ENTRY_CALL)
		return entry->kind == ENTRY_SELF && !callee;
	return callee && entry->call->line == frame->line && entry->call->spec &&
	       g_strcmp0(entry->call->spec, callee->spec) == 0;
}

/* The CPU samples at one place in a function. */
typedef struct {
	const Frame *frame;
	const Frame *callee; /* NULL for its own code */
	uint64_t count;
} PlaceSamples;

/* A sample counts for the innermost call of the function that it is in. The frame is NULL if there is none.
 */
static PlaceSamples place_in(const Path *path, const char *spec)
{
	PlaceSamples place = {0};
	for (uint32_t i = 0; i < path->depth && !place.frame; i++) {
		if (g_strcmp0(path->frames[i]->spec, spec) == 0)
			place.frame = path->frames[i];
		else if (!path->frames[i]->inlined)
			place.callee = path->frames[i];
	}
	return place;
}

static void sum_samples(Summary *summary)
{
	GHashTable *places = summary->result = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	ARRAY_FOREACH (const StackList, list, summary->query.lists) {
		ARRAY_FOREACH (const Stack, stack, list->stacks) {
			PlaceSamples place = place_in(stack->path, summary->spec);
			void *key =
				GSIZE_TO_POINTER(key_add(key_add(0, (uintptr_t)place.frame), (uintptr_t)place.callee));
			if (!place.frame)
				continue;
			if (!g_hash_table_contains(places, key))
				g_hash_table_insert(places, key, g_memdup2(&place, sizeof place));
			((PlaceSamples *)g_hash_table_lookup(places, key))->count +=
				query_figures(&summary->query, list, stack).count;
		}
	}
}

const SummaryKind sheet_samples = {sum_samples, (GDestroyNotify)g_hash_table_unref, .ignores_search = true};

static void add_samples(G_GNUC_UNUSED void *key, void *samples, void *data)
{
	const PlaceSamples *place = samples;
	Sheet *sheet = data;
	sheet->samples += place->count;
	ARRAY_FOREACH (Entry, entry, sheet->entries) {
		if (!stands_for(entry, place->frame, place->callee))
			continue;
		entry->samples += place->count;
		if (entry->kind == ENTRY_CALL)
			break;
	}
}

static void entry_clear(void *entry)
{
	g_free(((Entry *)entry)->spec);
}

Sheet sheet_make(const Stop *stop, const Snapshot *snapshot, const Summary *samples, bool recent,
                 bool folds_idle)
{
	const Level *level = stop->level;
	const Spent *own = recent ? &level->recent_self : &level->self;
	Spent whole = level_whole(level, recent);
	Sheet sheet = {
		.entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
		.whole = spent_without_probes(&whole),
		.is_timed = level->id != 0,
		.has_text = source_text_line(stop->text, MAX(level->first_line, 1)) != NULL,
	};
	Maker maker = {&sheet, level, snapshot, recent, folds_idle && level->self.count > 0};
	g_array_set_clear_func(sheet.entries, entry_clear);
	if (sheet.is_timed || !sheet.has_text) {
		Entry self = {.kind = ENTRY_SELF,
		              .spent = spent_without_probes(own),
		              .is_rough = spent_is_rough(own),
		              .spec = g_strdup(level->spec)};
		g_array_append_val(sheet.entries, self);
	}
	if (sheet.has_text)
		add_lines(&maker, stop->text);
	ARRAY_FOREACH (const Call, call, level->calls) {
		if (!sheet.has_text)
			add_call(&maker, call, 0, false);
	}
	if (sheet.idle_calls)
		g_array_append_vals(sheet.entries, &(Entry){.kind = ENTRY_IDLE}, 1);
	g_hash_table_foreach(samples->result, add_samples, &sheet);
	return sheet;
}

void sheet_clear(Sheet *sheet)
{
	g_clear_pointer(&sheet->entries, g_array_unref);
	*sheet = (Sheet){0};
}

static size_t row_with_most_samples(const Sheet *sheet)
{
	const Entry *entries = (const Entry *)sheet->entries->data;
	size_t choice = 0;
	for (size_t row = 0; row < sheet->entries->len; row++)
		choice = entries[row].samples > entries[choice].samples ? row : choice;
	return choice;
}

size_t sheet_first_choice(const Sheet *sheet, const Stop *stop)
{
	if (sheet->samples && spec_is_interpreted(stop->spec))
		return row_with_most_samples(sheet);

	uint32_t line = stop->line ?: stop->level->first_line;
	uint64_t longest_ns = 0;
	size_t choice = 0;
	for (size_t row = 0; row < sheet->entries->len; row++) {
		const Entry *entry = &g_array_index(sheet->entries, Entry, row);
		bool is_longer = entry->call && entry->spent.sum_ns > longest_ns && !stop->line;
		if (is_longer || (!longest_ns && entry->kind == ENTRY_LINE && entry->line == line))
			choice = row;
		if (is_longer)
			longest_ns = entry->spent.sum_ns;
	}
	return choice;
}
