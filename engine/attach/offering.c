#include "engine/attach/offering.h"

#include "symbols/values/inquiry.h"

#define END_PREFIX "end."

static bool inquire(Scope *scope, KernelProbes *kernel, const char *point_text, Inquiry inquiry)
{
	g_autoptr(Spec) spec = spec_parse(point_text, NULL);
	g_autoptr(GArray) matches = matches_new();
	Search outcome = spec ? scope_search(scope, spec, matches, NULL) : SEARCH_FAILED;
	const Match *match = outcome == SEARCH_FOUND && matches->len ? &g_array_index(matches, Match, 0) : NULL;

	if (!match || match->points->count == 0)
		return outcome != SEARCH_WAITING;

	const Point *point = inquiry.point = &match->points->points[0];
	Neighbours neighbours = scope_neighbours(scope);
	g_autoptr(ValuePlan) plan = NULL;

	spec->inquiry = &inquiry;
	if (match->image && point->place_count > 0)
		plan = values_plan_among(&neighbours, match->image->module, point, point->places,
		                         &(Site){.address = point->places->address}, spec, true, NULL);
	else if (!match->image && kernel)
		plan = kernel_probes_plan(kernel, point, spec, NULL);
	spec->inquiry = NULL;
	return true;
}

bool offering_fill(Scope *scope, KernelProbes *kernel, Offers *offers)
{
	g_autoptr(Spec) spec = spec_parse(offers->spec, NULL);
	const char *parent = offers->parent;

	if (!spec || !spec->end)
		return inquire(scope, kernel, offers->spec, (Inquiry){NULL, parent, "", offers});
	if (g_str_equal(parent, "end") || g_str_has_prefix(parent, END_PREFIX))
		return inquire(scope, kernel, spec->end->point_text,
		               (Inquiry){NULL, parent + MIN(strlen(parent), strlen(END_PREFIX)), END_PREFIX, offers});
	if (!inquire(scope, kernel, spec->begin_text, (Inquiry){NULL, parent, "", offers}))
		return false;
	if (!*parent)
		offers_add(offers, "end", "the values of the span's second point", OFFER_MEMBERS, ".");
	return true;
}
