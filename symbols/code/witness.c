#include "symbols/code/witness.h"

#include "symbols/code/agreement.h"
#include "symbols/code/callers.h"
#include "symbols/code/data.h"
#include "symbols/code/fragments.h"
#include "symbols/code/frame_rules.h"
#include "symbols/code/registers.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/error.h"
#include "symbols/module/module_parts.h"

#include <inttypes.h>

#define SWEEP_BYTES_MAX (1 << 20)
/* The nearest start may be the wrong one, or have data after it. */
#define EARLIER_STARTS_MAX 3
#define CALLERS_ASKED_MAX 8

#define INSIDE_INSTRUCTION "it is in the middle of an instruction"
#define INSIDE_FUNCTION "the call-frame information puts it in the middle of a function"
#define OTHER_BUILD "the symbols disagree with the call-frame information"

/* What decoding straight on from a start finds at a later address, from the weakest to the strongest. */
typedef enum {
	SWEEP_MISSES,
	SWEEP_ARRIVES,
	SWEEP_FOLLOWS_END, /* after a return, a jump or a call, and perhaps padding */
} Sweep;

static bool are_zeros(const uint8_t *bytes, size_t count)
{
	while (count > 0 && bytes[count - 1] == 0)
		count--;
	return count == 0;
}

static Sweep sweep(Module *module, uint64_t start, uint64_t address)
{
	size_t available;
	const uint8_t *bytes = module_bytes(module, start, &available);
	uint64_t distance = address - start, at = 0;
	bool ended = true;
	if (!bytes || distance > MIN(available, SWEEP_BYTES_MAX))
		return SWEEP_MISSES;
	for (Instruction instruction; at < distance; at += instruction.length) {
		if (ended && bytes[at] == 0 && are_zeros(bytes + at, distance - at))
			return SWEEP_FOLLOWS_END;
		if (!processor_decode(bytes + at, distance - at, start + at, &instruction))
			return SWEEP_MISSES;
		if (instruction.flow != FLOW_FILLER)
			ended = instruction.flow > FLOW_FILLER && instruction.flow != FLOW_BRANCH;
	}
	return ended ? SWEEP_FOLLOWS_END : SWEEP_ARRIVES;
}

