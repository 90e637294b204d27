#include "symbols/module/module_parts.h"

#include "symbols/elf/sectionless.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO_PATH "[vdso]"

/* The linker's name for this program's own ELF header, which says what is native. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static void read_notes(Module *module, const GElf_Phdr *segment)
{
	Elf_Data *data = elf_getdata_rawchunk(module->file.elf, (int64_t)segment->p_offset, segment->p_filesz,
	                                      segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	GElf_Nhdr note;
	size_t owner, contents;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &contents)) > 0;) {
		const char *bytes = data->d_buf;

		if (note.n_namesz != 4)
			continue;
		if (memcmp(bytes + owner, "Go\0", 4) == 0)
			module->facts.go = true;
		if (memcmp(bytes + owner, "GNU", 4) == 0 && note.n_type == NT_GNU_BUILD_ID && note.n_descsz > 0) {
			module->facts.build_id = (const uint8_t *)bytes + contents;
			module->facts.build_id_length = note.n_descsz;
			module->facts.build_id_address = segment->p_vaddr ? segment->p_vaddr + contents : 0;
		}
	}
}

/* Go's linker leaves the GNU note out of the note segment. */
static void read_note_section(Module *module)
{
	GElf_Shdr header;

	if (!module->facts.build_id && elf_section_named(module->file.elf, ".note.gnu.build-id", &header))
		read_notes(module, &(GElf_Phdr){.p_offset = header.sh_offset,
		                                .p_filesz = header.sh_size,
		                                .p_vaddr = header.sh_addr});
}

/* libc has an interpreter and can be run, yet it is a library; a static PIE has none, yet it is a program. */
static bool is_program(Module *module, const GElf_Phdr *dynamic, bool has_interpreter)
{
	Elf_Data *data =
		elf_getdata_rawchunk(module->file.elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;
	bool has_soname = false;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return true;
		has_soname |= entry.d_tag == DT_SONAME;
	}
	return has_interpreter && !has_soname;
}

/* False if a segment lies outside the file. */
static bool read_segments(Module *module, const GElf_Ehdr *header)
{
	GElf_Phdr segment, dynamic = {0};
	bool has_interpreter = false;
	size_t size = 0;

	elf_rawfile(module->file.elf, &size);
	for (int i = 0; gelf_getphdr(module->file.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD) {
			if (segment.p_filesz > 0 &&
			    (segment.p_offset > size || segment.p_filesz > size - segment.p_offset))
				return false;
			g_array_append_val(module->segments, segment);
		} else if (segment.p_type == PT_NOTE) {
			read_notes(module, &segment);
		} else if (segment.p_type == PT_DYNAMIC) {
			dynamic = segment;
		}
		has_interpreter |= segment.p_type == PT_INTERP;
	}
	module->facts.executable = header->e_type == ET_EXEC || is_program(module, &dynamic, has_interpreter);
	return module->segments->len > 0;
}

static bool read_headers(Module *module, GError **error)
{
	g_autofree char *shown = text_escape(module->facts.path);
	GElf_Ehdr header = {0};

	sectionless_restore(&module->file);
	gelf_getehdr(module->file.elf, &header);
	if (header.e_type == ET_REL)
		return refuse(error, ERROR_UNSUPPORTED,
		              "%s is an object file; name the program that it is linked into.", shown);
	if (header.e_type == ET_CORE)
		return refuse(error, ERROR_UNSUPPORTED, "%s is a core dump; name the program that it came from.",
		              shown);
	if ((header.e_type != ET_EXEC && header.e_type != ET_DYN) || !read_segments(module, &header))
		return refuse(error, ERROR_FAILED,
		              "%s is cut short or corrupt (its code is not all there); rebuild or reinstall it.",
		              shown);
	read_note_section(module);
	module->facts.fd = module->file.contents ? contents_fd(module->file.contents) : -1;
	module->facts.go |= elf_section_named(module->file.elf, ".go.buildinfo", NULL) != NULL;
	module->facts.entry = header.e_entry;
	module->facts.native = header.e_machine == own_header.e_machine &&
	                       header.e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
	                       header.e_ident[EI_DATA] == own_header.e_ident[EI_DATA];
	return true;
}

static Module *module_new(const char *path, const DebugSearch *search)
{
	Module *module = g_new0(Module, 1);
	g_autofree char *base = g_path_get_basename(path);

	module->facts = (ModuleFacts){.path = g_strdup(path), .name = text_escape(base), .fd = -1};
	module->debug_directories = search ? g_strdupv((char **)search->directories) : NULL;
	module->root = search ? g_strdup(search->root) : NULL;
	module->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
	module_refresh(module);
	return module;
}

Module *module_open_fd(int fd, const char *path, const DebugSearch *search, GError **error)
{
	g_autoptr(Module) module = module_new(path, search);

	if (!elf_file_from_fd(&module->file, fd, path, error) || !read_headers(module, error))
		return NULL;
	return g_steal_pointer(&module);
}

Module *module_open(const char *path, const DebugSearch *search, GError **error)
{
	int fd = elf_file_open_path(path, error);

	return fd < 0 ? NULL : module_open_fd(fd, path, search, error);
}

