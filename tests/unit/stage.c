#include "tests/unit/stage.h"

#include "tui/core/errands.h"
#include "tui/core/sorting.h"
#include "tui/dispatch.h"
#include "tui/layout.h"
#include "tui/views/views.h"

#include <curses.h>
#include <locale.h>

#define INTERVAL_NS 2000000000

Console *stage_console(int columns, int rows)
{
	static SCREEN *screen;
	if (!screen) {
		assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
		FILE *nowhere = fopen("/dev/null", "r+e");
		assert_non_null(screen = newterm("vt100", nowhere, nowhere));
	}
	resize_term(rows, columns);
	return keep(console_new(&(EngineSettings){.interval_ns = INTERVAL_NS}), (GDestroyNotify)console_free);
}

void stage_resize(Console *console, int columns, int rows)
{
	resize_term(rows, columns);
	console_changed(console);
}

static void press(Console *console, Key key)
{
	dispatch_input(console, &(Input){.kind = INPUT_KEY, .key = key});
	layout_draw(console);
}

void stage_press(Console *console, const char *keys)
{
	while (*keys) {
		if (*keys == '\'') {
			for (keys++; *keys != '\''; keys = g_utf8_next_char(keys))
				press(console, g_utf8_get_char(keys));
			keys += 1 + (keys[1] == ' ');
			continue;
		}
		g_autofree char *name = take_word(&keys);
		Key key;
		assert_true(key_parse(name, &key, NULL));
		press(console, key);
	}
}

static void append_line(GString *text, int y, int x, int width)
{
	wchar_t line[1024];
	mvinnwstr(y, x, line, width);
	g_autofree char *bytes = g_ucs4_to_utf8((gunichar *)line, -1, NULL, NULL, NULL);
	g_string_append(text, g_strchomp(bytes));
}

const char *stage_screen(Console *console)
{
	do {
		errands_wait(console->view_errands);
		layout_draw(console);
	} while (console_is_busy(console) || errands_progress(console->view_errands));
	GString *text = g_string_new(NULL);
	for (int y = 0; y < LINES; y++) {
		append_line(text, y, 0, COLS);
		g_string_append_c(text, '\n');
	}
	return keep(g_string_free(text, false), g_free);
}

const char *stage_selected_row(Console *console)
{
	stage_screen(console);
	const Pane *pane = console_active_pane(console);
	GString *text = g_string_new(NULL);
	append_line(text, pane->list.y + (int)(pane_position_of(pane, pane->selected) - pane->top), pane->list.x,
	            pane->list.width);
	return keep(g_string_free(text, false), g_free);
}

void stage_click(Console *console, const char *text_on_screen)
{
	const char *screen = stage_screen(console);
	assert_contains(screen, text_on_screen);
	Input click = {.kind = INPUT_CLICK};
	for (const char *at = screen; !g_str_has_prefix(at, text_on_screen); at = g_utf8_next_char(at)) {
		click.y += *at == '\n';
		click.x = *at == '\n' ? 0 : click.x + 1;
	}
	dispatch_input(console, &click);
}

Snapshot *stage_snapshot(void)
{
	g_autoptr(Store) store = store_new();
	Snapshot *snapshot = keep(snapshot_new(store), (GDestroyNotify)snapshot_unref);
	snapshot->target =
		(Target){TARGET_PROCESS, TARGET_RUNNING, "server", .pid = 4121, .processes = 1, .threads = 5};
	snapshot->interval_ns = snapshot->elapsed_ns = INTERVAL_NS;
	snapshot->probes = probe_array_new();
	snapshot->catalogue = g_ptr_array_new();
	return snapshot;
}

void stage_publish(Console *console, Snapshot *snapshot)
{
	probes_sort(snapshot->probes);
	for (size_t i = 0; i < count_probes(snapshot); i++)
		if (probe_at(snapshot, i)->stacks)
			stacks_sort(probe_at(snapshot, i)->stacks);
	console_receive(console, snapshot_ref(snapshot));
	layout_draw(console);
}

static const char *spec_of(Snapshot *snapshot, const char *module, const char *name)
{
	g_autofree char *spec = g_strconcat(module, ":", name, NULL);
	return store_text(snapshot->store, spec);
}

PointList *stage_module(Snapshot *snapshot, const char *module, const char *const *names)
{
	size_t count = g_strv_length((char **)names);
	Point *points = keep(g_new0(Point, count + 1), g_free);
	for (size_t i = 0; i < count; i++)
		points[i] = (Point){.name = names[i], .spec = spec_of(snapshot, module, names[i]), .module = module};
	PointList *list = keep(g_new0(PointList, 1), g_free);
	*list = (PointList){.module = module, .points = points, .count = count};
	g_ptr_array_add(snapshot->catalogue, list);
	return list;
}

Probe *stage_probe(Snapshot *snapshot, const char *name)
{
	Probe probe = {.name = store_text(snapshot->store, name),
	               .spec = spec_of(snapshot, "server", name),
	               .module = "server",
	               .measures = MEASURE_COUNT | MEASURE_STACKS,
	               .state = PROBE_ATTACHED};
	g_array_append_val(snapshot->probes, probe);
	return &g_array_index(snapshot->probes, Probe, snapshot->probes->len - 1);
}

const Path *stage_path(Snapshot *snapshot, const char *frames)
{
	g_auto(GStrv) names = g_strsplit(frames, "<", -1);
	g_autoptr(GPtrArray) stored = g_ptr_array_new();
	Path path = {0};
	for (char **name = names; *name; name++) {
		if (g_str_equal(*name, "?")) {
			path.incomplete = "no call-frame information";
			break;
		}
		const char *line = text_match(*name, ":(\\d+)$");
		const char *function = text_match(*name, "^(.*?)~?(?::\\d+)?$");
		Frame frame = {function,
		               "server",
		               line ? "src/server.c" : NULL,
		               spec_of(snapshot, "server", function),
		               line ? (uint32_t)g_ascii_strtoull(line, NULL, 10) : 0,
		               .inlined = strchr(*name, '~')};
		g_ptr_array_add(stored, (void *)store_frame(snapshot->store, &frame));
	}
	path.depth = stored->len;
	path.frames = (const Frame *const *)stored->pdata;
	return store_path(snapshot->store, &path);
}

void stage_stack(Snapshot *snapshot, Probe *probe, const char *frames, uint64_t count, int64_t recent)
{
	if (!probe->stacks)
		probe->stacks = g_array_new(false, false, sizeof(Stack));
	g_array_append_vals(probe->stacks, &(Stack){stage_path(snapshot, frames), count, .recent_count = recent},
	                    1);
	probe->hits += count;
	probe->recent_hits += recent;
}
