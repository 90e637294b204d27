/*
 * A view is a table of operations, and a pane is a view on the screen. Panes do the scrolling, selecting and
 * searching, so a view only lists and draws rows. Every operation but `update` may be NULL.
 */
#pragma once

#include "engine/results/graph.h"
#include "tui/core/command.h"
#include "tui/core/state.h"
#include "tui/screen/filter.h"
#include "tui/screen/table.h"

typedef enum {
	MOTION_UP,
	MOTION_DOWN,
	MOTION_LEFT,
	MOTION_RIGHT,
	MOTION_PAGE_UP,
	MOTION_PAGE_DOWN,
	MOTION_FIRST,
	MOTION_LAST,
} Motion;

typedef enum {
	PLACEMENT_SCREEN,   /* has the screen to itself */
	PLACEMENT_TILE,     /* shares the opening screen */
	PLACEMENT_DIALOGUE, /* has the screen until Esc returns to whatever had it before */
	PLACEMENT_INSIDE,   /* only ever opened inside another pane */
} Placement;

/* What a view shows of a probe while one of its groups is selected. */
typedef enum {
	SHOWS_WHOLE_PROBE,
	SHOWS_GROUP_FIGURES,
	SHOWS_GROUP_EVENTS,
} GroupUse;

/* The footer shows the label beside the key that runs the command. */
typedef struct {
	const char *command;
	const char *label;
} Hint;

/* What a row is sorted by in one column: texts rise, and then numbers fall. */
typedef struct {
	double number;
	const char *text;
} SortKey;

typedef struct {
	bool chosen; /* otherwise the rows are in the view's own order */
	bool reversed;
	size_t column;
} Sort;

/* A bool in a pane's state that sessions keep. */
typedef struct {
	const char *name;
	size_t offset;
} ViewFlag;

typedef struct {
	const char *name; /* as commands spell it */
	const char *title;
	Placement placement;
	GroupUse group_use;
	bool timeless;     /* a range of the history makes no difference to it */
	bool sorts_itself; /* by pane->sort, since its rows are no flat list */
	bool follows;      /* the selection stays on the last row until the user moves it */

	const Command *commands; /* ends with one that has no name */
	const Setting *settings; /* likewise */
	const char *bindings;    /* `bind` lines */
	const Hint *hints;       /* most useful first; ends with one that has no command */

	size_t state_size;     /* of pane->state, which starts as zeros */
	const ViewFlag *flags; /* ends with one that has no name */
	void (*clear_state)(Pane *pane);

	/*
	 * Sets pane->rows from pane->snapshot and pane->filter. `before` is the former snapshot if nothing else
	 * has changed, so that rows can stay while the containers that they came from are the same; else NULL.
	 */
	void (*update)(Pane *pane, const Snapshot *before);
	/* For a tile that leaves the opening screen while it has nothing to show. */
	bool (*is_wanted)(const Console *console);
	/* What follows the title. */
	void (*draw_caption)(Pane *pane, Pen *pen);
	/* What to say while there are no rows. The caller frees it. */
	char *(*explain_empty)(Pane *pane);

	/* What stands above the rows. It takes its lines off the area. */
	void (*draw_heading)(Pane *pane, Area *area);
	void (*set_columns)(Pane *pane, Table *table);
	void (*draw_row)(Pane *pane, size_t index, TableRow *row);
	/* With this the table sorts by any column that has a title. A text must last until the next update. */
	SortKey (*sort_key)(Pane *pane, size_t index, size_t column);
	/* For a view that is no list: draws everything instead, as long as pane->rows is not 0. */
	void (*draw)(Pane *pane, Area area);

	/* The lines, out of the pane's, to set aside below the rows. */
	int (*details_height)(Pane *pane, Area area);
	void (*draw_details)(Pane *pane, Area area);

	/* The same for the same thing after every update, so that the selection stays on it. */
	uint64_t (*row_key)(Pane *pane, size_t index);
	/* The spec of the point that Space attaches to, or the id of a probe; NULL if the row is neither. */
	const char *(*row_spec)(Pane *pane, size_t index);
	/* For n and N, in a view that also lists rows that the filter does not match. */
	bool (*row_matches)(Pane *pane, size_t index);

	/* These return false to get what every pane does. */
	bool (*open)(Pane *pane);
	bool (*back)(Pane *pane);
	bool (*move)(Pane *pane, Motion motion);
	bool (*click)(Pane *pane, int x, int y);
	bool (*find_next)(Pane *pane, bool backwards);

	/* Says which graph it shows, for `export`. */
	void (*describe_graph)(Pane *pane, GraphRequest *graph);
	/* The view has been given the screen or the focus. */
	void (*enter)(Pane *pane);
	/* Shows the point that Enter was pressed on in any view; at most one view has this. */
	void (*open_point)(Pane *pane, const char *spec);
} View;

struct Pane {
	const View *view;
	Console *console;
	void *state;
	Snapshot *snapshot; /* the one that the rows came from, kept alive for them */
	Filter *filter;     /* NULL when nothing is searched for */
	bool has_been_updated;

	size_t rows;
	size_t selected;
	size_t default_row; /* selected until the user moves; `update` may set it */
	bool anchored;      /* the user chose the selected row, so the selection follows that */
	bool keeps_default; /* even when the rows are sorted, where the first is otherwise selected */
	gint64 moved_us;    /* when the user last moved the selection */
	Sort sort;
	uint32_t *order; /* each position's row, and then each row's position; NULL for the view's order */
	size_t ordered;
	size_t top; /* the position of the first row in sight */
	int shift;  /* columns scrolled to the right, for the view to honour if it cares to */

	Area frame; /* with the border; empty while the pane is not on the screen */
	Area list;  /* where the rows were last drawn */
	GPtrArray
		*row_cache; /* what draw_row() has worked out for all rows in sight; dropped once they are drawn */
	Pane *child;

	void *awaited; /* what is being made for it in the background; or NULL */
	GDestroyNotify release_awaited;

	bool stale;
	bool placed; /* `update` chose the selection itself */
	uint64_t revision;
};

Pane *pane_new(Console *console, const View *view);
void pane_free(Pane *pane);

/* Opens a view in a pane's place until Esc closes it. The parent owns the result. */
Pane *pane_push(Pane *parent, const View *view);
/* The pane itself, or the innermost one that is open in its place. */
Pane *pane_innermost(Pane *pane);

/* Has the rows listed again before they are next used. */
void pane_changed(Pane *pane);
/* The same, for rows that have nothing to do with the present ones: the selection starts afresh. */
void pane_restart(Pane *pane);
/* Brings the rows up to date. */
void pane_update(Pane *pane);
/* Draws the rows and the details in the area inside the border. */
void pane_draw(Pane *pane, Area area, bool focused);

void pane_select(Pane *pane, size_t row);
/* Whether the user has moved the selection in the last few seconds, so that rows should stay where they are.
 */
bool pane_is_in_use(const Pane *pane);
void pane_move(Pane *pane, Motion motion);
void pane_scroll(Pane *pane, int rows);
/* False if nothing matches. */
bool pane_find_next(Pane *pane, bool backwards);
/* NULL or an empty text ends the search. */
void pane_search(Pane *pane, const char *text);
/* What row_spec() gives for the selected row, and the spec of that point. */
const char *pane_selected_id(Pane *pane);
const char *pane_selected_spec(Pane *pane);
/* What its figures are compared with; or NULL. */
Snapshot *pane_baseline(const Pane *pane);
