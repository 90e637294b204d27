#include "symbols/module/advice.h"

#include "symbols/module/download.h"
#include "symbols/module/module_parts.h"
#include "symbols/text.h"

#define DPKG_LISTS "/var/lib/dpkg/info"

/* With a merged /usr, dpkg may know /usr/bin/bash as /bin/bash; either way the line ends alike. */
static char *listed_ending(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	if (!real ||
	    !(g_str_has_prefix(real, "/usr/") || g_str_has_prefix(real, "/lib") ||
	      g_str_has_prefix(real, "/bin/") || g_str_has_prefix(real, "/sbin/")) ||
	    g_str_has_prefix(real, "/usr/local/"))
		return NULL;
	return g_strconcat(g_str_has_prefix(real, "/usr/") ? real + strlen("/usr") : real, "\n", NULL);
}

static bool list_has(const char *list_name, const char *ending)
{
	g_autofree char *path = g_build_filename(DPKG_LISTS, list_name, NULL);
	g_autofree char *in_root = g_strconcat("\n", ending, NULL);
	g_autofree char *in_usr = g_strconcat("\n/usr", ending, NULL);
	g_autofree char *contents = NULL;

	return g_file_get_contents(path, &contents, NULL, NULL) &&
	       (strstr(contents, in_usr) || strstr(contents, in_root));
}

/* There are thousands of lists, so only those of packages named somewhat like the file are read. */
static bool is_likely_owner(const char *list_name, const char *file_name)
{
	enum {
		SHARED_LETTERS = 3
	};
	const char *own = g_str_has_prefix(file_name, "lib") ? file_name + strlen("lib") : file_name;
	g_autofree char *start = g_ascii_strdown(own, (gssize)MIN(strcspn(own, ".-"), SHARED_LETTERS));
	g_autofree char *as_library = g_strconcat("lib", start, NULL);

	return g_str_has_prefix(list_name, start) || g_str_has_prefix(list_name, as_library) ||
	       g_str_has_prefix(list_name, "libc6") || strstr(list_name, "utils.list");
}

static char *owning_package(const char *path)
{
	g_autofree char *ending = listed_ending(path);
	g_autoptr(GDir) lists = ending ? g_dir_open(DPKG_LISTS, 0, NULL) : NULL;
	const char *name;

	while (lists && (name = g_dir_read_name(lists))) {
		if (g_str_has_suffix(name, ".list") && is_likely_owner(name, strrchr(ending, '/') + 1) &&
		    list_has(name, ending))
			return g_strndup(name, MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
	}
	return NULL;
}

static char *remedy_for(Module *module, bool stripped)
{
	g_autofree char *package = owning_package(module->facts.path);

	if (package)
		return g_strdup_printf("install %s-%s%s or pass --debug-dir", package,
		                       strcmp(package, "libc6") == 0 ? "dbg" : "dbgsym",
		                       download_has_servers() ? "" : ", set DEBUGINFOD_URLS,");
	if (module->facts.go)
		return g_strdup("build it without -ldflags '-s -w'");
	return g_strdup(stripped ? "install its debug package (-dbgsym or -debuginfo), pass --debug-dir, or "
	                           "build it with -g and do not strip it"
	                         : "build it with -g, or pass --debug-dir");
}

char *advice_for(Module *module, bool has_dwarf)
{
	bool stripped = !module_symtab(module)->complete;
	const char *problem = module_debug_file(module)->problem;

	if (has_dwarf || module->image)
		return problem
		           ? g_strdup_printf("%s lacks some lines and parameters: %s.", module->facts.name, problem)
		           : NULL;
	if (module_debug_file(module)->is_stale && !stripped)
		return g_strdup_printf(
			"%s was rewritten by BOLT and its debug information was not, so lines, parameters "
			"and inlined calls are unknown; build it with -g and run BOLT with -update-debug-sections.",
			module->facts.name);
	g_autofree char *remedy = remedy_for(module, stripped);

	return g_strdup_printf("%s %s%s%s; %s.", module->facts.name,
	                       stripped
	                           ? "is stripped, so only its exported functions are listed"
	                           : "has no debug information, so its parameters and inlined calls are unknown",
	                       problem ? ", and " : "", problem ? problem : "", remedy);
}

static const char *machine_name(GElf_Half machine)
{
	static const char *const names[] = {
		[EM_386] = "x86",       [EM_X86_64] = "x86-64", [EM_ARM] = "Arm",
		[EM_AARCH64] = "arm64", [EM_RISCV] = "RISC-V",  [EM_PPC] = "PowerPC",
		[EM_PPC64] = "PowerPC", [EM_S390] = "s390",     [EM_MIPS] = "MIPS",
	};

	return machine < G_N_ELEMENTS(names) && names[machine] ? names[machine] : "another processor";
}

char *advice_obstacle(Module *module)
{
	GElf_Ehdr header;

	if (module->image)
		return g_strdup(
			"The vDSO is not a file, so the kernel cannot probe it; probe the libc function that calls it.");
	if (module->facts.native || !gelf_getehdr(module->file.elf, &header))
		return NULL;
	return g_strdup_printf(
		"%s is a %d-bit file for %s; probetop lists it, but traces only this machine's own 64-bit code.",
		module->facts.name, header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64, machine_name(header.e_machine));
}
