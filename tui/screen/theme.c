#include "tui/screen/theme.h"

#include "symbols/error.h"

#include <curses.h>

#define BASIC_COLOURS 8

/* The defaults, in the words of the `colour` command. */
static const struct {
	const char *name;
	const char *purpose;
	const char *dark, *light, *basic;
	unsigned without_colour;
} STYLES[STYLE_COUNT] = {
	[STYLE_TEXT] = {"text", "ordinary text", "default", "default", "default", A_NORMAL},
	[STYLE_DIM] = {"dim", "labels, hints and separators", "245", "243", "default dim", A_DIM},
	[STYLE_STRONG] = {"strong", "names that matter most", "default bold", "default bold", "default bold",
                      A_BOLD},
	[STYLE_HEADER] = {"header", "the top line", "default on 236", "default on 254", "default", A_NORMAL},
	[STYLE_BORDER] = {"border", "pane borders", "240", "249", "default dim", A_DIM},
	[STYLE_FOCUS] = {"focus", "the focused pane's border", "74", "25", "cyan", A_BOLD},
	[STYLE_HEADING] = {"heading", "column headings", "110 bold", "24 bold", "cyan bold", A_BOLD},
	[STYLE_SELECTED] = {"selected", "the selected row", "231 on 24", "16 on 153", "black on cyan", A_REVERSE},
	[STYLE_SELECTED_INACTIVE] = {"inactive", "the selected row of another pane", "default on 237",
                                 "default on 254", "default underline", A_UNDERLINE},
	[STYLE_KEY] = {"key", "key names", "74 bold", "25 bold", "cyan bold", A_BOLD},
	[STYLE_MATCH] = {"match", "what a search matched", "221 bold", "130 bold", "yellow bold",
                     A_BOLD | A_UNDERLINE},
	[STYLE_NUMBER] = {"number", "figures", "152", "23", "cyan", A_NORMAL},
	[STYLE_BAR] = {"bar", "bars and trend lines", "72", "29", "green", A_NORMAL},
	[STYLE_PLACE] = {"place", "files, lines and modules", "103", "60", "default dim", A_DIM},
	[STYLE_KERNEL] = {"kernel", "kernel frames and points", "176", "90", "magenta", A_NORMAL},
	[STYLE_GOOD] = {"good", "attached probes and improvements", "114", "28", "green", A_BOLD},
	[STYLE_WARNING] = {"warning", "losses, cuts and cautions", "215", "166", "yellow", A_BOLD},
	[STYLE_ERROR] = {"error", "failures", "203 bold", "160 bold", "red bold", A_BOLD},
};

static const char *const COLOUR_NAMES[BASIC_COLOURS] = {"black", "red",     "green", "yellow",
                                                        "blue",  "magenta", "cyan",  "white"};

static const struct {
	const char *name;
	unsigned attribute;
} ATTRIBUTES[] = {{"bold", A_BOLD},     {"dim", A_DIM},         {"underline", A_UNDERLINE},
                  {"italic", A_ITALIC}, {"reverse", A_REVERSE}, {"normal", A_NORMAL}};

static struct {
	int colours;
	Background background;
	Look rich[2][STYLE_COUNT];
	Look basic[2][STYLE_COUNT];
} theme;

/* The nearest in the terminal's cube of 6 by 6 by 6 colours, whose levels are 0, 95, 135 ... 255. */
static int nearest_colour(guint64 rgb)
{
	int colour = 0;
	for (int shift = 16; shift >= 0; shift -= 8) {
		int level = (int)(rgb >> shift & 0xff);
		colour = colour * 6 + (level < 48 ? 0 : level < 115 ? 1 : (level - 35) / 40);
	}
	return 16 + colour;
}

static bool parse_colour(const char *word, int *colour)
{
	guint64 number;
	if (word[0] == '#' && strlen(word) == 7 &&
	    g_ascii_string_to_unsigned(word + 1, 16, 0, 0xffffff, &number, NULL)) {
		*colour = nearest_colour(number);
		return true;
	}
	if (g_ascii_string_to_unsigned(word, 10, 0, 255, &number, NULL)) {
		*colour = (int)number;
		return true;
	}
	bool bright = g_ascii_strncasecmp(word, "bright", strlen("bright")) == 0;
	const char *name = bright ? word + strlen("bright") : word;
	if (bright && *name == '-')
		name++;
	for (int i = 0; i < BASIC_COLOURS; i++) {
		if (g_ascii_strcasecmp(name, COLOUR_NAMES[i]) == 0) {
			*colour = bright ? i + BASIC_COLOURS : i;
			return true;
		}
	}
	*colour = DEFAULT_COLOUR;
	return g_ascii_strcasecmp(word, "default") == 0;
}

