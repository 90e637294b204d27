#include "symbols/elf/debug_file.h"

#include "symbols/elf/download.h"
#include "symbols/module_parts.h"
#include "symbols/text.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
#define LARGEST_MINI_DEBUG_INFO (256 << 20)

/* What the right file has: this build id or, where the module has none, this checksum. */
typedef struct {
	const uint8_t *build_id;
	size_t build_id_length;
	GElf_Word checksum;
} Identity;

static GPtrArray *debug_directories(const Module *module)
{
	GPtrArray *directories = g_ptr_array_new_with_free_func(g_free);

	for (char **directory = module->debug_directories; directory && *directory; directory++)
		g_ptr_array_add(directories, g_strdup(*directory));
	if (module->root)
		g_ptr_array_add(directories, g_build_filename(module->root, SYSTEM_DEBUG_DIRECTORY, NULL));
	g_ptr_array_add(directories, g_strdup(SYSTEM_DEBUG_DIRECTORY));
	return directories;
}

static void add_by_build_id(GPtrArray *paths, const Module *module, const Identity *identity)
{
	if (identity->build_id_length < 2)
		return;
	g_autoptr(GPtrArray) directories = debug_directories(module);
	g_autoptr(GString) name = g_string_new(".build-id/");

	for (size_t i = 0; i < identity->build_id_length; i++)
		g_string_append_printf(name, i == 0 ? "%02x/" : "%02x", identity->build_id[i]);
	g_string_append(name, ".debug");
	for (guint i = 0; i < directories->len; i++)
		g_ptr_array_add(paths, g_build_filename(directories->pdata[i], name->str, NULL));
}

static void add_in_both_roots(GPtrArray *paths, const Module *module, const char *folder, const char *name)
{
	if (module->root)
		g_ptr_array_add(paths, g_build_filename(module->root, folder, name, NULL));
	g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
}

static char *real_folder_of(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_path_get_dirname(real ? real : path);
}

/* The places where gdb looks, and the top of each debug directory. */
static void add_by_name(GPtrArray *paths, const Module *module, const char *name)
{
	g_autoptr(GPtrArray) directories = debug_directories(module);
	g_autofree char *folder = real_folder_of(module->facts.path);
	g_autofree char *hidden = g_build_filename(folder, ".debug", NULL);

	add_in_both_roots(paths, module, folder, name);
	add_in_both_roots(paths, module, hidden, name);
	for (guint i = 0; i < directories->len; i++) {
		g_ptr_array_add(paths, g_build_filename(directories->pdata[i], folder, name, NULL));
		g_ptr_array_add(paths, g_build_filename(directories->pdata[i], name, NULL));
	}
}

static bool has_identity(Elf *elf, const Identity *identity)
{
	const void *bytes;
	size_t size;

	if (identity->build_id_length > 0)
		return dwelf_elf_gnu_build_id(elf, &bytes) == (ssize_t)identity->build_id_length &&
		       memcmp(bytes, identity->build_id, identity->build_id_length) == 0;
	bytes = elf_rawfile(elf, &size);
	return bytes && crc32_z(0, bytes, size) == identity->checksum;
}

void debug_file_note_problem(DebugFile *debug, const char *path, const char *what)
{
	g_autofree char *shown = text_escape(path);

	if (!debug->problem)
		debug->problem = g_strdup_printf("%s %s", shown, what);
}

/* Returns the path of the file that it opened, or NULL. */
static const char *open_first_match(DebugFile *debug, ElfFile *file, const GPtrArray *paths,
                                    const Identity *identity)
{
	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		int fd = elf_file_open_path(path, NULL);

		if (fd < 0)
			continue;
		if (!elf_file_from_fd(file, fd, path, NULL) || !elf_nextscn(file->elf, NULL)) {
			debug_file_note_problem(debug, path, "is cut short or corrupt");
		} else if (!has_identity(file->elf, identity)) {
			debug_file_note_problem(debug, path,
			                        identity->build_id_length > 0
			                            ? "is from another build (its build id differs)"
			                            : "is from another build (its checksum differs)");
		} else if (elf_has_dwarf(file->elf) || elf_section_of_type(file->elf, SHT_SYMTAB, NULL) ||
		           elf_section_named(file->elf, ".debug_str", NULL)) {
			g_clear_pointer(&debug->problem, g_free);
			return path;
		}
		elf_file_close(file);
	}
	return NULL;
}

static void add_downloaded(GPtrArray *paths, DebugFile *debug, const Identity *identity)
{
	g_autofree char *problem = NULL;
	char *path = download_outcome(identity->build_id, identity->build_id_length, &problem);

	debug->was_requested |= path || problem;
	if (path)
		g_ptr_array_insert(paths, 0, path);
	if (!debug->problem)
		debug->problem = g_steal_pointer(&problem);
}