static uint64_t section_start(Module *module, uint64_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(module_elf(module), section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_addr;
	return 0;
}

/* The last address before this one where a symbol, a record or a section starts; 0 if there is none. */
static uint64_t start_before(Module *module, uint64_t address)
{
	GArray *symbols = module_symtab(module)->symbols, *records = extents_own_records(module);
	size_t named = extents_count_up_to(symbols, address - 1);
	size_t described = extents_count_up_to(records, address - 1);
	uint64_t start = MAX(named ? g_array_index(symbols, Symbol, named - 1).address : 0,
	                     described ? g_array_index(records, FrameRecord, described - 1).start : 0);
	uint64_t section = section_start(module, address - 1);
	return MAX(start, section);
}

static Sweep sweep_from_earlier(Module *module, uint64_t address)
{
	Sweep found = SWEEP_MISSES;
	uint64_t start = address;
	for (int i = 0; i < EARLIER_STARTS_MAX && found == SWEEP_MISSES && (start = start_before(module, start));
	     i++)
		found = sweep(module, start, address);
	return found;
}

static const Symbol *symbol_starting(Module *module, uint64_t address)
{
	const Symbol *symbol = symtab_at(module_symtab(module), address);
	return symbol && symbol->address == address ? symbol : NULL;
}

/* By a call or a jump that is an instruction itself, and not only bytes that look like one. */
static bool is_called(Module *module, uint64_t address)
{
	g_autoptr(GArray) callers = callers_list(module, address);
	const FrameRecord *record = extents_record_at(module, address);
	for (guint i = 0; i < MIN(callers->len, CALLERS_ASKED_MAX); i++) {
		uint64_t caller = g_array_index(callers, uint64_t, i);
		bool is_own_jump = record && caller >= record->start && caller < record->end;
		if (!is_own_jump && sweep(module, start_before(module, caller + 1), caller) != SWEEP_MISSES)
			return true;
	}
	return address == module_facts(module)->entry;
}

/* Data among the code follows padding as well as a function does. */
static bool may_be_data(Module *module, uint64_t address)
{
	if (module_is_go_code(module, address))
		return false;
	size_t available;
	const uint8_t *bytes = module_bytes(module, address, &available);
	g_autoptr(Body) body = body_read(module, address);
	return !bytes || are_zeros(bytes, MIN(available, 2)) || body->meets_data ||
	       data_is_read_near(module, address, address);
}

/* For an address that no control flow is known to reach. NULL if it has a witness after all. */
static const char *doubt_unreached(Module *module, uint64_t address)
{
	Sweep found =
		section_start(module, address) == address ? SWEEP_FOLLOWS_END : sweep_from_earlier(module, address);
	if (found == SWEEP_FOLLOWS_END && !may_be_data(module, address))
		return NULL;
	if (is_called(module, address))
		return NULL;
	if (found == SWEEP_FOLLOWS_END)
		return "it seems to be data, and nothing calls it";
	return found == SWEEP_ARRIVES ? "the code before it does not end there, and nothing calls it"
	                              : "the instructions before it do not line up with it, and nothing calls it";
}

static bool is_record_start(Module *module, const FrameRecord *record)
{
	return symbol_starting(module, record->start) ||
	       sweep_from_earlier(module, record->start) != SWEEP_MISSES;
}

/* Assembly has further entries within a function, and nops may be put before one for patching. */
static const char *doubt_within(Module *module, const FrameRecord *record, uint64_t address)
{
	g_autoptr(Body) body = body_read(module, record->start);
	if (!body_covers(body, address) || !is_record_start(module, record))
		return frame_is_open(module, address) ? INSIDE_FUNCTION : doubt_unreached(module, address);
	if (!body_step_at(body, address))
		return INSIDE_INSTRUCTION;
	const Symbol *symbol = symbol_starting(module, address);
	bool is_entry = symbol_starting(module, record->start) || (symbol && symbol->exported) ||
	                code_skip_fillers(module, record->start, address) == address ||
	                is_called(module, address);
	return is_entry && !frame_is_open(module, address) ? NULL : INSIDE_FUNCTION;
}

static const char *doubt_entry(Module *module, uint64_t address, int depth)
{
	if (!module_is_code(module, address))
		return "it is not in the file's code";
	const FrameRecord *record = extents_record_at(module, address);
	const Symbol *symbol = symbol_starting(module, address);
	if (symbol && !symbol->exported && !agreement_holds_for(module, symbol))
		return OTHER_BUILD;
	if (record && record->start != address)
		return doubt_within(module, record, address);
	if (record && is_record_start(module, record))
		return NULL;

	/* The function before it may run on into it, or over it. */
	CodeRange before;
	if (depth > 0 && sweep_from_earlier(module, address) != SWEEP_FOLLOWS_END &&
	    module_code_range(module, start_before(module, address), &before)) {
		g_autoptr(Body) body = body_read(module, before.start);
		if (body_covers(body, address) && !doubt_entry(module, before.start, depth - 1))
			return body_step_at(body, address) ? NULL : INSIDE_INSTRUCTION;
	}
	return doubt_unreached(module, address);
}

static void *new_verdicts(G_GNUC_UNUSED Module *module)
{
	return g_hash_table_new(NULL, NULL);
}

bool witness_entry(Module *module, uint64_t address, GError **error)
{
	static const ModuleCache cache = {new_verdicts, (GDestroyNotify)g_hash_table_unref};
	GHashTable *verdicts = module_cache(module, &cache);
	void *doubt;
	if (!g_hash_table_lookup_extended(verdicts, GSIZE_TO_POINTER(address), NULL, &doubt)) {
		doubt = (void *)doubt_entry(module, address, EARLIER_STARTS_MAX);
		g_hash_table_insert(verdicts, GSIZE_TO_POINTER(address), doubt);
	}
	return !doubt ||
	       refuse(error, ERROR_UNSUPPORTED,
	              "Nothing confirms that a function starts at 0x%" PRIx64
	              ": %s. A probe there could corrupt the program; check that the symbols are this build's.",
	              address, (const char *)doubt);
}

static Body *refuse_inside(uint64_t address, GError **error)
{
	g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
	            "No instruction is known to start at 0x%" PRIx64
	            ", and a probe there could corrupt the program.",
	            address);
	return NULL;
}

/* Lines and inlined calls are only as good as the debug information's idea of the function around them. */
static bool debug_information_agrees(Module *module, uint64_t address, GError **error)
{
	Dwarf_Die function;
	uint64_t entry;
	return !scopes_function_at(module, address, &function) || !function_entry_of(module, &function, &entry) ||
	       witness_entry(module, entry, error);
}

Body *witness_body_around(Module *module, uint64_t address, GError **error)
{
	CodeRange range;
	if (!module_code_range(module, address, &range))
		return refuse_inside(address, error);
	if (!witness_entry(module, range.start, error) || !debug_information_agrees(module, address, error))
		return NULL;
	g_autoptr(Body) body = body_read(module, range.start);
	return body_step_at(body, address) ? g_steal_pointer(&body) : refuse_inside(address, error);
}

Body *witness_marker_body(Module *module, uint64_t address, GError **error)
{
	Instruction nop;
	CodeRange range;
	if (!code_decode(module, address, &nop) || nop.flow != FLOW_FILLER) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "The marker's note points at 0x%" PRIx64
		            ", where there is no nop, so the note is stale; rebuild the file.",
		            address);
		return NULL;
	}
	g_autoptr(Body) around =
		module_code_range(module, address, &range) && witness_entry(module, range.start, NULL)
			? body_read(module, range.start)
			: NULL;
	bool lines_up = around && body_covers(around, address)
	                    ? body_step_at(around, address) != NULL
	                    : sweep_from_earlier(module, address) != SWEEP_MISSES;
	return lines_up ? body_read(module, address) : refuse_inside(address, error);
}
