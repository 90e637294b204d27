/* Keys and clicks: read from the terminal, and by the names that `bind` and the help use. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A Unicode character, or one of curses' KEY_ codes marked by SPECIAL_KEY(). */
typedef guint32 Key;

#define SPECIAL_KEY(code) ((Key)(0x1000000 | (code)))
#define CONTROL_KEY(letter) ((Key)((letter)&0x1f))
#define ENTER_KEY ((Key)'\r')
#define ESCAPE_KEY ((Key)'\033')
#define BACKSPACE_KEY ((Key)0x7f)

typedef enum {
	INPUT_KEY,
	INPUT_PASTED, /* a character that must not run a command */
	INPUT_CLICK,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
} InputKind;

typedef struct {
	InputKind kind;
	Key key;
	bool with_alt; /* only when asked for; otherwise Alt arrives as Esc and then the key */
	int x, y;
} Input;

/* False when nothing is waiting. */
bool input_read(Input *input, bool allow_alt);

bool key_is_special(Key key);
bool key_parse(const char *name, Key *key, GError **error);
/* The caller frees it. */
char *key_spell(Key key);
