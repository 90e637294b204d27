/* Unwind rules for code that the call-frame information leaves out or gets wrong. */
#pragma once

#include "symbols/code/frame_rules.h"

/*
 * frame_landmarks(), after those for the functions that the loader calls at the start and the end. The C
 * runtime's have neither a record nor a size, and every destructor of a C++ program runs beneath one. Owned
 * by the module.
 */
const GArray *bare_code_landmarks(Module *module);
