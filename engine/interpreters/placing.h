/* Tells the kernel side where a process has its interpreter. */
#pragma once

#include "engine/programs/programs.h"
#include "engine/target/images.h"

/* For a program as the kernel side names one. */
void place_in_program(const Programs *programs, uint64_t program, const Image *image, uint64_t bias);
/* For each of the target's processes that has the file mapped now, so that even its first stack is whole. */
void place_in_target(const Programs *programs, const Image *image);
