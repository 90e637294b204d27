/* What numbers stand for: which types and functions prove a meaning, and how each meaning is read and
 * written. */
#pragma once

#include "symbols/values/type.h"

#define ERRNO_MAX 4095

/* The type that a typedef of this name makes of `bare`: a new one in the pool, or `bare` if it proves
 * nothing. */
Type *meaning_apply_typedef(const char *name, Type *bare, GPtrArray *pool);
/* Whether meaning_apply_typedef() knows the name. */
bool meaning_knows_typedef(const char *name);
/* Of a variable or a member. Its name may be NULL. */
Meaning meaning_of(const Type *type, const char *name);
/* Of an argument, counted from 0, of a system call or of the C library's function of the same name. */
Meaning meaning_of_argument(const char *call, guint index);
/* A copy of a scalar type, with that meaning. */
Type *type_with_meaning(const Type *type, Meaning meaning, GPtrArray *pool);

/* Appends a number's words, such as `ENOENT` or `8:1`. False, with nothing appended, if it has none. */
bool meaning_append(Meaning meaning, uint64_t number, GString *out);
/* `ENOENT` for 2; NULL if it has none. Tracers see the kernel's own errors too, before it restarts a call. */
const char *meaning_error_name(uint64_t error);
/* Of 4 or 16 bytes in the network's order. */
void meaning_append_ip(const void *bytes, size_t size, GString *out);
/* The number of a device, an IPv4 address or a cgroup, from the way that it is shown. */
bool meaning_parse(Meaning meaning, const char *text, uint64_t *number);
