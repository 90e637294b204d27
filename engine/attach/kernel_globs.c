#include "engine/attach/kernel_globs.h"

#include "engine/system/arrays.h"
#include "symbols/kernel/functions.h"

#define POINTS_WITHOUT_ASKING 1000

size_t globs_leave_out_unsafe(GArray *matches, const Spec *spec, bool stands_alone)
{
	size_t left_out = 0;

	if (spec->kind != POINT_KERNEL_FUNCTION || (stands_alone && !strpbrk(spec->pattern, "*?[")))
		return 0;
	ARRAY_FOREACH (Match, match, matches) {
		g_autoptr(PointList) all = match->points;

		match->points = point_list_new_selection(all);
		for (size_t i = 0; i < all->count; i++)
			if (!kernel_function_is_unsafe(all->points[i].name))
				point_list_add_shared(match->points, &all->points[i]);
		left_out += all->count - match->points->count;
	}
	return left_out;
}

void globs_report_left_out(Notices *notices, size_t count, bool was_all)
{
	if (count > 0)
		notices_add(notices, was_all ? NOTICE_ERROR : NOTICE_WARNING,
		            "left out %zu kernel function%s that tracing itself depends on: to probe one all the "
		            "same, attach it alone by its name",
		            count, count == 1 ? "" : "s");
}

bool globs_may_attach(Notices *notices, const GArray *matches, const Spec *spec, Measures measures,
                      AttachFlags flags)
{
	size_t count = 0;

	if (!spec_is_for_kernel(spec) || flags & ATTACH_CONFIRMED)
		return true;
	ARRAY_FOREACH (const Match, match, matches)
		count += match->points->count;
	if (count <= POINTS_WITHOUT_ASKING)
		return true;

	g_autofree char *text = g_strdup_printf("%s matches %zu kernel points, which can slow the whole machine",
	                                        spec->point_text, count);

	notices_ask_to_confirm(notices, text, spec->text, measures);
	return false;
}
