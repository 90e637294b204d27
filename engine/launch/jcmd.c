#include "engine/launch/jcmd.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/system/loop.h"
#include "engine/system/procfs.h"
#include "engine/system/runtime.h"
#include "symbols/error.h"

#define PATIENCE_S 30
#define POLL_NS (50 * NS_PER_MS)
#define OUTPUT_BYTES 240
#define EXIT_NOT_THAT_USER 126

struct Jcmd {
	char *title;
	GPid child; /* 0 once it has been reaped */
	int output;
	uint64_t deadline_ns;
	GSource *timer;
	JcmdCallback *on_end;
	void *data;
};

typedef struct {
	uid_t uid;
	gid_t gid;
	GArray *groups; /* gid_t */
} Identity;

/* The numbers on a line of /proc/PID/status. */
static GArray *list_ids(const char *status, const char *label)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(gid_t));
	const char *line = status ? strstr(status, label) : NULL;

	for (char *at = line ? (char *)line + strlen(label) : NULL; at && g_ascii_isdigit(at[strspn(at, " \t")]);)
		g_array_append_vals(ids, &(gid_t){(gid_t)g_ascii_strtoull(at, &at, 10)}, 1);
	return ids;
}

/* Runs between fork and exec. Only root can choose its groups, and anybody else is that user already. */
static void become(void *data)
{
	const Identity *user = data;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (setsid() < 0 ||
	    (geteuid() == 0 && syscall(SYS_setgroups, user->groups->len, user->groups->data) != 0) ||
	    syscall(SYS_setresgid, user->gid, user->gid, user->gid) != 0 ||
	    syscall(SYS_setresuid, user->uid, user->uid, user->uid) != 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		_exit(EXIT_NOT_THAT_USER);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A program that only a container has is never run, since out here it would be free of the container. */
static char *find_jcmd(uint32_t pid, const char *home)
{
	g_autofree char *own = g_build_filename(home, "bin", "jcmd", NULL);
	g_autofree char *inside = g_strdup_printf("/proc/%u/root%s", pid, own);
	struct stat ours, theirs;

	if (stat(own, &ours) == 0 && stat(inside, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
	    ours.st_ino == theirs.st_ino)
		return g_steal_pointer(&own);
	return g_find_program_in_path("jcmd");
}

static void end_child(Jcmd *jcmd)
{
	if (!jcmd->child)
		return;
	kill(jcmd->child, SIGKILL);
	waitpid(jcmd->child, NULL, 0);
	jcmd->child = 0;
}

/* As one line, without the pid that jcmd begins with. */
static char *read_output(const Jcmd *jcmd)
{
	char text[OUTPUT_BYTES + 1] = "";
	ssize_t length = read(jcmd->output, text, OUTPUT_BYTES);
	size_t digits = strspn(text, "0123456789");

	if (length <= 0)
		return g_strdup("");
	return g_strstrip(g_strdelimit(g_strdup(text + (text[digits] == ':' ? digits + 1 : 0)), "\n\t", ' '));
}

static void look_for_end(void *data)
{
	Jcmd *jcmd = data;
	int status = -1;
	bool has_ended = waitpid(jcmd->child, &status, WNOHANG) != 0;

	if (!has_ended && loop_now_ns() < jcmd->deadline_ns)
		return;
	if (has_ended)
		jcmd->child = 0;
	end_child(jcmd);
	loop_cancel(&jcmd->timer);

	g_autofree char *output = read_output(jcmd);
	g_autofree char *ending = !has_ended    ? g_strdup_printf(", was stopped after %d s", PATIENCE_S)
	                          : status == 0 ? g_strdup("")
	                          : WIFEXITED(status)
	                              ? g_strdup_printf(", ended with status %d", WEXITSTATUS(status))
	                              : g_strdup_printf(", ended by signal %d", WTERMSIG(status));
	g_autofree char *outcome = g_strconcat(jcmd->title, ending, *output ? ": " : "", output, NULL);

	jcmd->on_end(jcmd->data, status == 0, outcome);
}

static bool spawn(Jcmd *jcmd, const char *program, uint32_t pid, Identity *user, GError **error)
{
	g_autofree char *pid_text = g_strdup_printf("%u", pid);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return refuse(error, ERROR_FAILED, "cannot run jcmd: %s", g_strerror(errno));
	jcmd->output = ends[0];

	/* probetop's environment is not for that user to see. */
	bool has_started =
		g_spawn_async_with_fds("/", (char *[]){(char *)program, pid_text, "Compiler.perfmap", NULL},
	                           (char *[]){"PATH=/usr/bin:/bin", NULL}, G_SPAWN_DO_NOT_REAP_CHILD, become,
	                           user, &jcmd->child, -1, ends[1], ends[1], error);

	close(ends[1]);
	return has_started;
}

static bool start(Jcmd *jcmd, uint32_t pid, GError **error)
{
	enum {
		EFFECTIVE = 1
	};
	g_autofree char *status = procfs_read(pid, "status", NULL);
	g_autofree char *home = runtime_java_home(pid);
	g_autoptr(GArray) uids = list_ids(status, "\nUid:");
	g_autoptr(GArray) gids = list_ids(status, "\nGid:");
	g_autoptr(GArray) groups = list_ids(status, "\nGroups:");

	if (!home || uids->len <= EFFECTIVE || gids->len <= EFFECTIVE)
		return refuse(error, ERROR_NOT_FOUND, "jcmd was not run: pid %u is no running Java process", pid);
	if (runtime_identify(pid).refuses_tools || !procfs_catches_signal(pid, SIGQUIT))
		return refuse(error, ERROR_UNSUPPORTED,
		              "jcmd was not run: Java (pid %u) is set not to answer its SIGQUIT, which could end it",
		              pid);

	Identity user = {g_array_index(uids, uid_t, EFFECTIVE), g_array_index(gids, gid_t, EFFECTIVE), groups};
	g_autofree char *program = find_jcmd(pid, home);

	if (geteuid() != 0 && geteuid() != user.uid)
		return refuse(error, ERROR_PERMISSION, "jcmd was not run: only root can run it as uid %u", user.uid);
	if (!program)
		return refuse(error, ERROR_NOT_FOUND, "there is no jcmd in %s/bin or on the PATH: install the JDK",
		              home);
	jcmd->title = g_strdup_printf("%s, as uid %u", program, user.uid);
	return spawn(jcmd, program, pid, &user, error);
}

Jcmd *jcmd_start(GMainContext *context, uint32_t pid, JcmdCallback *on_end, void *data, GError **error)
{
	Jcmd *jcmd = g_new(Jcmd, 1);

	*jcmd = (Jcmd){.output = -1,
	               .deadline_ns = loop_now_ns() + PATIENCE_S * NS_PER_SECOND,
	               .on_end = on_end,
	               .data = data};
	if (!start(jcmd, pid, error)) {
		jcmd_free(jcmd);
		return NULL;
	}
	jcmd->timer = loop_every(context, POLL_NS, look_for_end, jcmd);
	return jcmd;
}

void jcmd_free(Jcmd *jcmd)
{
	if (!jcmd)
		return;
	loop_cancel(&jcmd->timer);
	end_child(jcmd);
	if (jcmd->output >= 0)
		close(jcmd->output);
	g_free(jcmd->title);
	g_free(jcmd);
}
