/* Command lines as text. */
#pragma once

/* The arguments as a shell would take them, quoted only where needed and safe to display. The caller frees
 * it. */
char *shell_join(const char *const *argv);
