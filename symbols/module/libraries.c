#include "symbols/module/libraries.h"

#include "symbols/elf/file.h"
#include "symbols/error.h"
#include "symbols/text.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define LOADER_CACHE "/etc/ld.so.cache"
#define LOADER_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"
#define MOST_LIBRARIES 2000

/* The loader's cache, as ldconfig writes it. Names are offsets from the start of the header. */
typedef struct {
	char magic[sizeof LOADER_CACHE_MAGIC - 1];
	uint32_t count;
	uint32_t unused[6];
} CacheHeader;

typedef struct {
	int32_t flags;
	uint32_t name;
	uint32_t path;
	uint32_t unused;
	uint64_t capabilities; /* that the processor must have; the plain library has none */
} CacheRow;

/* Names and paths in turn, the newest version of each library first. */
static GPtrArray *read_loader_cache(void)
{
	GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *contents = NULL;
	size_t size = 0;
	CacheHeader header;
	CacheRow row;

	g_file_get_contents(LOADER_CACHE, &contents, &size, NULL);
	const char *start = contents ? memmem(contents, size, LOADER_CACHE_MAGIC, sizeof header.magic) : NULL;

	if (!start || (size -= (size_t)(start - contents)) < sizeof header)
		return pairs;
	memcpy(&header, start, sizeof header);
	for (size_t i = 0; i < MIN(header.count, (size - sizeof header) / sizeof row); i++) {
		memcpy(&row, start + sizeof header + i * sizeof row, sizeof row);
		if (row.name < size && row.path < size && row.capabilities == 0) {
			g_ptr_array_add(pairs, g_strdup(start + row.name));
			g_ptr_array_add(pairs, g_strdup(start + row.path));
		}
	}
	return pairs;
}

/* Debian's loader also looks in a folder for each processor. That of probetop's own libc is the native one.
 */
static char *default_directories(void)
{
	Dl_info libc;
	g_autofree char *native = dladdr(stdin, &libc) ? g_path_get_dirname(libc.dli_fname) : g_strdup("/lib");

	return g_strconcat(native, ":/usr", native, ":" DEFAULT_DIRECTORIES, NULL);
}

typedef struct {
	GElf_Ehdr program;
	GPtrArray *cache;
	const char *defaults; /* where the loader looks last */
	GPtrArray *paths;     /* found so far, in load order */
	GHashTable *names;    /* asked for so far */
	char *inherited;      /* the program's DT_RPATH, which serves its libraries too */
} Loading;

/* The real path of a library that this program could load; the loader passes over any other. */
static char *if_loadable(const Loading *loading, const char *path)
{
	g_autoptr(Module) module = module_open(path, NULL, NULL);
	GElf_Ehdr header;

	if (!module || !gelf_getehdr(module_elf(module), &header) ||
	    header.e_machine != loading->program.e_machine ||
	    header.e_ident[EI_CLASS] != loading->program.e_ident[EI_CLASS])
		return NULL;
	return realpath(path, NULL);
}

static char *search_directories(const Loading *loading, const char *list, const char *name)
{
	g_auto(GStrv) directories = g_strsplit(list ? list : "", ":", -1);
	char *found = NULL;

	for (char **directory = directories; *directory && !found; directory++) {
		g_autofree char *path = g_build_filename(**directory ? *directory : ".", name, NULL);

		found = if_loadable(loading, path);
	}
	return found;
}

/* What a file's dynamic section asks of the loader. */
typedef struct {
	GPtrArray *needed;
	char *rpath;
	char *runpath;
} Wishes;

static void wishes_clear(Wishes *wishes)
{
	g_clear_pointer(&wishes->needed, g_ptr_array_unref);
	g_free(wishes->rpath);
	g_free(wishes->runpath);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wishes, wishes_clear)

static char *expand_origin(Module *module, const char *text)
{
	g_autofree char *real = realpath(module_facts(module)->path, NULL);
	g_autofree char *origin = g_path_get_dirname(real ? real : module_facts(module)->path);
	GString *out = g_string_new(text);

	g_string_replace(out, "${ORIGIN}", origin, 0);
	g_string_replace(out, "$ORIGIN", origin, 0);
	return g_string_free(out, FALSE);
}

static Wishes read_wishes(Module *module)
{
	Wishes wishes = {.needed = g_ptr_array_new_with_free_func(g_free)};
	GElf_Shdr header;
	Elf_Data *data = elf_section_data(elf_section_of_type(module_elf(module), SHT_DYNAMIC, &header));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = elf_strptr(module_elf(module), header.sh_link, entry.d_un.d_val);

		if (text && entry.d_tag == DT_NEEDED)
			g_ptr_array_add(wishes.needed, expand_origin(module, text));
		else if (text && entry.d_tag == DT_RPATH && !wishes.rpath)
			wishes.rpath = expand_origin(module, text);
		else if (text && entry.d_tag == DT_RUNPATH && !wishes.runpath)
			wishes.runpath = expand_origin(module, text);
	}
	return wishes;
}

static char *find_library(const Loading *loading, const Wishes *wishes, const char *name)
{
	const char *lists[] = {wishes->runpath ? NULL : wishes->rpath,
	                       wishes->runpath ? NULL : loading->inherited, g_getenv("LD_LIBRARY_PATH"),
	                       wishes->runpath};
	char *found = NULL;

	if (strchr(name, '/'))
		return if_loadable(loading, name);
	for (size_t i = 0; i < G_N_ELEMENTS(lists) && !found; i++)
		found = search_directories(loading, lists[i], name);
	for (guint i = 0; i < loading->cache->len && !found; i += 2) {
		if (strcmp(loading->cache->pdata[i], name) == 0)
			found = if_loadable(loading, loading->cache->pdata[i + 1]);
	}
	return found ? found : search_directories(loading, loading->defaults, name);
}

