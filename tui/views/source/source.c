/* The Source view: a function's lines with the time that their calls take, and the way down into those. */
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/names.h"
#include "symbols/spec/interpreted.h"
#include "symbols/spec/spec.h"
#include "tui/core/keymap.h"
#include "tui/views/parts.h"
#include "tui/views/probing.h"
#include "tui/views/source/blocked.h"
#include "tui/views/source/sheet.h"
#include "tui/views/views.h"

typedef struct {
	GArray *trail; /* NULL until it is first used */
	Store *store;  /* of the target that the trail is in */
	Sheet sheet;
	char *map;
	Summary *samples;
	char *followed_spec; /* that the view last followed */
} Reader;

static Reader *reader_of(const Pane *pane)
{
	Reader *reader = pane->state;
	if (!reader->trail)
		reader->trail = trail_new();
	return reader;
}

static const Entry *entry_at(const Pane *pane, size_t index)
{
	return &g_array_index(reader_of(pane)->sheet.entries, Entry, index);
}

static void clear_state(Pane *pane)
{
	Reader *reader = pane->state;
	sheet_clear(&reader->sheet);
	g_clear_pointer(&reader->trail, g_array_unref);
	g_clear_pointer(&reader->store, store_unref);
	g_free(reader->map);
	g_free(reader->followed_spec);
	summary_free(reader->samples);
}

/* The sheet points into what is about to change. */
static void start_afresh(Pane *pane)
{
	sheet_clear(&reader_of(pane)->sheet);
	pane->rows = 0;
	pane_search(pane, NULL);
	pane_restart(pane);
}

static bool is_in_kernel(const char *text)
{
	g_autoptr(Spec) spec = spec_parse(text, NULL);
	return spec && is_kernel_kind(spec->kind);
}

static void show_function(Pane *pane, const char *spec)
{
	Reader *reader = reader_of(pane);
	g_autofree char *kept = g_strdup(spec);
	start_afresh(pane);
	g_clear_pointer(&pane->child, pane_free);
	trail_shorten(reader->trail, pane->console, 0);
	trail_extend(reader->trail, kept, NULL);
	g_clear_pointer(&reader->store, store_unref);
	reader->store = store_ref(pane->console->shown->store);
}

static void open_point(Pane *pane, const char *spec)
{
	if (is_in_kernel(spec))
		console_show(pane->console, &stacks_view);
	else
		show_function(pane, spec);
}

static const char *first_timed(const Snapshot *snapshot)
{
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		if (probe->inside)
			return probe->spec;
	}
	return NULL;
}

/* A line that was attached here becomes the selected point, and must not take the user off the trail. */
static void enter(Pane *pane)
{
	Reader *reader = reader_of(pane);
	const char *selected = pane->console->selected_spec;
	bool is_new = selected && g_strcmp0(selected, reader->followed_spec) != 0;
	g_free(reader->followed_spec);
	reader->followed_spec = g_strdup(selected);
	ARRAY_FOREACH (const Entry, entry, reader->sheet.entries)
		is_new &= g_strcmp0(entry->spec, selected) != 0;
	ARRAY_FOREACH (const Stop, stop, reader->trail)
		is_new &= g_strcmp0(stop->spec, selected) != 0;
	if (is_new && !is_in_kernel(selected) && (reader->trail->len > 0 || !first_timed(pane->console->shown)))
		show_function(pane, selected);
}

static bool row_matches(Pane *pane, size_t index)
{
	const Entry *entry = entry_at(pane, index);
	return filter_matches(pane->filter, entry->kind == ENTRY_CALL ? entry->call->callee : entry->text);
}

