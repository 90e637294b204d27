/* Which runtime generates a process's code, as far as its files and its options say. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
	RUNTIME_UNKNOWN,
	RUNTIME_NODE,
	RUNTIME_JAVA,
} RuntimeKind;

typedef struct {
	RuntimeKind kind;
	bool keeps_frame_pointers; /* these two of Java */
	bool refuses_tools;        /* it was told not to answer the signal by which they attach */
} Runtime;

Runtime runtime_identify(uint32_t pid);
/* The folder of the process's JDK or JRE, as the process sees it. The caller frees it. NULL if it has none.
 */
char *runtime_java_home(uint32_t pid);
