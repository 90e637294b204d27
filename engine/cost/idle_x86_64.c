#include "engine/cost/idle.h"

__asm__(".pushsection .text\n"
        ".globl idle_emulated, idle_emulated_return, idle_stepped\n"
        ".hidden idle_emulated, idle_emulated_return, idle_stepped\n"
        "idle_emulated: push %rbp; pop %rbp\n"
        "idle_emulated_return: ret\n"
        "idle_stepped: mov %edi, %eax; ret\n"
        ".popsection");
