#include "symbols/values/dwarf_types.h"

#include "symbols/dwarf/source.h"
#include "symbols/values/dwarf_classes.h"
#include "symbols/values/dwarf_numbers.h"
#include "symbols/values/dwarf_outcomes.h"
#include "symbols/values/dwarf_strings.h"
#include "symbols/values/meanings.h"

#include <dwarf.h>
#include <string.h>

#define POINTER_CHAIN_MAX 32
#define ATTRIBUTE_GO_KIND 0x2900
#define GO_KIND_STRING 24

typedef struct {
	Module *module;
	GPtrArray *pool;
	GHashTable *by_die;
	GArray *records;         /* Dwarf_Die, by a record's key */
	GHashTable *definitions; /* Definition by name; NULL until a mere declaration is met */
	Type *unknown;
} Types;

typedef struct {
	Dwarf_Die die;
	bool ambiguous; /* types of several sizes have this name */
} Definition;

static void *types_new(Module *module)
{
	Types *types = g_new(Types, 1);
	*types = (Types){module,
	                 type_pool_new(),
	                 g_hash_table_new(NULL, NULL),
	                 g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
	                 NULL,
	                 NULL};
	types->unknown = type_new(types->pool, TYPE_UNKNOWN, 0);
	return types;
}

static void types_free(void *cache)
{
	Types *types = cache;
	g_ptr_array_unref(types->pool);
	g_hash_table_unref(types->by_die);
	g_array_unref(types->records);
	g_clear_pointer(&types->definitions, g_hash_table_unref);
	g_free(types);
}

bool dwarf_has_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;
	return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

bool dwarf_bare_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) ||
	    dwarf_peel_type(type, type) != 0)
		return false;
	Dwarf_Die whole;
	if (dwarf_formref_die(dwarf_attr(type, DW_AT_signature, &attribute), &whole))
		*type = whole;
	return true;
}

static Type *type_of(Types *types, Dwarf_Die *die, int depth);

static bool is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void index_definitions(GHashTable *definitions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	FOR_EACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_namespace && depth < TYPE_DEEPEST)
			index_definitions(definitions, &die, depth + 1);
		const char *name =
			is_record(tag) && !dwarf_hasattr(&die, DW_AT_declaration) ? dwarf_diename(&die) : NULL;
		Definition *known = name ? g_hash_table_lookup(definitions, name) : NULL;
		if (known)
			known->ambiguous |= dwarf_bytesize(&known->die) != dwarf_bytesize(&die);
		else if (name)
			g_hash_table_insert(definitions, (char *)name,
			                    g_memdup2(&(Definition){die, false}, sizeof(Definition)));
	}
}

/* A unit that only hands a struct on knows just its name; another one defines it. */
static bool find_definition(Types *types, Dwarf_Die *die)
{
	if (!types->definitions) {
		types->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
		Dwarf *files[] = {module_dwarf(types->module), dwarf_getalt(module_dwarf(types->module))};
		for (size_t i = 0; i < G_N_ELEMENTS(files) && files[i]; i++) {
			Dwarf_Die unit, split;
			for (Dwarf_CU *cu = NULL; dwarf_get_units(files[i], cu, &cu, NULL, NULL, &unit, &split) == 0;)
				index_definitions(types->definitions,
				                  dwarf_tag(&split) == DW_TAG_compile_unit ? &split : &unit, 0);
		}
	}
	const char *name = dwarf_diename(die);
	const Definition *definition = name ? g_hash_table_lookup(types->definitions, name) : NULL;
	if (!definition || definition->ambiguous)
		return false;
	*die = definition->die;
	return true;
}

static bool read_member_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) || dwarf_formudata(&attribute, offset) == 0)
		return true;
	if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

