#include "engine/system/shell.h"

#include "symbols/text.h"

#include <stdbool.h>

#define PLAIN G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_"

char *shell_join(const char *const *argv)
{
	GString *line = g_string_new(NULL);

	for (; *argv; argv++) {
		bool plain = **argv && !(*argv)[strspn(*argv, PLAIN)];
		g_autofree char *word = plain ? g_strdup(*argv) : g_shell_quote(*argv);

		if (line->len)
			g_string_append_c(line, ' ');
		text_append_escaped(line, word, strlen(word));
	}
	return g_string_free(line, FALSE);
}