/* A callee of that very name, or else the match that takes longest, or else the first. */
static size_t best_match(Pane *pane)
{
	size_t best = 0;
	uint64_t best_score = 0;
	for (size_t row = 0; row < pane->rows; row++) {
		const Entry *entry = entry_at(pane, row);
		bool is_exact = entry->call && g_str_equal(entry->call->callee, filter_text(pane->filter));
		uint64_t score = ((uint64_t)is_exact << 63) + entry->spent.sum_ns + 1;
		if (score > best_score && row_matches(pane, row)) {
			best = row;
			best_score = score;
		}
	}
	return best;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Reader *reader = reader_of(pane);
	const Target *target = &pane->snapshot->target;
	sheet_clear(&reader->sheet);
	pane->rows = 0;
	if (reader->store != pane->snapshot->store)
		g_array_set_size(reader->trail, 0);
	if (reader->trail->len == 0 && first_timed(pane->snapshot))
		show_function(pane, first_timed(pane->snapshot));
	trail_follow(reader->trail, pane->console, pane->snapshot);

	Stop *stop = trail_end(reader->trail);
	if (!stop || !stop->level)
		return;
	if (!stop->text && stop->level->file)
		stop->text =
			source_text_read(stop->level->file, reader->map, pane->console->viewing ? 0 : target->pid);
	bool recent = pane->console->recent_only;
	summary_update(&reader->samples, pane, &sheet_samples,
	               &(GraphRequest){GRAPH_PROFILE, stop->level->spec, .recent_only = recent}, NULL);
	reader->sheet =
		sheet_make(stop, pane->snapshot, reader->samples, recent, !stop->lists_idle && !pane->filter);
	pane->rows = reader->sheet.entries->len;
	pane->default_row = pane->filter ? best_match(pane) : sheet_first_choice(&reader->sheet, stop);
	if (!pane->anchored && pane->list.height > 0) {
		size_t half = (size_t)pane->list.height / 2;
		pane->top = pane->default_row > half + half / 2 ? pane->default_row - half : 0;
	}
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Reader *reader = reader_of(pane);
	const Stop *end = trail_end(reader->trail);
	if (!end)
		return;

	g_autoptr(GString) chain = g_string_new(" ");
	ARRAY_FOREACH (const Stop, stop, reader->trail)
		g_string_append_printf(chain, "%.*s%s", (int)name_bare_length(stop->name), stop->name,
		                       stop == end ? " " : " → ");
	Pen part = pen_take(pen, MIN(text_width(chain->str), pen_room(pen) * 3 / 4));
	pen_write_tail(&part, STYLE_STRONG, chain->str);
	if (!end->level)
		return;

	g_autofree char *place = describe_place(end->level->file, 0, end->level->module);
	pen_format(pen, STYLE_PLACE, " %s ", place);
	if (end->probe && !end->level->is_live && !pane->console->viewing)
		pen_write(pen, STYLE_WARNING, " stopped ");
	if (end->probe && !end->level->parent && reader->trail->len > 1)
		pen_write(pen, STYLE_WARNING, " from all callers ");
	if (end->probe)
		draw_window(pane, pen);
}

static char *explain_empty(Pane *pane)
{
	const Stop *stop = trail_end(reader_of(pane)->trail);
	if (!stop)
		return g_strdup_printf("%s on a function in any view shows its source here.",
		                       key_for(pane->console, pane->view, "open"));
	if (spec_is_interpreted(stop->spec))
		return g_strdup("No stack passes through this function.");
	if (pane->console->viewing)
		return g_strdup_printf("The session does not say where the source of %s is.", stop->name);
	return g_strdup_printf(stop->answer ? "There is nothing to show of %s." : "Reading %s…", stop->name);
}

static void set_columns(Pane *pane, Table *table)
{
	sheet_set_columns(&reader_of(pane)->sheet, pane, table);
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	sheet_draw_row(&reader_of(pane)->sheet, pane, entry_at(pane, index), row);
}

static int details_height(Pane *pane, Area area)
{
	return sheet_details_height(&reader_of(pane)->sheet, trail_end(reader_of(pane)->trail), area);
}

static void draw_details(Pane *pane, Area area)
{
	sheet_draw_details(&reader_of(pane)->sheet, trail_end(reader_of(pane)->trail), pane, area);
}