static void add_member(Types *types, Type *record, Dwarf_Die *die)
{
	uint64_t offset, bits = source_number(die, DW_AT_bit_size);
	if (dwarf_hasattr(die, DW_AT_declaration) || !read_member_offset(die, &offset) || bits > 64)
		return;
	Member member = {dwarf_diename(die), type_of(types, die, 0), offset * 8, (uint8_t)bits};
	member.bit_offset += source_number(die, DW_AT_data_bit_offset);
	record->alignment = MAX(record->alignment, (uint32_t)source_number(die, DW_AT_alignment));
	/* Before DWARF 4, bits count from the most significant end of a storage unit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset)) {
		uint64_t unit =
			dwarf_hasattr(die, DW_AT_byte_size) ? source_number(die, DW_AT_byte_size) : member.type->size;
		member.bit_offset += unit * 8 - source_number(die, DW_AT_bit_offset) - bits;
	}
	g_array_append_val(record->members, member);
}

static void complete_record(Type *type)
{
	Types *types = type->source;
	Dwarf_Die record = g_array_index(types->records, Dwarf_Die, type->key), die;
	if (dwarf_hasattr(&record, DW_AT_declaration) && !find_definition(types, &record)) {
		dwarf_define_string(type, &record, types->pool);
		return;
	}
	type->size = source_number(&record, DW_AT_byte_size);
	type->alignment = (uint32_t)source_number(&record, DW_AT_alignment);
	dwarf_read_class_passing(type, &record);
	type->members = g_array_new(FALSE, FALSE, sizeof(Member));
	FOR_EACH_CHILD(die, &record)
	if (dwarf_tag(&die) == DW_TAG_member || dwarf_tag(&die) == DW_TAG_inheritance)
		add_member(types, type, &die);
	dwarf_find_string_layout(type);
	dwarf_find_outcome(type, &record);
}

static void read_enum(Types *types, Type *type, Dwarf_Die *die, int depth)
{
	type->kind = TYPE_ENUM;
	type->is_signed =
		type_of(types, die, depth + 1)->is_signed || source_number(die, DW_AT_encoding) == DW_ATE_signed;
	type->enumerators = g_array_new(FALSE, FALSE, sizeof(Enumerator));
	Dwarf_Die child;
	FOR_EACH_CHILD(child, die)
	{
		Enumerator enumerator = {dwarf_diename(&child), source_number(&child, DW_AT_const_value)};
		if (dwarf_tag(&child) == DW_TAG_enumerator && enumerator.name)
			g_array_append_val(type->enumerators, enumerator);
	}
}

/* Ada's and Pascal's ranges of integers or of an enumeration. */
static void read_subrange(Types *types, Type *type, Dwarf_Die *die, int depth)
{
	const Type *base = type_of(types, die, depth + 1);
	if (base->kind < TYPE_INTEGER || base->kind > TYPE_ENUM)
		return;
	Dwarf_Attribute attribute;
	Dwarf_Sword lowest;
	bool is_narrower = type->size && type->size < base->size;
	type->kind = base->kind;
	type->size = type->size ? type->size : base->size;
	type->enumerators = base->enumerators ? g_array_ref(base->enumerators) : NULL;
	/* A narrower range that has no negative values may use its top bit. */
	type->is_signed =
		base->is_signed &&
		(!is_narrower || dwarf_formsdata(dwarf_attr(die, DW_AT_lower_bound, &attribute), &lowest) != 0 ||
	     lowest < 0);
	type->unreadable = dwarf_hasattr(die, DW_AT_GNU_bias) ? UNKNOWN_ENCODING : base->unreadable;
}

/* Fortran's. One whose length is passed beside it has no size. */
static void read_string(Types *types, Type *type, Dwarf_Die *die)
{
	if (dwarf_hasattr(die, DW_AT_data_location) || dwarf_hasattr(die, DW_AT_type) || type->size == 0)
		return;
	type->kind = TYPE_ARRAY;
	type->target = type_new(types->pool, TYPE_CHARACTER, 1);
}

static uint64_t count_elements(Dwarf_Die *range)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	Dwarf_Word last;
	Dwarf_Sword first = 0;
	if (dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &last) != 0)
		return source_number(range, DW_AT_count);
	if (dwarf_hasattr(range, DW_AT_lower_bound))
		first = (Dwarf_Sword)source_number(range, DW_AT_lower_bound);
	else if (dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(range, &unit, NULL, NULL)), &first) != 0)
		first = 0;
	return last + 1 - (uint64_t)first;
}

static bool has_stride(Dwarf_Die *die, const Type *element)
{
	return dwarf_hasattr(die, DW_AT_bit_stride) ||
	       (dwarf_hasattr(die, DW_AT_byte_stride) && source_number(die, DW_AT_byte_stride) != element->size);
}

static void read_array(Types *types, Type *type, Dwarf_Die *die, int depth)
{
	uint64_t counts[TYPE_DEEPEST];
	int dimensions = 0;
	Type *element = type_of(types, die, depth + 1);
	bool is_irregular = dwarf_hasattr(die, DW_AT_data_location) || has_stride(die, element);
	Dwarf_Die range;
	FOR_EACH_CHILD(range, die)
	{
		is_irregular |= has_stride(&range, element);
		if (dimensions < TYPE_DEEPEST)
			counts[dimensions++] = count_elements(&range);
	}
	if (is_irregular || (dimensions > 1 && source_number(die, DW_AT_ordering) == DW_ORD_col_major))
		type->unreadable = "an array that is not laid out as in C";
	for (; dimensions > 1; dimensions--) {
		Type *row = type_new(types->pool, TYPE_ARRAY, counts[dimensions - 1] * element->size);
		row->target = element;
		element = row;
	}
	type->kind = dwarf_hasattr(die, DW_AT_GNU_vector) ? TYPE_VECTOR : TYPE_ARRAY;
	type->size = dimensions ? counts[0] * element->size : 0;
	type->target = element;
}

