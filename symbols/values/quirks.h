/* Corrects the locations that compilers are known to describe wrongly. */
#pragma once

#include "symbols/values/habits.h"

/* Of a variable of this type, as it is at `where`. */
void quirks_correct(const Whereabouts *where, const Habits *habits, Type *type, Location *location);

/* LLVM counts from the stack pointer of the finished frame, even where the frame is not set up. */
void quirks_drop_unframed(const Whereabouts *where, const Habits *habits, Location *location);
