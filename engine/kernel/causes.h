/* Works out why the kernel has refused something, from how it was built, its settings and our privileges. */
#pragma once

#include <stdbool.h>

typedef struct {
	const char *options[3]; /* of the kernel's configuration, without CONFIG_ */
	const char *since;      /* the first release that has it */
	bool needs_ftrace;
} Needs;

/* The cause and the remedy for a failure with this errno. The caller frees it. */
char *cause_of(int failure, const Needs *needs);
/* The same for a kernel that is too old; NULL if this one is not. */
char *cause_of_age(const Needs *needs);
/* The same for /proc/kallsyms having only zeros. */
char *cause_of_hidden_addresses(void);
