/*
 * Draws text that never leaves its place. All text is UTF-8: what the terminal cannot show becomes plain
 * ASCII, and control characters become '?', so nothing that is drawn can command the terminal.
 */
#pragma once

#include "tui/screen/theme.h"

typedef struct {
	int x, y;
	int width, height;
} Area;

/* Writes from x towards end, on one line. With no room left it draws nothing. */
typedef struct {
	int x, y;
	int end;
	Style backdrop; /* shows through whatever is written */
} Pen;

bool area_contains(Area area, int x, int y);
/* Takes the first line off the area. */
Pen area_take_line(Area *area);
/* Wraps the text at spaces into lines that it takes off the area. */
void area_write(Area *area, Style style, const char *text);
/* The same in the middle of the area. */
void area_write_centred(Area area, Style style, const char *text);
/* The lines that area_write() would take; 0 for NULL. */
int wrapped_height(const char *text, int width);

int text_width(const char *text);
int pen_room(const Pen *pen);
void pen_skip(Pen *pen, int columns);
/* Takes the next columns off the pen, as a pen of their own. */
Pen pen_take(Pen *pen, int columns);

/* Text that does not fit ends in an ellipsis, which never follows a part of a figure. NULL draws nothing. */
void pen_write(Pen *pen, Style style, const char *text);
void pen_format(Pen *pen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* In colours that are no style's. Check theme_colours() first. */
void pen_paint(Pen *pen, Look look, const char *text);
/* At the right end, which then moves left of the text. */
void pen_write_right(Pen *pen, Style style, const char *text);
/* Text that does not fit starts with an ellipsis. */
void pen_write_tail(Pen *pen, Style style, const char *text);
/* Repeats a character up to the end, without moving the pen. */
void pen_fill(const Pen *pen, Style style, const char *character);
/* A bar over a share, from 0 to 1, of the room that is left. */
void pen_bar(Pen *pen, Style style, double share);

/* The text as pen_write() would draw it in so many columns. The caller frees it. */
char *text_cut(const char *text, int columns);
/* What follows the first columns of a text. */
const char *text_skip_columns(const char *text, int columns);
/* Takes as many words as fit a line off a text. The caller frees them. */
char *text_take_line(const char **text, int width);
