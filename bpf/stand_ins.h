// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Makes a stand-in look like its return, and watches for what the engine could not know when it chose one. */
#pragma once

#include "bpf/rules.h"
#include "bpf/shared_stand_ins.h"

/* One hit in so many, at random, goes into a function's account. */
#define ACCOUNT_SAMPLING 32
/* A call saves a step, which is worth at least two traps. A bypass costs its own and that of the stand-in. */
#define CALL_CREDIT 2
#define CREDIT_LIMIT 128

HASH_MAP(stand_ins, __u32, struct stand_in, SITES_MAX);
HASH_MAP(site_accounts, __u32, struct site_account, SITES_MAX / 4);

struct restoring {
	__u64 registers[REGISTERS];
};

struct restored {
	__u64 values[RESTORES_MAX];
};

static __always_inline const struct stand_in *stand_in_find(__u32 site, __u32 role)
{
	__u32 key = STAND_IN_KEY(site, role);

	return bpf_map_lookup_elem(&stand_ins, &key);
}

__noinline __u64 restored_value(const struct restoring *now, const struct restore *restore)
{
	__u64 value = 0;

	if (!now || !restore)
		return 0;

	__u32 unused_bits = (64U - 8 * restore->size) % 64;

	if (restore->source == RESTORE_FROM_REGISTER)
		value = now->registers[(__u32)restore->where % REGISTERS];
	else if (restore->source == RESTORE_FROM_STACK)
		read_user(&value, sizeof(value), now->registers[REGISTER_SP] + restore->where);
	else
		value = restore->where;
	return value << unused_bits >> unused_bits;
}

/* Every value is worked out before any register is changed, since they may have been swapped. */
__noinline int stand_in_restore(const struct stand_in *stand_in, struct restoring *now,
                                struct restored *scratch)
{
	if (!stand_in || !now || !scratch)
		return 0;
	FOR_BELOW (i, stand_in->restores, RESTORES_MAX)
		scratch->values[i] = restored_value(now, &stand_in->restore[i]);
	FOR_BELOW (i, stand_in->restores, RESTORES_MAX)
		now->registers[stand_in->restore[i].number % REGISTERS] = scratch->values[i];
	return 0;
}

/* Asks the engine to choose a probe's sites again. False if there was no room to. */
static __always_inline bool report_probe(__u32 probe)
{
	struct busy_record record = {.type = RECORD_BUSY_PROBE, .probe = probe};

	return bpf_ringbuf_output(&records, &record, sizeof(record), 0) == 0;
}

static __always_inline struct site_account *account_of(__u32 site)
{
	struct site_account *account = bpf_map_lookup_elem(&site_accounts, &site);

	if (account)
		return account;
	bpf_map_update_elem(&site_accounts, &site, &(struct site_account){}, BPF_NOEXIST);
	return bpf_map_lookup_elem(&site_accounts, &site);
}

/* Records a finding about a site, and reports the probes on `entry` that rely on callers, once. */
__noinline int note_finding(__u32 site, __u32 finding, const struct probe_site *entry)
{
	struct site_account *account = account_of(site);
	bool is_new = account && (account->findings & finding) != finding;

	if (!is_new || !entry)
		return 0;
	account->findings |= finding;
	for (int i = 0; i < SITE_HOOKS; i++)
		if (entry->hooks[i].flags & HOOK_ENDS_IN_CALLER && !report_probe(entry->hooks[i].probe))
			account->findings &= ~finding;
	return 0;
}

/* True if the account has just run out. Races lose a sample now and then, which does no harm. */
__noinline int account_add(__u32 entry_site, __s32 amount)
{
	struct site_account *account = account_of(entry_site);

	if (!account || (amount > 0 && account->credit >= CREDIT_LIMIT))
		return false;
	account->credit += amount;
	if (account->credit > -CREDIT_LIMIT)
		return false;
	account->credit = 0;
	return true;
}

static __always_inline bool is_accounted(__u64 dice)
{
	return (dice >> 48) % ACCOUNT_SAMPLING == 0;
}
