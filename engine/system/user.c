#include "engine/system/user.h"

#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

static User user;
static gid_t *own_groups;
static int own_group_count;

static bool read_id(const char *variable, guint64 *id)
{
	const char *text = g_getenv(variable);

	return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

static void read_groups(void)
{
	int count = 0;

	getgrouplist(user.name, user.gid, NULL, &count);

	gid_t *groups = g_new(gid_t, count);

	user.groups = groups;
	user.group_count = getgrouplist(user.name, user.gid, groups, &count) < 0 ? 0 : count;
}

static char *own_directory(const char *variable, const char *below_home)
{
	const char *base = g_getenv(variable);

	if (base && g_path_is_absolute(base))
		return g_build_filename(base, "probetop", NULL);
	return g_build_filename(user.home, below_home, "probetop", NULL);
}

static void look_up(void)
{
	guint64 uid = 0;
	guint64 gid = 0;
	struct passwd storage;
	struct passwd *entry = NULL;
	char text[4096];

	user.through_sudo = geteuid() == 0 && read_id("SUDO_UID", &uid) && read_id("SUDO_GID", &gid) && uid != 0;
	user.uid = user.through_sudo ? (uid_t)uid : geteuid();
	user.gid = user.through_sudo ? (gid_t)gid : getegid();
	getpwuid_r(user.uid, &storage, text, sizeof text, &entry);
	user.name = entry ? g_strdup(entry->pw_name) : NULL;
	user.home = g_strdup(user.through_sudo && entry ? entry->pw_dir : g_get_home_dir());
	user.config_directory = own_directory("XDG_CONFIG_HOME", ".config");
	user.state_directory = own_directory("XDG_STATE_HOME", ".local/state");
	if (user.name)
		read_groups();

	own_group_count = getgroups(0, NULL);
	own_groups = g_new(gid_t, own_group_count);
	own_group_count = getgroups(own_group_count, own_groups);
}

const User *user_invoking(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, look_up);
	return &user;
}

static void reach_files_as(uid_t uid, gid_t gid, const gid_t *groups, int group_count)
{
	/* The C library's setgroups() would change every thread. */
	syscall(SYS_setgroups, group_count, groups);
	setfsgid(gid);
	setfsuid(uid);
}

void user_files_begin(void)
{
	if (user_invoking()->through_sudo)
		reach_files_as(user.uid, user.gid, user.groups, user.group_count);
}

void user_files_end(void)
{
	if (user_invoking()->through_sudo)
		reach_files_as(geteuid(), getegid(), own_groups, own_group_count);
}
