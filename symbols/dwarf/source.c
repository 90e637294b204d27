#include "symbols/dwarf/source.h"

#include "symbols/dwarf/scopes.h"
#include "symbols/text.h"

#include <dwarf.h>
#include <fnmatch.h>

typedef struct {
	GHashTable *by_name; /* keyed by the address of libdw's copy of the name */
	GStringChunk *text;
} Paths;

static void *paths_new(Module *module G_GNUC_UNUSED)
{
	Paths *paths = g_new(Paths, 1);

	*paths = (Paths){g_hash_table_new(NULL, NULL), g_string_chunk_new(4096)};
	return paths;
}

static void paths_free(void *data)
{
	Paths *paths = data;

	g_hash_table_unref(paths->by_name);
	g_string_chunk_free(paths->text);
	g_free(paths);
}

/* Distributions build with a relative directory such as ./malloc, which libdw has already put before some
 * names. */
static char *normalise(const char *directory, const char *name)
{
	bool is_complete = !directory || g_path_is_absolute(name) ||
	                   (g_str_has_prefix(name, directory) && name[strlen(directory)] == '/');
	g_autofree char *joined = is_complete ? g_strdup(name) : g_build_filename(directory, name, NULL);
	g_autofree char *normal = g_canonicalize_filename(joined, "/");

	return text_escape(g_path_is_absolute(joined) ? normal : normal + 1);
}

const char *source_path(Module *module, Dwarf_Die *unit, const char *name)
{
	static const ModuleCache cache = {paths_new, paths_free};
	Paths *paths = module_cache(module, &cache);
	char *path = g_hash_table_lookup(paths->by_name, name);
	Dwarf_Attribute attribute;

	if (path || !name || strcmp(name, "???") == 0)
		return path;
	g_autofree char *normal =
		normalise(dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)), name);

	path = g_string_chunk_insert_const(paths->text, normal);
	g_hash_table_insert(paths->by_name, (char *)name, path);
	return path;
}

bool source_path_matches(const char *wanted, const char *path)
{
	g_autofree char *normal = g_canonicalize_filename(wanted, "/");

	if (g_path_is_absolute(wanted) && g_path_is_absolute(path))
		return strcmp(normal, path) == 0 || fnmatch(normal, path, FNM_NOESCAPE) == 0;
	if (g_path_is_absolute(wanted))
		return g_str_has_suffix(normal, path) && normal[strlen(normal) - strlen(path) - 1] == '/';
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += *tail == '/';
		if (strcmp(normal + 1, tail) == 0 || fnmatch(normal + 1, tail, FNM_NOESCAPE) == 0)
			return true;
	}
	return false;
}

uint64_t source_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) == 0 ? number : 0;
}

SourcePosition source_of_row(Module *module, Dwarf_Die *unit, Dwarf_Line *row)
{
	int line;

	if (dwarf_lineno(row, &line) != 0 || line <= 0)
		return (SourcePosition){0};
	return (SourcePosition){source_path(module, unit, dwarf_linesrc(row, NULL, NULL)), (uint32_t)line};
}

SourcePosition source_of_address(Module *module, uint64_t address)
{
	Dwarf_Die unit;

	if (!scopes_unit_at(module, address, &unit))
		return (SourcePosition){0};
	return source_of_row(module, &unit, dwarf_getsrc_die(&unit, address));
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own file. */
static SourcePosition read_position(Module *module, Dwarf_Die *die, unsigned file_attribute,
                                    unsigned line_attribute)
{
	uint32_t line = (uint32_t)source_number(die, line_attribute);
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (line == 0 || dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return (SourcePosition){0};
	const char *path = source_path(module, &unit, dwarf_filesrc(files, index, NULL, NULL));

	return (SourcePosition){path, path ? line : 0};
}

SourcePosition source_of_declaration(Module *module, Dwarf_Die *die)
{
	return read_position(module, die, DW_AT_decl_file, DW_AT_decl_line);
}

SourcePosition source_of_call(Module *module, Dwarf_Die *instance)
{
	return read_position(module, instance, DW_AT_call_file, DW_AT_call_line);
}
