#include "symbols/dwarf/source.h"

#include "symbols/dwarf/file_table.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/module/go_table.h"
#include "symbols/text.h"

#include <dwarf.h>
#include <fnmatch.h>

typedef struct {
	GHashTable *by_unit; /* to a GPtrArray of paths by file number, each NULL until asked for */
	GStringChunk *text;
	Dwarf_CU *recent_unit;
	GArray *recent_files;
} Paths;

static void *paths_new(Module *module G_GNUC_UNUSED)
{
	Paths *paths = g_new0(Paths, 1);

	paths->by_unit = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	paths->text = g_string_chunk_new(4096);
	return paths;
}

static void paths_free(void *data)
{
	Paths *paths = data;

	g_hash_table_unref(paths->by_unit);
	g_string_chunk_free(paths->text);
	g_clear_pointer(&paths->recent_files, g_array_unref);
	g_free(paths);
}

static GArray *files_of(Paths *paths, Dwarf_Die *unit)
{
	if (paths->recent_unit != unit->cu) {
		g_clear_pointer(&paths->recent_files, g_array_unref);
		paths->recent_files = file_table_read(unit);
		paths->recent_unit = unit->cu;
	}
	return paths->recent_files;
}

static char *join_path(Dwarf_Die *unit, const FileEntry *file)
{
	Dwarf_Attribute attribute;
	const char *parts[] = {dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)),
	                       file->directory, file->name};
	g_autoptr(GString) path = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (!parts[i] || !*parts[i])
			continue;
		if (g_path_is_absolute(parts[i]))
			g_string_truncate(path, 0);
		g_string_append(g_string_append(path, path->len > 0 ? "/" : ""), parts[i]);
	}
	g_autofree char *normal = g_canonicalize_filename(path->str, "/");

	/* Distributions build with a relative directory, such as ./malloc. */
	return text_escape(g_path_is_absolute(path->str) ? normal : normal + 1);
}

const char *source_file(Module *module, Dwarf_Die *unit, uint64_t number)
{
	static const ModuleCache cache = {paths_new, paths_free};
	Paths *paths = module_cache(module, &cache);
	GPtrArray *known = g_hash_table_lookup(paths->by_unit, unit->cu);

	if (known && number < known->len && known->pdata[number])
		return known->pdata[number];
	GArray *files = files_of(paths, unit);

	if (number >= files->len || !g_array_index(files, FileEntry, number).name)
		return NULL;
	g_autofree char *path = join_path(unit, &g_array_index(files, FileEntry, number));

	if (!known)
		g_hash_table_insert(paths->by_unit, unit->cu, known = g_ptr_array_new());
	g_ptr_array_set_size(known, (int)MAX(known->len, number + 1));
	return known->pdata[number] = g_string_chunk_insert_const(paths->text, path);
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
	Dwarf_Files *files;
	size_t number;
	int line;

	if (dwarf_lineno(row, &line) != 0 || line <= 0 || dwarf_line_file(row, &files, &number) != 0)
		return (SourcePosition){0};
	const char *path = source_file(module, unit, number);

	return (SourcePosition){path, path ? (uint32_t)line : 0};
}

SourcePosition source_of_address(Module *module, uint64_t address)
{
	Dwarf_Die unit;

	if (!scopes_unit_at(module, address, &unit))
		return go_table_position(module, address);
	return source_of_row(module, &unit, dwarf_getsrc_die(&unit, address));
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own file. */
static SourcePosition read_position(Module *module, Dwarf_Die *die, unsigned file_attribute,
                                    unsigned line_attribute)
{
	uint32_t line = (uint32_t)source_number(die, line_attribute);
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (line == 0 || dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return (SourcePosition){0};
	const char *path = source_file(module, &unit, index);

	return (SourcePosition){path, path ? line : 0};
}

/* The class that `this` points to. */
static bool find_own_class(Dwarf_Die *method, Dwarf_Die *class)
{
	enum {
		MOST_WRAPPERS = 5
	};
	Dwarf_Attribute attribute;

	if (!dwarf_formref_die(dwarf_attr_integrate(method, DW_AT_object_pointer, &attribute), class))
		return false;
	for (int i = 0;
	     i < MOST_WRAPPERS && dwarf_formref_die(dwarf_attr_integrate(class, DW_AT_type, &attribute), class);
	     i++)
		continue;
	return true;
}

/* gcc gives a lambda, like other methods that it writes itself, only the position of its class. */
SourcePosition source_of_declaration(Module *module, Dwarf_Die *die)
{
	SourcePosition position = read_position(module, die, DW_AT_decl_file, DW_AT_decl_line);
	Dwarf_Die class;

	if (!position.file && find_own_class(die, &class))
		return read_position(module, &class, DW_AT_decl_file, DW_AT_decl_line);
	return position;
}

SourcePosition source_of_call(Module *module, Dwarf_Die *instance)
{
	return read_position(module, instance, DW_AT_call_file, DW_AT_call_line);
}
