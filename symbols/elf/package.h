/* A package (.dwp) holds the split units of a program, which would otherwise be in a .dwo file each. */
#pragma once

#include "symbols/elf/file.h"

#include <elfutils/libdw.h>

/* Whether any unit is only the skeleton of a split one. */
bool package_is_wanted(Dwarf *dwarf);

/*
 * Gives each skeleton of `dwarf`, which was read from `skeletons`, its unit from the package. The package may
 * be closed afterwards. Returns NULL, or what is wrong with the package, as a predicate.
 */
const char *package_join(ElfFile *package, ElfFile *skeletons, Dwarf *dwarf);
