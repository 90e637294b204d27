#pragma once

/* Makes probetop use its basic tier from now on. Under Linux 5 it is left to find that out by itself. */
void basic_tier_choose(void);
