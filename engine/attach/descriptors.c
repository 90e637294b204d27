#include "engine/attach/descriptors.h"

#include <stddef.h>
#include <sys/resource.h>

static struct rlimit inherited;

void descriptors_raise_limit(void)
{
	if (inherited.rlim_max == 0 && getrlimit(RLIMIT_NOFILE, &inherited) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){inherited.rlim_max, inherited.rlim_max});
}

void descriptors_restore_limit(uint32_t pid)
{
	if (inherited.rlim_max != 0)
		prlimit((int)pid, RLIMIT_NOFILE, &inherited, NULL);
}
