/* Any text is either refused in a printable sentence, or gives a point that can be spelt, read again and
 * matched. */
#include "symbols/functions/pattern.h"
#include "symbols/names.h"
#include "symbols/spec/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(Spec) spec = spec_parse(text ? text : "", &error);

	if (!spec) {
		if (!g_utf8_validate(error->message, -1, NULL) || strpbrk(error->message, "\x1b\n"))
			abort();
		return 0;
	}
	g_autofree char *spelt = spec_spell_point(spec);
	g_autoptr(Spec) again = spec_parse(spelt, NULL);
	g_autoptr(Spec) combined = spec_combine(spec, spec);
	g_autoptr(NamePattern) pattern = name_pattern_new(spec->pattern ? spec->pattern : "", size % 2);
	g_autoptr(GString) name = g_string_new(NULL);

	if (spec->kind == POINT_FUNCTION && spec->module &&
	    (!again || g_strcmp0(again->pattern, spec->pattern) != 0))
		abort();
	name_append_demangled(name, spec->text);
	name_pattern_matches(pattern, name->str);
	if (combined->values->len > spec->values->len)
		abort();
	return 0;
}
