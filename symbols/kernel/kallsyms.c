#include "symbols/kernel/kallsyms.h"

#include <dirent.h>
#include <sys/stat.h>

#define PAGE_BYTES 4096
#define LONGEST_FUNCTION (1 << 20)

/* Padding before functions, local labels and the bounds of sections. */
static bool is_label(const char *name)
{
	if (*name != '_')
		return *name == '.' || *name == '$';
	return g_str_has_prefix(name, "__pfx_") || g_str_has_prefix(name, "__cfi_") ||
	       g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end");
}

/* ADDRESS TYPE NAME, and then a tab and [MODULE]. */
static void add_line(GArray *symbols, char *line, const char **last_module)
{
	KernelSymbol symbol = {.module = *last_module};

	for (; g_ascii_isxdigit(*line); line++)
		symbol.address = symbol.address << 4 | (uint64_t)((*line & 15) + (*line > '9' ? 9 : 0));
	if (line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) || line[2] != ' ' || is_label(line + 3))
		return;
	symbol.name = strtok_r(line + 3, "\t", &line);

	const char *module = strtok_r(NULL, "[]", &line) ?: KERNEL_MODULE;

	if (!g_str_equal(module, symbol.module))
		symbol.module = *last_module = g_intern_string(module);
	if (symbol.name)
		g_array_append_val(symbols, symbol);
}

static int compare_addresses(const void *left, const void *right)
{
	const KernelSymbol *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* The file is several times the size of the names that are kept. */
static char *gather_names(GArray *symbols)
{
	KernelSymbol *all = (KernelSymbol *)(void *)symbols->data;
	size_t size = 0;

	for (guint i = 0; i < symbols->len; i++)
		size += strlen(all[i].name) + 1;

	char *text = g_malloc(size), *next = text;

	for (guint i = 0; i < symbols->len; i++) {
		const char *name = all[i].name;

		all[i].name = next;
		next = stpcpy(next, name) + 1;
	}
	return text;
}

Kallsyms *kallsyms_read(const char *path)
{
	Kallsyms *kallsyms = g_new0(Kallsyms, 1);
	GArray *symbols = g_array_new(FALSE, FALSE, sizeof(KernelSymbol));
	const char *module = g_intern_static_string(KERNEL_MODULE);
	g_autofree char *contents = NULL;

	g_file_get_contents(path, &contents, NULL, NULL);
	for (char *rest = contents; rest;)
		add_line(symbols, strsep(&rest, "\n"), &module);
	g_array_sort(symbols, compare_addresses);
	kallsyms->text = gather_names(symbols);
	kallsyms->count = symbols->len;
	kallsyms->symbols = (KernelSymbol *)(void *)g_array_free(symbols, FALSE);
	return kallsyms;
}

void kallsyms_free(Kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_free((void *)kallsyms->symbols);
	g_free(kallsyms->text);
	g_free(kallsyms);
}

/* Symbols have no sizes. The last one of a stretch of code is followed by at least a guard page. */
static uint64_t end_of(const Kallsyms *kallsyms, size_t index)
{
	const KernelSymbol *symbol = &kallsyms->symbols[index], *next = symbol + 1;

	if (index + 1 < kallsyms->count && next->module == symbol->module &&
	    next->address - symbol->address < LONGEST_FUNCTION)
		return next->address;
	return (symbol->address / PAGE_BYTES + 2) * PAGE_BYTES;
}

const KernelSymbol *kallsyms_at(const Kallsyms *kallsyms, uint64_t address)
{
	const KernelSymbol *symbols = kallsyms->symbols;
	size_t low = 0, high = kallsyms->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low-- == 0 || address >= end_of(kallsyms, low))
		return NULL;
	while (low > 0 && symbols[low - 1].address == symbols[low].address)
		low--;
	return &symbols[low];
}

uint64_t kallsyms_address_of(const Kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->count; i++)
		if (g_str_equal(kallsyms->symbols[i].name, name))
			return kallsyms->symbols[i].address;
	return 0;
}

bool kernel_symbol_is_generated(const KernelSymbol *symbol)
{
	return g_str_equal(symbol->module, "bpf") || g_str_has_prefix(symbol->module, "__builtin__");
}

char *kernel_function_name(const char *symbol)
{
	return g_strndup(symbol, strcspn(symbol, "."));
}

char *kernel_function_spec(const char *module, const char *name, uint32_t ordinal)
{
	char suffix[sizeof("#4294967295")] = "";

	if (ordinal)
		g_snprintf(suffix, sizeof(suffix), "#%u", ordinal);
	if (g_str_equal(module, KERNEL_MODULE))
		return g_strconcat("k:", name, suffix, NULL);
	return g_strconcat("k:", module, ":", name, suffix, NULL);
}

/* A module has its file of BTF, and its folder, under an inode number that sysfs never uses again. */
uint64_t kernel_modules_stamp(void)
{
	static const char *const folders[] = {"/sys/module", "/sys/kernel/btf"};
	uint64_t stamp = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		DIR *folder = opendir(folders[i]);

		for (const struct dirent *entry; folder && (entry = readdir(folder));)
			stamp += entry->d_ino * entry->d_ino;
		if (folder)
			closedir(folder);
	}
	return stamp;
}

uint64_t kernel_module_stamp(const char *module)
{
	g_autofree char *path = g_build_filename("/sys/module", module, "initstate", NULL);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}
