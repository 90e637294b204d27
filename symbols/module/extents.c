#include "symbols/module/extents.h"

#include "symbols/elf/encoded.h"
#include "symbols/module/module_parts.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* libdw splits .eh_frame into records but leaves their encoded pointers to its caller. */
typedef struct {
	Elf *elf;
	Elf_Data data;
	uint64_t address; /* of the data's first byte */
	bool is_eh_frame;
} Records;

/* How the records that share a common entry encode the addresses of their code and of their handlers. */
typedef struct {
	uint8_t code;
	uint8_t handlers;
} Encodings;

static bool read_encoded(const Records *records, Cursor *cursor, uint8_t encoding, uint64_t *value)
{
	uint64_t place = records->address + (uint64_t)(cursor->next - (const uint8_t *)records->data.d_buf);

	return encoding != DW_EH_PE_omit && encoded_read(records->elf, cursor, place, encoding, value);
}

static bool read_entry(Records *records, Dwarf_Off offset, Dwarf_Off *next, Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi((const unsigned char *)elf_getident(records->elf, NULL), &records->data,
	                      records->is_eh_frame, offset, next, entry) == 0;
}

static Encodings encodings_at(Records *records, Dwarf_Off offset)
{
	Encodings encodings = {DW_EH_PE_absptr, DW_EH_PE_omit};
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!read_entry(records, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return (Encodings){DW_EH_PE_omit, DW_EH_PE_omit};
	const uint8_t *data = entry.cie.augmentation_data;
	size_t used = 0;

	for (const char *letter = entry.cie.augmentation; *letter && used < entry.cie.augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			encodings.code = data[used++];
		else if (*letter == 'L')
			encodings.handlers = data[used++];
		else if (*letter == 'P')
			used += 1 + encoded_size(records->elf, data[used]);
	}
	return encodings;
}

/* For a file whose section headers are gone, as the unwinder in the process finds the records. */
static bool locate_by_segment(Module *module, Records *records)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(module_elf(module), i, &segment); i++) {
		size_t size;
		const uint8_t *index =
			segment.p_type == PT_GNU_EH_FRAME ? module_bytes(module, segment.p_vaddr, &size) : NULL;

		if (!index || size < 4)
			continue;
		Records header = {records->elf, {.d_buf = (void *)index}, segment.p_vaddr, true};
		Cursor cursor = {.next = index + 4, .end = index + size};

		if (!read_encoded(&header, &cursor, index[1], &records->address))
			return false;
		records->data.d_buf = (void *)module_bytes(module, records->address, &records->data.d_size);
		return records->data.d_buf != NULL;
	}
	return false;
}

static bool locate(Module *module, Records *records)
{
	GElf_Shdr header;
	Elf_Data *data = elf_section_data(elf_section_named(module_elf(module), ".eh_frame", &header));

	*records = (Records){.elf = module_elf(module), .is_eh_frame = true};
	if (!data)
		return locate_by_segment(module, records);
	records->data = *data;
	records->address = header.sh_addr;
	return true;
}

static void add_records(GArray *found, Module *module, Records *records)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off common = (Dwarf_Off)-1;
	Encodings encodings = {DW_EH_PE_omit, DW_EH_PE_omit};

	for (Dwarf_Off offset = 0, next; read_entry(records, offset, &next, &entry) && next > offset;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common) {
			common = entry.fde.CIE_pointer;
			encodings = encodings_at(records, common);
		}
		Cursor cursor = {.next = entry.fde.start, .end = entry.fde.end};
		uint64_t start, length, handlers;

		if (!read_encoded(records, &cursor, encodings.code, &start) ||
		    !read_encoded(records, &cursor, encodings.code & 0x0f, &length) || start == 0 ||
		    start + length <= start || !module_is_code(module, start + length - 1))
			continue;
		cursor_leb128(&cursor);
		if (!read_encoded(records, &cursor, encodings.handlers, &handlers))
			handlers = 0;
		FrameRecord record = {start, start + length, handlers, records->is_eh_frame};

		g_array_append_val(found, record);
	}
}

static void add_debug_records(GArray *found, Module *module)
{
	Elf_Data *debug_frame = module_debug_cfi(module)
	                            ? elf_section_data(elf_debug_section(module_debug_elf(module), "frame"))
	                            : NULL;

	if (debug_frame)
		add_records(found, module, &(Records){module_elf(module), *debug_frame, 0, false});
}

static void *read_own_records(Module *module)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(FrameRecord));
	Records records;

	if (locate(module, &records))
		add_records(found, module, &records);
	if (module_debug_elf(module) == module_elf(module))
		add_debug_records(found, module);
	g_array_sort(found, extents_compare);
	return found;
}

GArray *extents_own_records(Module *module)
{
	static const ModuleCache cache = {read_own_records, (GDestroyNotify)g_array_unref};

	return module_cache(module, &cache);
}

const FrameRecord *extents_record_at(Module *module, uint64_t address)
{
	GArray *records = extents_own_records(module);
	size_t before = extents_count_up_to(records, address);
	const FrameRecord *record = before > 0 ? &g_array_index(records, FrameRecord, before - 1) : NULL;

	return record && address < record->end ? record : NULL;
}

GArray *extents_read(Module *module)
{
	g_autoptr(GArray) records = g_array_copy(extents_own_records(module));
	GArray *extents = g_array_new(FALSE, FALSE, sizeof(Extent));

	if (module_debug_elf(module) != module_elf(module)) {
		add_debug_records(records, module);
		g_array_sort(records, extents_compare);
	}
	for (guint i = 0; i < records->len; i++) {
		const FrameRecord *record = &g_array_index(records, FrameRecord, i);
		Extent extent = {record->start, record->end};

		g_array_append_val(extents, extent);
	}
	return extents;
}

size_t extents_count_up_to(GArray *sorted, uint64_t address)
{
	size_t element_size = g_array_get_element_size(sorted);
	size_t low = 0, high = sorted->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(const void *)(sorted->data + middle * element_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int extents_compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}
