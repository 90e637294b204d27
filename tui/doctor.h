/* --doctor: what this kernel lets this user do, with the cause and the remedy for each thing that it does
 * not. */
#pragma once

#include <stdio.h>

void doctor_write(const char *const *debug_directories, FILE *out);
