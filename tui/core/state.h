/* What the console's commands and views share: the engine, its snapshots, and the way to speak to the user.
 */
#pragma once

#include "engine/engine.h"

typedef struct Console Console;
typedef struct Pane Pane;

typedef struct {
	NoticeLevel level;
	gint64 time; /* seconds since 1970 */
	char *text;
} Message;

typedef struct {
	char *text; /* NULL while nothing is asked */
	void (*agreed)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} Question;

/* Something to do once the engine has done a request. */
typedef struct {
	Ticket ticket;
	void (*run)(Console *console, void *data);
	void *data;
	GDestroyNotify free_data;
} TicketCallback;

struct Console {
	Engine *engine;
	EngineSettings settings;
	Snapshot *latest;
	Snapshot *whole;    /* the latest, unless the display is frozen */
	Snapshot *shown;    /* the whole, or a range of it */
	Snapshot *baseline; /* what results are compared with; or NULL */

	TimeRange range;       /* that the user chose; empty for all of the time */
	bool range_is_loading; /* and so is not shown yet */

	bool viewing; /* saved results, so there is no engine */
	bool frozen;
	bool recent_only; /* figures cover the last interval */
	bool weighed;     /* stacks count by the value that their probe keeps a histogram of */
	bool folded;      /* paths leave out what is not the program's own, and recursion */
	bool zoomed;
	bool mouse;
	bool quitting;

	/* The point that the other panes follow; all NULL for all attached. */
	char *selected_spec;
	char *selected_id; /* of the probe on it, or the spec again if it has none */
	char *selected_name;
	uint64_t time_changes;      /* rises when the views turn to another stretch of time */
	uint64_t revision;          /* rises when something besides the snapshot changes what panes list */
	gint64 hidden_updated_us;   /* when the hidden panes were last updated */
	uint64_t hidden_started_ns; /* of the results that they then got */

	GPtrArray *panes; /* one for each view */
	Pane *focus;
	Pane *last_tile; /* where Esc leads from a whole-screen view */
	Pane *last_view; /* and from a dialogue */

	GArray *command_groups; /* CommandGroup, in the order of the help */
	GArray *setting_table;  /* Setting */
	struct Keymap *keymap;
	struct Prompt *prompt;
	struct Strip *strip;
	struct Probing *probing;
	struct Narrowing *narrowing;
	GMainContext *context; /* where errands report back */
	struct Errands *file_errands;
	struct Errands *view_errands; /* apart, so that a slow file cannot hold the views up */
	GQueue callbacks;

	GArray *messages; /* Message, oldest first */
	uint64_t messages_dropped;
	guint unread;             /* the newest so many are yet to be dismissed */
	gint64 unread_expires_us; /* 0 if only a key dismisses them */
	uint64_t last_notice;
	Question question;
};

/* Sets up what this module keeps. The panes, the tables and the other parts are the caller's to add. */
void console_init(Console *console, const EngineSettings *settings);
void console_clear(Console *console);

/* Runs the callbacks whose tickets the latest snapshot has done. */
void console_run_callbacks(Console *console);
void console_after(Console *console, TicketCallback callback);
/* Takes a reference of its own. NULL ends the comparison. */
void console_set_baseline(Console *console, Snapshot *baseline);
void console_freeze(Console *console, bool frozen);
/* Has every pane list its rows again. */
void console_changed(Console *console);
void console_select_point(Console *console, const char *id, const Point *point);

void console_say(Console *console, NoticeLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Asks yes or no. The text is taken over, and the data is freed after either answer. */
void console_ask(Console *console, Question question);
void console_answer(Console *console, bool yes);

/* By probe_id(), which for the first probe on a point is the point's spec. NULL if there is none. */
const Probe *find_probe(const Snapshot *snapshot, const char *id);
/* The spec of the point that a probe is on. A text that is no probe's id is taken for a spec already. */
const char *point_spec_of(const Snapshot *snapshot, const char *id);
/* In the catalogue, by its spec or its name; or NULL. */
const Point *find_point(const Snapshot *snapshot, const char *text);
/* Whether the catalogue may be about to gain some. */
bool is_reading_points(const Snapshot *snapshot);
size_t count_probes(const Snapshot *snapshot);
const Probe *probe_at(const Snapshot *snapshot, size_t index);
/* Attached, or about to be. */
bool probe_is_live(const Probe *probe);
bool is_kernel_kind(PointKind kind);
