#include "symbols/values/dwarf_outcomes.h"

#include "symbols/dwarf/source.h"
#include "symbols/values/dwarf_types.h"

#include <dwarf.h>

typedef struct {
	bool exists;
	bool has_tag; /* a variant without one has every value that the other has not */
	uint64_t tag;
} Variant;

static Variant find_variant(Dwarf_Die *part, const char *name)
{
	Dwarf_Die variant, member;
	FOR_EACH_CHILD(variant, part)
	if (dwarf_tag(&variant) == DW_TAG_variant && dwarf_child(&variant, &member) == 0 &&
	    g_strcmp0(dwarf_diename(&member), name) == 0)
		return (Variant){true, dwarf_hasattr(&variant, DW_AT_discr_value),
		                 source_number(&variant, DW_AT_discr_value)};
	return (Variant){0};
}

static void read_variants(Type *type, Dwarf_Die *part)
{
	Variant ok = find_variant(part, "Ok"), failed = find_variant(part, "Err");
	Dwarf_Attribute attribute;
	Dwarf_Die tag, tag_type;
	if (!ok.exists || !failed.exists || !(ok.has_tag || failed.has_tag) ||
	    !dwarf_formref_die(dwarf_attr(part, DW_AT_discr, &attribute), &tag) ||
	    !dwarf_bare_type_of(&tag, &tag_type))
		return;
	int size = dwarf_bytesize(&tag_type);
	if (size < 1 || size > (int)sizeof(uint64_t))
		return;
	/* In a register, a tag of 0 or 1 may have only its lowest bit set right. */
	uint8_t bits = ok.has_tag && failed.has_tag && ok.tag + failed.tag == 1 ? 1 : (uint8_t)(size * 8);
	type->meaning = MEANING_FAILURE;
	type->failure = (FailureTest){
		.bit_offset = source_number(&tag, DW_AT_data_member_location) * 8,
		.bits = bits,
		.step = failed.has_tag ? STEP_IS_EQUAL : STEP_IS_UNEQUAL,
		.operand = (failed.has_tag ? failed.tag : ok.tag) & UINT64_MAX >> (64 - bits),
	};
}

void dwarf_find_outcome(Type *type, Dwarf_Die *record)
{
	Dwarf_Die part;
	if (!type->name || !g_str_has_prefix(type->name, "Result<"))
		return;
	FOR_EACH_CHILD(part, record)
	if (dwarf_tag(&part) == DW_TAG_variant_part)
		read_variants(type, &part);
}
