#include "tui/core/keymap.h"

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
