#include "engine/system/destination.h"

#include "engine/system/cause.h"
#include "engine/system/user.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LINKS_MAX 40
/* The failure when the user may not write there and root must not. All others are errnos. */
#define NOT_FOR_ROOT (-1)

/* A path, followed one name at a time. */
typedef struct {
	Destination at;
	bool for_root;   /* then it stops at whatever the user can have put in the way */
	bool needs_name; /* to put another file under; a link in /proc is otherwise good enough */
	int links;
	int no_follow; /* O_NOFOLLOW, unless the name is a link that only the kernel can follow */
} Walk;

typedef int Action(Walk *walk, void *data);

void destination_clear(Destination *destination)
{
	if (destination->name && destination->folder >= 0)
		close(destination->folder);
	g_clear_pointer(&destination->name, g_free);
}

static bool user_may_write(int folder, const char *name)
{
	user_files_begin();

	bool may = faccessat(folder, name, W_OK, AT_EACCESS) == 0;

	user_files_end();
	return may;
}

static bool is_in_proc(int folder)
{
	struct statfs system;

	return fstatfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* In a sticky folder such as /tmp they cannot move root's files, but may give one a second name. */
static bool user_can_have_placed(int folder, const struct stat *entry)
{
	struct stat status;

	if (fstat(folder, &status) != 0 || status.st_uid == user_invoking()->uid)
		return true;
	if (is_in_proc(folder) || !user_may_write(folder, "."))
		return false;
	return !(status.st_mode & S_ISVTX) || entry->st_uid != 0 || entry->st_nlink > 1;
}

static int enter(Walk *walk)
{
	int inner = openat(walk->at.folder, walk->at.name, O_PATH | O_DIRECTORY | O_CLOEXEC | walk->no_follow);

	if (inner < 0)
		return errno;
	if (walk->at.folder >= 0)
		close(walk->at.folder);
	walk->at.folder = inner;
	return 0;
}

static int walk_path(Walk *walk, const char *path);

/* Whether a link in /proc leads to a regular file that its text names too; a pipe has no such name. */
static bool names_same_file(const char *target, const Destination *link)
{
	struct stat by_name;
	struct stat by_link;

	return fstatat(link->folder, target, &by_name, 0) == 0 &&
	       fstatat(link->folder, link->name, &by_link, 0) == 0 && S_ISREG(by_link.st_mode) &&
	       by_name.st_dev == by_link.st_dev && by_name.st_ino == by_link.st_ino;
}

static int follow_link(Walk *walk, int link)
{
	char target[PATH_MAX] = "";

	if (++walk->links > LINKS_MAX)
		return ELOOP;
	/* The kernel may forbid this link, as fs.protected_symlinks does with a stranger's in /tmp. */
	if (faccessat(walk->at.folder, walk->at.name, F_OK, AT_EACCESS) != 0 && errno == EACCES)
		return EACCES;
	if (readlinkat(link, "", target, sizeof target - 1) < 0)
		return errno;
	if (is_in_proc(walk->at.folder) && !(walk->needs_name && names_same_file(target, &walk->at))) {
		walk->no_follow = 0;
		return 0;
	}
	return walk_path(walk, target);
}

/* Goes to a name in the present folder and, if that is a link, on to where it leads. */
static int step(Walk *walk, const char *name)
{
	int entry = openat(walk->at.folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int failure = entry < 0 && errno != ENOENT ? errno : 0;
	struct stat status;

	g_free(walk->at.name);
	walk->at.name = g_strdup(name);
	walk->no_follow = O_NOFOLLOW;
	if (entry < 0)
		return failure;
	if (fstat(entry, &status) != 0)
		failure = errno;
	else if (walk->for_root && !S_ISDIR(status.st_mode) &&
	         ((S_ISLNK(status.st_mode) && status.st_uid != 0) ||
	          user_can_have_placed(walk->at.folder, &status)))
		failure = NOT_FOR_ROOT;
	else if (S_ISLNK(status.st_mode))
		failure = follow_link(walk, entry);
	close(entry);
	return failure;
}

static int walk_path(Walk *walk, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	int failure = *path ? 0 : ENOENT;

	for (char **name = names; *name && !failure; name++) {
		failure = step(walk, **name ? *name : name == names ? "/" : ".");
		if (!failure && name[1])
			failure = enter(walk);
	}
	return failure;
}

static int attempt(const char *path, Walk walk, Action *action, void *data)
{
	g_autofree char *from_here = *path && *path != '/' ? g_strconcat("./", path, NULL) : g_strdup(path);
	int failure = walk_path(&walk, from_here);

	if (!failure)
		failure = action(&walk, data);
	destination_clear(&walk.at);
	return failure;
}

static int act(const char *path, bool needs_name, Action *action, void *data)
{
	Walk walk = {.at.folder = AT_FDCWD, .needs_name = needs_name};

	user_files_begin();

	int failure = attempt(path, walk, action, data);

	user_files_end();
	walk.for_root = user_invoking()->through_sudo && (failure == EACCES || failure == EPERM);
	return walk.for_root ? attempt(path, walk, action, data) : failure;
}

typedef struct {
	int flags;
	int *fd;
	Destination *created;
} Opening;

static int open_there(Walk *walk, void *data)
{
	const Opening *opening = data;
	int flags = opening->flags | O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC | walk->no_follow;

	*opening->fd = openat(walk->at.folder, walk->at.name, flags | O_EXCL, 0666);
	if (*opening->fd >= 0 && opening->created)
		*opening->created = (Destination){walk->at.folder, g_steal_pointer(&walk->at.name)};
	if (*opening->fd >= 0 || errno != EEXIST)
		return *opening->fd < 0 ? errno : 0;
	*opening->fd = openat(walk->at.folder, walk->at.name, flags, 0666);
	if (*opening->fd < 0)
		return errno;

	struct stat status;

	/* The file may have been put there since the walk. */
	if (!walk->for_root ||
	    (fstat(*opening->fd, &status) == 0 && !user_can_have_placed(walk->at.folder, &status)))
		return 0;
	close(*opening->fd);
	*opening->fd = -1;
	return NOT_FOR_ROOT;
}

int destination_open(const char *path, int flags, int *fd, Destination *created)
{
	*fd = -1;
	if (created)
		*created = (Destination){0};
	return act(path, false, open_there, &(Opening){flags, fd, created});
}

typedef struct {
	void (*write)(FILE *file, const void *data);
	const void *data;
} Contents;

static int fill(FILE *file, const Contents *contents)
{
	const User *user = user_invoking();

	/* Some file systems have neither modes nor owners, and are still good to write to. */
	fchmod(fileno(file), 0600);
	if (user->through_sudo && fchown(fileno(file), user->uid, user->gid) != 0)
		errno = 0;
	contents->write(file, contents->data);
	return fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0 ? errno ?: EIO : 0;
}

/* A link cannot take the place of a file, so that takes a second name for an instant. */
static int give_name(int fd, const Destination *at, const char *temporary)
{
	g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", fd);

	if (linkat(AT_FDCWD, nameless, at->folder, at->name, AT_SYMLINK_FOLLOW) == 0)
		return 0;
	if (errno != EEXIST || linkat(AT_FDCWD, nameless, at->folder, temporary, AT_SYMLINK_FOLLOW) != 0)
		return errno;
	return renameat(at->folder, temporary, at->folder, at->name) == 0 ? 0 : errno;
}

/* The file has no name while it is written, so a kill leaves nothing behind. NFS and FAT cannot do that. */
static int replace_there(Walk *walk, void *data)
{
	const Contents *contents = data;
	const Destination *at = &walk->at;
	g_autofree char *temporary = g_strdup_printf(".probetop-%08x%08x", g_random_int(), g_random_int());
	int fd = openat(at->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	bool is_named = fd < 0 && errno == EOPNOTSUPP;

	if (is_named)
		fd = openat(at->folder, temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;

	FILE *file = fdopen(fd, "w");
	int failure = contents->write ? fill(file, contents) : 0;

	if (contents->write && !failure && !is_named)
		failure = give_name(fd, at, temporary);
	else if (contents->write && !failure && renameat(at->folder, temporary, at->folder, at->name) != 0)
		failure = errno;
	fclose(file);
	unlinkat(at->folder, temporary, 0);
	return failure;
}

int destination_replace(const char *path, void (*write)(FILE *file, const void *data), const void *data)
{
	return act(path, true, replace_there, &(Contents){write, data});
}

const char *destination_explain(int failure)
{
	return failure == NOT_FOR_ROOT
	           ? "the user who ran sudo may not write there, and root writes neither through "
	             "that user's links nor over files in their folders"
	           : cause_describe(failure);
}

bool destination_is_users(const char *path)
{
	g_autofree char *part = g_canonicalize_filename(path, NULL);
	bool is_nearest = true;
	struct stat status;

	for (char *slash; user_invoking()->through_sudo && (slash = strrchr(part, '/')); *slash = '\0') {
		if (lstat(part, &status) != 0)
			continue;
		if (status.st_uid == user_invoking()->uid ||
		    ((is_nearest || !(status.st_mode & S_ISVTX)) && user_may_write(AT_FDCWD, part)))
			return true;
		is_nearest = false;
	}
	return false;
}
