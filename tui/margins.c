#include "tui/margins.h"

#include "engine/results/threads.h"
#include "engine/system/arrays.h"
#include "tui/core/errands.h"
#include "tui/core/keymap.h"
#include "tui/next_step.h"
#include "tui/views/parts.h"
#include "tui/views/views.h"

#include <inttypes.h>

#define HINTS_MAX 32
#define HINT_GAP 2
/* Beside the target's CPU, these two leave its name and pid their room. */
#define ROOM_FOR_INTERVAL 60
#define ROOM_FOR_BLOCKED 64

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static char *describe_target(const Target *target)
{
	if (target->state == TARGET_OPENING)
		return g_strdup("");
	if (target->state == TARGET_FAILED)
		return g_strdup("(no target)");
	if (target->state == TARGET_HELD)
		return g_strdup("(not started)");
	if (target->state == TARGET_ENDED && target->signal)
		return g_strdup_printf("(killed by SIG%s)", sigabbrev_np(target->signal) ?: "NAL");
	if (target->state == TARGET_ENDED)
		return target->exit_code < 0 ? g_strdup("(ended)")
		                             : g_strdup_printf("(exited with %d)", target->exit_code);
	if (target->kind == TARGET_KERNEL)
		return g_strdup("(all processes)");
	if (target->kind == TARGET_BINARY)
		return g_strdup("(in any process)");
	if (target->kind == TARGET_CGROUP)
		return g_strdup_printf("(cgroup, %u process%s)", target->processes,
		                       target->processes == 1 ? "" : "es");
	if (target->processes > 1)
		return g_strdup_printf("(pid %u, %u processes)", target->pid, target->processes);
	return g_strdup_printf("(pid %u, %u thread%s)", target->pid, target->threads, plural(target->threads));
}

static void draw_total(Pen *pen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void draw_total(Pen *pen, Style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (text_width(text) + 2 > pen_room(pen))
		return;
	pen_write_right(pen, style, text);
	pen->end -= pen->end > 100 ? 3 : 2;
}

static void draw_load(const Snapshot *snapshot, Pen *pen)
{
	Load load = threads_load(snapshot, !snapshot->finished);
	if (!load.is_known || (!snapshot->profiles[PROFILE_THREADS].on && !snapshot->finished))
		return;
	if (pen_room(pen) > ROOM_FOR_BLOCKED)
		draw_total(pen, STYLE_NUMBER, "blocked %.0f%%", load.blocked * 100);
	draw_total(pen, STYLE_STRONG, "cpu %.0f%%", load.cpu * 100);
}

/* From the right, most important first. */
static void draw_totals(const Console *console, Pen *pen)
{
	const Snapshot *snapshot = console->whole;
	const Losses *lost = &snapshot->lost;
	uint64_t losses =
		lost->hits + lost->stacks + lost->events + lost->calls + lost->allocations + lost->samples;
	size_t attached = 0;
	size_t paused = 0;
	size_t sliced = 0;
	bool profiling = false;
	double cost = 0;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes) {
		attached += probe->state == PROBE_ATTACHED;
		paused += probe->state == PROBE_PAUSED;
		sliced += probe->state == PROBE_ATTACHED && probe_is_estimated(probe, true);
		cost += probe->cost;
	}
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++) {
		profiling |= snapshot->profiles[kind].on;
		paused += snapshot->profiles[kind].paused;
		cost += snapshot->profiles[kind].cost;
	}

	draw_total(pen, losses ? STYLE_WARNING : STYLE_DIM, "lost %s", units_count(losses).text);
	if (snapshot->is_basic)
		draw_total(pen, STYLE_MATCH, "basic tier");
	if (console->viewing) {
		draw_total(pen, STYLE_MATCH, "saved results of %s", units_duration(snapshot->elapsed_ns).text);
		if (console->baseline)
			draw_total(pen, STYLE_MATCH, "comparing");
		draw_load(snapshot, pen);
		return;
	}
	if (attached || profiling || cost > 0)
		draw_total(pen, cost_style(cost), "cost %s", units_percent(cost).text);
	if (console->frozen)
		draw_total(pen, STYLE_WARNING, "frozen");
	else if (snapshot->finished)
		draw_total(pen, STYLE_WARNING, "finished");
	else if (console->baseline)
		draw_total(pen, STYLE_MATCH, "comparing");
	else if (pen_room(pen) > ROOM_FOR_INTERVAL ||
	         !(snapshot->profiles[PROFILE_THREADS].on || snapshot->is_basic))
		draw_total(pen, STYLE_DIM, "every %g s", (double)console->settings.interval_ns / 1e9);
	if (sliced)
		draw_total(pen, STYLE_WARNING, "%zu sliced", sliced);
	if (paused)
		draw_total(pen, STYLE_WARNING, "%zu paused", paused);
	for (ProfileKind kind = PROFILE_KINDS; kind-- > 0;)
		if (snapshot->profiles[kind].on && !snapshot->profiles[kind].automatic)
			draw_total(pen, STYLE_GOOD, "%s", graph_names[kind]);
	if (attached || !profiling)
		draw_total(pen, attached ? STYLE_GOOD : STYLE_DIM, "%zu attached", attached);
	draw_load(snapshot, pen);
}

