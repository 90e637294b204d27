#include "symbols/elf/file.h"

#include "symbols/error.h"
#include "symbols/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static void choose_elf_version(void)
{
	elf_version(EV_CURRENT);
}

static void start_libelf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, choose_elf_version);
}

static bool refuse_unopened(const char *shown, int cause, GError **error)
{
	if (cause == EACCES)
		return refuse(error, ERROR_PERMISSION, "%s cannot be read by this user; run probetop with sudo.",
		              shown);
	if (cause == ENOENT || cause == ENOTDIR)
		return refuse(error, ERROR_NOT_FOUND, "There is no file %s; check the path.", shown);
	return refuse(error, ERROR_FAILED, "%s cannot be opened: %s.", shown, g_strerror(cause));
}

static bool check_regular(const struct stat *status, const char *shown, GError **error)
{
	if (S_ISDIR(status->st_mode))
		return refuse(error, ERROR_UNSUPPORTED, "%s is a directory; name a program or a library in it.",
		              shown);
	if (!S_ISREG(status->st_mode))
		return refuse(error, ERROR_UNSUPPORTED, "%s is not a regular file; name a program or a library.",
		              shown);
	return true;
}

int elf_file_open_path(const char *path, GError **error)
{
	g_autofree char *shown = text_escape(path);
	struct stat status;

	/* Merely opening a device can have an effect, so look first. */
	if (stat(path, &status) == 0 && !check_regular(&status, shown, error))
		return -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		(void)refuse_unopened(shown, errno, error);
	return fd;
}

/* The program that a script's first line names, looking through `env` and its options. */
static char *interpreter_of(const char *first_line)
{
	g_auto(GStrv) words = g_strsplit_set(first_line, " \t", -1);

	for (char **word = words; *word; word++) {
		if (**word && **word != '-' && !g_str_has_suffix(*word, "/env") && !strchr(*word, '='))
			return text_escape(*word);
	}
	return g_strdup("its interpreter");
}

static bool check_magic(int fd, const char *shown, GError **error)
{
	char head[256] = {0};
	ssize_t length = pread(fd, head, sizeof head - 1, 0);

	if (length < 0)
		return refuse_unopened(shown, errno, error);
	if (length == 0)
		return refuse(error, ERROR_UNSUPPORTED, "%s is empty; name a program or a library.", shown);
	if (memcmp(head, ELFMAG, SELFMAG) == 0)
		return true;
	if (g_str_has_prefix(head, "#!")) {
		head[strcspn(head, "\r\n")] = '\0';
		g_autofree char *interpreter = interpreter_of(head + 2);

		return refuse(error, ERROR_UNSUPPORTED,
		              "%s is a script, not a binary; trace %s, or launch the script with `probetop -- %s`.",
		              shown, interpreter, shown);
	}
	if (g_str_has_prefix(head, "!<arch>"))
		return refuse(error, ERROR_UNSUPPORTED, "%s is an archive; name a program that was linked with it.",
		              shown);
	return refuse(error, ERROR_UNSUPPORTED,
	              "%s is not an ELF file; name a compiled program or a shared library.", shown);
}

static bool check_kind(int fd, const char *shown, GError **error)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return refuse_unopened(shown, errno, error);
	return check_regular(&status, shown, error) && check_magic(fd, shown, error);
}

bool elf_file_from_fd(ElfFile *file, int fd, const char *path, GError **error)
{
	g_autofree char *shown = text_escape(path);

	*file = (ElfFile){0};
	if (!check_kind(fd, shown, error)) {
		close(fd);
		return false;
	}
	file->contents = contents_open(fd);
	if (!file->contents)
		return refuse_unopened(shown, errno, error);
	start_libelf();
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(file->elf) == ELF_K_ELF)
		return true;
	elf_file_close(file);
	return refuse(error, ERROR_FAILED,
	              "%s is cut short or corrupt (bad ELF header); rebuild or reinstall it.", shown);
}

bool elf_file_from_memory(ElfFile *file, void *image, size_t size)
{
	start_libelf();
	*file = (ElfFile){.elf = elf_memory(image, size)};
	if (elf_kind(file->elf) != ELF_K_ELF)
		elf_file_close(file);
	return file->elf != NULL;
}

void elf_file_close(ElfFile *file)
{
	elf_end(file->elf);
	contents_unref(file->contents);
	*file = (ElfFile){0};
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unused;
	size_t names;

	header = header ? header : &unused;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
			return section;
	}
	return NULL;
}

Elf_Scn *elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	GElf_Shdr unused;

	header = header ? header : &unused;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

Elf_Data *elf_section_data(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

Elf_Scn *elf_debug_section(Elf *elf, const char *suffix)
{
	g_autofree char *name = g_strconcat(".debug_", suffix, NULL);
	g_autofree char *older_name = g_strconcat(".zdebug_", suffix, NULL);
	Elf_Scn *section = elf_section_named(elf, name, NULL);

	return section ? section : elf_section_named(elf, older_name, NULL);
}

bool elf_has_dwarf(Elf *elf)
{
	return elf_debug_section(elf, "info") != NULL;
}
