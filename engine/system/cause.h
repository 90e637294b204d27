/* An errno in words for the user. */
#pragma once

/* Like strerror(), with the remedy where there is a known one. The text is static. */
const char *cause_describe(int number);