static uint64_t row_key(Pane *pane, size_t index)
{
	const Entry *entry = entry_at(pane, index);
	return entry->kind == ENTRY_CALL   ? key_add_text(entry->call->address, entry->call->callee)
	       : entry->kind == ENTRY_IDLE ? UINT64_MAX
	                                   : entry->line;
}

static const char *row_spec(Pane *pane, size_t index)
{
	return entry_at(pane, index)->spec;
}

static const char *why_not_entered(const Pane *pane, const Call *call)
{
	if (!call)
		return "No call is made here.";
	if (!g_str_equal(call->callee, UNSEEN_CALLEE))
		return call->spec ? NULL : "The callee is not in a file that can be probed.";
	return reader_of(pane)->sheet.is_timed ? "This call has not been made yet, so where it goes is unknown."
	                                       : "Where an indirect call goes is seen once the calls are timed.";
}

static bool descend(Pane *pane)
{
	GArray *trail = reader_of(pane)->trail;
	const Call *call = entry_at(pane, pane->selected)->call;
	const char *obstacle = why_not_entered(pane, call);

	if (entry_at(pane, pane->selected)->kind == ENTRY_IDLE) {
		trail_end(trail)->lists_idle = true;
		pane_changed(pane);
		return true;
	}
	if (obstacle) {
		console_say(pane->console, NOTICE_INFO, "%s", obstacle);
		return true;
	}
	trail_end(trail)->selected = pane->selected;
	trail_end(trail)->top = pane->top;
	trail_extend(trail, call->spec, call);
	start_afresh(pane);
	return true;
}

static bool climb(Pane *pane)
{
	GArray *trail = reader_of(pane)->trail;
	if (pane->filter || trail->len < 2)
		return false;
	start_afresh(pane);
	trail_shorten(trail, pane->console, trail->len - 1);
	pane_update(pane);
	pane_select(pane, trail_end(trail)->selected);
	pane->top = trail_end(trail)->top;
	return true;
}

/* NULL unless the Source view has the focus and shows a function. */
static const Stop *shown_stop(Console *console)
{
	Pane *pane = console_active_pane(console);
	return pane->view == &source_view ? trail_end(reader_of(pane)->trail) : NULL;
}

COMMAND(run_inside)
{
	const Stop *stop = *argument ? NULL : shown_stop(console);
	const char *chosen = *argument     ? argument
	                     : !stop       ? pane_selected_id(console_active_pane(console))
	                     : stop->probe ? probe_id(stop->probe)
	                                   : stop->spec;
	if (!chosen)
		return probing_refuse_without_point(console, error);

	if (spec_is_interpreted(chosen))
		return refuse(error, ERROR_UNSUPPORTED, "A Python function's calls cannot be timed.");

	g_autofree char *spec = g_strdup(chosen);
	if (!*argument && probing_measures(console, spec) & MEASURE_INSIDE) {
		probing_detach_probe(console, spec, MEASURE_INSIDE);
		return true;
	}
	probing_change(console, spec, point_spec_of(console->latest, spec), MEASURE_INSIDE, 0);
	if (stop)
		console->focus->anchored = false;
	else if (!is_in_kernel(spec))
		show_function(console_show(console, &source_view), point_spec_of(console->latest, spec));
	return true;
}

COMMAND(run_blocked)
{
	const Stop *stop = shown_stop(console);
	if (!stop || !stop->probe)
		return refuse(error, ERROR_FAILED, "Time a function's calls first, with %s in the Source view.",
		              key_for(console, &source_view, "inside"));
	blocked_view_open(console->focus, stop->probe, stop->level->id);
	return true;
}

static bool is_worth_stopping_at(const Pane *pane, size_t row)
{
	const Entry *entry = entry_at(pane, row);
	return entry->call && !entry->is_repeated &&
	       (!reader_of(pane)->sheet.is_timed || entry->spent.count || entry->spent.unfinished);
}

