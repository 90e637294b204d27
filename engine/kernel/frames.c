#include "engine/kernel/frames.h"

#include <inttypes.h>

#include "bpf/shared_unwinding.h"
#include "engine/kernel/mechanisms.h"
#include "engine/system/arrays.h"
#include "symbols/functions/frames.h"
#include "symbols/kernel/vmlinux.h"

/* A function calls its trampoline within this many bytes of its start. */
#define PATCH_SITE_BYTES 16

struct KernelFrames {
	Store *store;
	const char *const *debug_directories;
	Kallsyms *kallsyms;
	uint64_t modules_stamp;
	int trampolines_made;
	int64_t checked_us;
	Vmlinux *vmlinux;
	GHashTable *by_address; /* GPtrArray of Frame */
};

/* What lies between a tracepoint or a probed function and a BPF program. */
static const char *const GLUE[] = {
	"bpf_trace_run",      "__bpf_trace_",      "__traceiter_", "perf_trace_",      "perf_syscall_e",
	"bpf_get_stack",      "__bpf_get_stack",   "ftrace_call",  "ftrace_regs_call", "return_to_handler",
	"arch_rethook_tramp", "__kretprobe_tramp", "__probestub_", "bpf_trampoline_",  "ftrace_trampoline",
};

KernelFrames *kernel_frames_new(Store *store, const char *const *debug_directories)
{
	KernelFrames *namer = g_new0(KernelFrames, 1);

	namer->store = store;
	namer->debug_directories = debug_directories;
	namer->by_address = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return namer;
}

void kernel_frames_free(KernelFrames *namer)
{
	if (!namer)
		return;
	g_hash_table_unref(namer->by_address);
	vmlinux_close(namer->vmlinux);
	kallsyms_free(namer->kallsyms);
	g_free(namer);
}

static void keep_up_with_new_code(KernelFrames *namer)
{
	bool is_first = !namer->kallsyms;
	int trampolines_made = mechanisms_trampolines_made();
	bool is_stale = is_first || trampolines_made != namer->trampolines_made;

	if (!is_stale && g_get_monotonic_time() - namer->checked_us < 50 * G_TIME_SPAN_MILLISECOND)
		return;

	uint64_t stamp = kernel_modules_stamp();

	if (is_stale || stamp != namer->modules_stamp) {
		namer->trampolines_made = trampolines_made;
		kallsyms_free(namer->kallsyms);
		namer->kallsyms = kallsyms_read(KALLSYMS_PATH);
		namer->modules_stamp = stamp;
		g_hash_table_remove_all(namer->by_address);
	}
	if (is_first)
		namer->vmlinux = vmlinux_open(namer->kallsyms, namer->debug_directories);
	namer->checked_us = g_get_monotonic_time();
}

static void add_frame(const KernelFrames *namer, GPtrArray *frames, Frame frame)
{
	frame.kernel = true;
	g_ptr_array_add(frames, (void *)store_frame(namer->store, &frame));
}

/* Adds the inlined frames, and gives the function's own frame its line. */
static void add_source(const KernelFrames *namer, GPtrArray *frames, uint64_t address, Frame *own)
{
	g_autoptr(GArray) sources = frames_at(namer->vmlinux->module, address - namer->vmlinux->slide);

	ARRAY_FOREACH (const SourceFrame, source, sources) {
		own->file = store_text(namer->store, source->file);
		own->line = source->line;
		if (source->inlined)
			add_frame(
				namer, frames,
				(Frame){source->function, KERNEL_MODULE, own->file, .line = own->line, .inlined = true});
	}
}

static GPtrArray *name_address(const KernelFrames *namer, const KernelSymbol *symbol, uint64_t address)
{
	GPtrArray *frames = g_ptr_array_new();
	g_autofree char *name =
		symbol ? kernel_function_name(symbol->name) : g_strdup_printf("0x%" PRIx64, address);
	g_autofree char *spec =
		symbol && !kernel_symbol_is_generated(symbol) ? kernel_function_spec(symbol->module, name, 0) : NULL;
	Frame own = {.function = name, .module = symbol ? symbol->module : KERNEL_MODULE, .spec = spec};

	if (symbol && namer->vmlinux && g_str_equal(symbol->module, KERNEL_MODULE))
		add_source(namer, frames, address, &own);
	add_frame(namer, frames, own);
	return frames;
}

