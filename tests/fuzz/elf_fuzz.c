#include "tests/fuzz/elf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_elf(data, size);
	return 0;
}
