#include "symbols/values/habits.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/source.h"
#include "symbols/module/module_parts.h"
#include "symbols/names.h"
#include "symbols/values/dwarf_types.h"

#include <dwarf.h>
#include <string.h>

/* Codes that are newer than some of the libdw headers in use. */
enum {
	CODE_ZIG = 0x27,
	CODE_CXX17 = 0x2a,
	CODE_CXX20 = 0x2b,
	CODE_C17 = 0x2c,
	CODE_FORTRAN18 = 0x2d,
	CODE_ADA2005 = 0x2e,
	CODE_ADA2012 = 0x2f,
	CODE_ASSEMBLY = 0x31,
	CODE_CXX23 = 0x3a,
	CODE_C23 = 0x3e,
	CODE_FORTRAN23 = 0x3f,
};

static const char *producer_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
	return producer ? producer : "";
}

/* Zig has long called itself C. */
static int language_code_of(Dwarf_Die *unit)
{
	return g_str_has_prefix(producer_of(unit), "zig") ? CODE_ZIG : dwarf_srclang(unit);
}

static Language go_language(const Symbol *symbol)
{
	return symbol && g_str_has_suffix(symbol->name, ".abi0") ? LANGUAGE_GO_ASSEMBLY : LANGUAGE_GO;
}

static Language language_of(int code, const Symbol *symbol)
{
	switch (code) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case CODE_C17:
	case CODE_C23:
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case CODE_CXX17:
	case CODE_CXX20:
	case CODE_CXX23:
	case DW_LANG_ObjC:
	case DW_LANG_ObjC_plus_plus:
	case DW_LANG_Mips_Assembler:
	case CODE_ASSEMBLY:
		return LANGUAGE_C;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return go_language(symbol);
	default:
		return LANGUAGE_OTHER;
	}
}

static bool returns_scalars_as_c_does(int code)
{
	switch (code) {
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case CODE_FORTRAN18:
	case CODE_FORTRAN23:
	case DW_LANG_Ada83:
	case DW_LANG_Ada95:
	case CODE_ADA2005:
	case CODE_ADA2012:
	case DW_LANG_D:
	case CODE_ZIG:
		return true;
	default:
		return language_of(code, NULL) != LANGUAGE_OTHER;
	}
}

static Compiler compiler_of(const char *producer)
{
	if (g_str_has_prefix(producer, "GNU "))
		return COMPILER_GCC;
	if (g_str_has_prefix(producer, "Go cmd/"))
		return COMPILER_GO;
	bool by_llvm = g_regex_match_simple("clang|flang|LLVM|^zig|^LDC|Swift|oneAPI", producer, G_REGEX_RAW, 0);
	return by_llvm ? COMPILER_LLVM : COMPILER_OTHER;
}

/* After link-time optimisation the original's unit has the language, unless dwz has moved it to a partial
 * one. */
static Dwarf_Die unit_of(Dwarf_Die *function)
{
	Dwarf_Die origin = scopes_origin_of(function), unit = {0};
	if (!dwarf_diecu(&origin, &unit, NULL, NULL) || !dwarf_hasattr(&unit, DW_AT_producer))
		dwarf_diecu(function, &unit, NULL, NULL);
	return unit;
}

static bool is_optimised(Dwarf_Die *function, const GArray *parameters)
{
	for (guint i = 0; i < parameters->len; i++)
		if (!dwarf_lives_in_frame(&g_array_index(parameters, Dwarf_Die, i)))
			return true;
	return parameters->len == 0 || dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

Habits habits_of(const Whereabouts *where, const Place *place, const GArray *parameters)
{
	Dwarf_Die function = where->function, unit = unit_of(&function);
	const Symbol *symbol = symtab_at(module_symtab(where->module), where->address);
	int code = language_code_of(&unit);
	uint64_t convention = source_number(&function, DW_AT_calling_convention);
	Habits habits = {
		.language = language_of(code, symbol),
		.compiler = compiler_of(producer_of(&unit)),
		.is_local = !symbol || symbol->binding == STB_LOCAL || convention == DW_CC_nocall,
		.is_optimised = is_optimised(&function, parameters) || convention == DW_CC_nocall,
		.has_prototype = dwarf_has_flag(&function, DW_AT_prototyped) ||
	                     (code != DW_LANG_C89 && code != DW_LANG_C && code != DW_LANG_C99 &&
	                      code != DW_LANG_C11 && code != CODE_C17),
		.has_own_convention = convention > DW_CC_normal,
		.has_own_registers = convention > DW_CC_nocall,
		/* Pascal returns its strings, which are described as pointers, through a hidden parameter. */
		.returns_numbers = returns_scalars_as_c_does(code) || code == DW_LANG_Pascal83,
		.returns_pointers = returns_scalars_as_c_does(code),
	};
	/* gccgo passes arguments as C does. */
	if (code == DW_LANG_Go && habits.compiler != COMPILER_GO)
		habits.language = LANGUAGE_OTHER;
	BodyKind kind = BODY_WHOLE;
	if (symbol && habits.compiler != COMPILER_GO)
		name_stem_length(symbol->name, &kind);
	habits.is_clone = place->kind == PLACE_CLONE || kind != BODY_WHOLE;
	return habits;
}

Habits habits_inside(const Whereabouts *where)
{
	Dwarf_Die function = where->function, unit = unit_of(&function);
	return (Habits){language_of(language_code_of(&unit), NULL), .compiler = compiler_of(producer_of(&unit))};
}

/* The manglings of Rust, D, Swift, Free Pascal, OCaml and gfortran's modules. */
static bool is_foreign_symbol(const char *name)
{
	return name_is_rust(name) ||
	       g_regex_match_simple("^_D\\d|^\\$s|_\\$\\$_|^caml[A-Z]|^__\\w+_MOD_", name, G_REGEX_RAW, 0);
}

Language language_at(Module *module, uint64_t address)
{
	const Symbol *symbol = symtab_at(module_symtab(module), address);
	Dwarf_Die unit, contents;
	if (module_is_go_code(module, address))
		return go_language(symbol);
	if (symbol && is_foreign_symbol(symbol->name))
		return LANGUAGE_OTHER;
	if (!scopes_unit_at(module, address, &unit) || !scopes_contents_of(module, &unit, &contents) ||
	    !dwarf_hasattr(&contents, DW_AT_language))
		return LANGUAGE_C;
	return language_of(language_code_of(&contents), symbol) == LANGUAGE_C ? LANGUAGE_C : LANGUAGE_OTHER;
}
