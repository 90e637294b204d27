#include "tui/views/flame/palette.h"

#include <curses.h>
#include <math.h>

#define SHADES 8
#define INK 234

typedef struct {
	uint8_t rich[SHADES];
	uint8_t basic[2];
} Shades;

static const Shades TINTED[TINTS] = {
	[TINT_RED] = {{209, 215, 173, 216, 210, 179, 180, 222}, {COLOR_RED, COLOR_YELLOW}},
	[TINT_BLUE] = {{74, 110, 117, 111, 116, 75, 153, 109}, {COLOR_CYAN, COLOR_BLUE}},
	[TINT_GREEN] = {{107, 114, 150, 108, 149, 115, 151, 143}, {COLOR_GREEN, COLOR_CYAN}},
	[TINT_YELLOW] = {{179, 186, 215, 222, 180, 143, 187, 223}, {COLOR_YELLOW, COLOR_GREEN}},
};
static const Shades KERNEL = {{140, 182, 146, 176, 139, 183, 141, 175}, {COLOR_MAGENTA, COLOR_MAGENTA}};

static Look filled(int rich, int basic, unsigned without_colour)
{
	if (theme_colours() >= 256)
		return (Look){INK, rich, A_NORMAL};
	if (theme_colours())
		return (Look){basic == COLOR_BLUE || basic == COLOR_RED ? COLOR_WHITE : COLOR_BLACK, basic, A_NORMAL};
	return (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, A_UNDERLINE | without_colour};
}

Look palette_frame(GraphKind kind, const CallNode *node)
{
	if (!node->frame || frame_is_fold(node->frame))
		return filled(249, COLOR_WHITE, A_NORMAL);
	const Shades *shades = node->frame->kernel ? &KERNEL : &TINTED[graph_types[kind].tint];
	guint hash = g_str_hash(node->name) * 2654435761U >> 16;
	return filled(shades->rich[hash % SHADES], shades->basic[hash % 2], A_NORMAL);
}

Look palette_change(double change)
{
	static const uint8_t grown[] = {252, 224, 217, 210, 203};
	static const uint8_t shrunk[] = {252, 189, 153, 111, 69};
	long step = lround(fmin(fabs(change), 1) * (G_N_ELEMENTS(grown) - 1));
	if (step == 0)
		return filled(grown[0], COLOR_WHITE, A_NORMAL);
	return change > 0 ? filled(grown[step], COLOR_RED, A_BOLD) : filled(shrunk[step], COLOR_BLUE, A_DIM);
}

Look palette_faded(void)
{
	if (theme_colours() < 256)
		return (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, A_UNDERLINE | A_DIM};
	return theme_background() == BACKGROUND_DARK ? (Look){248, 238, A_NORMAL} : (Look){242, 253, A_NORMAL};
}

Look palette_match(void)
{
	return filled(220, COLOR_YELLOW, A_BOLD);
}

Look palette_selected(void)
{
	return (Look){DEFAULT_COLOUR, DEFAULT_COLOUR, A_REVERSE | A_BOLD};
}