static void append_named(KernelFrames *namer, const KernelSymbol *symbol, uint64_t address, GPtrArray *frames)
{
	GPtrArray *named = g_hash_table_lookup(namer->by_address, GSIZE_TO_POINTER(address));

	if (!named) {
		named = name_address(namer, symbol, address);
		g_hash_table_insert(namer->by_address, GSIZE_TO_POINTER(address), named);
	}
	g_ptr_array_extend(frames, named, NULL, NULL);
}

static bool is_glue(const KernelSymbol *symbol)
{
	for (size_t i = 0; symbol && i < G_N_ELEMENTS(GLUE); i++)
		if (g_str_has_prefix(symbol->name, GLUE[i]))
			return true;
	return false;
}

void kernel_frames_read(KernelFrames *namer)
{
	keep_up_with_new_code(namer);
}

const char *kernel_frames_symbol(KernelFrames *namer, uint64_t address)
{
	keep_up_with_new_code(namer);

	const KernelSymbol *symbol = kallsyms_at(namer->kallsyms, address);

	return symbol ? symbol->name : "";
}

bool kernel_frames_is_glue(KernelFrames *namer, uint64_t address)
{
	keep_up_with_new_code(namer);
	return is_glue(kallsyms_at(namer->kallsyms, address));
}

/* What an interrupt returns to has not run yet, so the byte before it may be another function's. */
static bool is_interrupt(const KernelSymbol *symbol)
{
	return symbol && (g_str_has_prefix(symbol->name, "asm_") || g_str_equal(symbol->name, "el1h_64_irq"));
}

/* Later kernels, in which it has another name, put back the return address that it replaced. */
static bool hides_caller(const KernelSymbol *symbol)
{
	return symbol && g_str_equal(symbol->name, "kretprobe_trampoline");
}

static bool is_part_of(const KernelSymbol *part, const KernelSymbol *whole)
{
	return part && whole && g_str_has_prefix(part->name, whole->name) &&
	       g_str_has_prefix(part->name + strlen(whole->name), ".part.");
}

bool kernel_frames_append(KernelFrames *namer, const __u64 *addresses, size_t count, GPtrArray *frames)
{
	const KernelSymbol *callee = NULL; /* the last function that was kept */
	guint real_frames = frames->len;   /* the others are of generated code */
	bool after_tracer = false, is_whole = true;

	if (count > 0)
		keep_up_with_new_code(namer);
	for (size_t i = 0; i < count; i++) {
		if (addresses[i] == FRAME_HIDDEN || hides_caller(kallsyms_at(namer->kallsyms, addresses[i]))) {
			is_whole = false;
			continue;
		}

		uint64_t address = addresses[i] - (i > 0 && !is_interrupt(callee));
		const KernelSymbol *symbol = kallsyms_at(namer->kallsyms, address);
		bool is_generated = !symbol || kernel_symbol_is_generated(symbol);
		bool is_patch_site = !is_generated && after_tracer && address - symbol->address < PATCH_SITE_BYTES;

		if (is_glue(symbol) || is_patch_site)
			g_ptr_array_set_size(frames, (int)real_frames);
		after_tracer = is_generated || is_glue(symbol);
		/* A trampoline that waits for the return runs the function's body, so the function is there twice. */
		if (is_glue(symbol) || (is_patch_site && symbol == callee))
			continue;
		if (!is_part_of(callee, symbol))
			append_named(namer, symbol, address, frames);
		if (!is_generated) {
			callee = symbol;
			real_frames = frames->len;
		}
	}
	return is_whole;
}

void kernel_frames_append_symbol(KernelFrames *namer, uint64_t address, GString *out)
{
	keep_up_with_new_code(namer);

	const KernelSymbol *symbol = kallsyms_at(namer->kallsyms, address);

	if (symbol)
		g_string_append(out, symbol->name);
	if (!symbol || address > symbol->address)
		g_string_append_printf(out, symbol ? "+0x%" PRIx64 : "0x%" PRIx64,
		                       address - (symbol ? symbol->address : 0));
}