static void load(Loading *loading, const Wishes *wishes, const char *name)
{
	if (!*name || g_hash_table_size(loading->names) >= MOST_LIBRARIES ||
	    !g_hash_table_add(loading->names, g_strdup(name)))
		return;
	g_autofree char *path = find_library(loading, wishes, name);

	if (path && !g_ptr_array_find_with_equal_func(loading->paths, path, g_str_equal, NULL))
		g_ptr_array_add(loading->paths, g_steal_pointer(&path));
}

static void load_needed(Loading *loading, const Wishes *wishes)
{
	for (guint i = 0; i < wishes->needed->len; i++)
		load(loading, wishes, wishes->needed->pdata[i]);
}

static char *interpreter_of(Module *module)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(module_elf(module), i, &segment); i++) {
		size_t size;
		const uint8_t *path =
			segment.p_type == PT_INTERP ? module_bytes(module, segment.p_vaddr, &size) : NULL;

		if (path)
			return g_strndup((const char *)path, MIN(size, PATH_MAX));
	}
	return NULL;
}

GStrv libraries_needed_by(Module *executable)
{
	g_autoptr(GPtrArray) cache = read_loader_cache();
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(Wishes) own = read_wishes(executable);
	g_autofree char *interpreter = interpreter_of(executable);
	g_auto(GStrv) preloads =
		g_strsplit_set(interpreter && g_getenv("LD_PRELOAD") ? g_getenv("LD_PRELOAD") : "", ": ", -1);
	g_autofree char *defaults = default_directories();
	Loading loading = {.cache = cache,
	                   .defaults = defaults,
	                   .paths = g_ptr_array_new(),
	                   .names = names,
	                   .inherited = own.runpath ? NULL : own.rpath};

	gelf_getehdr(module_elf(executable), &loading.program);
	for (char **preload = preloads; *preload; preload++)
		load(&loading, &own, *preload);
	load_needed(&loading, &own);
	for (guint i = 0; i < loading.paths->len; i++) {
		g_autoptr(Module) library = module_open(loading.paths->pdata[i], NULL, NULL);
		g_auto(Wishes) wishes = library ? read_wishes(library) : (Wishes){0};

		if (library)
			load_needed(&loading, &wishes);
	}
	if (interpreter)
		load(&loading, &own, interpreter);
	g_ptr_array_add(loading.paths, NULL);
	return (GStrv)g_ptr_array_free(loading.paths, FALSE);
}

bool libraries_name_means(const char *wanted, const char *file_name)
{
	if (!g_str_has_prefix(file_name, wanted))
		return false;
	const char *rest = file_name + strlen(wanted);

	return !*rest || strcmp(rest, ".so") == 0 || g_str_has_prefix(rest, ".so.") ||
	       ((*rest == '.' || (*rest == '-' && strstr(rest, ".so"))) && g_ascii_isdigit(rest[1]));
}

static char *if_native(const char *path)
{
	g_autoptr(Module) module = module_open(path, NULL, NULL);

	return module && module_facts(module)->native ? realpath(path, NULL) : NULL;
}

static char *locate_in_directory(const char *directory, const char *name)
{
	g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
	const char *file;
	char *found = NULL;

	while (files && !found && (file = g_dir_read_name(files))) {
		g_autofree char *path = g_build_filename(directory, file, NULL);

		if (libraries_name_means(name, file))
			found = if_native(path);
	}
	return found;
}

static char *locate_in_directories(const char *list, const char *name)
{
	g_auto(GStrv) directories = g_strsplit(list ? list : "", ":", -1);
	char *found = NULL;

	for (char **directory = directories; *directory && !found; directory++)
		found = locate_in_directory(*directory, name);
	return found;
}

static char *locate_library(const char *name)
{
	g_autoptr(GPtrArray) cache = read_loader_cache();
	char *found = locate_in_directories(g_getenv("LD_LIBRARY_PATH"), name);
	for (guint i = 0; i < cache->len && !found; i += 2) {
		if (libraries_name_means(name, cache->pdata[i]))
			found = if_native(cache->pdata[i + 1]);
	}
	if (found || cache->len > 0)
		return found;
	g_autofree char *defaults = default_directories();

	return locate_in_directories(defaults, name);
}

char *libraries_locate_for(Module *executable, const char *library_path, const char *name)
{
	g_auto(Wishes) wishes = read_wishes(executable);

	return locate_in_directories(wishes.runpath ? NULL : wishes.rpath, name)
	           ?: locate_in_directories(library_path, name) ?: locate_in_directories(wishes.runpath, name);
}

/* Servers live in sbin, which an ordinary user's PATH leaves out. */
static char *locate_program(const char *name)
{
	g_autofree char *program = g_find_program_in_path(name);
	g_autofree char *server = g_build_filename("/usr/sbin", name, NULL);

	return program ? realpath(program, NULL) : if_native(server);
}

char *libraries_locate(const char *name, GError **error)
{
	g_autofree char *shown = text_escape(name);
	g_autofree char *with_prefix = g_strconcat("lib", name, NULL);
	char *found = NULL;

	if (strchr(name, '/')) {
		int fd = elf_file_open_path(name, error);

		if (fd < 0)
			return NULL;
		close(fd);
		found = realpath(name, NULL);
		return found ? found : g_strdup(name);
	}
	if (*name &&
	    ((found = if_native(name)) || (found = locate_program(name)) || (found = locate_library(name)) ||
	     (found = locate_library(with_prefix)) || (found = realpath(name, NULL))))
		return found;
	g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND,
	            "There is no program or library named %s; give its path.", shown);
	return NULL;
}
