#include "symbols/code/data.h"

#include "symbols/code/registers.h"

/* Code is searched in blocks of this size: one, and the one on either side. */
#define BLOCK_BYTES 16384
/* An address may be put in a register just before a block and used in it. */
#define LEAD_BYTES 256

typedef struct {
	GHashTable *blocks; /* that have been searched */
	GHashTable *read;
} Searches;

static void *new_searches(G_GNUC_UNUSED Module *module)
{
	Searches searches = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
	return g_memdup2(&searches, sizeof searches);
}

static void free_searches(void *cache)
{
	Searches *searches = cache;
	g_hash_table_unref(searches->blocks);
	g_hash_table_unref(searches->read);
	g_free(searches);
}

static uint64_t constant_in(const Registers *registers, int number)
{
	return number != NO_REGISTER && registers->held[number].kind == HOLDS_CONSTANT
	           ? registers->held[number].offset
	           : 0;
}

static void search_block(Module *module, uint64_t block, GHashTable *read)
{
	Registers registers = {0};
	uint64_t start = block * BLOCK_BYTES;
	for (uint64_t address = start - MIN(start, LEAD_BYTES); address < start + BLOCK_BYTES;) {
		Instruction instruction;
		if (!module_is_code(module, address) || !code_decode(module, address, &instruction)) {
			address++;
			continue;
		}
		Effects effects = code_effects(module, &instruction);
		const Sum *sum = &effects.sum;
		uint64_t base = constant_in(&registers, sum->base) ?: constant_in(&registers, sum->index);
		if (effects.reads_memory || effects.writes_memory)
			g_hash_table_add(read, GSIZE_TO_POINTER(base + (uint64_t)sum->offset));
		registers_apply(&registers, module, &instruction);
		if (instruction.flow >= FLOW_JUMP || instruction.flow == FLOW_CALL)
			registers = (Registers){0};
		address += instruction.length;
	}
}

bool data_is_read_near(Module *module, uint64_t address, uint64_t code)
{
	static const ModuleCache cache = {new_searches, free_searches};
	Searches *searches = module_cache(module, &cache);
	uint64_t own = code / BLOCK_BYTES;
	for (uint64_t block = own - MIN(own, 1); block <= own + 1; block++)
		if (g_hash_table_add(searches->blocks, GSIZE_TO_POINTER(block)))
			search_block(module, block, searches->read);
	return g_hash_table_contains(searches->read, GSIZE_TO_POINTER(address));
}
