#include "tests/unit/points.h"

#include "symbols/catalogue/catalogue.h"
#include "symbols/match/match.h"
#include "tests/support/support.h"

Listed listed_open(const char *path, const DebugSearch *search)
{
	g_autoptr(GError) error = NULL;
	Module *module = module_open(path, search, &error);

	assert_no_error(error);
	keep(module, (GDestroyNotify)module_close);
	g_autoptr(Module) indexed = module_reopen(module, &error);

	assert_no_error(error);
	return (Listed){module, keep(catalogue_read_details(indexed, NULL), (GDestroyNotify)point_list_unref)};
}

Listed listed_fixture(const char *name)
{
	return listed_open(fixture_path(name), NULL);
}

static Spec *parse(const char *text)
{
	g_autoptr(GError) error = NULL;
	Spec *spec = spec_parse(text, &error);

	assert_no_error(error);
	return keep(spec, (GDestroyNotify)spec_unref);
}

PointList *listed_match(Listed listed, const char *text)
{
	g_autoptr(GError) error = NULL;
	Spec *spec = parse(text);

	if (spec->module && !match_module(spec->module, module_facts(listed.module)->path))
		fail_test("%s is about another module", text);
	PointList *matches = match_points(spec, listed.list, listed.module, &error);

	assert_no_error(error);
	return keep(matches, (GDestroyNotify)point_list_unref);
}

const Point *listed_one(Listed listed, const char *spec)
{
	PointList *matches = listed_match(listed, spec);

	if (matches->count != 1)
		fail_test("%s matches %zu points: %s", spec, matches->count, listed_names(listed, spec));
	return &matches->points[0];
}

const char *listed_names(Listed listed, const char *spec)
{
	PointList *matches = listed_match(listed, spec);
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < matches->count; i++)
		g_string_append_printf(names, "%s%s", i > 0 ? " | " : "", matches->points[i].name);
	return textf("%s", names->str);
}

const char *listed_complaint(Listed listed, const char *text)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(PointList) matches = match_points(parse(text), listed.list, listed.module, &error);
	g_autoptr(GPtrArray) lists = g_ptr_array_new();

	if (!matches)
		return textf("%s", error->message);
	assert_int_equal(matches->count, 0);
	g_ptr_array_add(lists, listed.list);
	return keep(match_explain_miss(parse(text), lists), g_free);
}

uint64_t address_of_symbol(const char *path, const char *symbol)
{
	const char *digits = text_match(output_of("nm", path), textf("^([0-9a-f]+) . \\Q%s\\E$", symbol));

	if (!digits)
		fail_test("nm shows no %s in %s", symbol, path);
	return g_ascii_strtoull(digits, NULL, 16);
}