/* Fedora and its kin keep the names of local functions in a small compressed file within the stripped one. */
static void open_mini_debug_info(DebugFile *debug, Module *module)
{
	Elf_Data *packed = elf_section_data(elf_section_named(module->file.elf, ".gnu_debugdata", NULL));
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = packed ? lzma_stream_decoder(&stream, LARGEST_MINI_DEBUG_INFO, 0) : LZMA_DATA_ERROR;

	if (status != LZMA_OK)
		return;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	for (size_t size = 1 << 16; status == LZMA_OK && size <= LARGEST_MINI_DEBUG_INFO; size *= 2) {
		debug->image = g_realloc(debug->image, size);
		stream.next_out = debug->image + stream.total_out;
		stream.avail_out = size - stream.total_out;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	if (status != LZMA_STREAM_END || !elf_file_from_memory(&debug->file, debug->image, stream.total_out))
		debug_file_note_problem(debug, "its .gnu_debugdata section", "is corrupt");
	lzma_end(&stream);
}

DebugFile *debug_file_find(Module *module)
{
	DebugFile *debug = g_new0(DebugFile, 1);

	if (elf_has_dwarf(module->file.elf))
		return debug;
	Identity identity = {module->facts.build_id, module->facts.build_id_length, 0};
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *link = dwelf_elf_gnu_debuglink(module->file.elf, &identity.checksum);

	add_by_build_id(paths, module, &identity);
	if (link && !strchr(link, '/'))
		add_by_name(paths, module, link);
	if (!link && identity.build_id_length > 0) {
		g_autofree char *base = g_path_get_basename(module->facts.path);
		g_autofree char *usual = g_strconcat(base, ".debug", NULL);

		add_by_name(paths, module, usual);
	}
	add_downloaded(paths, debug, &identity);
	debug->path = g_strdup(open_first_match(debug, &debug->file, paths, &identity));
	if (!debug->path)
		open_mini_debug_info(debug, module);
	return debug;
}

void debug_file_free(DebugFile *debug)
{
	if (!debug)
		return;
	dwarf_end(debug->dwarf);
	dwarf_end(debug->shared_dwarf);
	elf_file_close(&debug->shared);
	elf_file_close(&debug->file);
	g_free(debug->image);
	g_free(debug->path);
	g_free(debug->problem);
	g_free(debug);
}

/* Left alone, libdw would take any file of the right name, and read names from the wrong offsets. */
static bool join_shared_file(DebugFile *debug, Module *module, const char *owner)
{
	const char *name;
	const void *build_id;
	ssize_t length = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &name, &build_id);

	if (length <= 0)
		return length == 0;
	Identity identity = {build_id, (size_t)length, 0};
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *folder = g_path_is_absolute(name) ? g_strdup("/") : real_folder_of(owner);
	g_autofree char *base = g_path_get_basename(name);

	add_by_build_id(paths, module, &identity);
	add_in_both_roots(paths, module, folder, name);
	add_by_name(paths, module, base);
	if (g_str_has_prefix(name, SYSTEM_DEBUG_DIRECTORY "/")) {
		for (char **directory = module->debug_directories; directory && *directory; directory++)
			g_ptr_array_add(paths, g_build_filename(*directory, name + strlen(SYSTEM_DEBUG_DIRECTORY), NULL));
	}
	add_downloaded(paths, debug, &identity);
	if (open_first_match(debug, &debug->shared, paths, &identity))
		debug->shared_dwarf = dwarf_begin_elf(debug->shared.elf, DWARF_C_READ, NULL);
	if (!debug->shared_dwarf) {
		debug_file_note_problem(debug, name, "holds part of the debug information and is missing");
		return false;
	}
	dwarf_setalt(debug->dwarf, debug->shared_dwarf);
	return true;
}

Dwarf *debug_file_dwarf(DebugFile *debug, Module *module)
{
	Elf *elf = module_debug_elf(module);
	const char *path = debug->path ? debug->path : module->facts.path;

	if (debug->dwarf_tried)
		return debug->dwarf;
	debug->dwarf_tried = true;
	if (!elf_has_dwarf(elf))
		return NULL;
	debug->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!debug->dwarf)
		debug_file_note_problem(
			debug, path,
			"has debug information that is corrupt, or compressed in a way that libdw cannot read");
	else if (!join_shared_file(debug, module, path))
		g_clear_pointer(&debug->dwarf, dwarf_end);
	return debug->dwarf;
}
