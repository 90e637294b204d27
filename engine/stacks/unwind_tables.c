#include "engine/stacks/unwind_tables.h"

#include <sys/stat.h>

#include "symbols/hazards/library_calls.h"
#include "symbols/unwind/unwind.h"

static union rule rule_of(const UnwindRow *row)
{
	static const enum rule_kind kinds[] = {
		[UNWIND_NONE] = RULE_NONE, [UNWIND_FROM_SP] = RULE_FROM_SP, [UNWIND_FROM_FP] = RULE_FROM_FP,
		[UNWIND_PLT] = RULE_PLT,   [UNWIND_SIGNAL] = RULE_SIGNAL,   [UNWIND_OUTERMOST] = RULE_OUTERMOST,
		[UNWIND_RARE] = RULE_RARE, [UNWIND_LARGE] = RULE_LARGE,     [UNWIND_GOROUTINE] = RULE_GOROUTINE,
	};
	bool fits = row->cfa_offset >= -RULE_CFA_OFFSET_MAX && row->cfa_offset <= RULE_CFA_OFFSET_MAX;

	return (union rule){
		.kind = fits ? kinds[row->kind] : RULE_RARE,
		.cfa_offset = fits ? row->cfa_offset : 0,
		.fp_offset = row->fp_offset,
		.return_offset = row->return_offset,
	};
}

static bool upload_chunk(Map chunks, struct chunk_key key, const GArray *rows)
{
	struct chunk chunk;

	for (guint i = 0; i < CHUNK_ROWS; i++) {
		const UnwindRow *row =
			&g_array_index(rows, UnwindRow, MIN(key.index * CHUNK_ROWS + i, rows->len - 1));

		chunk.addresses[i] = row->address;
		chunk.rules[i] = rule_of(row);
	}
	return map_update(chunks, &key, &chunk, BPF_ANY) == 0;
}

/* Lets the kernel side recognise the file in any process, if all of its code is at one distance from its
 * offset. */
static void register_file(const Programs *programs, Image *image, const GArray *rows)
{
	struct stat status;
	uint64_t first_offset;
	uint64_t last_offset;

	if (rows->len == 0 || fstat(module_facts(image->module)->fd, &status) != 0)
		return;

	uint64_t first = g_array_index(rows, UnwindRow, 0).address;
	uint64_t last = g_array_index(rows, UnwindRow, rows->len - 1).address - 1;

	if (!module_file_offset(image->module, first, &first_offset) ||
	    !module_file_offset(image->module, last, &last_offset) || first - first_offset != last - last_offset)
		return;

	struct file_key key = {.inode = (uint32_t)status.st_ino, .size = (uint32_t)status.st_size};
	struct file_image file = {.image = image->id, .address_less_offset = (int64_t)(first - first_offset)};

	map_update(programs_map(programs, "files"), &key, &file, BPF_ANY);
}

static void register_vdso(const Programs *programs, const Image *image)
{
	uint64_t bias;

	if (module_load_bias(image->module, 0, 0, &bias))
		map_update(programs_map(programs, "files"), &(struct file_key){0},
		           &(struct file_image){image->id, -(int64_t)bias}, BPF_ANY);
}

void unwind_tables_upload(Programs *programs, Image *image, const GArray *rows, bool is_interpreter)
{
	const ModuleFacts *facts = module_facts(image->module);
	struct image row = {.chunks = (rows->len + CHUNK_ROWS - 1) / CHUNK_ROWS,
	                    .is_interpreter = is_interpreter};
	uint32_t id = image->id;

	for (uint32_t index = 0; index < row.chunks; index++)
		if (!upload_chunk(programs_map(programs, "chunks"), (struct chunk_key){id, index}, rows))
			return;
	if (facts->fd >= 0 && facts->build_id_address && facts->build_id_length >= sizeof(row.stamp)) {
		/* A program keeps its C library. A second one, from dlmopen(), is left to the mapping epoch. */
		row.unloadable = !facts->executable && !library_is_libc(image->module);
		row.stamp_address = facts->build_id_address;
		memcpy(&row.stamp, facts->build_id, sizeof(row.stamp));
	}
	if (map_update(programs_map(programs, "images"), &id, &row, BPF_ANY) != 0)
		return;
	if (facts->fd < 0)
		register_vdso(programs, image);
	else
		register_file(programs, image, rows);
}
