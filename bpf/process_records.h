// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tells the engine what has become of a process. */
#pragma once

#include "bpf/base.h"

static __always_inline bool report(enum record_type type, __u32 pid, __u32 detail)
{
	struct process_record record = {};

	record.type = type;
	record.pid = pid;
	record.time_ns = bpf_ktime_get_ns();
	record.detail = detail;
	return bpf_ringbuf_output(&records, &record, sizeof(record), BPF_RB_FORCE_WAKEUP) == 0;
}
