#include "engine/basic/platform.h"

#include "bpf/leaks.bpf.c" /* NOLINT(bugprone-suspicious-include) */

void handlers_hit_heap_site(void *context)
{
	on_site(context);
}
