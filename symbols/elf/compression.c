#include "symbols/elf/compression.h"

#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which older C libraries do not define. */
#define COMPRESSED_WITH_ZSTD 2
/* A section that claims more is taken for corrupt. */
#define LARGEST_SECTION (UINT64_C(8) << 30)

static bool undo_zstd(ElfFile *file, Elf_Scn *section, uint64_t size)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *packed = elf_rawdata(section, NULL);
	g_autofree void *bytes = size <= LARGEST_SECTION ? g_try_malloc(size) : NULL;

	if (!bytes || !packed || packed->d_size < header_size ||
	    ZSTD_decompress(bytes, size, (char *)packed->d_buf + header_size, packed->d_size - header_size) !=
	        size)
		return false;
	elf_file_replace_section(file, section, g_steal_pointer(&bytes), size);
	return true;
}

Elf_Data *compression_section_data(ElfFile *file, Elf_Scn *section)
{
	GElf_Chdr packing;

	if (section && gelf_getchdr(section, &packing) &&
	    !(packing.ch_type == COMPRESSED_WITH_ZSTD ? undo_zstd(file, section, packing.ch_size)
	                                              : elf_compress(section, 0, 0) >= 0))
		return NULL;
	return elf_section_data(section);
}

bool compression_undo(ElfFile *file)
{
	GElf_Chdr packing;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_WITH_ZSTD &&
		    !undo_zstd(file, section, packing.ch_size))
			return false;
	}
	return true;
}
