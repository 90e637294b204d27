#include "tui/screen/terminal.h"

#include "symbols/elf/truncation.h"
#include "symbols/error.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_MARKS_ON "\033[?2004h"
#define PASTE_MARKS_OFF "\033[?2004l"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"
#define ESCAPE_DELAY_MS 25

static const int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, SIGXCPU};
static const int QUEUED_SIGNALS[] = {SIGWINCH, SIGCONT, SIGTSTP, SIGINT,  SIGTERM,
                                     SIGHUP,   SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

static struct {
	volatile sig_atomic_t taken;
	pid_t owner; /* a forked child must leave the terminal alone */
	FILE *keyboard;
	FILE *display;
	int keyboard_fd;
	int display_fd;
	int error_fd;
	SCREEN *screen;
	struct termios modes;
	GString *farewell; /* undoes what curses did, for when curses cannot be called */
	bool mouse;
	int signals[2];
	int stray[2];
	struct sigaction former[NSIG];
} terminal;

/* Sanitizers exit without a signal or exit handlers. */
extern void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak)); // NOLINT

static void put(int fd, const char *bytes, size_t length)
{
	G_GNUC_UNUSED ssize_t written = write(fd, bytes, length);
}

static void release_output(void)
{
	dup2(terminal.display_fd, STDOUT_FILENO);
	dup2(terminal.error_fd, STDERR_FILENO);
	char bytes[1024];
	for (ssize_t length; (length = read(terminal.stray[0], bytes, sizeof bytes)) > 0;)
		put(STDERR_FILENO, bytes, length);
}

/* Safe in a signal handler. */
static void rescue(void)
{
	if (!terminal.taken || getpid() != terminal.owner)
		return;
	terminal.taken = false;
	put(terminal.display_fd, terminal.farewell->str, terminal.farewell->len);
	tcsetattr(terminal.keyboard_fd, TCSANOW, &terminal.modes);
	release_output();
}

static void on_fatal_signal(int number)
{
	rescue();
	sigaction(number, &terminal.former[number], NULL);
	/* That handler may pass the signal back to this one. */
	terminal.former[number] = (struct sigaction){.sa_handler = SIG_DFL};
	raise(number);
}

static void on_queued_signal(int number)
{
	if (getpid() != terminal.owner) {
		sigaction(number, &terminal.former[number], NULL);
		raise(number);
		return;
	}
	int saved = errno;
	put(terminal.signals[1], &(char){(char)number}, 1);
	errno = saved;
}

static void catch_signals(void)
{
	static char overflow_stack[1 << 16];
	stack_t present;
	if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){.ss_sp = overflow_stack, .ss_size = sizeof overflow_stack}, NULL);
	struct sigaction fatal = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
	for (size_t i = 0; i < G_N_ELEMENTS(FATAL_SIGNALS); i++)
		sigaction(FATAL_SIGNALS[i], &fatal, &terminal.former[FATAL_SIGNALS[i]]);
	truncation_guard();
	struct sigaction queued = {.sa_handler = on_queued_signal, .sa_flags = SA_RESTART};
	for (size_t i = 0; i < G_N_ELEMENTS(QUEUED_SIGNALS); i++)
		sigaction(QUEUED_SIGNALS[i], &queued, &terminal.former[QUEUED_SIGNALS[i]]);
	atexit(rescue);
	if (__sanitizer_set_death_callback)
		__sanitizer_set_death_callback(rescue);
}

static void release_signals(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(FATAL_SIGNALS); i++)
		sigaction(FATAL_SIGNALS[i], &terminal.former[FATAL_SIGNALS[i]], NULL);
	truncation_guard();
	for (size_t i = 0; i < G_N_ELEMENTS(QUEUED_SIGNALS); i++)
		sigaction(QUEUED_SIGNALS[i], &terminal.former[QUEUED_SIGNALS[i]], NULL);
	/* A closing terminal sends several hang-ups, and the session has yet to be saved. */
	signal(SIGHUP, SIG_IGN);
}

static GString *compose_farewell(void)
{
	GString *farewell = g_string_new(PASTE_MARKS_OFF MOUSE_OFF);
	static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);
		if (sequence)
			g_string_append_len(farewell, sequence, (gssize)strcspn(sequence, "$"));
	}
	return farewell;
}

