#include "tests/support/callgrind.h"

#include "tests/support/files.h"
#include "tests/support/scope.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

const char *const *callgrind_command(const char *const *command)
{
	/* Otherwise a linkage stub's instructions are added to the call's. */
	return argv_join(ARGV("valgrind", "-q", "--tool=callgrind", "--skip-plt=no", "--dump-instr=yes",
	                      "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--vgdb=no",
	                      textf("--callgrind-out-file=%s", scratch_path("callgrind.%p"))),
	                 command);
}

/* The line after `calls=` has the cost of the whole callee. */
static void add_counts(GHashTable *counts, char *text, const char *path)
{
	bool is_in_file = false, is_of_call = false;
	for (char *rest, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if (g_str_has_prefix(line, "ob="))
			is_in_file = g_str_equal(line + strlen("ob="), path);
		if (is_in_file && !is_of_call && g_str_has_prefix(line, "0x")) {
			char *count;
			void *address = GSIZE_TO_POINTER(g_ascii_strtoull(line, &count, 16));
			size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, address));
			g_hash_table_insert(counts, address,
			                    GSIZE_TO_POINTER(before + g_ascii_strtoull(count, NULL, 10)));
		}
		is_of_call = g_str_has_prefix(line, "calls=");
	}
}

GHashTable *callgrind_counts(const char *path)
{
	GHashTable *counts = keep(g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
	const char *resolved = keep(realpath(path, NULL), free);
	glob_t found;
	assert_int_equal(glob(scratch_path("callgrind.*"), 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_autofree char *text = NULL;
		assert_true(g_file_get_contents(found.gl_pathv[i], &text, NULL, NULL));
		add_counts(counts, text, resolved);
	}
	globfree(&found);
	return counts;
}
