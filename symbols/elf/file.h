/* Opens ELF files that anybody may have written, and finds their sections. */
#pragma once

#include "symbols/elf/contents.h"

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
	Elf *elf;           /* NULL while closed */
	Contents *contents; /* NULL for an image in memory */
	uint8_t *copy;      /* what `elf` reads, if that is not a mapping of the file */
	bool is_lost;       /* the file has changed, and the parts that were not kept read as zeros */
	GPtrArray *buffers; /* of the sections that were given other bytes; or NULL */
} ElfFile;

/* Never blocks, whatever is at the path. -1 on failure. */
int elf_file_open_path(const char *path, GError **error);
/* Takes over fd, on failure too. The path is for messages. */
bool elf_file_from_fd(ElfFile *file, int fd, const char *path, GError **error);
/* Another handle on a file that is open, as it was then. */
bool elf_file_from_contents(ElfFile *file, Contents *contents);
/* The image must outlive the file. */
bool elf_file_from_memory(ElfFile *file, void *image, size_t size);
void elf_file_close(ElfFile *file);

/* A file's headers and symbols outlast a change to it. This makes the rest do so too, unless it is large. */
void elf_file_keep_whole(ElfFile *file);
/* True once: when it is first seen that parts of the file are lost. What was read from them is then void. */
bool elf_file_notice_loss(ElfFile *file);
/* From now on libelf gives these bytes, which the file takes over, as the section's uncompressed contents. */
void elf_file_replace_section(ElfFile *file, Elf_Scn *section, void *bytes, size_t size);

/* NULL if there is no such section with contents in this file. `header` may be NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);
/* "" if it has none. */
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);
/* The contents of a section; NULL if it is NULL or cannot be read. */
Elf_Data *elf_section_data(Elf_Scn *section);
/* .debug_SUFFIX, or its older compressed form. */
Elf_Scn *elf_debug_section(Elf *elf, const char *suffix);
bool elf_has_dwarf(Elf *elf);
