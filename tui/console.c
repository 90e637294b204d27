#include "tui/console.h"

#include "engine/system/loop.h"
#include "tui/commands/prompt.h"
#include "tui/dispatch.h"
#include "tui/layout.h"
#include "tui/lifecycle.h"
#include "tui/screen/terminal.h"
#include "tui/screen/theme.h"
#include "tui/views/views.h"
#include "tui/wiring.h"

#include <curses.h>
#include <signal.h>

/* Keys that arrive together are answered with one screen, but a flood of them cannot hold it back. */
#define INPUTS_PER_SCREEN 256

typedef enum {
	KEYBOARD,
	SIGNALS,
	STRAY_OUTPUT,
	ENGINE,
	SOURCES,
} Source;

typedef struct {
	Console *console;
	GPollFD sources[SOURCES];
	gint64 finish_us; /* 0 if there is no time limit */
	bool mouse_on;
	bool input_left;
} Loop;

static void take_signals(Console *console)
{
	for (int number; (number = terminal_take_signal());) {
		if (number == SIGTSTP) {
			terminal_suspend();
		} else if (number == SIGWINCH || number == SIGCONT) {
			terminal_follow_size();
			console_changed(console);
		} else {
			console->quitting = true;
		}
	}
}

static void take_input(Loop *loop)
{
	Console *console = loop->console;
	Input input;
	int count = 0;
	for (; count < INPUTS_PER_SCREEN && !console->quitting; count++) {
		if (!input_read(&input, prompt_kind(console->prompt) == PROMPT_COMMAND))
			break;
		dispatch_input(console, &input);
	}
	loop->input_left = count == INPUTS_PER_SCREEN;
}

static void take_stray_output(Console *console)
{
	g_autofree char *text = terminal_take_stray_output();
	if (text && *g_strstrip(text))
		console_say(console, NOTICE_WARNING, "%s", text);
}

static void take_time(Loop *loop)
{
	Console *console = loop->console;
	gint64 now = g_get_monotonic_time();
	if (console->unread_expires_us && now >= console->unread_expires_us) {
		console->unread = 0;
		console->unread_expires_us = 0;
	}
	if (loop->finish_us && now >= loop->finish_us) {
		loop->finish_us = 0;
		engine_finish(console->engine);
	}
}

static int wait_limit_ms(const Loop *loop)
{
	if (loop->input_left || console_is_busy(loop->console))
		return 0;
	gint64 next = MIN(loop->console->unread_expires_us ?: G_MAXINT64, loop->finish_us ?: G_MAXINT64);
	return next == G_MAXINT64 ? -1 : (int)CLAMP((next - g_get_monotonic_time()) / 1000 + 1, 0, G_MAXINT);
}

static void wake(G_GNUC_UNUSED void *data)
{
}

/* Errands that have finished report back from in here. */
static void wait_for_news(Loop *loop)
{
	GMainContext *context = loop->console->context;
	int limit_ms = wait_limit_ms(loop);
	GSource *timer = limit_ms < 0 ? NULL : loop_every(context, limit_ms * NS_PER_MS, wake, NULL);
	for (Source source = 0; source < SOURCES; source++)
		loop->sources[source].revents = 0;
	g_main_context_iteration(context, true);
	loop_cancel(&timer);
}

static void turn(Loop *loop)
{
	Console *console = loop->console;
	if (loop->mouse_on != console->mouse)
		terminal_use_mouse(loop->mouse_on = console->mouse);
	layout_draw(console);
	refresh();

	wait_for_news(loop);
	take_signals(console);
	if (loop->sources[ENGINE].revents)
		console_receive(console, engine_take_snapshot(console->engine));
	if (loop->sources[KEYBOARD].revents & (G_IO_HUP | G_IO_ERR | G_IO_NVAL))
		console->quitting = true;
	else if (loop->sources[KEYBOARD].revents || loop->input_left)
		take_input(loop);
	if (loop->sources[STRAY_OUTPUT].revents)
		take_stray_output(console);
	take_time(loop);
}

static void run_loop(Loop *loop)
{
	Console *console = loop->console;
	const int fds[SOURCES] = {[KEYBOARD] = terminal_input_fd(),
	                          [SIGNALS] = terminal_signal_fd(),
	                          [STRAY_OUTPUT] = terminal_stray_fd(),
	                          [ENGINE] = console->engine ? engine_fd(console->engine) : -1};
	for (Source source = 0; source < SOURCES; source++) {
		loop->sources[source] = (GPollFD){fds[source], .events = G_IO_IN};
		g_main_context_add_poll(console->context, &loop->sources[source], G_PRIORITY_DEFAULT);
	}
	while (!console->quitting)
		turn(loop);
	for (Source source = 0; source < SOURCES; source++)
		g_main_context_remove_poll(console->context, &loop->sources[source]);
}

int console_run(const Options *options)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Console) console = console_new(&options->settings);
	if (!terminal_open(&error)) {
		return status_of_error(error);
	}
	theme_start();

	Loop loop = {.console = console};
	lifecycle_begin(console, options);
	if (options->duration_ns && console->engine)
		loop.finish_us = g_get_monotonic_time() + (gint64)(options->duration_ns / 1000);
	run_loop(&loop);

	terminal_close();
	return lifecycle_end(console, options);
}
