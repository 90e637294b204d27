#include "tests/unit/shapes.h"

#include <elf.h>

const char *shapes_path(void)
{
	return fixture_path(processor_facts()->elf_machine == EM_X86_64 ? "libshapes_x86_64.so"
	                                                                : "libshapes_arm64.so");
}

Module *module_for_test(const char *path)
{
	GError *error = NULL;
	Module *module = module_open(path, NULL, &error);
	assert_no_error(error);
	return keep(module, (GDestroyNotify)module_close);
}

uint64_t shape_label(const char *name)
{
	const char *found = text_match(output_of("nm", shapes_path()), textf("^(\\w+) t %s$", name));
	assert_non_null(found);
	return g_ascii_strtoull(found, NULL, 16);
}

Site site_of(const char *function, SiteNeeds needs)
{
	Place place = {.kind = PLACE_ENTRY, .address = shape_label(function)};
	Site site;
	GError *error = NULL;
	site_choose(module_for_test(shapes_path()), &place, needs, &site, &error);
	assert_no_error(error);
	if (site.repeats)
		keep(site.repeats, (GDestroyNotify)g_array_unref);
	return site;
}

const char *site_refusal(PlaceKind kind, uint64_t address)
{
	Place place = {.kind = kind, .address = address};
	Site site;
	g_autoptr(GError) error = NULL;
	assert_false(site_choose(module_for_test(shapes_path()), &place, 0, &site, &error));
	return textf("%s", error->message);
}

Exits exits_of(Module *module, uint64_t entry)
{
	Exits exits;
	GError *error = NULL;
	exits_find(module, entry, &exits, &error);
	assert_no_error(error);
	keep(exits.returns, (GDestroyNotify)g_array_unref);
	keep(exits.tail_jumps, (GDestroyNotify)g_array_unref);
	keep(exits.inner_jumps, (GDestroyNotify)g_array_unref);
	return exits;
}

void assert_exits(const char *function, const char *const *returns, const char *jump)
{
	Exits exits = exits_of(module_for_test(shapes_path()), shape_label(function));
	assert_false(exits.has_unseen);
	assert_int_equal(exits.returns->len, g_strv_length((char **)returns));
	for (guint i = 0; returns[i]; i++)
		assert_int_equal(g_array_index(exits.returns, uint64_t, i), shape_label(returns[i]));
	assert_int_equal(exits.tail_jumps->len, jump != NULL);
	if (jump)
		assert_int_equal(g_array_index(exits.tail_jumps, Jump, 0).address, shape_label(jump));
}
