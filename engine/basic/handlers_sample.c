#include "engine/basic/platform.h"

#include "bpf/profile.bpf.c" /* NOLINT(bugprone-suspicious-include) */

void handlers_take_sample(void)
{
	on_sample(NULL);
}
