#include "symbols/hazards/code_copying.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "symbols/code/callers.h"
#include "symbols/elf/file.h"
#include "symbols/hazards/library_calls.h"

/* A function that is called from many places is a general wrapper, and says nothing about its callers. */
#define CALLERS_MAX 4

typedef enum {
	ACT_COPIES = 1 << 0,
	ACT_MAKES_EXECUTABLE = 1 << 1,
	ACT_REPLACES_MAPPING = 1 << 2,
	ACTS_ALL = (1 << 3) - 1,
} Acts;

/* Gives a call of syscall() the name and the arguments of the function that would do the same. */
static LibraryCall unwrapped(const LibraryCall *call)
{
	static const struct {
		uint64_t number;
		const char *symbol;
	} system_calls[] = {{SYS_mmap, "mmap"}, {SYS_mremap, "mremap"}, {SYS_mprotect, "mprotect"}};
	LibraryCall plain = {.constants = call->constants >> 1};

	if (!library_call_is(call, "syscall") || !(call->constants & 1))
		return *call;
	memcpy(plain.arguments, call->arguments + 1, sizeof(plain.arguments) - sizeof(plain.arguments[0]));
	for (size_t i = 0; i < G_N_ELEMENTS(system_calls); i++)
		if (call->arguments[0] == system_calls[i].number)
			plain.symbol = system_calls[i].symbol;
	return plain;
}

static Acts acts_of_call(LibraryCall call)
{
	bool maps = library_call_is(&call, "mmap");
	Acts acts = 0;

	if (library_call_is(&call, "memcpy") || library_call_is(&call, "memmove") ||
	    library_call_is(&call, "write") || library_call_is(&call, "pwrite"))
		acts |= ACT_COPIES;
	if ((maps || library_call_is(&call, "mprotect")) && library_call_has_flags(&call, 2, PROT_EXEC))
		acts |= ACT_MAKES_EXECUTABLE;
	if (maps && library_call_has_flags(&call, 3, MAP_FIXED))
		acts |= ACT_REPLACES_MAPPING;
	/* What is moved over another mapping has been filled first, if only by a loop. */
	if (library_call_is(&call, "mremap") && library_call_has_flags(&call, 3, MREMAP_FIXED))
		acts |= ACT_REPLACES_MAPPING | ACT_COPIES;
	return acts;
}

static Acts acts_of_function(Module *module, uint64_t function, bool with_callees)
{
	g_autoptr(GArray) calls = library_calls_in(module, function);
	Acts acts = 0;

	for (guint i = 0; i < calls->len; i++) {
		const LibraryCall *call = &g_array_index(calls, LibraryCall, i);

		acts |= acts_of_call(unwrapped(call));
		if (with_callees && call->target)
			acts |= acts_of_function(module, call->target, false);
	}
	return acts;
}

/* A static program has glibc's loader built in, which does all three things, but to the files that it loads.
 */
static bool is_loader(Module *module, uint64_t function)
{
	CodeRange range;

	return module_code_range(module, function, &range) && range.symbol &&
	       g_str_has_prefix(range.symbol, "_dl_");
}

/* The work may be spread over a few small functions, so its callees and its callers count too. */
static bool replaces_code_with_copy(Module *module, uint64_t function)
{
	if (is_loader(module, function) || !(acts_of_function(module, function, false) & ACT_REPLACES_MAPPING))
		return false;
	if (acts_of_function(module, function, true) == ACTS_ALL)
		return true;

	g_autoptr(GArray) callers = callers_list(module, function);
	CodeRange caller;

	for (guint i = 0; i < callers->len && callers->len <= CALLERS_MAX; i++)
		if (module_code_range(module, g_array_index(callers, uint64_t, i), &caller) &&
		    acts_of_function(module, caller.start, true) == ACTS_ALL)
			return true;
	return false;
}

static bool has_copying_function(Module *module)
{
	static const char *const replacing[] = {"mmap", "mmap64", "mremap", "syscall", NULL};
	g_autoptr(GArray) functions = library_find_callers(module, replacing);

	for (guint i = 0; i < functions->len; i++)
		if (replaces_code_with_copy(module, g_array_index(functions, uint64_t, i)))
			return true;
	return false;
}

/* BOLT's runtime makes its own system calls. Its note in the file holds the options that it was run with. */
static bool is_hugified_by_bolt(Module *module)
{
	static const char option[] = "-hugify";
	Elf_Data *note = elf_section_data(elf_section_named(module_elf(module), ".note.bolt_info", NULL));

	return note && memmem(note->d_buf, note->d_size, option, strlen(option));
}

static bool has_function(Module *module, const char *symbol, bool exported_only)
{
	uint64_t address;

	return module_find_function(module, symbol, exported_only, &address, NULL);
}

const char *code_copying_option(Module *module)
{
	/* Node takes --use-largepages and --use_largepages, in NODE_OPTIONS too. */
	return has_function(module, "node_module_register", true) ? "largepages" : NULL;
}

static void *examine(Module *module)
{
	/* BoringSSL's FIPS module hashes its own code, and aborts if it finds a breakpoint. */
	bool copies =
		module_facts(module)->native && (code_copying_option(module) || is_hugified_by_bolt(module) ||
	                                     has_function(module, "BORINGSSL_integrity_test", false) ||
	                                     (!library_is_libc(module) && has_copying_function(module)));

	return copies ? g_new0(bool, 1) : NULL;
}

bool code_copying_is_possible(Module *module)
{
	static const ModuleCache cache = {examine, g_free};

	return module_cache(module, &cache) != NULL;
}
