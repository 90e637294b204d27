/*
 * One ELF file with its separate debug file, kept open so that names outlive the process and the path.
 * Addresses are the file's own virtual addresses. A Module is used by one thread at a time.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Module Module;

/* Where else separate debug files may be. Either member may be NULL. */
typedef struct {
	const char *const *directories;
	const char *root; /* the file system root of the process that maps the file */
} DebugSearch;

typedef struct {
	const char *path; /* as its user knows it */
	const char *name; /* the last part of the path, escaped for display */
	int fd;           /* -1 for the vDSO */
	bool native;      /* built for this processor and word size, so it can be traced */
	bool executable;  /* can be run as a program, so it is never unloaded */
	bool go;
	uint64_t entry;
	const uint8_t *build_id;
	size_t build_id_length;
	uint64_t build_id_address; /* where those bytes are once the file is loaded; 0 if nowhere */
} ModuleFacts;

/* Reads the headers only; everything else is read on first use. Takes over fd, on failure too. */
Module *module_open_fd(int fd, const char *path, const DebugSearch *search, GError **error);
Module *module_open(const char *path, const DebugSearch *search, GError **error);
/* This kernel's vDSO, which is the same in every native process. */
Module *module_open_vdso(GError **error);
/* An independent handle on the same file, for another thread. */
Module *module_reopen(const Module *module, GError **error);
/* Looks for its debug file again, which may have been downloaded. All that it has handed out stays valid. */
void module_refresh(Module *module);
/* Opens its debug file now, while the file is there and the process's root can be reached. */
void module_hold_files(Module *module);
/*
 * Call before a question to the debug information. If a file has been overwritten and parts of it are lost,
 * this refreshes the module, which goes on with what is left, and returns true.
 */
bool module_notice_loss(Module *module);
void module_close(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_close)

const ModuleFacts *module_facts(const Module *module);
/*
 * Whether the file behind its descriptor has been overwritten or cut short since it was opened. It stays
 * true, and nearly always costs one fstat(). Renaming another file over it, chmod, link and unlink do not
 * count.
 */
bool module_has_changed(const Module *module);

/* Conversions through the loadable segments; false outside them. */
bool module_file_offset(const Module *module, uint64_t address, uint64_t *offset);
/* What to add to the file's addresses in a process that maps its code from `offset` at `start`. */
bool module_load_bias(const Module *module, uint64_t start, uint64_t offset, uint64_t *bias);
/* The file's bytes at an address, and how many follow in that segment; NULL outside the file. */
const uint8_t *module_bytes(Module *module, uint64_t address, size_t *available);
/* Whether an address is in an executable segment. */
bool module_is_code(const Module *module, uint64_t address);
/* Whether Go's compiler or assembler made the function at an address. A Go program may have C functions too.
 */
bool module_is_go_code(Module *module, uint64_t address);

/* The code around an address: a sized symbol or, where there is none, a call-frame record. */
typedef struct {
	uint64_t start;
	uint64_t end;
	const char *symbol; /* mangled, owned by the module; NULL if unnamed */
} CodeRange;
bool module_code_range(Module *module, uint64_t address, CodeRange *range);

/* A line of the source, as the debug information or Go's table gives it. */
typedef struct {
	const char *file; /* NULL if unknown; equal paths are the same pointer */
	uint32_t line;
} SourcePosition;

/* The default version of a function that the module defines. An indirect one's address is its resolver's. */
bool module_find_function(Module *module, const char *symbol, bool exported_only, uint64_t *address,
                          bool *indirect);

/* For symbols/ only. Owned by the module; the last two are NULL where the file has none. */
struct Elf *module_elf(Module *module);
struct Dwarf *module_dwarf(Module *module);
struct Dwarf_CFI_s *module_cfi(Module *module);
/* The records of .debug_frame, which Go has instead of .eh_frame. NULL, at no cost, where there are none. */
struct Dwarf_CFI_s *module_debug_cfi(Module *module);

typedef struct {
	uint64_t start;
	uint64_t end;
} Extent;
/* The Extent of each call-frame record of either kind, by address. Owned by the module. */
GArray *module_extents(Module *module);

/* Something derived from a module once and kept until it is closed. Define one as a static constant. */
typedef struct {
	void *(*build)(Module *module);
	void (*destroy)(void *cache);
} ModuleCache;
void *module_cache(Module *module, const ModuleCache *kind);
