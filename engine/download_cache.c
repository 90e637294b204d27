#include "engine/download_cache.h"

#include "engine/system/destination.h"
#include "engine/system/user.h"
#include "symbols/module/download.h"

/* Without a path of its own, libdebuginfod takes the folder of its early versions if that exists. */
static bool is_users(void)
{
	const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
	g_autofree char *early = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
	g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);

	return chosen ? destination_is_users(chosen) : destination_is_users(early) || destination_is_users(usual);
}

void download_cache_guard(void)
{
	if (download_has_servers() && user_invoking()->through_sudo && is_users())
		download_guard_cache(user_files_begin, user_files_end);
}
