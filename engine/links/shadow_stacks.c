#include "engine/links/shadow_stacks.h"

#include <sys/utsname.h>

#include "engine/system/procfs.h"

/* Only a process that has a shadow stack could try this out, so the kernel's version has to do. */
#define FIRST_SAFE_RELEASE "7.2"

static bool is_unsafe_release(const char *release)
{
	return strverscmp(release, FIRST_SAFE_RELEASE) < 0;
}

static const char *own_release(void)
{
	static struct utsname system;

	if (!*system.release)
		uname(&system);
	return system.release;
}

bool shadow_stack_bars_calls(const char *status, const char *release)
{
	return is_unsafe_release(release) && g_regex_match_simple("^x86_Thread_features:.*\\bshstk\\b", status,
	                                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

bool shadow_stack_endangers(uint32_t thread)
{
	g_autofree char *status = is_unsafe_release(own_release()) ? procfs_read(thread, "status", NULL) : NULL;

	return status && shadow_stack_bars_calls(status, own_release());
}

bool shadow_stacks_are_possible(void)
{
	static bool is_known, are_possible;
	g_autofree char *processors = NULL;

	if (!is_known)
		are_possible = is_unsafe_release(own_release()) &&
		               g_file_get_contents("/proc/cpuinfo", &processors, NULL, NULL) &&
		               strstr(processors, " user_shstk");
	is_known = true;
	return are_possible;
}

bool shadow_stacks_are_requested(void)
{
	return shadow_stacks_are_possible() &&
	       g_regex_match_simple("(?<!-)SHSTK|x86_shstk=(on|permissive)", g_getenv("GLIBC_TUNABLES") ?: "",
	                            G_REGEX_RAW, 0);
}