static bool open_streams(GError **error)
{
	terminal.keyboard_fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
	                                            : open("/dev/tty", O_RDONLY | O_CLOEXEC);
	if (terminal.keyboard_fd < 0 || tcgetattr(terminal.keyboard_fd, &terminal.modes) != 0)
		return refuse(error, ERROR_FAILED, "There is no terminal to read keys from; use --batch.");
	terminal.display_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	terminal.error_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
	terminal.keyboard = fdopen(terminal.keyboard_fd, "r");
	terminal.display = fdopen(terminal.display_fd, "w");
	if (!terminal.keyboard || !terminal.display || pipe2(terminal.signals, O_CLOEXEC | O_NONBLOCK) != 0 ||
	    pipe2(terminal.stray, O_CLOEXEC | O_NONBLOCK) != 0)
		return refuse(error, ERROR_FAILED, "Cannot open the terminal: %s.", g_strerror(errno));
	return true;
}

static bool start_curses(GError **error)
{
	/* The kernel knows the size; LINES and COLUMNS in the environment may be stale. */
	use_env(false);
	use_tioctl(true);
	terminal.screen = newterm(NULL, terminal.display, terminal.keyboard);
	if (!terminal.screen || !tigetstr("cup")) {
		if (terminal.screen)
			endwin();
		g_autofree char *type = g_strescape(g_getenv("TERM") ?: "", NULL);
		return refuse(error, ERROR_FAILED,
		              "The terminal type \"%s\" cannot show the console; set TERM=xterm, or use --batch.",
		              type);
	}
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	/* Curses knows only the one kind of mouse report that terminfo names, which often ends at column 223. */
	keyok(KEY_MOUSE, false);
	curs_set(0);
	return true;
}

static void ask_for_reports(bool wanted)
{
	fputs(wanted ? PASTE_MARKS_ON : PASTE_MARKS_OFF, terminal.display);
	if (tigetstr("kmous"))
		fputs(wanted && terminal.mouse ? MOUSE_ON : MOUSE_OFF, terminal.display);
	fflush(terminal.display);
}

bool terminal_open(GError **error)
{
	terminal.owner = getpid();
	if (!open_streams(error))
		return false;
	catch_signals();
	if (!start_curses(error)) {
		release_signals();
		return false;
	}
	terminal.farewell = compose_farewell();
	terminal.taken = true;
	dup2(terminal.stray[1], STDOUT_FILENO);
	dup2(terminal.stray[1], STDERR_FILENO);
	ask_for_reports(true);
	return true;
}

static void leave_curses(void)
{
	ask_for_reports(false);
	endwin();
}

void terminal_close(void)
{
	leave_curses();
	terminal.taken = false;
	release_output();
	release_signals();
	delscreen(terminal.screen);
	fclose(terminal.keyboard);
	fclose(terminal.display);
	g_string_free(terminal.farewell, true);
}

void terminal_suspend(void)
{
	leave_curses();
	struct sigaction ours;
	sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
	/* The whole job, or a shell that waits for sudo would never get the terminal back. */
	kill(0, SIGTSTP);
	sigaction(SIGTSTP, &ours, NULL);
	terminal_follow_size();
}

void terminal_follow_size(void)
{
	struct winsize size;
	if (ioctl(terminal.display_fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	/* After a stop from outside, the shell has put its own modes back. */
	reset_prog_mode();
	ask_for_reports(true);
	clearok(curscr, true);
}

void terminal_use_mouse(bool use)
{
	terminal.mouse = use;
	ask_for_reports(true);
}

int terminal_input_fd(void)
{
	return terminal.keyboard_fd;
}

int terminal_signal_fd(void)
{
	return terminal.signals[0];
}

int terminal_take_signal(void)
{
	unsigned char number;
	return read(terminal.signals[0], &number, 1) == 1 ? number : 0;
}

int terminal_stray_fd(void)
{
	return terminal.stray[0];
}

char *terminal_take_stray_output(void)
{
	char bytes[4096];
	ssize_t length = read(terminal.stray[0], bytes, sizeof bytes);
	return length > 0 ? g_strndup(bytes, length) : NULL;
}
