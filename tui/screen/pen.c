#include "tui/screen/pen.h"

#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <wchar.h>

#define ELLIPSIS "…"
/* A word that is longer is an address or an id, whose first digits are still of use. */
#define FIGURE_BYTES_MAX 12

static wchar_t plain_stand_in(gunichar character)
{
	static const wchar_t fancy[] = L"─│┌┐└┘├┤┬┴┃●○◌◆✗‖→←↑↓▸▾…·µ×±Δ█▉▊▋▌▍▎▏▁▂▃▄▅▆▇▔≤░▒▓■▴━";
	static const wchar_t plain[] = L"-|++++++++#*o.*x=><^v>v~.ux~d#####|||_.-=+*%^<.:%*^=";
	G_STATIC_ASSERT(sizeof fancy == sizeof plain);
	const wchar_t *found = wcschr(fancy, (wchar_t)character);
	return found ? plain[found - fancy] : L'?';
}

/* Reads one character as the terminal will get it, and returns its width. */
static int next_character(const char **text, wchar_t *shown)
{
	unsigned char byte = **text;
	if (byte < 0x80) {
		++*text;
		*shown = g_ascii_isprint(byte) ? byte : L'?';
		return 1;
	}
	gunichar character = g_utf8_get_char_validated(*text, -1);
	if (!g_unichar_validate(character)) {
		++*text;
		*shown = L'?';
		return 1;
	}
	*text = g_utf8_next_char(*text);
	/* Format characters can reorder the text around them. */
	bool showable =
		g_str_equal(nl_langinfo(CODESET), "UTF-8") && g_unichar_type(character) != G_UNICODE_FORMAT;
	int width = showable ? wcwidth((wchar_t)character) : -1;
	*shown = width < 0 ? plain_stand_in(character) : (wchar_t)character;
	return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
	int width = 0;
	for (wchar_t shown; text && *text;)
		width += next_character(&text, &shown);
	return width;
}

const char *text_skip_columns(const char *text, int columns)
{
	for (wchar_t shown; *text && columns > 0;)
		columns -= next_character(&text, &shown);
	return text;
}

/* The end of as much of the text as fits. */
static const char *text_fit(const char *text, int columns)
{
	for (const char *next = text; *next; text = next) {
		wchar_t shown;
		columns -= next_character(&next, &shown);
		if (columns < 0)
			break;
	}
	return text;
}

static bool is_in_word(char byte)
{
	return g_ascii_isalnum(byte) || (byte && strchr("_.%<+-µ", byte));
}

/* Where the ellipsis goes in a text that is too long. Part of a figure would read as another figure. */
static const char *find_cut(const char *text, int columns)
{
	const char *cut = text_fit(text, columns - 1);
	const char *start = cut;
	const char *end = cut;
	while (start > text && is_in_word(start[-1]))
		start--;
	while (is_in_word(*end))
		end++;
	bool is_figure = g_ascii_isdigit(start[strspn(start, "<+-x")]) && end - start <= FIGURE_BYTES_MAX;
	return is_figure ? start : cut;
}

char *text_cut(const char *text, int columns)
{
	if (columns <= 0 || !*text_fit(text, columns))
		return g_strdup(columns > 0 ? text : "");
	return g_strdup_printf("%.*s" ELLIPSIS, (int)(find_cut(text, columns) - text), text);
}

static void use_look(Look look, Style backdrop)
{
	Look behind = theme_look(backdrop);
	/* With few colours, most of them cannot be read on the selection's. */
	bool overruled = behind.background != DEFAULT_COLOUR && theme_colours() < 256;
	if (overruled || look.foreground == DEFAULT_COLOUR)
		look.foreground = behind.foreground;
	if (look.background == DEFAULT_COLOUR)
		look.background = behind.background;
	if (overruled || (behind.attributes & A_REVERSE))
		look.attributes &= ~A_DIM;
	bool plain = !theme_colours() || (look.foreground == DEFAULT_COLOUR && look.background == DEFAULT_COLOUR);
	int pair = plain ? 0 : MAX(alloc_pair(look.foreground, look.background), 0);
	wattr_set(stdscr, look.attributes | behind.attributes, 0, &pair);
}

static void put_text(Pen *pen, const char *text, const char *end)
{
	if (wmove(stdscr, pen->y, pen->x) == ERR)
		return;
	while (text < end) {
		wchar_t shown;
		pen->x += next_character(&text, &shown);
		addnwstr(&shown, 1);
	}
}

