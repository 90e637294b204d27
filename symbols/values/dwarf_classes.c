#include "symbols/values/dwarf_classes.h"

#include "symbols/dwarf/source.h"
#include "symbols/values/dwarf_types.h"

#include <dwarf.h>
#include <string.h>

typedef enum {
	METHOD_OTHER,
	METHOD_COPY,
	METHOD_MAYBE_COPY, /* only if its further parameters have defaults, which are not described */
	METHOD_DESTRUCTOR,
} MethodKind;

static bool is_reference_to(Dwarf_Die *parameter, const char *class_name)
{
	Dwarf_Die type;
	return dwarf_bare_type_of(parameter, &type) &&
	       (dwarf_tag(&type) == DW_TAG_reference_type || dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
	       dwarf_bare_type_of(&type, &type) && g_strcmp0(dwarf_diename(&type), class_name) == 0;
}

/* A move constructor counts as a copy. */
static MethodKind kind_of(Dwarf_Die *method, const char *class_name)
{
	const char *name = dwarf_diename(method);
	if (name && name[0] == '~')
		return METHOD_DESTRUCTOR;
	if (!name || !class_name || strlen(name) != strcspn(class_name, "<") ||
	    !g_str_has_prefix(class_name, name))
		return METHOD_OTHER;
	Dwarf_Die parameter;
	int count = 0;
	FOR_EACH_CHILD(parameter, method)
	{
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || dwarf_hasattr(&parameter, DW_AT_artificial))
			continue;
		if (count++ == 0 && !is_reference_to(&parameter, class_name))
			return METHOD_OTHER;
	}
	return count == 0 ? METHOD_OTHER : count == 1 ? METHOD_COPY : METHOD_MAYBE_COPY;
}

/* How the copy constructors, or the destructors, of a class are declared. */
typedef struct {
	bool provided; /* with a body, or defaulted outside the class */
	bool defaulted;
	bool deleted;
} Declarations;

static void note_declaration(Declarations *declarations, Dwarf_Die *method)
{
	if (dwarf_hasattr(method, DW_AT_deleted))
		declarations->deleted = true;
	else if (dwarf_hasattr(method, DW_AT_artificial) ||
	         source_number(method, DW_AT_defaulted) == DW_DEFAULTED_in_class)
		declarations->defaulted = true;
	else
		declarations->provided = true;
}

/* Strict DWARF before version 5 cannot say that a method is defaulted or deleted. */
static bool describes_defaults(Dwarf_Die *record)
{
	Dwarf_Die unit;
	Dwarf_Half version;
	Dwarf_Attribute attribute;
	const char *producer =
		dwarf_formstring(dwarf_attr(dwarf_diecu(record, &unit, NULL, NULL), DW_AT_producer, &attribute));
	return (dwarf_cu_info(record->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0 && version >= 5) ||
	       (producer && g_str_has_prefix(producer, "GNU ") && !strstr(producer, "-gstrict-dwarf"));
}

void dwarf_read_class_passing(Type *type, Dwarf_Die *record)
{
	type->passing_is_stated = dwarf_hasattr(record, DW_AT_calling_convention);
	if (type->passing_is_stated) {
		type->by_reference = source_number(record, DW_AT_calling_convention) == DW_CC_pass_by_reference;
		return;
	}
	const char *name = dwarf_diename(record);
	Declarations declared[METHOD_DESTRUCTOR + 1] = {0};
	Dwarf_Die die;
	FOR_EACH_CHILD(die, record)
	{
		type->by_reference |= source_number(&die, DW_AT_virtuality) != 0;
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			note_declaration(&declared[kind_of(&die, name)], &die);
	}
	const Declarations *copies = &declared[METHOD_COPY], *destructors = &declared[METHOD_DESTRUCTOR];
	/* A template may have several, of which constraints that are not described choose one. */
	bool is_template = name && strchr(name, '<'), is_exact = describes_defaults(record);
	bool copy_is_open = is_template && (copies->defaulted || copies->deleted);
	bool destructor_is_open = is_template && destructors->defaulted;
	type->by_reference |=
		is_exact && ((copies->provided && !copy_is_open) || (destructors->provided && !destructor_is_open) ||
	                 (copies->deleted && !copies->defaulted && !copies->provided));
	type->may_be_by_reference = copies->provided || destructors->provided ||
	                            declared[METHOD_MAYBE_COPY].provided || (is_template && copies->deleted);
}
