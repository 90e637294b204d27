/* The Values view: what can be named at a point, to pick the keys of its groups or its histogram's value. */
#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/spec/spec.h"
#include "tui/core/keymap.h"
#include "tui/core/offered.h"
#include "tui/views/parts.h"
#include "tui/views/probing.h"
#include "tui/views/views.h"

typedef struct {
	char *spec;
	char *name;
	bool for_groups;
	bool is_grouped;    /* so the last row takes the groups away */
	GPtrArray *parents; /* the expressions that were opened, from "" on */
	GPtrArray *marked;  /* texts */
	Offers *offers;
	Ticket awaited;    /* 0 once the offers are the engine's */
	GPtrArray *listed; /* Offer */
} Picker;

enum {
	MARK,
	VALUE,
	TYPE
};

static const Column COLUMNS[] = {
	[MARK] = {"", .width = 1},
	[VALUE] = {"value", .width = 16, .grow = 1, .limit = 40},
	[TYPE] = {"what it is", .width = 16, .grow = 2},
};

static const struct {
	const char *name;
	const char *meaning;
} BUILTINS[] = {
	{"errno", "the error that the call ended with"},
	{"pid", "the process"},
	{"tid", "the thread's number"},
	{"comm", "the name of the process or thread"},
	{"cpu", "the processor that it ran on"},
	{"uid", "the user"},
	{"ppid", "the parent process"},
	{"thread", "the thread, with its name"},
	{"cgroup", "the unit or container, or else the cgroup's path"},
	{"caller", "the function that called it"},
};

static void clear_state(Pane *pane)
{
	Picker *picker = pane->state;
	g_free(picker->spec);
	g_free(picker->name);
	g_clear_pointer(&picker->parents, g_ptr_array_unref);
	g_clear_pointer(&picker->marked, g_ptr_array_unref);
	g_clear_pointer(&picker->listed, g_ptr_array_unref);
	offers_unref(picker->offers);
	*picker = (Picker){0};
}

static const char *parent_of(const Picker *picker)
{
	return picker->parents->pdata[picker->parents->len - 1];
}

static void ask(Pane *pane)
{
	Picker *picker = pane->state;
	const char *parent = parent_of(picker);
	pane->rows = 0;
	picker->awaited = 0;
	offers_unref(picker->offers);
	picker->offers = offered_values(pane->console, picker->spec, parent, &picker->awaited)
	                     ?: *parent ? offers_new(picker->spec, parent)
	                                : offered_parameters(pane->console, picker->spec);
	pane_search(pane, NULL);
	pane_restart(pane);
}

void values_view_open(Console *console, const char *id, bool for_groups)
{
	const Probe *probe = find_probe(console->latest, id);
	const Point *point = find_point(console->latest, id);
	Picker picker = {g_strdup(point_spec_of(console->latest, id)),
	                 g_strdup(probe   ? probe->name
	                          : point ? point->name
	                                  : id),
	                 for_groups,
	                 for_groups && probe && probe->by,
	                 .parents = g_ptr_array_new_with_free_func(g_free),
	                 .marked = g_ptr_array_new_with_free_func(g_free),
	                 .listed = g_ptr_array_new()};
	g_ptr_array_add(picker.parents, g_strdup(""));
	Pane *pane = console_show(console, &values_view);
	clear_state(pane);
	*(Picker *)pane->state = picker;
	ask(pane);
}

static OfferFlags wanted_flag(const Picker *picker)
{
	return picker->for_groups ? OFFER_KEY : OFFER_NUMBER;
}

static void update(Pane *pane, G_GNUC_UNUSED const Snapshot *before)
{
	Picker *picker = pane->state;
	Offers *answer = pane->console->latest->offers;
	if (!picker->offers)
		return;
	if (picker->awaited && picker->awaited <= pane->console->latest->requests_done) {
		picker->awaited = 0;
		if (answer && g_str_equal(answer->spec, picker->spec) &&
		    g_str_equal(answer->parent, parent_of(picker))) {
			offers_unref(picker->offers);
			picker->offers = offers_ref(answer);
		}
	}
	/* The display may be frozen, and then no new snapshot would bring the answer. */
	pane->stale = picker->awaited && pane->console->frozen;
	g_ptr_array_set_size(picker->listed, 0);
	ARRAY_FOREACH (const Offer, offer, picker->offers->list) {
		if (offer->flags & (wanted_flag(picker) | OFFER_MEMBERS) && filter_matches(pane->filter, offer->text))
			g_ptr_array_add(picker->listed, (void *)offer);
	}
	pane->rows = picker->listed->len + (picker->is_grouped && !pane->filter && !*parent_of(picker));
}

/* NULL for the row that takes the groups away. */
static const Offer *offer_at(const Pane *pane, size_t index)
{
	const GPtrArray *listed = ((Picker *)pane->state)->listed;
	return index < listed->len ? listed->pdata[index] : NULL;
}

static char *join_marked(const Picker *picker)
{
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < picker->marked->len; i++)
		g_string_append_printf(text, "%s%s", i ? "," : "", (char *)picker->marked->pdata[i]);
	return g_string_free(text, false);
}

