#include "symbols/hazards/return_addresses.h"

#include <sys/syscall.h>

#include "symbols/code/linkage.h"
#include "symbols/hazards/library_calls.h"

const char *const LIBC_ALLOCATORS[] = {
	"malloc",   "calloc", "realloc", "reallocarray",  "free",           "cfree",
	"memalign", "valloc", "pvalloc", "aligned_alloc", "posix_memalign", NULL,
};

/* By their standards these call nothing back, throw nothing and are no cancellation points. */
const char *const LIBC_PLAIN_FUNCTIONS[] = {
	"memchr",        "memcmp",        "bcmp",         "memcpy",           "memmove",
	"mempcpy",       "memrchr",       "memset",       "stpcpy",           "strcasecmp",
	"strcat",        "strchr",        "strchrnul",    "strcmp",           "strcpy",
	"strcspn",       "strdup",        "strlen",       "strncasecmp",      "strncmp",
	"strncpy",       "strnlen",       "strrchr",      "strspn",           "strstr",
	"__memcpy_chk",  "__memmove_chk", "__memset_chk", "__errno_location", "__stack_chk_fail",
	"clock_gettime", "gettimeofday",  NULL,
};

typedef struct {
	bool interrupts; /* it can make other code run in the middle of any function */
	bool unwinds;    /* it can read its callers' return addresses, or leave their stack */
	bool forbids;    /* whatever the other files do */
} Conduct;

/* Sanitizers and profilers replace these functions in order to record who calls them. */
static bool exports_any(Module *module, const char *const *symbols)
{
	uint64_t address;

	for (; *symbols; symbols++)
		if (module_find_function(module, *symbols, true, &address, NULL))
			return true;
	return false;
}

/* What a stripped static program has built in cannot be seen. */
static bool hides_its_library(Module *module)
{
	static const char *const starting[] = {"__libc_start_main", NULL};

	return module_facts(module)->executable && !library_is_used(module, starting);
}

static Conduct conduct_of(Module *module)
{
	static const char *const interrupting[] = {
		"sigaction", "signal", "sigset", "bsd_signal", "__sysv_signal", "pthread_setcanceltype", NULL};
	static const char *const unwinding[] = {"_Unwind_Resume", "_Unwind_RaiseException",
	                                        "__cxa_throw",    "_Unwind_Backtrace",
	                                        "backtrace",      "unw_backtrace",
	                                        "swapcontext",    "setcontext",
	                                        "jump_fcontext",  NULL};
	/* The kernel drops a pending return when a later one lies higher, as it may on such a stack. */
	static const char *const changing_stack[] = {"sigaltstack", NULL};

	if (!module_facts(module)->native || library_is_libc(module))
		return (Conduct){0};
	return (Conduct){
		.interrupts = library_is_used(module, interrupting),
		.unwinds = library_is_used(module, unwinding),
		.forbids = module_facts(module)->go || hides_its_library(module) ||
	               library_is_used(module, changing_stack) || exports_any(module, LIBC_ALLOCATORS) ||
	               exports_any(module, LIBC_PLAIN_FUNCTIONS),
	};
}

static void *find_raw_signal_call(Module *module)
{
	g_autoptr(GArray) callers = library_find_callers(module, (const char *const[]){"syscall", NULL});

	for (guint i = 0; i < callers->len; i++) {
		g_autoptr(GArray) calls = library_calls_in(module, g_array_index(callers, uint64_t, i));

		for (guint j = 0; j < calls->len; j++) {
			const LibraryCall *call = &g_array_index(calls, LibraryCall, j);

			if (library_call_is(call, "syscall") && call->constants & 1 &&
			    (call->arguments[0] == SYS_sigaltstack || call->arguments[0] == SYS_rt_sigaction))
				return g_memdup2(call, sizeof(*call));
		}
	}
	return NULL;
}

bool return_addresses_may_be_swapped(const GPtrArray *modules)
{
	static const ModuleCache raw_signal_call = {find_raw_signal_call, g_free};
	Conduct all = {0};

	for (guint i = 0; i < modules->len; i++) {
		Conduct one = conduct_of(modules->pdata[i]);

		all.interrupts |= one.interrupts;
		all.unwinds |= one.unwinds;
		if (one.forbids || (all.interrupts && all.unwinds))
			return false;
	}
	/* This comes last because it reads all the code. */
	for (guint i = 0; i < modules->len; i++)
		if (module_facts(modules->pdata[i])->native && module_cache(modules->pdata[i], &raw_signal_call))
			return false;
	return true;
}
