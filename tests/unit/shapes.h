/* Asks about the functions of this processor's libshapes fixture. Results last until the test ends. */
#pragma once

#include "symbols/sites/exits.h"
#include "tests/support/support.h"

const char *shapes_path(void);
Module *module_for_test(const char *path);

/* As nm gives it. */
uint64_t shape_label(const char *name);
Site site_of(const char *function, SiteNeeds needs);
/* Why a place has no site, which it must not have. */
const char *site_refusal(PlaceKind kind, uint64_t address);

Exits exits_of(Module *module, uint64_t entry);
/* `returns` and `jump` are labels; the latter may be NULL. */
void assert_exits(const char *function, const char *const *returns, const char *jump);
