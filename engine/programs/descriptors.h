/* Links and mapped files each take a descriptor, far more than the usual limit allows. */
#pragma once

void descriptors_raise_limit(void);