static void draw_caption(Pane *pane, Pen *pen)
{
	const Picker *picker = pane->state;
	if (!picker->offers)
		return;
	g_autofree char *marked = join_marked(picker);
	pen_write(pen, STYLE_DIM, picker->for_groups ? " group" : " a histogram at");
	draw_caption_name(pen, picker->name);
	if (picker->for_groups)
		pen_format(pen, STYLE_MATCH, "by %s ", *marked ? marked : "…");
	if (picker->awaited && pane->rows)
		pen_write(pen, STYLE_DIM, " looking for more… ");
}

static char *explain_empty(Pane *pane)
{
	if (!((Picker *)pane->state)->offers)
		return g_strdup_printf("%s lists the selected point's values here.",
		                       key_for(pane->console, &probes_view, "by"));
	if (((Picker *)pane->state)->awaited)
		return g_strdup("Looking for its values…");
	return pane->filter ? NULL : g_strdup("Nothing here can be read that would serve.");
}

static void set_columns(G_GNUC_UNUSED Pane *pane, Table *table)
{
	table_set(table, COLUMNS, G_N_ELEMENTS(COLUMNS));
}

static const char *describe(const Offer *offer)
{
	for (size_t i = 0; offer->flags & OFFER_BUILTIN && i < G_N_ELEMENTS(BUILTINS); i++)
		if (g_str_equal(offer->text, BUILTINS[i].name))
			return BUILTINS[i].meaning;
	return offer->type;
}

static void draw_row(Pane *pane, size_t index, TableRow *row)
{
	const Offer *offer = offer_at(pane, index);
	if (!offer) {
		row_write(row, VALUE, STYLE_KEY, "nothing");
		row_write(row, TYPE, STYLE_DIM, "takes the groups away");
		return;
	}
	bool is_builtin = offer->flags & OFFER_BUILTIN;
	if (g_ptr_array_find_with_equal_func(((Picker *)pane->state)->marked, offer->text, g_str_equal, NULL))
		row_write(row, MARK, STYLE_GOOD, "●");
	Pen value = row_pen(row, VALUE);
	filter_write(pane->filter, &value, is_builtin ? STYLE_TEXT : STYLE_STRONG, offer->text);
	if (offer->flags & OFFER_MEMBERS)
		pen_write(&value, STYLE_KEY, " ▸");
	row_write(row, TYPE, is_builtin ? STYLE_DIM : STYLE_PLACE, describe(offer));
}

static uint64_t row_key(Pane *pane, size_t index)
{
	return key_add_text(0, offer_at(pane, index) ? offer_at(pane, index)->text : NULL);
}

static bool move(Pane *pane, Motion motion)
{
	Picker *picker = pane->state;
	const Offer *offer = offer_at(pane, pane->selected);
	if (motion == MOTION_RIGHT && offer && offer->flags & OFFER_MEMBERS)
		g_ptr_array_add(picker->parents, g_strdup(offer->text));
	else if (motion == MOTION_LEFT && picker->parents->len > 1)
		g_ptr_array_set_size(picker->parents, (int)picker->parents->len - 1);
	else
		return false;
	ask(pane);
	return true;
}

static bool back(Pane *pane)
{
	return !pane->filter && ((Picker *)pane->state)->offers && move(pane, MOTION_LEFT);
}

static bool open_row(Pane *pane)
{
	const Picker *picker = pane->state;
	const Offer *offer = offer_at(pane, pane->selected);
	g_autofree char *marked = join_marked(picker);
	if (offer && !*marked && !(offer->flags & wanted_flag(picker)))
		return move(pane, MOTION_RIGHT);
	g_autofree char *line =
		offer ? g_strconcat(picker->for_groups ? "by " : "hist ", *marked ? marked : offer->text, NULL)
			  : g_strdup("ungroup");
	pane->console->focus = pane->console->last_view;
	probing_obey_when_settled(pane->console, line);
	return true;
}

COMMAND(run_pick)
{
	Pane *pane = console_active_pane(console);
	const Offer *offer = pane->view == &values_view && pane->rows ? offer_at(pane, pane->selected) : NULL;
	Picker *picker = pane->state;
	guint index;
	if (!offer || !picker->for_groups || !(offer->flags & OFFER_KEY))
		return refuse(error, ERROR_FAILED, "Only values to group by can be marked.");
	if (g_ptr_array_find_with_equal_func(picker->marked, offer->text, g_str_equal, &index))
		g_ptr_array_remove_index(picker->marked, index);
	else if (picker->marked->len == GROUP_KEYS_MAX)
		return refuse(error, ERROR_FAILED, "Hits can be grouped by at most %d values.", GROUP_KEYS_MAX);
	else
		g_ptr_array_add(picker->marked, g_strdup(offer->text));
	return true;
}

const View values_view = {
	.name = "values",
	.title = "Values",
	.timeless = true,
	.placement = PLACEMENT_DIALOGUE,
	.commands =
		(const Command[]){{"pick", NULL, "mark a value, to group by several", run_pick, NULL, COMMAND_TRACES},
                          {0}},
	.bindings = "bind values Space pick\n",
	.hints = (const Hint[]){{"open", "choose"},
                            {"pick", "mark"},
                            {"move right", "members"},
                            {"back", "back"},
                            {"search", "search"},
                            {0}},
	.state_size = sizeof(Picker),
	.clear_state = clear_state,
	.update = update,
	.draw_caption = draw_caption,
	.explain_empty = explain_empty,
	.set_columns = set_columns,
	.draw_row = draw_row,
	.row_key = row_key,
	.open = open_row,
	.back = back,
	.move = move,
};