static bool parse_attribute(const char *word, unsigned *attributes)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ATTRIBUTES); i++) {
		if (g_ascii_strcasecmp(word, ATTRIBUTES[i].name) == 0) {
			*attributes |= ATTRIBUTES[i].attribute;
			return true;
		}
	}
	return false;
}

static bool parse_look(char **words, Look *look, GError **error)
{
	*look = (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, A_NORMAL};
	int *next = &look->foreground;
	for (; *words && **words; words++) {
		if (g_ascii_strcasecmp(*words, "on") == 0 && words[1])
			next = &look->background;
		else if (parse_attribute(*words, &look->attributes))
			continue;
		else if (next && parse_colour(*words, next))
			next = next == &look->foreground ? &look->background : NULL;
		else
			return refuse(
				error, ERROR_USAGE,
				"\"%s\" does not belong here; give a colour (red and the like, 0 to 255, or #rrggbb), then "
				"\"on\" and another, then bold, dim, italic, underline or reverse.",
				*words);
	}
	return true;
}

static Look default_look(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	Look look;
	parse_look(words, &look, NULL);
	return look;
}

void theme_reset(void)
{
	for (Style style = 0; style < STYLE_COUNT; style++) {
		theme.rich[BACKGROUND_DARK][style] = default_look(STYLES[style].dark);
		theme.rich[BACKGROUND_LIGHT][style] = default_look(STYLES[style].light);
		theme.basic[BACKGROUND_DARK][style] = default_look(STYLES[style].basic);
		theme.basic[BACKGROUND_LIGHT][style] = theme.basic[BACKGROUND_DARK][style];
	}
	const char *hint = g_getenv("COLORFGBG") ?: "";
	bool light = g_str_has_suffix(hint, ";15") || g_str_has_suffix(hint, ";7");
	theme.background = light ? BACKGROUND_LIGHT : BACKGROUND_DARK;
}

void theme_start(void)
{
	const char *no_colour = g_getenv("NO_COLOR");
	bool coloured =
		!(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
	/* Direct-colour terminals read numbers above 7 as red, green and blue. */
	theme.colours = !coloured ? 0 : COLORS == 256 ? COLORS : BASIC_COLOURS;
}

int theme_colours(void)
{
	return theme.colours;
}

Background theme_background(void)
{
	return theme.background;
}

void theme_set_background(Background background)
{
	theme.background = background;
}

static bool find_style(const char *name, Style *style, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (*style = 0; *style < STYLE_COUNT; ++*style) {
		if (g_ascii_strcasecmp(name, STYLES[*style].name) == 0)
			return true;
		g_string_append_printf(names, "%s%s", *style ? ", " : "", STYLES[*style].name);
	}
	return refuse(error, ERROR_USAGE, "No style is called \"%s\"; there are %s.", name, names->str);
}

bool theme_define(const char *definition, GError **error)
{
	g_auto(GStrv) all_words = g_regex_split_simple("[\\s\"']+", definition, G_REGEX_RAW, 0);
	char **words = all_words + (all_words[0] && !*all_words[0]);
	bool only_dark = words[0] && g_ascii_strcasecmp(words[0], "dark") == 0;
	bool only_light = words[0] && g_ascii_strcasecmp(words[0], "light") == 0;
	words += only_dark || only_light;
	if (!words[0] || !words[1] || !*words[1])
		return refuse(error, ERROR_USAGE, "colour needs a style and a colour, as in \"colour bar blue\".");
	Style style;
	Look look;
	if (!find_style(words[0], &style, error) || !parse_look(words + 1, &look, error))
		return false;
	for (Background background = BACKGROUND_DARK; background <= BACKGROUND_LIGHT; background++) {
		if (background == BACKGROUND_DARK ? only_light : only_dark)
			continue;
		theme.rich[background][style] = look;
		if (look.foreground < BASIC_COLOURS && look.background < BASIC_COLOURS)
			theme.basic[background][style] = look;
	}
	return true;
}

Look theme_look(Style style)
{
	if (theme.colours == 0)
		return (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, STYLES[style].without_colour};
	return (theme.colours > BASIC_COLOURS ? theme.rich : theme.basic)[theme.background][style];
}

const char *style_name(Style style)
{
	return STYLES[style].name;
}

const char *style_purpose(Style style)
{
	return STYLES[style].purpose;
}
