/* How each kind of text looks, on dark and light terminals, with 256 colours, 8 or none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	STYLE_TEXT,
	STYLE_DIM,
	STYLE_STRONG,
	STYLE_HEADER,
	STYLE_BORDER,
	STYLE_FOCUS,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_SELECTED_INACTIVE,
	STYLE_KEY,
	STYLE_MATCH,
	STYLE_NUMBER,
	STYLE_BAR,
	STYLE_PLACE,
	STYLE_KERNEL,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_ERROR,
	STYLE_COUNT,
} Style;

#define DEFAULT_COLOUR (-1)

typedef struct {
	int foreground; /* 0 to 255, or DEFAULT_COLOUR */
	int background;
	unsigned attributes; /* curses' A_BOLD and its kin */
} Look;

typedef enum {
	BACKGROUND_DARK,
	BACKGROUND_LIGHT,
} Background;

/* Restores the default colours, and guesses the background from COLORFGBG. */
void theme_reset(void);
/* Once curses runs: starts colour, unless the terminal has none or NO_COLOR is set. */
void theme_start(void);
/* How many colours are in use: 0, 8 or more. */
int theme_colours(void);

Background theme_background(void);
void theme_set_background(Background background);

/* Applies the words of a `colour` command: [dark|light] STYLE FOREGROUND [[on] BACKGROUND] [ATTRIBUTE...]. */
bool theme_define(const char *definition, GError **error);

Look theme_look(Style style);
const char *style_name(Style style);
const char *style_purpose(Style style);