int pen_room(const Pen *pen)
{
	return MAX(pen->end - pen->x, 0);
}

void pen_skip(Pen *pen, int columns)
{
	pen->x += CLAMP(columns, 0, pen_room(pen));
}

Pen pen_take(Pen *pen, int columns)
{
	Pen part = *pen;
	pen_skip(pen, columns);
	part.end = pen->x;
	return part;
}

void pen_paint(Pen *pen, Look look, const char *text)
{
	if (!text || pen_room(pen) == 0)
		return;
	use_look(look, pen->backdrop);
	const char *end = text_fit(text, pen_room(pen));
	if (!*end) {
		put_text(pen, text, end);
		return;
	}
	/* With no room for the space, an ellipsis would seem to cut the word before it. */
	const char *mark = *text == ' ' && pen_room(pen) == 1 ? "" : ELLIPSIS;
	put_text(pen, text, find_cut(text, pen_room(pen)));
	put_text(pen, mark, mark + strlen(mark));
	pen->x = pen->end;
}

void pen_write(Pen *pen, Style style, const char *text)
{
	pen_paint(pen, theme_look(style), text);
}

void pen_format(Pen *pen, Style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	pen_write(pen, style, text);
}

void pen_write_right(Pen *pen, Style style, const char *text)
{
	Pen part = *pen;
	part.x = MAX(pen->x, pen->end - text_width(text));
	pen->end = part.x;
	pen_write(&part, style, text);
}

void pen_write_tail(Pen *pen, Style style, const char *text)
{
	int excess = text_width(text) - pen_room(pen);
	if (excess > 0) {
		pen_write(pen, style, ELLIPSIS);
		text = text_skip_columns(text, excess + 1);
	}
	pen_write(pen, style, text);
}

void pen_fill(const Pen *pen, Style style, const char *character)
{
	wchar_t shown;
	next_character(&character, &shown);
	use_look(theme_look(style), pen->backdrop);
	if (wmove(stdscr, pen->y, pen->x) == ERR)
		return;
	for (int left = pen_room(pen); left > 0; left--)
		addnwstr(&shown, 1);
}

void pen_bar(Pen *pen, Style style, double share)
{
	static const char *const partial[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	if (!(share > 0))
		return;
	int eighths = MAX((int)lround(MIN(share, 1) * pen_room(pen) * 8), 1);
	Pen whole = pen_take(pen, eighths / 8);
	pen_fill(&whole, style, "█");
	pen_write(pen, style, partial[eighths % 8]);
}

bool area_contains(Area area, int x, int y)
{
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

Pen area_take_line(Area *area)
{
	if (area->height <= 0)
		return (Pen){0};
	area->height--;
	return (Pen){.x = area->x, .y = area->y++, .end = area->x + area->width};
}

char *text_take_line(const char **text, int width)
{
	const char *start = *text;
	const char *end = text_fit(start, MAX(width, 2));
	const char *newline = memchr(start, '\n', end - start);
	if (newline) {
		end = newline;
	} else if (*end && *end != ' ' && *end != '\n') {
		const char *space = memrchr(start, ' ', end - start);
		const char *bar = memrchr(start, '|', end - start);
		if (bar && (!space || bar > space))
			end = bar + 1;
		else if (space && space > start)
			end = space;
	}
	*text = *end == ' ' || *end == '\n' ? end + 1 : end;
	return g_strndup(start, end - start);
}

int wrapped_height(const char *text, int width)
{
	int height = 0;
	for (; text && *text; height++)
		g_free(text_take_line(&text, width));
	return height;
}

void area_write(Area *area, Style style, const char *text)
{
	while (text && *text && area->height > 0) {
		Pen pen = area_take_line(area);
		/* The last line gets all that is left, so that a cut shows. */
		g_autofree char *line =
			area->height > 0 ? text_take_line(&text, area->width) : g_strdelimit(g_strdup(text), "\n", ' ');
		pen_write(&pen, style, line);
	}
}

void area_write_centred(Area area, Style style, const char *text)
{
	int spare = area.height - wrapped_height(text, area.width);
	if (spare < 0) {
		area_write(&area, style, text);
		return;
	}
	area.y += spare / 2;
	while (*text) {
		Pen pen = area_take_line(&area);
		g_autofree char *line = text_take_line(&text, area.width);
		pen_skip(&pen, (area.width - text_width(line)) / 2);
		pen_write(&pen, style, line);
	}
}
