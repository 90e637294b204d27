#include "tui/commands/keymap.h"

#include "tui/views/views.h"

static const char DEFAULT_BINDINGS[] = "bind Space toggle\n"
									   "bind s stacks\n"
									   "bind t latency\n"
									   "bind e events\n"
									   "bind E edit\n"
									   "bind a attach-all\n"
									   "bind D detach-all\n"
									   "bind p target\n"
									   "bind r run\n"
									   "bind f freeze\n"
									   "bind c clear\n"
									   "bind w window\n"
									   "bind P by-process\n"
									   "bind S save\n"
									   "bind L load\n"
									   "bind Tab focus\n"
									   "bind BackTab focus previous\n"
									   "bind z zoom\n"
									   "bind Enter open\n"
									   "bind Esc back\n"
									   "bind Backspace back\n"
									   "bind / search\n"
									   "bind n next-match\n"
									   "bind N previous-match\n"
									   "bind k move up\n"
									   "bind Up move up\n"
									   "bind j move down\n"
									   "bind Down move down\n"
									   "bind h move left\n"
									   "bind Left move left\n"
									   "bind l move right\n"
									   "bind Right move right\n"
									   "bind PgUp move page-up\n"
									   "bind C-b move page-up\n"
									   "bind PgDn move page-down\n"
									   "bind C-f move page-down\n"
									   "bind g move first\n"
									   "bind Home move first\n"
									   "bind G move last\n"
									   "bind End move last\n"
									   "bind : prompt\n"
									   "bind ? help\n"
									   "bind F1 help\n"
									   "bind C-l redraw\n"
									   "bind C-z suspend\n"
									   "bind q quit\n"
									   "bind C-c quit\n";

static void binding_clear(void *binding)
{
	g_free(((Binding *)binding)->line);
}

Keymap *keymap_new(void)
{
	Keymap *keymap = g_new(Keymap, 1);
	keymap->bindings = g_array_new(false, false, sizeof(Binding));
	g_array_set_clear_func(keymap->bindings, binding_clear);
	return keymap;
}

void keymap_free(Keymap *keymap)
{
	g_array_unref(keymap->bindings);
	g_free(keymap);
}

static void obey_lines(Console *console, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	for (char **line = lines; *line; line++)
		command_obey(console, *line);
}

void keymap_bind_defaults(Console *console)
{
	obey_lines(console, DEFAULT_BINDINGS);
	for (const View *const *view = all_views; *view; view++)
		obey_lines(console, (*view)->bindings);
}

static Binding *find_binding(const Keymap *keymap, const View *view, Key key)
{
	for (guint i = 0; i < keymap->bindings->len; i++) {
		Binding *binding = &g_array_index(keymap->bindings, Binding, i);
		if (binding->view == view && binding->key == key)
			return binding;
	}
	return NULL;
}

void keymap_bind(Keymap *keymap, const View *view, Key key, const char *line)
{
	Binding made = {view, key, g_strdup(line)};
	Binding *former = find_binding(keymap, view, key);
	if (former)
		g_array_remove_index(keymap->bindings, former - (Binding *)keymap->bindings->data);
	if (line)
		g_array_append_val(keymap->bindings, made);
}

const char *keymap_lookup(const Keymap *keymap, const View *view, Key key)
{
	const Binding *binding = find_binding(keymap, view, key) ?: find_binding(keymap, NULL, key);
	return binding ? binding->line : NULL;
}

char *keymap_key_for(const Keymap *keymap, const View *view, const char *line)
{
	for (guint i = 0; i < keymap->bindings->len; i++) {
		const Binding *binding = &g_array_index(keymap->bindings, Binding, i);
		if (g_str_equal(binding->line, line) && keymap_lookup(keymap, view, binding->key) == binding->line)
			return key_spell(binding->key);
	}
	return NULL;
}

const char *key_for(const Console *console, const View *view, const char *line)
{
	g_autofree char *name = keymap_key_for(console->keymap, view, line) ?: g_strconcat(":", line, NULL);
	return g_intern_string(name);
}