/* It changes what every figure means, so it comes before all else. */
static void draw_narrowing(const Console *console, Pen *pen)
{
	const char *threads = console->whole->narrowed_to;
	if (!threads)
		return;
	pen_format(pen, STYLE_MATCH, "only %s", threads);
	if (!console->viewing)
		pen_format(pen, STYLE_KEY, " (%s: all)", key_for(console, NULL, "widen"));
	pen_skip(pen, 2);
}

void margins_draw_header(const Console *console, Area *area)
{
	const Target *target = &console->whole->target;
	Pen pen = area_take_line(area);
	pen.backdrop = STYLE_HEADER;
	pen_fill(&pen, STYLE_TEXT, " ");
	pen.end--;
	pen_write(&pen, STYLE_KEY, " probetop  ");
	draw_narrowing(console, &pen);
	draw_totals(console, &pen);

	g_autofree char *state = console->viewing ? g_strdup("") : describe_target(target);
	Pen name = pen_take(&pen, MIN(text_width(target->name), MAX(pen_room(&pen) - text_width(state) - 1, 12)));
	pen_write(&name, STYLE_STRONG, target->name);
	pen_skip(&pen, target->name ? 1 : 0);
	/* The pid matters more than the count after it. */
	char *comma = strchr(state, ',');
	if (comma && text_width(state) > pen_room(&pen))
		memcpy(comma, ")", sizeof ")");
	pen_write(&pen, target->state == TARGET_RUNNING ? STYLE_DIM : STYLE_WARNING, state);

	const char *obstacle = console->latest->obstacle;
	Area banner = {area->x + 1, area->y, area->width - 2, 0};
	banner.height = MIN(wrapped_height(obstacle, banner.width), area->height / 5);
	area->y += banner.height;
	area->height -= banner.height;
	area_write(&banner, STYLE_WARNING, obstacle);
}

static void remark(GString *remarks, uint64_t count, const char *what)
{
	if (count)
		g_string_append_printf(remarks, "%s%s %s", remarks->len ? ", " : "", units_count(count).text, what);
}

void margins_draw_remarks(const Console *console, Pen border)
{
	const Snapshot *snapshot = console->whole;
	const Target *target = &snapshot->target;
	g_autofree char *attaching = console->engine ? engine_describe_attaching(console->engine) : NULL;
	g_autofree char *detaching = console->engine ? engine_describe_detaching(console->engine) : NULL;
	const char *work = errands_progress(console->file_errands) ?: console->latest->progress ?: errands_progress(console->view_errands) ?: detaching;
	if (attaching) {
		g_autofree char *progress = g_strdup_printf(" %s (Esc cancels) ", attaching);
		pen_write_right(&border, STYLE_MATCH, progress);
	} else if (work) {
		g_autofree char *progress =
			g_strdup_printf(" %s… %s", work, g_str_has_prefix(work, "downloading") ? "(:cancel) " : "");
		pen_write_right(&border, STYLE_MATCH, progress);
	} else if (target->state == TARGET_HELD && !console->viewing) {
		g_autofree char *advice = g_strdup_printf(" %s starts the command ", key_for(console, NULL, "run"));
		pen_write_right(&border, STYLE_MATCH, advice);
	}
	g_autoptr(GString) remarks = g_string_new(NULL);
	remark(remarks, snapshot->lost.hits, "hits lost");
	remark(remarks, snapshot->lost.stacks, "stacks lost");
	remark(remarks, snapshot->lost.calls, "calls lost");
	remark(remarks, snapshot->lost.events, "events lost");
	remark(remarks, snapshot->lost.allocations, "allocations lost");
	remark(remarks, snapshot->lost.samples, "samples lost");
	remark(remarks, target->missed_children,
	       target->missed_children == 1 ? "child missed" : "children missed");
	if (target->unobserved_ns)
		g_string_append_printf(remarks, "%snew children unobserved for %s", remarks->len ? ", " : "",
		                       units_duration(target->unobserved_ns).text);
	if (remarks->len)
		pen_format(&border, STYLE_WARNING, " %s ", remarks->str);
}

typedef struct {
	Hint hint;
	const char *key;
	int x, end;
} PlacedHint;