COMMAND(run_call)
{
	enum {
		NEXT,
		PREVIOUS,
		SLOWEST
	};
	int choice = choose("next|previous|slowest", argument, error);
	Pane *pane = console->focus;
	if (choice < 0)
		return false;
	if (!shown_stop(console))
		return refuse(error, ERROR_FAILED, "Calls are listed in the Source view.");
	if (choice == SLOWEST) {
		trail_end(reader_of(pane)->trail)->line = 0;
		pane_restart(pane);
		return true;
	}
	for (size_t distance = 1; distance <= pane->rows; distance++) {
		size_t row = (pane->selected + (choice == PREVIOUS ? pane->rows - distance : distance)) % pane->rows;
		if (is_worth_stopping_at(pane, row)) {
			pane_select(pane, row);
			break;
		}
	}
	return true;
}

COMMAND(run_list)
{
	const char *chosen = *argument ? argument : pane_selected_spec(console_active_pane(console));
	if (!chosen)
		return refuse(error, ERROR_FAILED, "Select a function first, or name one.");
	if (spec_is_interpreted(chosen)) {
		g_autofree char *kept = g_strdup(chosen);
		show_function(console_show(console, &source_view), kept);
		return true;
	}
	g_autoptr(Spec) spec = spec_parse(chosen, error);
	if (spec && is_kernel_kind(spec->kind))
		return refuse(error, ERROR_UNSUPPORTED, "The kernel's source is not shown.");
	if (spec)
		show_function(console_show(console, &source_view), spec->point_text);
	return spec;
}

static bool set_map(Console *console, const char *value, GError **error)
{
	Pane *pane = console_pane(console, &source_view);
	Reader *reader = reader_of(pane);
	const char *map = g_str_equal(value, "none") ? "" : value;
	if (!source_map_check(map, error))
		return false;
	g_free(reader->map);
	reader->map = g_strdup(map);
	start_afresh(pane);
	ARRAY_FOREACH (Stop, stop, reader->trail)
		g_clear_pointer(&stop->text, source_text_free);
	return true;
}

static char *get_map(Console *console)
{
	const char *map = reader_of(console_pane(console, &source_view))->map;
	return g_strdup(map && *map ? map : "none");
}

const View source_view = {
	.name = "source",
	.title = "Source",
	.placement = PLACEMENT_SCREEN,
	.commands =
		(const Command[]){
			{"inside", "[SPEC]", "time every call that the function makes, or stop", run_inside,
             complete_point, COMMAND_TRACES},
			{"list", "[SPEC]", "show the source of the selected function, or of SPEC", run_list,
             complete_point, 0},
			{"blocked", NULL, "list the stacks where the function blocked", run_blocked, NULL, 0},
			{"call", "next|previous|slowest", "select another of the function's calls", run_call, NULL, 0},
			{0}},
	.settings = (const Setting[]){{"source-map", "FROM=TO,...",
                                   "where the sources of build folders are; or none", set_map, get_map},
                                  {0}},
	.bindings = "bind 7 view source\n"
				"bind i inside\n"
				"bind V list\n"
				"bind source b blocked\n"
				"bind source ] call next\n"
				"bind source [ call previous\n"
				"bind source o call slowest\n",
	.hints = (const Hint[]){{"inside", "time calls"},
                            {"open", "descend"},
                            {"back", "climb"},
                            {"toggle", "probe"},
                            {"blocked", "blocked"},
                            {"call next", "next call"},
                            {"call slowest", "slowest"},
                            {"events", "events"},
                            {"search", "search"},
                            {"window", "window"},
                            {0}},
	.state_size = sizeof(Reader),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.details_height = details_height,
	.draw_details = draw_details,
	.row_key = row_key,
	.row_spec = row_spec,
	.row_matches = row_matches,
	.open = descend,
	.back = climb,
	.enter = enter,
	.open_point = open_point,
};
