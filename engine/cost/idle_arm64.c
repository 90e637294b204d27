#include "engine/cost/idle.h"

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl idle_emulated, idle_emulated_return, idle_stepped\n"
        ".hidden idle_emulated, idle_emulated_return, idle_stepped\n"
        "idle_emulated: adr x9, .\n"
        "idle_emulated_return: ret\n"
        "idle_stepped: mov x9, x0; ret\n"
        ".popsection");
