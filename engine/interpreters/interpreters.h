/* The interpreters among the files that have been met, and the names of their frames. */
#pragma once

#include "engine/client/notices.h"
#include "engine/interpreters/runtime.h"

typedef struct Interpreters Interpreters;

Interpreters *interpreters_new(Programs *programs, Store *store, Notices *notices);
void interpreters_free(Interpreters *interpreters);

/* Call once for each file. True if its frames will be walked; a warning says why an interpreter's will not.
 */
bool interpreters_recognise(Interpreters *interpreters, const Image *image);
/* Tells the kernel side that a program, as it names one, has this file. It ignores all but interpreters. */
void interpreters_place(const Interpreters *interpreters, uint64_t program, const Image *image,
                        uint64_t bias);

/* For any frame word of native code. Without `interpreters`, all are foreign. */
NativeRole interpreters_role(Interpreters *interpreters, uint64_t word);
/* The frame that stands for a word whose role is NATIVE_AWAITS_LOCK. */
const Frame *interpreters_lock_frame(const Interpreters *interpreters, uint64_t word);
/* For an interpreted word. NULL if it is no frame that the language would show. */
const Frame *interpreters_frame(Interpreters *interpreters, uint64_t word);
/* The name of an interpreted caller, if the native one only acts for it; otherwise NULL. */
const char *interpreters_caller(Interpreters *interpreters, const Image *image, uint64_t address,
                                uint64_t word);

/* Whether a file is an interpreter, known or not. */
bool module_is_interpreter(Module *module);
