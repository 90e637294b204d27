#include "engine/basic/rings.h"

/* ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs and ss; then r8 to r15. */
const SampledRegisters SAMPLED_REGISTERS = {
	true, 0xff0fff, {10, 5, 11, 12, 13, 14, 4, 19, 16, 18, 17, 20, 9, 8, 7, 6, 3, 2, 1, 0}};
