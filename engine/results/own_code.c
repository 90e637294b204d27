#include "engine/results/own_code.h"

typedef enum {
	ORIGIN_ALLOCATOR,
	ORIGIN_RUNTIME,
	ORIGIN_LIBRARY, /* that comes without its sources */
	ORIGIN_OWN,
} Origin;

static const char *const RUNTIME_MODULES[] = {"libc.so", "libc-",       "ld-",         "libstdc++", "libc++",
                                              "libgcc",  "libjemalloc", "libtcmalloc", "libm.so",   NULL};
static const char *const RUNTIME_FILES[] = {"/usr/include/", "/usr/lib/", "/rustc/", NULL};
/* In a static program, only their names tell these from the user's own. */
static const char *const RUNTIME_FUNCTIONS[] = {
	"operator new", "operator delete", "std::",     "<std::",   "__gnu_cxx::", "alloc::",
	"<alloc::",     "core::",          "<core::",   "__",       "_IO_",        "_dl_",
	"runtime.",     "runtime/",        "internal/", "syscall.", NULL};
static const char *const STARTERS[] = {"_start",
                                       "__libc_start_main",
                                       "__libc_start_main_impl",
                                       "__libc_start_call_main",
                                       "start_thread",
                                       "thread_start",
                                       "clone",
                                       "clone3",
                                       "__clone",
                                       "__clone3",
                                       "execute_native_thread_routine",
                                       "runtime.goexit",
                                       "runtime.main",
                                       "ret_from_fork",
                                       "ret_from_fork_asm",
                                       "kthread",
                                       NULL};
static const char *const KERNEL_ENTRIES[] = {
	"entry_",  "do_syscall_",    "x64_sys_call",     "asm_",          "el0",     "el1",
	"do_el0_", "invoke_syscall", "__invoke_syscall", "ret_from_fork", "kthread", NULL};
static const char *const SCHEDULER[] = {
	"schedule",     "__schedule",       "context_switch", "finish_task_switch",
	"__switch_to",  "preempt_schedule", "bpf_",           "__bpf_",
	"__traceiter_", "trace_",           "perf_trace_",    NULL};
/* Wrappers that only add a check or a counter, and would otherwise head every row. */
#define WRAPPERS "^(x|z|ztry|g_|g_try_|je_|tc_)?(malloc|calloc|realloc|strn?dup|memalign)(0|0?_n|_usable.*)?$"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static bool is_wrapper(const char *function)
{
	static GRegex *wrappers;

	if (g_once_init_enter(&wrappers))
		g_once_init_leave(&wrappers, g_regex_new(WRAPPERS, 0, 0, NULL));
	return g_regex_match(wrappers, function, 0, NULL);
}

/* A template's name comes after its return type, as in `void std::__invoke<F>(F&&)`. */
static const char *without_return_type(const char *function)
{
	const char *name = function;
	int depth = 0;

	for (const char *at = function; *at && (depth || *at != '('); at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && *at == ' ' && !g_str_has_prefix(name, "operator"))
			name = at + 1;
	}
	return name;
}

/* Python's own library, wherever it is installed, and what is frozen into the interpreter. */
#define INTERPRETER_FILES "^<frozen |/lib(64)?/python3\\.\\d+t?/(?!(site|dist)-packages/)"

static bool is_in_interpreters_library(const Frame *frame)
{
	static GRegex *files;

	if (g_once_init_enter(&files))
		g_once_init_leave(&files, g_regex_new(INTERPRETER_FILES, G_REGEX_RAW, 0, NULL));
	return g_regex_match(files, frame->file ?: "", 0, NULL);
}

static bool is_runtime(const Frame *frame)
{
	if (frame->language)
		return is_in_interpreters_library(frame);
	return starts_with_any(without_return_type(frame->function), RUNTIME_FUNCTIONS) ||
	       frame_only_starts(frame) || starts_with_any(frame->module, RUNTIME_MODULES) ||
	       starts_with_any(frame->file, RUNTIME_FILES);
}

FrameRole frame_role(const Frame *frame)
{
	if (frame->kernel && starts_with_any(frame->function, KERNEL_ENTRIES))
		return ROLE_KERNEL_ENTRY;
	if (frame->kernel)
		return starts_with_any(frame->function, SCHEDULER) ? ROLE_SCHEDULER : ROLE_KERNEL;
	if (is_runtime(frame))
		return ROLE_RUNTIME;

	bool is_shared =
		frame->module && (g_str_has_suffix(frame->module, ".so") || strstr(frame->module, ".so."));

	return is_shared && !frame->file ? ROLE_LIBRARY : ROLE_OWN;
}

static Origin origin_of(const Frame *frame, const char *executable)
{
	if (is_runtime(frame) || (!frame->language && is_wrapper(frame->function)))
		return ORIGIN_RUNTIME;
	return frame->file || g_strcmp0(frame->module, executable) == 0 ? ORIGIN_OWN : ORIGIN_LIBRARY;
}

uint32_t path_first_own_frame(const Path *path, const Target *target)
{
	g_autofree char *executable = g_path_get_basename(target->path ?: "");
	Origin best_origin = ORIGIN_ALLOCATOR;
	uint32_t best = 0;

	for (uint32_t i = 1; i < path->depth && best_origin != ORIGIN_OWN; i++) {
		Origin origin = origin_of(path->frames[i], executable);

		if (origin > best_origin) {
			best_origin = origin;
			best = i;
		}
	}
	return best;
}

bool frame_only_starts(const Frame *frame)
{
	return !frame->language && g_strv_contains(STARTERS, frame->function);
}

bool frame_is_of_application(const Frame *frame)
{
	return frame->language && !is_runtime(frame) && !strstr(frame->file ?: "", "-packages/");
}
