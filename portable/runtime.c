/*
 * What lets the portable file run with nothing from the machine. The linker sends the libraries' own calls of
 * these functions here: see .make/portable.mk.
 */
#include <errno.h>
#include <glib.h>
#include <locale.h>
#include <nss.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

/* Written by the build: the C library's table of characters for UTF-8, and a TERMINFO_DIRS with entries in
 * it. */
extern const char character_table[], character_table_end[];
extern char terminal_directories[];

char *__real_getenv(const char *name);
char *__real_setlocale(int category, const char *name);
int __real___open_nocancel(const char *path, int flags, int mode);

char *__wrap_getenv(const char *name);
char *__wrap_setlocale(int category, const char *name);
int __wrap___open_nocancel(const char *path, int flags, int mode);
void *__wrap_dlopen(const char *path, int flags);
int no_tls(void);

/* Any other name service would be a library of the machine's, which needs the machine's C library. */
__attribute__((constructor)) static void read_users_from_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}

void *__wrap_dlopen(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int flags)
{
	return NULL;
}

/* Stands for every function of GnuTLS, which libmicrohttpd sets up although probetop serves plain HTTP. */
int no_tls(void)
{
	return 0;
}

/* The environment itself stays as it is, for the commands that probetop starts. */
char *__wrap_getenv(const char *name)
{
	if (g_str_equal(name, "LOCPATH"))
		return NULL;
	return g_str_equal(name, "TERMINFO_DIRS") ? terminal_directories : __real_getenv(name);
}

static bool wants_utf8(void)
{
	static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		const char *name = __real_getenv(variables[i]);

		if (name && *name)
			return strcasestr(name, "utf-8") || strcasestr(name, "utf8");
	}
	return false;
}

/* Of a locale, only its encoding matters to probetop. */
char *__wrap_setlocale(int category, const char *name)
{
	if (!name || (category != LC_ALL && category != LC_CTYPE))
		return __real_setlocale(category, NULL);
	return __real_setlocale(LC_CTYPE, wants_utf8() ? "C.UTF-8" : "C");
}

/* The C library opens its locales with this. The machine's may be in another version's format. */
int __wrap___open_nocancel(const char *path, int flags, int mode)
{
	if (!g_str_has_prefix(path, "/usr/lib/locale/") && !strstr(path, "/gconv/"))
		return __real___open_nocancel(path, flags, mode);
	errno = ENOENT;

	int fd = g_str_has_suffix(path, "/LC_CTYPE") ? memfd_create("LC_CTYPE", MFD_CLOEXEC) : -1;

	if (fd >= 0 && pwrite(fd, character_table, (size_t)(character_table_end - character_table), 0) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}
