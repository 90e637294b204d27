// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The maps' keys and values and the rings' records: all that the kernel side and the engine both know. */
#pragma once

#include "bpf/shared_calls.h"
#include "bpf/shared_records.h"
#include "bpf/shared_settings.h"
#include "bpf/shared_sites.h"
#include "bpf/shared_tallies.h"
#include "bpf/shared_unwinding.h"
