/* `syscall:NAME` and `syscall.NAME` are first read as the functions that they can also be. */
#include "symbols/spec/scanner.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_*?[]!^-"

void spec_recognise_syscall(Spec *spec)
{
	if (spec->kind != POINT_FUNCTION || spec->file || spec->ordinal)
		return;
	if (g_str_has_prefix(spec->point_text, "syscall:") && spec->module) {
		spec->kind = POINT_SYSCALL;
		g_clear_pointer(&spec->module, g_free);
	} else if (g_str_has_prefix(spec->point_text, "syscall.") && !spec->module) {
		g_autofree char *whole = g_strdup(spec->pattern);
		const char *name = whole + strlen("syscall.");
		size_t length = strspn(name, NAME_CHARACTERS);

		if (length == 0 || (name[length] && !g_str_equal(name + length, ".return")))
			return;
		spec->kind = POINT_SYSCALL;
		spec->at_return |= name[length] != '\0';
		g_free(spec->pattern);
		spec->pattern = g_strndup(name, length);
	}
}
