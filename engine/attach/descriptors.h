/* Links and mapped files each take a descriptor, far more than the usual limit allows. */
#pragma once

#include <stdint.h>

void descriptors_raise_limit(void);
/* Gives a child the limit that probetop was started with. */
void descriptors_restore_limit(uint32_t pid);
