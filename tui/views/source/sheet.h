/* A function as the rows of the Source view: its lines, or else its calls, with their figures. */
#pragma once

#include "tui/views/source/trail.h"
#include "tui/views/summary.h"

typedef enum {
	ENTRY_SELF,
	ENTRY_LINE,
	ENTRY_CALL,
	ENTRY_IDLE, /* stands for the calls that have never run and are on no line that is shown */
} EntryKind;

typedef struct {
	EntryKind kind;
	uint32_t line;    /* 0 if it is on none of the function's */
	const char *text; /* a line's */
	bool has_code;
	bool is_context;  /* a line before or after the function */
	bool is_repeated; /* a call whose figures the line above it shows */
	const Call *call; /* on a line, the one that takes longest; or NULL */
	Spent spent;      /* without the probes' own time */
	bool is_rough;
	uint64_t samples;
	char *spec;         /* that Space attaches to; or NULL */
	const Probe *probe; /* on a line; or NULL */
} Entry;

typedef struct {
	GArray *entries; /* Entry */
	Spent whole;
	uint64_t samples; /* of the CPU, in the function and its callees */
	bool is_timed;
	bool has_text;
	bool has_line_probes;
	guint idle_calls; /* that are folded */
	int indent;       /* that every line has */
} Sheet;

/* Where in a function the CPU samples fell, for a request for the profile that has the function's spec. */
extern const SummaryKind sheet_samples;

/* The stop must have a level. The sheet points into that, into its text and into the snapshot. */
Sheet sheet_make(const Stop *stop, const Snapshot *snapshot, const Summary *samples, bool recent,
                 bool folds_idle);
void sheet_clear(Sheet *sheet);

/* The row of the call that takes longest or, failing that, of the stop's line or the function's first. In an
 * interpreted function it is the line with most samples. */
size_t sheet_first_choice(const Sheet *sheet, const Stop *stop);

void sheet_set_columns(const Sheet *sheet, const Pane *pane, Table *table);
void sheet_draw_row(const Sheet *sheet, const Pane *pane, const Entry *entry, TableRow *row);
int sheet_details_height(const Sheet *sheet, const Stop *stop, Area area);
void sheet_draw_details(const Sheet *sheet, const Stop *stop, const Pane *pane, Area area);
