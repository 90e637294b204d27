#include "symbols/unwind/bare_code.h"

#include "symbols/code/frame_tracking.h"
#include "symbols/elf/file.h"

#include <string.h>

/* The C runtime's are shorter. Only instructions that the entry leads to get a rule. */
#define FUNCTION_BYTES_MAX 128
/* Each landmark lengthens every search for one. */
#define LANDMARKS_MAX 64

static void add_function(Module *module, uint64_t entry, GArray *landmarks)
{
	CodeRange known;
	if (landmarks->len >= LANDMARKS_MAX || !module_is_code(module, entry) ||
	    module_code_range(module, entry, &known))
		return;
	const GArray *rows = frame_rows_derive(module, &(CodeRange){entry, entry + FUNCTION_BYTES_MAX, ""});
	for (guint i = 0; i + 1 < rows->len; i++) {
		const UnwindRow *row = &g_array_index(rows, UnwindRow, i);
		Landmark landmark = {row[0].address, row[1].address, *row};
		if (module_code_range(module, landmark.start, &known) ||
		    module_code_range(module, landmark.end - 1, &known))
			return;
		if (row->kind != UNWIND_NONE)
			g_array_append_val(landmarks, landmark);
	}
}

static void add_listed_functions(Module *module, GElf_Word type, GArray *landmarks)
{
	GElf_Shdr header;
	const Elf_Data *list = elf_section_data(elf_section_of_type(module_elf(module), type, &header));
	uint64_t entry;
	for (size_t at = 0; list && list->d_buf && at + sizeof entry <= list->d_size; at += sizeof entry) {
		memcpy(&entry, (const char *)list->d_buf + at, sizeof entry);
		/* lld leaves the address to the relocation alone. */
		if (entry)
			add_function(module, entry, landmarks);
	}
}

static void *find_landmarks(Module *module)
{
	GArray *landmarks = g_array_new(FALSE, FALSE, sizeof(Landmark));
	const GArray *others = frame_landmarks(module);
	GElf_Shdr header;
	if (module_facts(module)->native) {
		for (const char *const *name = (const char *const[]){".init", ".fini", NULL}; *name; name++)
			if (elf_section_named(module_elf(module), *name, &header))
				add_function(module, header.sh_addr, landmarks);
		add_listed_functions(module, SHT_FINI_ARRAY, landmarks);
		add_listed_functions(module, SHT_INIT_ARRAY, landmarks);
	}
	return g_array_append_vals(landmarks, others->data, others->len);
}

const GArray *bare_code_landmarks(Module *module)
{
	static const ModuleCache cache = {find_landmarks, (GDestroyNotify)g_array_unref};
	return module_cache(module, &cache);
}
