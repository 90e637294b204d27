#include "engine/system/runtime.h"

#include "engine/system/arrays.h"
#include "engine/system/procfs_maps.h"

/* The path of the first mapped file whose name matches. The caller frees it. */
static char *find_file(uint32_t pid, const char *pattern)
{
	g_autoptr(GArray) mappings = procfs_read_code_mappings(pid, NULL);

	ARRAY_FOREACH (const MappedCode, mapping, mappings)
		if (g_regex_match_simple(pattern, mapping->path, G_REGEX_RAW, 0))
			return g_strdup(mapping->path);
	return NULL;
}

/* The file is HOME/lib/server/libjvm.so. */
char *runtime_java_home(uint32_t pid)
{
	char *path = find_file(pid, "/libjvm\\.so$");
	char *lib = path ? g_strrstr(path, "/lib/") : NULL;

	if (lib)
		*lib = '\0';
	return path;
}

static void apply_java_option(Runtime *runtime, const char *option)
{
	if (g_pattern_match_simple("-XX:?PreserveFramePointer", option))
		runtime->keeps_frame_pointers = option[strlen("-XX:")] == '+';
	runtime->refuses_tools |= g_strv_contains(
		(const char *[]){"-Xrs", "-XX:+ReduceSignalUsage", "-XX:+DisableAttachMechanism", NULL}, option);
}

static void apply_java_variable(Runtime *runtime, uint32_t pid, const char *name)
{
	g_autofree char *value = procfs_read_variable(pid, name);
	g_auto(GStrv) options = g_strsplit_set(value ?: "", " \t\n\"'", -1);

	for (char **option = options; *option; option++)
		apply_java_option(runtime, *option);
}

/* In the order in which Java reads them, since the last one counts. */
static Runtime describe_java(uint32_t pid)
{
	Runtime runtime = {.kind = RUNTIME_JAVA};
	gsize length = 0;
	g_autofree char *words = procfs_read(pid, "cmdline", &length);

	apply_java_variable(&runtime, pid, "JAVA_TOOL_OPTIONS");
	apply_java_variable(&runtime, pid, "JDK_JAVA_OPTIONS");
	for (gsize at = 0; words && at < length; at += strlen(words + at) + 1)
		apply_java_option(&runtime, words + at);
	apply_java_variable(&runtime, pid, "_JAVA_OPTIONS");
	return runtime;
}

Runtime runtime_identify(uint32_t pid)
{
	g_autofree char *java = runtime_java_home(pid);

	if (java)
		return describe_java(pid);

	g_autofree char *node = find_file(pid, "/(node(js)?[-0-9]*|libnode\\.so[.0-9]*)$");

	return (Runtime){.kind = node ? RUNTIME_NODE : RUNTIME_UNKNOWN};
}