Module *module_open_vdso(GError **error)
{
	g_autoptr(Module) module = module_new(VDSO_PATH, NULL);
	const ElfW(Ehdr) *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
	size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;

	/* libelf may write to an image in memory. */
	module->image = g_memdup2(header, size);
	if (!module->image || !elf_file_from_memory(&module->file, module->image, size)) {
		g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "This kernel provides no vDSO.");
		return NULL;
	}
	return read_headers(module, error) ? g_steal_pointer(&module) : NULL;
}

Module *module_reopen(const Module *module, GError **error)
{
	if (module->image)
		return module_open_vdso(error);
	DebugSearch search = {(const char *const *)module->debug_directories, module->root};
	g_autoptr(Module) copy = module_new(module->facts.path, &search);

	if (!elf_file_from_contents(&copy->file, module->file.contents)) {
		g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "%s cannot be opened again.", module->facts.name);
		return NULL;
	}
	if (module->held_debug_file) {
		copy->held_debug_file = contents_ref(module->held_debug_file);
		copy->held_debug_path = g_strdup(module->held_debug_path);
	}
	return read_headers(copy, error) ? g_steal_pointer(&copy) : NULL;
}

void module_close(Module *module)
{
	if (!module)
		return;
	findings_free(module->findings);
	g_clear_pointer(&module->cfi, dwarf_cfi_end);
	elf_file_close(&module->file);
	contents_unref(module->held_debug_file);
	g_free(module->held_debug_path);
	g_array_unref(module->segments);
	g_strfreev(module->debug_directories);
	g_free(module->root);
	g_free(module->image);
	g_free((char *)module->facts.path);
	g_free((char *)module->facts.name);
	g_free(module);
}

const ModuleFacts *module_facts(const Module *module)
{
	return &module->facts;
}

bool module_has_changed(const Module *module)
{
	return module->file.contents && contents_have_changed(module->file.contents);
}

static const GElf_Phdr *segment_at(const Module *module, uint64_t address)
{
	for (guint i = 0; i < module->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);

		if (address >= segment->p_vaddr && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool module_file_offset(const Module *module, uint64_t address, uint64_t *offset)
{
	const GElf_Phdr *segment = segment_at(module, address);

	if (segment)
		*offset = address - segment->p_vaddr + segment->p_offset;
	return segment != NULL;
}

/* lld lets segments share a page of the file, so an offset alone does not tell which one is mapped. */
bool module_load_bias(const Module *module, uint64_t start, uint64_t offset, uint64_t *bias)
{
	uint64_t page_mask = (uint64_t)sysconf(_SC_PAGESIZE) - 1;
	const GElf_Phdr *best = NULL;

	for (guint i = 0; i < module->segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(module->segments, GElf_Phdr, i);

		if (offset >= (segment->p_offset & ~page_mask) && offset < segment->p_offset + segment->p_filesz &&
		    (!best || (segment->p_flags & PF_X)))
			best = segment;
	}
	if (best)
		*bias = start - offset + best->p_offset - best->p_vaddr;
	return best != NULL;
}

const uint8_t *module_bytes(Module *module, uint64_t address, size_t *available)
{
	const GElf_Phdr *segment = segment_at(module, address);

	*available = 0;
	if (!segment)
		return NULL;
	*available = segment->p_filesz - (address - segment->p_vaddr);
	return (const uint8_t *)elf_rawfile(module->file.elf, NULL) + segment->p_offset +
	       (address - segment->p_vaddr);
}

bool module_is_code(const Module *module, uint64_t address)
{
	const GElf_Phdr *segment = segment_at(module, address);

	return segment && (segment->p_flags & PF_X);
}

bool module_code_range(Module *module, uint64_t address, CodeRange *range)
{
	const Symbol *symbol = symtab_at(module_symtab(module), address);

	if (symbol && symbol->size > 0) {
		*range = (CodeRange){symbol->address, symbol->address + symbol->size, symbol->name};
		return true;
	}
	GArray *extents = module_extents(module);
	size_t before = extents_count_up_to(extents, address);
	const Extent *extent = before > 0 ? &g_array_index(extents, Extent, before - 1) : NULL;

	if (!extent || address >= extent->end)
		return false;
	*range = (CodeRange){extent->start, extent->end, NULL};
	return true;
}

bool module_find_function(Module *module, const char *symbol, bool exported_only, uint64_t *address,
                          bool *indirect)
{
	const Symbol *found = symtab_find(module_symtab(module), symbol);

	if (!found || (exported_only && !found->exported))
		return false;
	*address = found->address;
	if (indirect)
		*indirect = found->indirect;
	return true;
}

struct Elf *module_elf(Module *module)
{
	return module->file.elf;
}

struct Dwarf_CFI_s *module_cfi(Module *module)
{
	if (!module->cfi_tried)
		module->cfi = dwarf_getcfi_elf(module->file.elf);
	module->cfi_tried = true;
	return module->file.is_lost ? NULL : module->cfi;
}