static int hint_width(const Console *console, const View *view, const Hint *hint)
{
	g_autofree char *key = keymap_key_for(console->keymap, view, hint->command);
	return key ? text_width(key) + 1 + text_width(hint->label) + HINT_GAP : 0;
}

static bool is_placed(const PlacedHint *placed, size_t count, const Hint *hint)
{
	for (size_t i = 0; i < count; i++)
		if (g_str_equal(placed[i].hint.command, hint->command))
			return true;
	return false;
}

/* The next steps and the view's own hints, as many as leave room for those that are always there. Returns how
 * many in all. */
static size_t place_hints(const Console *console, int width, PlacedHint *placed)
{
	static const Hint always[] = {{"prompt", "command"}, {"help", "help"}, {"quit", "quit"}, {0}};
	static const Hint in_range[] = {{"compare before", "vs before"},
	                                {"history back", "back"},
	                                {"history forward", "next"},
	                                {"history widen", "wider"},
	                                {"history narrow", "narrower"},
	                                {"compare range", "baseline"},
	                                {0}};
	const View *view = pane_innermost(console->focus)->view;
	int reserved = 0;
	for (const Hint *hint = always; hint->command; hint++)
		reserved += hint_width(console, view, hint);

	size_t count = 0;
	int x = 1;
	Hint steps[NEXT_STEPS_MAX + 1];
	next_steps_list(console, steps);
	const Hint *lists[] = {pane_innermost(console->focus)->snapshot->is_range ? in_range : steps, view->hints,
	                       always};
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		reserved = lists[i] == always ? 0 : reserved;
		for (const Hint *hint = lists[i]; hint && hint->command && count < HINTS_MAX; hint++) {
			int end = x + hint_width(console, view, hint);
			const char *argument;
			bool useless = console->viewing &&
			               (command_find(console, hint->command, &argument, NULL)->flags & COMMAND_TRACES);
			if (end == x || useless || is_placed(placed, count, hint) || end + reserved - HINT_GAP >= width)
				continue;
			placed[count++] = (PlacedHint){*hint, key_for(console, view, hint->command), x, end};
			x = end;
		}
	}
	return count;
}

const char *margins_command_at(const Console *console, int width, int x)
{
	PlacedHint placed[HINTS_MAX];
	for (size_t i = place_hints(console, width, placed); i-- > 0;)
		if (x >= placed[i].x && x < placed[i].end - HINT_GAP)
			return placed[i].hint.command;
	return NULL;
}

static void draw_hints(const Console *console, Area area)
{
	PlacedHint placed[HINTS_MAX];
	size_t count = place_hints(console, area.width, placed);
	for (size_t i = 0; i < count; i++) {
		Pen pen = {.x = placed[i].x, .y = area.y + area.height - 1, .end = area.width};
		pen_write(&pen, STYLE_KEY, placed[i].key);
		pen_format(&pen, STYLE_DIM, " %s", placed[i].hint.label);
	}
}

static void draw_sentence(Area area, Style style, const char *text)
{
	int height = MIN(wrapped_height(text, area.width - 2), area.height - 1);
	Area lines = {area.x, area.y + area.height - height, area.width, height};
	if (height > 1)
		pen_fill(&(Pen){.x = area.x, .y = lines.y - 1, .end = area.x + area.width}, STYLE_BORDER, "─");
	for (Area blank = lines; blank.height > 0;) {
		Pen pen = area_take_line(&blank);
		pen_fill(&pen, STYLE_TEXT, " ");
	}
	lines.x++;
	lines.width -= 2;
	area_write(&lines, style, text);
}

/* The gravest, oldest first, since later ones often follow from the first. */
static void draw_unread(const Console *console, Area area)
{
	const Message *end = &g_array_index(console->messages, Message, console->messages->len);
	NoticeLevel gravest = NOTICE_INFO;
	for (const Message *message = end - console->unread; message < end; message++)
		gravest = MAX(gravest, message->level);
	g_autoptr(GString) text = g_string_new(NULL);
	guint left = console->unread;
	for (const Message *message = end - console->unread; message < end; message++) {
		if (message->level < gravest || wrapped_height(text->str, area.width) > area.height / 6)
			continue;
		g_string_append_printf(text, "%s%s", text->len ? "\n" : "", message->text);
		left--;
	}
	if (left)
		g_string_append_printf(text, " (%s shows %u more)", key_for(console, NULL, "view messages"), left);
	draw_sentence(area, notice_style(gravest), text->str);
}

void margins_draw_footer(const Console *console, Area area)
{
	if (console->question.text) {
		g_autofree char *text = g_strconcat(console->question.text, "  (y/n)", NULL);
		draw_sentence(area, STYLE_MATCH, text);
	} else if (console->unread) {
		draw_unread(console, area);
	} else {
		draw_hints(console, area);
	}
}
