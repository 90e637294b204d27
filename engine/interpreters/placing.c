#include "engine/interpreters/placing.h"

#include <sys/stat.h>

#include "engine/system/arrays.h"

typedef struct {
	const Programs *programs;
	const Image *image;
	uint64_t inode;
} Placing;

void place_in_program(const Programs *programs, uint64_t program, const Image *image, uint64_t bias)
{
	map_update(programs_map(programs, "interpreters"), &program, &(struct interpreter){bias, image->id},
	           BPF_NOEXIST);
}

/* 0 if it is gone. */
static uint64_t program_of_process(uint32_t pid)
{
	g_auto(ProcessFacts) facts = {0};

	return procfs_read_stat(procfs_live_thread(pid), &facts) ? program_name(facts.stack_start, facts.code_end)
	                                                         : 0;
}

static void place_in_process(void *data, const void *key, G_GNUC_UNUSED const void *value)
{
	const Placing *placing = data;
	uint32_t pid = *(const uint32_t *)key;
	uint64_t program = program_of_process(pid), bias;
	g_autoptr(GArray) mappings = program ? procfs_read_code_mappings(pid, NULL) : NULL;

	if (!mappings)
		return;
	ARRAY_FOREACH (const MappedCode, code, mappings)
		if (code->inode == placing->inode &&
		    module_load_bias(placing->image->module, code->start, code->offset, &bias))
			place_in_program(placing->programs, program, placing->image, bias);
}

void place_in_target(const Programs *programs, const Image *image)
{
	struct stat status;

	if (fstat(module_facts(image->module)->fd, &status) == 0)
		map_walk(programs_map(programs, "processes"), sizeof(uint32_t), sizeof(struct process),
		         place_in_process, &(Placing){programs, image, status.st_ino});
}
