#include "engine/measures/leaks/interfaces.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const HeapFunction STANDARD[] = {
	{"malloc", .size = 1},
	{"calloc", .count = 1, .size = 2},
	{"realloc", .block = 1, .size = 2},
	{"reallocarray", .block = 1, .count = 2, .size = 3},
	{"posix_memalign", .result = 1, .size = 3},
	{"aligned_alloc", .size = 2},
	{"memalign", .size = 2},
	{"valloc", .size = 1},
	{"pvalloc", .size = 1},
	{"free", .block = 1},
	{"cfree", .block = 1},
	{"free_sized", .block = 1},
	{"free_aligned_sized", .block = 1},
	{0},
};

/* The global operators new, new[], delete and delete[], after the "_Z" of every mangled name. */
static const HeapFunction OPERATORS[] = {
	{"nwm", .size = 1}, {"nam", .size = 1}, {"dlPv", .block = 1}, {"daPv", .block = 1}, {0},
};

/* The further parameters that an operator may have. The hot and cold hints are tcmalloc's. */
static const char *const OVERLOADS[] = {
	"",
	"m",
	"RKSt9nothrow_t",
	"St11align_val_t",
	"mSt11align_val_t",
	"St11align_val_tRKSt9nothrow_t",
	"12__hot_cold_t",
	"RKSt9nothrow_t12__hot_cold_t",
	"St11align_val_t12__hot_cold_t",
	"St11align_val_tRKSt9nothrow_t12__hot_cold_t",
	NULL,
};

static const HeapFunction JEMALLOC[] = {
	{"mallocx", .size = 1},
	{"rallocx", .block = 1, .size = 2},
	{"xallocx", .block = 1, .size = 2, .roles = HEAP_IN_PLACE},
	{"dallocx", .block = 1},
	{"sdallocx", .block = 1},
	{0},
};

static const HeapFunction TCMALLOC[] = {
	{"tc_malloc_skip_new_handler", .size = 1},
	{"tc_new", .size = 1},
	{"tc_newarray", .size = 1},
	{"tc_delete", .block = 1},
	{"tc_deletearray", .block = 1},
	{"tcmalloc_size_returning_operator_new", .size = 1},
	{"__size_returning_new", .size = 1},
	{0},
};

static const HeapFunction MIMALLOC[] = {
	{"malloc", .size = 1},
	{"zalloc", .size = 1},
	{"umalloc", .size = 1},
	{"uzalloc", .size = 1},
	{"new", .size = 1},
	{"calloc", .count = 1, .size = 2},
	{"ucalloc", .count = 1, .size = 2},
	{"mallocn", .count = 1, .size = 2},
	{"new_n", .count = 1, .size = 2},
	{"realloc", .block = 1, .size = 2},
	{"urealloc", .block = 1, .size = 2},
	{"rezalloc", .block = 1, .size = 2},
	{"new_realloc", .block = 1, .size = 2},
	{"expand", .block = 1, .size = 2},
	{"_expand", .block = 1, .size = 2},
	{"reallocn", .block = 1, .count = 2, .size = 3},
	{"recalloc", .block = 1, .count = 2, .size = 3},
	{"new_reallocn", .block = 1, .count = 2, .size = 3},
	{"aligned_recalloc", .block = 1, .count = 2, .size = 3},
	{"aligned_offset_recalloc", .block = 1, .count = 2, .size = 3},
	{"free", .block = 1},
	{"ufree", .block = 1},
	{"free_size", .block = 1},
	{0},
};

/* Those that take a heap first. */
static const HeapFunction MIMALLOC_HEAPS[] = {
	{"malloc", .size = 2},
	{"zalloc", .size = 2},
	{"alloc_new", .size = 2},
	{"calloc", .count = 2, .size = 3},
	{"mallocn", .count = 2, .size = 3},
	{"alloc_new_n", .count = 2, .size = 3},
	{"realloc", .block = 2, .size = 3},
	{"rezalloc", .block = 2, .size = 3},
	{"reallocf", .block = 2, .size = 3, .roles = HEAP_ALWAYS_FREES},
	{"reallocn", .block = 2, .count = 3, .size = 4},
	{"recalloc", .block = 2, .count = 3, .size = 4},
	{"strdup", .roles = HEAP_IS_STRING},
	{"strndup", .roles = HEAP_IS_STRING},
	{"realpath", .buffer = 3, .roles = HEAP_IS_STRING},
	{"destroy", .roles = HEAP_FREES_MANY},
	{0},
};

/* A C library builds these on malloc, where they are seen for free. mimalloc replaces them with its own. */
static const HeapFunction MIMALLOC_REPLACEMENTS[] = {
	{"strdup", .roles = HEAP_IS_STRING},
	{"strndup", .roles = HEAP_IS_STRING},
	{"mbsdup", .roles = HEAP_IS_STRING},
	{"dupenv_s", .result = 1, .roles = HEAP_IS_STRING},
	{"realpath", .buffer = 2, .roles = HEAP_IS_STRING},
	{"reallocf", .block = 1, .size = 2, .roles = HEAP_ALWAYS_FREES},
	{"reallocarr", .block = 1, .result = 1, .count = 2, .size = 3},
	{"_aligned_malloc", .size = 2},
	{"__posix_memalign", .result = 1, .size = 3},
	{"vfree", .block = 1},
	{0},
};

/* The C++ runtimes' own operators only call malloc and free, which are cheaper to watch. */
static bool is_no_cpp_runtime(Module *module)
{
	const char *name = module_facts(module)->name;

	return !g_str_has_prefix(name, "libstdc++") && !g_str_has_prefix(name, "libc++");
}

/* Other programs start names with mi_ too. */
static bool has_mimalloc(Module *module)
{
	uint64_t address;
	bool indirect;

	return module_find_function(module, "mi_free", false, &address, &indirect);
}

const HeapInterface HEAP_INTERFACES[] = {
	{STANDARD, LIST("", "__libc_", "je_", "_rjem_", "tc_"), LIST(""), NULL},
	{OPERATORS, LIST("_Z"), OVERLOADS, is_no_cpp_runtime},
	{JEMALLOC, LIST("", "je_", "_rjem_"), LIST(""), NULL},
	{TCMALLOC, LIST(""),
     LIST("", "_nothrow", "_sized", "_aligned", "_aligned_nothrow", "_sized_aligned", "_hot_cold",
          "_aligned_hot_cold"),
     NULL},
	{STANDARD, LIST("mi_"), LIST(""), has_mimalloc},
	{MIMALLOC, LIST("mi_"), LIST("", "_small", "_aligned", "_aligned_at", "_nothrow", "_aligned_nothrow"),
     has_mimalloc},
	{MIMALLOC_HEAPS, LIST("mi_heap_", "mi_theap_"), LIST("", "_small", "_aligned", "_aligned_at"),
     has_mimalloc},
	{MIMALLOC_REPLACEMENTS, LIST("", "mi_"), LIST(""), has_mimalloc},
	{0},
};
