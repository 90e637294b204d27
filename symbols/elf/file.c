#include "symbols/elf/file.h"

#include "symbols/elf/truncation.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_KEPT_WHOLE (16 << 20)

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

/* Whether a section is needed to name the file's functions, or to find its debug file. */
static bool gives_names(Elf *elf, const GElf_Shdr *header)
{
	static const char *const names[] = {
		".gnu_debuglink", ".gnu_debugdata", ".gopclntab", ".data.rel.ro.gopclntab",
		".go.module",     ".noptrdata",     NULL};

	switch (header->sh_type) {
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_GNU_versym:
	case SHT_GNU_verdef:
	case SHT_DYNAMIC:
	case SHT_NOTE:
		return true;
	default:
		return header->sh_type != SHT_NOBITS && g_strv_contains(names, elf_section_name(elf, header));
	}
}

static void keep_names(ElfFile *file)
{
	GElf_Ehdr start;
	GElf_Shdr header;

	if (!gelf_getehdr(file->elf, &start))
		return;
	contents_keep(file->contents, start.e_phoff, (uint64_t)start.e_phnum * start.e_phentsize);
	contents_keep(file->contents, start.e_shoff, (uint64_t)start.e_shnum * start.e_shentsize);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && gives_names(file->elf, &header))
			contents_keep(file->contents, header.sh_offset, header.sh_size);
	}
}

static void show_kept_parts(ElfFile *file)
{
	size_t size;
	char *mapping = file->copy ? NULL : elf_rawfile(file->elf, &size);

	/* If libelf could not map the file, it has read it into memory of its own. */
	if (mapping && size == contents_size(file->contents) && (uintptr_t)mapping % (size_t)getpagesize() == 0)
		contents_overlay(file->contents, mapping);
}

bool elf_file_from_contents(ElfFile *file, Contents *contents)
{
	start_libelf();
	truncation_guard();
	*file = (ElfFile){.elf = elf_begin(contents_fd(contents), ELF_C_READ_MMAP, NULL),
	                  .contents = contents_ref(contents)};
	keep_names(file);
	if (contents_have_changed(contents)) {
		elf_end(file->elf);
		file->copy = contents_copy(contents, 0);
		file->elf = elf_memory((char *)file->copy, contents_size(contents));
		file->is_lost = contents_are_lost(contents);
	}
	if (elf_kind(file->elf) == ELF_K_ELF)
		show_kept_parts(file);
	else
		elf_file_close(file);
	return file->elf != NULL;
}

bool elf_file_from_fd(ElfFile *file, int fd, const char *path, GError **error)
{
	g_autofree char *shown = text_escape(path);

	*file = (ElfFile){0};
	if (!check_kind(fd, shown, error)) {
		close(fd);
		return false;
	}
	g_autoptr(Contents) contents = contents_open(fd);

	if (!contents)
		return refuse_unopened(shown, errno, error);
	if (elf_file_from_contents(file, contents))
		return true;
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
	g_free(file->copy);
	g_clear_pointer(&file->buffers, g_ptr_array_unref);
	*file = (ElfFile){0};
}

void elf_file_keep_whole(ElfFile *file)
{
	if (file->contents && contents_size(file->contents) <= LARGEST_KEPT_WHOLE &&
	    contents_keep(file->contents, 0, contents_size(file->contents)))
		show_kept_parts(file);
}

bool elf_file_notice_loss(ElfFile *file)
{
	if (!file->contents || file->is_lost || file->copy)
		return false;
	file->is_lost = contents_are_lost(file->contents);
	/* Another handle may have kept more than this one shows. */
	if (contents_have_changed(file->contents))
		show_kept_parts(file);
	return file->is_lost;
}

void elf_file_replace_section(ElfFile *file, Elf_Scn *section, void *bytes, size_t size)
{
	/* Which of the two libdw asks for depends on its version. */
	Elf_Data *forms[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
	GElf_Shdr header;

	if (!file->buffers)
		file->buffers = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(file->buffers, bytes);
	if (!forms[0] || !forms[1] || !gelf_getshdr(section, &header))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		forms[i]->d_buf = bytes;
		forms[i]->d_size = size;
		forms[i]->d_type = ELF_T_BYTE;
	}
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header.sh_size = size;
	gelf_update_shdr(section, &header);
}

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return (elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL) ?: "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unused;

	header = header ? header : &unused;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    strcmp(elf_section_name(elf, header), name) == 0)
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
