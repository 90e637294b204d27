#include "symbols/values/dwarf_strings.h"

#include <stdlib.h>

#define WORD sizeof(uint64_t)

static bool is_string(const Type *type)
{
	return type->name && g_str_has_prefix(type->name, "basic_string<char,");
}

static void add_member(Type *record, const char *name, Type *type, uint64_t offset)
{
	Member member = {name, type, offset * 8, 0};
	if (!record->members)
		record->members = g_array_new(FALSE, FALSE, sizeof(Member));
	g_array_append_val(record->members, member);
}

/* Both libraries put the class in a namespace within std that stands for the version of its layout. */
static const char *version_of(Dwarf_Die *declaration)
{
	Dwarf_Die *scopes = NULL;
	bool is_in_std =
		dwarf_getscopes_die(declaration, &scopes) > 2 && g_strcmp0(dwarf_diename(&scopes[2]), "std") == 0;
	const char *version = is_in_std ? dwarf_diename(&scopes[1]) : NULL;
	free(scopes);
	return version;
}

void dwarf_define_string(Type *type, Dwarf_Die *declaration, GPtrArray *pool)
{
	/* Another allocator may add members. */
	if (!is_string(type) ||
	    !g_regex_match_simple(", std::(\\w+::)?allocator<char> ?>$", type->name, G_REGEX_RAW, 0))
		return;
	const char *version = version_of(declaration);
	if (g_strcmp0(version, "__cxx11") == 0) {
		Type *holder = type_new(pool, TYPE_RECORD, WORD), *pointer = type_new(pool, TYPE_POINTER, WORD);
		pointer->target = type_new(pool, TYPE_CHARACTER, 1);
		add_member(holder, "_M_p", pointer, 0);
		add_member(type, "_M_dataplus", holder, 0);
		add_member(type, "_M_string_length", type_new(pool, TYPE_INTEGER, WORD), WORD);
		type->size = 4 * WORD;
	} else if (g_strcmp0(version, "__1") == 0) {
		type->members = g_array_new(FALSE, FALSE, sizeof(Member));
		type->string_layout = STRING_FLAG_FIRST;
		type->size = 3 * WORD;
	}
	type->by_reference = type->members != NULL;
}

static bool find_offset(Type *type, const char *const *path, uint64_t *offset)
{
	Member member = {.type = type};
	for (*offset = 0; *path; path++) {
		if (member.type->kind != TYPE_RECORD || !type_find_member(member.type, *path, &member))
			return false;
		*offset += member.bit_offset / 8;
	}
	return true;
}

void dwarf_find_string_layout(Type *type)
{
	/* Where a long string's pointer is, in newer and in older versions. */
	static const char *const paths[][5] = {{"__rep_", "__l", "__data_"},
	                                       {"__r_", "__value_", "__l", "__data_"}};
	uint64_t offset;
	for (size_t i = 0; is_string(type) && type->size == 3 * WORD && i < G_N_ELEMENTS(paths); i++)
		if (find_offset(type, paths[i], &offset) && offset != WORD)
			type->string_layout = offset ? STRING_FLAG_FIRST : STRING_FLAG_LAST;
}
