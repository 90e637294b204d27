#include "tui/views/profiles.h"

#include "engine/export/words.h"
#include "symbols/error.h"
#include "tui/core/command.h"

#define HZ_MAX 10000

bool profile_switch(Console *console, ProfileKind kind, const char *argument, bool *on, GError **error)
{
	guint64 hz = 0;
	bool is_rate = kind == PROFILE_CPU && g_ascii_isdigit(*argument);
	/* The key for CPU samples also shows their graph, and does that first for those that started by
	 * themselves. */
	const Profile *profile = &console->latest->profiles[kind];
	*on = is_rate || (profile->on && !(kind == PROFILE_CPU && profile->automatic));
	if (is_rate && !g_ascii_string_to_unsigned(argument, 10, 1, HZ_MAX, &hz, NULL))
		return refuse(error, ERROR_USAGE, "The rate is a number of samples a second, from 1 to %d.", HZ_MAX);
	if (!is_rate && !switch_flag(on, argument, error))
		return false;
	if (*on) {
		engine_start_profile(console->engine, kind, (uint32_t)hz);
	} else {
		engine_stop_profile(console->engine, kind);
		console_say(console, NOTICE_INFO, "%s: switched off; the results stay.", graph_types[kind].title);
	}
	return true;
}
