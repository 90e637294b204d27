/* Which key runs which command line, everywhere or in one view. */
#pragma once

#include "tui/core/view.h"
#include "tui/screen/keys.h"

typedef struct {
	const View *view; /* NULL for everywhere */
	Key key;
	char *line;
} Binding;

typedef struct Keymap {
	GArray *bindings; /* Binding, in the order of their making */
} Keymap;

Keymap *keymap_new(void);
void keymap_free(Keymap *keymap);

/* A NULL line unbinds the key. */
void keymap_bind(Keymap *keymap, const View *view, Key key, const char *line);
/* What the key runs in that view; NULL if nothing. */
const char *keymap_lookup(const Keymap *keymap, const View *view, Key key);
/* The name of the first key that runs the line in that view; NULL if none does. The caller frees it. */
char *keymap_key_for(const Keymap *keymap, const View *view, const char *line);

/* For sentences: the key that runs a line in that view, or else ":line". Interned. */
const char *key_for(const Console *console, const View *view, const char *line);
