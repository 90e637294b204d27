#include "tui/screen/keys.h"

#include "symbols/error.h"

#include <curses.h>
#include <stdlib.h>

static const struct {
	const char *name;
	Key key;
} NAMES[] = {
	{"Space", ' '},
	{"Enter", ENTER_KEY},
	{"Esc", ESCAPE_KEY},
	{"Tab", '\t'},
	{"Backspace", BACKSPACE_KEY},
	{"BackTab", SPECIAL_KEY(KEY_BTAB)},
	{"Up", SPECIAL_KEY(KEY_UP)},
	{"Down", SPECIAL_KEY(KEY_DOWN)},
	{"Left", SPECIAL_KEY(KEY_LEFT)},
	{"Right", SPECIAL_KEY(KEY_RIGHT)},
	{"PgUp", SPECIAL_KEY(KEY_PPAGE)},
	{"PgDn", SPECIAL_KEY(KEY_NPAGE)},
	{"Home", SPECIAL_KEY(KEY_HOME)},
	{"End", SPECIAL_KEY(KEY_END)},
	{"Insert", SPECIAL_KEY(KEY_IC)},
	{"Delete", SPECIAL_KEY(KEY_DC)},
	{"Hash", '#'},
	/* Other spellings, which are read but never shown. */
	{"Return", ENTER_KEY},
	{"Escape", ESCAPE_KEY},
	{"PageUp", SPECIAL_KEY(KEY_PPAGE)},
	{"PageDown", SPECIAL_KEY(KEY_NPAGE)},
	{"Del", SPECIAL_KEY(KEY_DC)},
};

#define FUNCTION_KEYS 12
#define SEQUENCE_WAIT_MS 50

bool key_is_special(Key key)
{
	return key & SPECIAL_KEY(0);
}

static bool parse_control(const char *name, Key *key)
{
	static const char *const prefixes[] = {"C-", "Ctrl-", "Ctrl+", "^"};
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		size_t length = strlen(prefixes[i]);
		if (g_ascii_strncasecmp(name, prefixes[i], length) == 0 && g_ascii_isalpha(name[length]) &&
		    !name[length + 1]) {
			*key = CONTROL_KEY(name[length]);
			return true;
		}
	}
	return false;
}

bool key_parse(const char *name, Key *key, GError **error)
{
	if (g_utf8_validate(name, -1, NULL) && g_utf8_strlen(name, -1) == 1) {
		*key = g_utf8_get_char(name);
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
		if (g_ascii_strcasecmp(name, NAMES[i].name) == 0) {
			*key = NAMES[i].key;
			return true;
		}
	}
	guint64 number;
	if (g_ascii_toupper(name[0]) == 'F' &&
	    g_ascii_string_to_unsigned(name + 1, 10, 1, FUNCTION_KEYS, &number, NULL)) {
		*key = SPECIAL_KEY(KEY_F(number));
		return true;
	}
	return parse_control(name, key) ||
	       refuse(
			   error, ERROR_USAGE,
			   "No key is called \"%s\"; use one character, C-x, F1 to F12, or a name such as Space or PgUp.",
			   name);
}

char *key_spell(Key key)
{
	for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
		if (NAMES[i].key == key)
			return g_strdup(NAMES[i].name);
	if (key_is_special(key))
		return g_strdup_printf("F%u", key - SPECIAL_KEY(KEY_F0));
	if (key < ' ')
		return g_strdup_printf("C-%c", (char)(key + 'a' - 1));
	return g_ucs4_to_utf8(&key, 1, NULL, NULL, NULL);
}

static bool pasting;

/* Reports count from 1, and set bit 6 of the button for the wheel. */
static bool take_mouse(Input *input, int button, int x, int y)
{
	const int modifiers = 4 | 8 | 16;
	button &= ~modifiers;
	input->kind = button == 64 ? INPUT_WHEEL_UP : button == 65 ? INPUT_WHEEL_DOWN : INPUT_CLICK;
	input->x = x - 1;
	input->y = y - 1;
	return button == 0 || input->kind != INPUT_CLICK;
}

static bool read_mouse(Input *input, const char *tail)
{
	if (g_str_equal(tail, "M")) {
		int button = getch() - ' ';
		int x = getch() - ' ';
		return take_mouse(input, button, x, getch() - ' ');
	}
	g_auto(GStrv) numbers = g_strsplit(tail + 1, ";", -1);
	return g_strv_length(numbers) == 3 && g_str_has_suffix(tail, "M") &&
	       take_mouse(input, (int)strtol(numbers[0], NULL, 10), (int)strtol(numbers[1], NULL, 10),
	                  (int)strtol(numbers[2], NULL, 10));
}

/*
 * Reads a sequence that the terminal's description lacks, whole: the tail of Ctrl-Left would otherwise be
 * the key D. False if it means nothing.
 */
static bool read_sequence(Input *input)
{
	static const struct {
		const char *tail;
		int code;
	} known[] = {{"A", KEY_UP},    {"B", KEY_DOWN}, {"C", KEY_RIGHT}, {"D", KEY_LEFT},
	             {"H", KEY_HOME},  {"F", KEY_END},  {"1~", KEY_HOME}, {"4~", KEY_END},
	             {"7~", KEY_HOME}, {"8~", KEY_END}, {"3~", KEY_DC},   {"Z", KEY_BTAB}};
	char tail[32] = "";
	timeout(SEQUENCE_WAIT_MS);
	for (size_t length = 0; length + 1 < sizeof tail; length++) {
		int byte = getch();
		if (byte == ERR)
			break;
		tail[length] = (char)byte;
		if (byte >= '@')
			break;
	}
	timeout(0);
	if (tail[0] == '<' || g_str_equal(tail, "M"))
		return read_mouse(input, tail);
	if (g_str_equal(tail, "200~") || g_str_equal(tail, "201~"))
		pasting = tail[2] == '0';
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
		if (g_str_equal(tail, known[i].tail)) {
			input->key = SPECIAL_KEY(known[i].code);
			return true;
		}
	}
	return false;
}

static bool read_after_escape(Input *input, bool allow_alt)
{
	int next = getch();
	if (next == '[' || next == 'O')
		return read_sequence(input);
	/* Should the mark that ends a paste be lost, Esc brings the keyboard back. */
	pasting = false;
	if (allow_alt && (next == 'b' || next == 'f' || next == 'd' || next == KEY_BACKSPACE || next == 0x7f)) {
		input->key = next == KEY_BACKSPACE ? BACKSPACE_KEY : (Key)next;
		input->with_alt = true;
	} else if (next != ERR) {
		ungetch(next);
	}
	return true;
}

static bool translate(Input *input, bool allow_alt)
{
	switch (input->key) {
	case ESCAPE_KEY:
		return read_after_escape(input, allow_alt);
	case SPECIAL_KEY(KEY_RESIZE):
		return false;
	case SPECIAL_KEY(KEY_ENTER):
	case '\n':
		input->key = ENTER_KEY;
		break;
	case SPECIAL_KEY(KEY_BACKSPACE):
	case '\b':
		input->key = BACKSPACE_KEY;
		break;
	default:
		break;
	}
	if (pasting)
		input->kind = INPUT_PASTED;
	return true;
}

bool input_read(Input *input, bool allow_alt)
{
	wint_t code;
	for (int kind; (kind = get_wch(&code)) != ERR;) {
		*input = (Input){.kind = INPUT_KEY, .key = kind == KEY_CODE_YES ? SPECIAL_KEY(code) : code};
		if (translate(input, allow_alt))
			return true;
	}
	return false;
}
