#include "symbols/passes.h"

GArray *passes_of_point(Module *module G_GNUC_UNUSED, const Point *point)
{
	return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Place)), point->places, point->place_count);
}
