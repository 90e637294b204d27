// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The question that the engine puts to bpf/mappers.bpf.c, and the answer. */
#pragma once

#include <linux/types.h>

enum mappers {
	MAPPERS_UNKNOWN,
	MAPPERS_ARE_TRACED,
	MAPPERS_INCLUDE_STRANGER,
};

struct mapper_query {
	__u32 fd; /* the caller's, of the file */
	__u32 answer;
	__u32 stranger; /* its pid; 0 if it has none in probetop's namespace */
};
