#include "symbols/elf/extents.h"

#include "symbols/elf/cursor.h"
#include "symbols/module_parts.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* libdw splits .eh_frame into records but leaves their encoded pointers to its caller. */
typedef struct {
	const unsigned char *ident;
	Elf_Data data;
	uint64_t address; /* of the data's first byte */
	bool is_eh_frame;
} Records;

static size_t encoded_size(const Records *records, uint8_t encoding)
{
	switch (encoding & 0x07) {
	case DW_EH_PE_absptr:
		return records->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static bool read_encoded(const Records *records, Cursor *cursor, uint8_t encoding, uint64_t *value)
{
	size_t size = encoded_size(records, encoding);
	uint64_t place = records->address + (uint64_t)(cursor->next - (const uint8_t *)records->data.d_buf);

	cursor->big_endian = records->ident[EI_DATA] == ELFDATA2MSB;
	*value = cursor_number(cursor, size);
	if (size == 0 || cursor->failed)
		return false;
	if ((encoding & DW_EH_PE_signed) && size < 8 && *value >> (8 * size - 1))
		*value |= UINT64_MAX << (8 * size);
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		*value += place;
	return true;
}

/* How the records that share a common entry encode their addresses. */
static uint8_t address_encoding(Records *records, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(records->ident, &records->data, records->is_eh_frame, offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	const uint8_t *data = entry.cie.augmentation_data;
	size_t used = 0;

	for (const char *letter = entry.cie.augmentation; *letter && used < entry.cie.augmentation_data_size;
	     letter++) {
		if (*letter == 'R')
			return data[used];
		if (*letter == 'P')
			used += 1 + encoded_size(records, data[used]);
		else if (*letter == 'L')
			used++;
	}
	return DW_EH_PE_absptr;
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
		Records header = {records->ident, {.d_buf = (void *)index}, segment.p_vaddr, true};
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

	*records = (Records){.ident = (const unsigned char *)elf_getident(module_elf(module), NULL),
	                     .is_eh_frame = true};
	if (!data)
		return locate_by_segment(module, records);
	records->data = *data;
	records->address = header.sh_addr;
	return true;
}

static void add_extents(GArray *extents, Module *module, Records *records)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off common = (Dwarf_Off)-1;
	uint8_t encoding = DW_EH_PE_omit;

	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(records->ident, &records->data, records->is_eh_frame, offset, &next, &entry) == 0 &&
	     next > offset;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common) {
			common = entry.fde.CIE_pointer;
			encoding = address_encoding(records, common);
		}
		Cursor cursor = {.next = entry.fde.start, .end = entry.fde.end};
		uint64_t start, length;

		if (read_encoded(records, &cursor, encoding, &start) &&
		    read_encoded(records, &cursor, encoding & 0x0f, &length) && start > 0 && start + length > start &&
		    module_is_code(module, start + length - 1)) {
			Extent extent = {start, start + length};

			g_array_append_val(extents, extent);
		}
	}
}

GArray *extents_read(Module *module)
{
	GArray *extents = g_array_new(FALSE, FALSE, sizeof(Extent));
	Records records;

	if (locate(module, &records))
		add_extents(extents, module, &records);
	Elf_Data *debug_frame = module_debug_cfi(module)
	                            ? elf_section_data(elf_debug_section(module_debug_elf(module), "frame"))
	                            : NULL;

	if (debug_frame)
		add_extents(extents, module, &(Records){records.ident, *debug_frame, 0, false});
	g_array_sort(extents, extents_compare);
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
