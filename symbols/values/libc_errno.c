#include "symbols/values/libc_errno.h"

#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/module/module_parts.h"

#define INSTRUCTIONS_MAX 8
#define ARM64_CONTROL_BLOCK_BYTES 16

/* Its offset in the module's thread-local block. */
static bool find_symbol(Elf *elf, GElf_Word table, uint64_t *offset)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *data = elf_section_data(elf_section_of_type(elf, table, &header));
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		*offset = symbol.st_value;
		if (GELF_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF &&
		    g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "errno") == 0)
			return true;
	}
	return false;
}

/* Whether the loader fills the slot with the distance to that offset of the module's own block. */
static bool slot_is_for(Elf *elf, uint64_t slot, uint64_t offset)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Rela relocation;
		Elf_Data *data =
			gelf_getshdr(section, &header) && header.sh_type == SHT_RELA ? elf_section_data(section) : NULL;
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return GELF_R_SYM(relocation.r_info) == 0 && (uint64_t)relocation.r_addend == offset;
	}
	return false;
}

/* The fixed address that __errno_location() loads from; 0 if there is none. It may take two instructions. */
static uint64_t find_slot(Module *libc)
{
	uint64_t address, page = 0;
	bool is_indirect;
	Instruction instruction;
	if (!module_find_function(libc, "__errno_location", false, &address, &is_indirect))
		return 0;
	for (int i = 0;
	     i < INSTRUCTIONS_MAX && code_decode(libc, address, &instruction) && instruction.flow <= FLOW_FILLER;
	     i++) {
		Effects effects = code_effects(libc, &instruction);
		if (effects.operation == OPERATION_SUM && effects.sum.base == NO_REGISTER)
			page = (uint64_t)effects.sum.offset;
		if (effects.operation == OPERATION_LOAD && !effects.thread_local)
			return (effects.sum.base == NO_REGISTER ? 0 : page) + (uint64_t)effects.sum.offset;
		address += instruction.length;
	}
	return 0;
}

/* A program's own block ends at the thread pointer on x86-64, and follows a control block on arm64. */
static bool find_static_distance(Elf *elf, uint64_t offset, int64_t *distance)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint32_t alignment = MAX((uint32_t)segment.p_align, 1);
		if (segment.p_type != PT_TLS || segment.p_vaddr % alignment)
			continue;
		*distance = (int64_t)(processor_facts()->elf_machine == EM_X86_64
		                          ? offset - round_up((uint32_t)segment.p_memsz, alignment)
		                          : offset + round_up(ARM64_CONTROL_BLOCK_BYTES, alignment));
		return true;
	}
	return false;
}

/* Most files have an eager slot for the first of these. A program calls the second before its own code runs.
 */
static bool find_anchor(Module *module, uint64_t site_address, Module *libc, uint64_t *anchor, int64_t *parts)
{
	static const char *const functions[] = {"__cxa_finalize", "__libc_start_main"};
	const ModuleFacts *facts = module_facts(libc);
	if (!facts->build_id_address || facts->build_id_length < sizeof(int64_t))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		uint64_t slot =
			linkage_find_eager_slot(module, functions[i]) ?: linkage_find_slot(module, functions[i]);
		bool is_indirect;
		if (!slot || !module_find_function(libc, functions[i], true, anchor, &is_indirect))
			continue;
		parts[ERRNO_ANCHOR_SLOT_AT] = (int64_t)(slot - site_address);
		parts[ERRNO_BUILD_ID_AT] = (int64_t)(facts->build_id_address - *anchor);
		memcpy(&parts[ERRNO_BUILD_ID], facts->build_id, sizeof(int64_t));
		return true;
	}
	return false;
}

Piece libc_errno_locate(Module *module, uint64_t site_address, Module *libc)
{
	Piece piece = {.chain = {.base = BASE_BUILTIN, .builtin = BUILTIN_ERRNO, .bits = 64}};
	int64_t *parts = piece.chain.offsets;
	uint64_t offset, anchor = site_address;
	if (module_is_go_code(module, site_address))
		return piece_unreadable("not set by Go code, which returns its errors");
	if (find_symbol(module_elf(module), SHT_DYNSYM, &offset))
		libc = module;
	else if (module_facts(module)->executable && find_symbol(module_elf(module), SHT_SYMTAB, &offset) &&
	         find_static_distance(module_elf(module), offset, &parts[ERRNO_DISTANCE]))
		return piece;
	else if (!libc || !find_symbol(module_elf(libc), SHT_DYNSYM, &offset))
		return piece_unreadable("in a C library that is not glibc, or is linked in and stripped");

	uint64_t slot = find_slot(libc);
	if (!slot || !slot_is_for(module_elf(libc), slot, offset))
		return piece_unreadable("in a C library whose symbol and code disagree on where it is");
	if (libc != module && !find_anchor(module, site_address, libc, &anchor, parts))
		return piece_unreadable("in a C library that cannot be reached from this file");
	parts[ERRNO_DISTANCE_AT] = (int64_t)(slot - anchor);
	return piece;
}
