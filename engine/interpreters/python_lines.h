/* Reads the tables that give the line of each instruction in a Python code object. They are untrusted. */
#pragma once

#include "engine/interpreters/runtime.h"

/*
 * The line in Python 3.`minor` at a frame's instruction; 0 if it has none. Instructions are counted from 0,
 * in 3.9 by bytes, and -1 is before the first.
 */
uint32_t python_line_at(unsigned minor, const InterpretedCode *code, int32_t instruction);
