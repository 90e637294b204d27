#include "symbols/module/debug_file.h"

#include "symbols/elf/compression.h"
#include "symbols/elf/package.h"
#include "symbols/elf/supplement.h"
#include "symbols/module/debug_paths.h"
#include "symbols/module/download.h"
#include "symbols/module/module_parts.h"
#include "symbols/text.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <zlib.h>

#define BOLT_UPDATES "-update-debug-sections"
#define LARGEST_MINI_DEBUG_INFO (256 << 20)

/* What the right file has: this build id or, where the module has none, this checksum. */
typedef struct {
	const uint8_t *build_id;
	size_t build_id_length;
	GElf_Word checksum;
	bool is_from_bolt;
} Identity;

/* BOLT moves a program's code about, and leaves its own command line in a note. */
static Elf_Data *bolt_note(Elf *elf)
{
	return elf_section_data(elf_section_named(elf, ".note.bolt_info", NULL));
}

static bool has_identity(Elf *elf, const Identity *identity)
{
	const void *bytes;
	size_t size;

	if (supplement_has_id(elf, identity->build_id, identity->build_id_length))
		return true;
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
static char *open_first_match(DebugFile *debug, ElfFile *file, const DebugPaths *paths,
                              const Identity *identity)
{
	for (size_t i = 0; i < debug_paths_count(paths); i++) {
		g_autofree char *path = NULL;
		int fd = debug_paths_open(paths, i, &path);

		if (fd < 0)
			continue;
		if (!elf_file_from_fd(file, fd, path, NULL) || !elf_nextscn(file->elf, NULL)) {
			debug_file_note_problem(debug, path, "is cut short or corrupt");
		} else if (!has_identity(file->elf, identity)) {
			debug_file_note_problem(debug, path,
			                        identity->build_id_length > 0
			                            ? "is from another build (its build id differs)"
			                            : "is from another build (its checksum differs)");
		} else if (identity->is_from_bolt && !bolt_note(file->elf)) {
			debug_file_note_problem(debug, path, "is from before BOLT rewrote the code");
		} else if (elf_has_dwarf(file->elf) || elf_section_of_type(file->elf, SHT_SYMTAB, NULL) ||
		           elf_section_named(file->elf, ".debug_str", NULL)) {
			g_clear_pointer(&debug->problem, g_free);
			return g_steal_pointer(&path);
		}
		elf_file_close(file);
	}
	return NULL;
}

static void add_downloaded(DebugPaths *paths, DebugFile *debug, const Identity *identity)
{
	g_autofree char *problem = NULL;
	g_autofree char *path = download_outcome(identity->build_id, identity->build_id_length, &problem);

	debug->was_requested |= path || problem;
	if (path)
		debug_paths_put_first(paths, path);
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

static void hold(Module *module, const DebugFile *debug)
{
	contents_unref(module->held_debug_file);
	g_free(module->held_debug_path);
	module->held_debug_file = contents_ref(debug->file.contents);
	module->held_debug_path = g_strdup(debug->path);
}

static bool open_held(DebugFile *debug, const Module *module)
{
	if (!module->held_debug_file || !elf_file_from_contents(&debug->file, module->held_debug_file))
		return false;
	debug->path = g_strdup(module->held_debug_path);
	g_clear_pointer(&debug->problem, g_free);
	return true;
}

DebugFile *debug_file_find(Module *module)
{
	DebugFile *debug = g_new0(DebugFile, 1);
	const Elf_Data *bolt = bolt_note(module->file.elf);

	debug->is_stale = bolt && !memmem(bolt->d_buf, bolt->d_size, BOLT_UPDATES, strlen(BOLT_UPDATES));
	if (elf_has_dwarf(module->file.elf))
		return debug;
	Identity identity = {module->facts.build_id, module->facts.build_id_length, .is_from_bolt = bolt != NULL};
	g_autoptr(DebugPaths) paths = debug_paths_new(module);
	const char *link = dwelf_elf_gnu_debuglink(module->file.elf, &identity.checksum);

	debug_paths_add_by_build_id(paths, identity.build_id, identity.build_id_length);
	if (link && !strchr(link, '/'))
		debug_paths_add_by_name(paths, link);
	if (!link && identity.build_id_length > 0) {
		g_autofree char *base = g_path_get_basename(module->facts.path);
		g_autofree char *usual = g_strconcat(base, ".debug", NULL);

		debug_paths_add_by_name(paths, usual);
	}
	add_downloaded(paths, debug, &identity);
	debug->path = open_first_match(debug, &debug->file, paths, &identity);
	if (debug->path)
		hold(module, debug);
	else if (!open_held(debug, module))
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

static Dwarf *begin_dwarf(DebugFile *debug, ElfFile *file, const char *path)
{
	elf_file_keep_whole(file);
	elf_file_notice_loss(file);
	if (file->is_lost) {
		debug_file_note_problem(debug, path, "has been overwritten since it was opened");
		return NULL;
	}
	Dwarf *dwarf = compression_undo(file) && supplement_adapt_references(file)
	                   ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)
	                   : NULL;

	if (!dwarf)
		debug_file_note_problem(debug, path, "has debug information that is corrupt");
	return dwarf;
}

/* Left alone, libdw would take any file of the right name, and read names from the wrong offsets. */
static bool join_shared_file(DebugFile *debug, Module *module, const char *owner)
{
	Supplement wanted;

	if (!supplement_wanted_by(module_debug_elf(module), &wanted))
		return true;
	Identity identity = {.build_id = wanted.id, .build_id_length = wanted.id_length};
	g_autoptr(DebugPaths) paths = debug_paths_new(module);

	debug_paths_add_by_build_id(paths, wanted.id, wanted.id_length);
	debug_paths_add_shared(paths, owner, wanted.name);
	add_downloaded(paths, debug, &identity);
	g_autofree char *path =
		wanted.id_length > 0 ? open_first_match(debug, &debug->shared, paths, &identity) : NULL;

	debug->shared_dwarf = path ? begin_dwarf(debug, &debug->shared, path) : NULL;
	if (!debug->shared_dwarf) {
		debug_file_note_problem(debug, wanted.name, "holds part of the debug information and is missing");
		return false;
	}
	dwarf_setalt(debug->dwarf, debug->shared_dwarf);
	return true;
}

static void join_package(DebugFile *debug, Module *module, ElfFile *skeletons)
{
	if (!package_is_wanted(debug->dwarf))
		return;
	g_autoptr(DebugPaths) paths = debug_paths_new(module);
	g_autofree char *base = g_path_get_basename(module->facts.path);
	g_autofree char *name = g_strconcat(base, ".dwp", NULL);
	const char *problem = "";

	debug_paths_add_by_name(paths, name);
	for (size_t i = 0; problem && i < debug_paths_count(paths); i++) {
		g_autofree char *path = NULL;
		int fd = debug_paths_open(paths, i, &path);
		ElfFile package;

		if (fd < 0)
			continue;
		problem = elf_file_from_fd(&package, fd, path, NULL) ? package_join(&package, skeletons, debug->dwarf)
		                                                     : "is cut short or corrupt";
		elf_file_close(&package);
		if (problem)
			debug_file_note_problem(debug, path, problem);
		else
			g_clear_pointer(&debug->problem, g_free);
	}
}

Dwarf *debug_file_dwarf(DebugFile *debug, Module *module)
{
	ElfFile *file = debug->file.elf ? &debug->file : &module->file;
	const char *path = debug->path ? debug->path : module->facts.path;

	if (debug->dwarf_tried)
		return debug->dwarf;
	debug->dwarf_tried = true;
	if (!elf_has_dwarf(file->elf) || debug->is_stale)
		return NULL;
	debug->dwarf = begin_dwarf(debug, file, path);
	if (debug->dwarf && !join_shared_file(debug, module, path))
		g_clear_pointer(&debug->dwarf, dwarf_end);
	if (debug->dwarf)
		join_package(debug, module, file);
	return debug->dwarf;
}
