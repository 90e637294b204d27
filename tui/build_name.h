#pragma once

/* The commit that the program was built from, and its processor. The build writes it. */
extern const char BUILD_NAME[];
