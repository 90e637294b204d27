/* Names the numbers that only the traced system can explain: threads, cgroups, callers and addresses. */
#pragma once

#include "engine/interpreters/interpreters.h"
#include "engine/target/spaces.h"
#include "symbols/values/values.h"

typedef struct ValueNames ValueNames;

/* Without `interpreters`, a caller is always the native one. */
ValueNames *value_names_new(Programs *programs, Spaces *spaces, Interpreters *interpreters, Store *store);
void value_names_free(ValueNames *names);

/*
 * For the values of one event, until the next call. With NULL, it goes by the kernel side's notes alone. An
 * address must first be asked about while its process is remembered, which is until the next refresh.
 */
ValueNamer *value_names_for(ValueNames *names, const struct event_record *event);

/* The variable or function that an address was in, with the offset; or else the number. The caller frees it.
 */
char *value_names_describe_address(ValueNames *names, uint32_t pid, uint64_t time_ns, uint64_t address);