static void read_pointer(Types *types, Type *type, Dwarf_Die *die, int depth)
{
	type->kind = dwarf_tag(die) == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE;
	type->size = sizeof(uint64_t);
	type->target = type_of(types, die, depth + 1);
}

/* Things that are passed like so many integers, and have no parts to name. */
static void read_words(Types *types, Type *type, int words)
{
	type->kind = words == 1 ? TYPE_POINTER : TYPE_ARRAY;
	type->size = (uint64_t)words * sizeof(uint64_t);
	type->target = words == 1 ? types->unknown : type_new(types->pool, TYPE_WORD, sizeof(uint64_t));
}

static void read_type(Types *types, Type *type, Dwarf_Die *die, int depth)
{
	Dwarf_Die target;
	int tag = dwarf_tag(die);
	/* That is how gcc describes a transparent union of pointers, such as connect()'s address. */
	bool transparent =
		tag == DW_TAG_union_type && type->size == sizeof(uint64_t) && dwarf_haschildren(die) == 0;
	bool null_pointer = tag == DW_TAG_unspecified_type && g_strcmp0(type->name, "decltype(nullptr)") == 0;
	bool go_function = tag == DW_TAG_subroutine_type && dwarf_hasattr(die, ATTRIBUTE_GO_KIND);
	/* Go's generic and named strings have other names. */
	if (source_number(die, ATTRIBUTE_GO_KIND) == GO_KIND_STRING)
		type->name = "string";
	if (transparent || null_pointer || go_function) {
		read_words(types, type, 1);
	} else if (is_record(tag)) {
		*type = (Type){TYPE_RECORD,     type->name,
		               type->size,      .complete = complete_record,
		               .source = types, .key = types->records->len};
		g_array_append_val(types->records, *die);
	} else if (tag == DW_TAG_base_type) {
		dwarf_read_number(type, die, types->pool);
	} else if (tag == DW_TAG_subrange_type) {
		read_subrange(types, type, die, depth);
	} else if (tag == DW_TAG_string_type) {
		read_string(types, type, die);
	} else if (tag == DW_TAG_enumeration_type) {
		read_enum(types, type, die, depth);
	} else if (tag == DW_TAG_array_type) {
		read_array(types, type, die, depth);
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	           tag == DW_TAG_rvalue_reference_type) {
		read_pointer(types, type, die, depth);
	} else if (tag == DW_TAG_ptr_to_member_type) {
		read_words(types, type,
		           dwarf_bare_type_of(die, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type ? 2 : 1);
	}
}

static Type *bare_type_at(Types *types, Dwarf_Die *bare, int depth)
{
	Type *type = g_hash_table_lookup(types->by_die, bare->addr);
	if (type)
		return type;
	type = type_new(types->pool, TYPE_UNKNOWN, source_number(bare, DW_AT_byte_size));
	type->name = dwarf_diename(bare);
	g_hash_table_insert(types->by_die, bare->addr, type);
	read_type(types, type, bare, depth);
	return type;
}

static bool is_alias(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type;
}

/* From `alias` on, the first typedef that proves a meaning gives it. */
static Type *with_meaning(Types *types, Dwarf_Die alias, Type *bare)
{
	Dwarf_Attribute attribute;
	for (int i = 0; i < TYPE_DEEPEST && is_alias(&alias); i++) {
		if (meaning_knows_typedef(dwarf_diename(&alias))) {
			Type *type = g_hash_table_lookup(types->by_die, alias.addr)
			                 ?: meaning_apply_typedef(dwarf_diename(&alias), bare, types->pool);
			g_hash_table_insert(types->by_die, alias.addr, type);
			return type;
		}
		if (!dwarf_formref_die(dwarf_attr(&alias, DW_AT_type, &attribute), &alias))
			break;
	}
	return bare;
}

static Type *type_of(Types *types, Dwarf_Die *die, int depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Die bare, named;
	if (depth > POINTER_CHAIN_MAX || !dwarf_bare_type_of(die, &bare) ||
	    !dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &named))
		return types->unknown;
	return with_meaning(types, named, bare_type_at(types, &bare, depth));
}

static Types *types_of(Module *module)
{
	static const ModuleCache cache = {types_new, types_free};
	return module_cache(module, &cache);
}

Type *dwarf_type_of(Module *module, Dwarf_Die *die)
{
	Dwarf_Die bare;
	if (dwarf_tag(die) == DW_TAG_subprogram && !dwarf_bare_type_of(die, &bare))
		return NULL;
	return type_of(types_of(module), die, 0);
}

Type *dwarf_type_at(Module *module, Dwarf_Die *die)
{
	Types *types = types_of(module);
	return is_alias(die) ? with_meaning(types, *die, type_of(types, die, 0)) : bare_type_at(types, die, 0);
}
