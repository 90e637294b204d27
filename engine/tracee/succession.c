#include "engine/tracee/succession.h"

#include "engine/system/arrays.h"

struct Succession {
	char *executable;
	char *command;      /* NULL unless the program had other instances */
	GHashTable *others; /* their pids */
};

static bool runs(const Succession *succession, uint32_t pid)
{
	g_autofree char *executable = procfs_read_executable(pid);

	return executable && g_strcmp0(executable, succession->executable) == 0;
}

/* The ProcessFacts of the program's processes, less those that another of them has started. */
static GArray *list_instances(const Succession *succession)
{
	g_autoptr(GArray) pids = procfs_list_pids();
	GArray *instances = g_array_new(FALSE, FALSE, sizeof(ProcessFacts));

	g_array_set_clear_func(instances, (GDestroyNotify)process_facts_clear);
	ARRAY_FOREACH (const uint32_t, pid, pids) {
		ProcessFacts facts;

		if (!runs(succession, *pid) || !procfs_read_process(*pid, &facts))
			continue;
		if (runs(succession, facts.parent))
			process_facts_clear(&facts);
		else
			g_array_append_val(instances, facts);
	}
	return instances;
}

Succession *succession_new(uint32_t pid)
{
	Succession *succession = g_new0(Succession, 1);
	ProcessFacts own;

	succession->executable = procfs_read_executable(procfs_live_thread(pid));
	succession->others = g_hash_table_new(NULL, NULL);

	g_autoptr(GArray) instances = list_instances(succession);

	ARRAY_FOREACH (const ProcessFacts, instance, instances)
		if (instance->pid != pid)
			g_hash_table_add(succession->others, GUINT_TO_POINTER(instance->pid));
	if (g_hash_table_size(succession->others) > 0 && procfs_read_process(pid, &own)) {
		succession->command = g_steal_pointer(&own.command);
		process_facts_clear(&own);
	}
	return succession;
}

void succession_free(Succession *succession)
{
	if (!succession)
		return;
	g_free(succession->executable);
	g_free(succession->command);
	g_hash_table_unref(succession->others);
	g_free(succession);
}

uint32_t succession_find(const Succession *succession, const ProcessTree *tree)
{
	g_autoptr(GArray) instances = list_instances(succession);

	ARRAY_FOREACH (const ProcessFacts, instance, instances) {
		if (!process_tree_has(tree, instance->pid) &&
		    !g_hash_table_contains(succession->others, GUINT_TO_POINTER(instance->pid)) &&
		    (!succession->command || g_str_equal(succession->command, instance->command)))
			return instance->pid;
	}
	return 0;
}
