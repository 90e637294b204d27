#include "engine/basic/platform.h"

#include "bpf/uprobe.bpf.c" /* NOLINT(bugprone-suspicious-include) */

void handlers_hit_site(void *context)
{
	on_site(context);
}

const RegisterPlaces *handlers_register_places(void)
{
	static RegisterPlaces places;
	struct machine_registers own_offsets;
	__u64 offsets[REGISTERS] = {0};

	if (places.sp)
		return &places;
	for (__u64 offset = 0; offset < sizeof(own_offsets); offset += sizeof(offset))
		__builtin_memcpy((char *)&own_offsets + offset, &offset, sizeof(offset));
	registers_by_dwarf_number(offsets, &own_offsets);
	for (int number = 0; number < REGISTERS; number++)
		places.by_dwarf_number[number] = offsets[number];
	places.pc = own_offsets.pc;
	places.goroutine = offsets[REGISTER_GOROUTINE];
	places.sp = own_offsets.sp;
	return &places;
}
