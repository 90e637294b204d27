/* CPython as a Runtime. bpf/python.h walks its frames. */
#include "engine/interpreters/python_layout.h"
#include "engine/interpreters/python_lines.h"

#include "symbols/code/body.h"
#include "symbols/code/linkage.h"
#include "symbols/code/registers.h"
#include "symbols/error.h"
#include "symbols/module/exports.h"
#include "symbols/sites/calls.h"

/* Of a call into another library, on either processor. */
#define CALL_BYTES_LEAST 4
#define CALL_BYTES_MOST 6

#define LOOP_FUNCTION "_PyEval_EvalFrameDefault"

typedef struct {
	Module *module;
	unsigned minor;
	uint64_t loop_entry;
	Body *loop; /* with its cold parts, which have no names in a stripped file; NULL until it is needed */
} Python;

static void *open_python(Programs *programs, const Image *image, GError **error)
{
	Python python = {image->module, .loop_entry = exports_find(image->module, LOOP_FUNCTION)};
	struct python_layout layout;

	if (!python.loop_entry || !python_read_layout(image->module, &layout, &python.minor, error))
		return NULL;
	if (programs_are_replayed(programs)) {
		g_set_error_literal(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "Python's own need Linux 6.1 or later");
		return NULL;
	}
	if (map_update(programs_map(programs, "python_layouts"), &(uint32_t){image->id}, &layout, BPF_ANY) == 0)
		return g_memdup2(&python, sizeof python);
	g_set_error_literal(error, PROBETOP_ERROR, ERROR_FAILED, "too many builds of Python are running");
	return NULL;
}

static void close_python(void *state)
{
	body_free(((Python *)state)->loop);
	g_free(state);
}

/* Python's other locks are semaphores, so only the GIL is waited for with a condition variable. */
static bool waits_on_condition(Module *module, const Instruction *call)
{
	const char *callee = call->flow == FLOW_CALL            ? calls_stub_symbol(module, call->target)
	                     : call->flow == FLOW_CALL_INDIRECT ? linkage_slot_symbol(module, call->target)
	                                                        : NULL;

	return g_strcmp0(callee, "pthread_cond_timedwait") == 0 || g_strcmp0(callee, "pthread_cond_wait") == 0;
}

/* Decoding the whole function would be slow, and no other bytes happen to name just that callee. */
static bool awaits_gil(Module *module, uint64_t address)
{
	Instruction call;

	for (uint8_t length = CALL_BYTES_LEAST; length <= CALL_BYTES_MOST; length++)
		if (code_decode(module, address + 1 - length, &call) && call.length == length &&
		    waits_on_condition(module, &call))
			return true;
	return false;
}

static NativeRole role_of(void *state, uint64_t address)
{
	Python *python = state;
	const char *file = module_facts(python->module)->name;
	CodeRange range = {.start = address};

	if (!python->loop)
		python->loop = body_read(python->module, python->loop_entry);
	module_code_range(python->module, address, &range);
	if (body_covers(python->loop, address) || body_covers(python->loop, range.start))
		return NATIVE_LOOP;

	bool has_python_name = range.symbol && g_str_has_prefix(range.symbol + (*range.symbol == '_'), "Py");
	bool is_gil_function = range.symbol && strstr(range.symbol, "_gil");

	if (!g_str_has_prefix(file, "python") && !g_str_has_prefix(file, "libpython") && !has_python_name &&
	    !is_gil_function)
		return NATIVE_FOREIGN;
	return awaits_gil(python->module, address) ? NATIVE_AWAITS_LOCK : NATIVE_OWN;
}

static bool locate(const void *state, const InterpretedCode *code, uint32_t position, uint32_t *line)
{
	const Python *python = state;
	bool has_lines = position && (code->lines || position == 1);

	*line = has_lines ? python_line_at(python->minor, code, (int32_t)position - 2) : 0;
	/* From 3.13 on, a frame that tracebacks leave out checks what `__init__` returns. */
	return !g_str_equal(code->file, "__init__");
}

const Runtime PYTHON_RUNTIME = {
	.language = "python",
	.signature = LOOP_FUNCTION,
	.extension_marks = (const char *const[]){".cpython-3", ".abi3.", NULL},
	.lock_frame = GIL_FRAME,
	.open = open_python,
	.close = close_python,
	.role = role_of,
	.locate = locate,
};
