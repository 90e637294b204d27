#include "tests/support/basic.h"

#include <glib.h>

void basic_tier_choose(void)
{
	if (!g_str_has_prefix(g_getenv("TEST_GUEST") ?: "", "5."))
		g_setenv("PROBETOP_TIER", "basic", TRUE);
}
