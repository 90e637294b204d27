#include "tui/core/reference.h"

#include "engine/system/arrays.h"
#include "tui/core/keymap.h"

static void entry_clear(void *data)
{
	ReferenceEntry *entry = data;
	g_free(entry->keys);
	g_free(entry->usage);
	g_free(entry->help);
}

static char *list_keys(const Keymap *keymap, const char *line)
{
	GString *keys = g_string_new(NULL);
	ARRAY_FOREACH (const Binding, binding, keymap->bindings) {
		if (!g_str_equal(binding->line, line))
			continue;
		g_autofree char *name = key_spell(binding->key);
		g_string_append_printf(keys, "%s%s", keys->len ? " " : "", name);
	}
	return g_string_free(keys, false);
}

static void add_command(GArray *entries, const Console *console, const char *section, const Command *command)
{
	const Keymap *keymap = console->keymap;
	ReferenceEntry entry = {section, list_keys(keymap, command->name),
	                        g_strjoin(" ", command->name, command->arguments, NULL), g_strdup(command->help)};
	g_array_append_val(entries, entry);

	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	ARRAY_FOREACH (const Binding, binding, keymap->bindings) {
		const char *argument;
		if (command_find(console, binding->line, &argument, NULL) != command || !*argument ||
		    !g_hash_table_add(listed, binding->line))
			continue;
		entry = (ReferenceEntry){section, list_keys(keymap, binding->line), g_strdup(binding->line),
		                         g_strdup("")};
		g_array_append_val(entries, entry);
	}
}

GArray *reference_list(Console *console)
{
	GArray *entries = g_array_new(false, false, sizeof(ReferenceEntry));
	g_array_set_clear_func(entries, entry_clear);
	ARRAY_FOREACH (const CommandGroup, group, console->command_groups)
		for (const Command *command = group->commands; command->name; command++)
			add_command(entries, console, group->title, command);

	ARRAY_FOREACH (const Setting, setting, console->setting_table) {
		g_autofree char *value = setting->get(console);
		ReferenceEntry entry = {"Settings", g_strdup(""),
		                        g_strdup_printf("set %s %s", setting->name, setting->values),
		                        g_strdup_printf(*value ? "%s (%s)" : "%s", setting->help, value)};
		g_array_append_val(entries, entry);
	}
	return entries;
}
