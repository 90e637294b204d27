#include "engine/attach/stand_in_rows.h"

#include "bpf/shared_stand_ins.h"

G_STATIC_ASSERT(STAND_IN_RESTORES == RESTORES_MAX);
G_STATIC_ASSERT((int)CONTENT_REGISTER == RESTORE_FROM_REGISTER && (int)CONTENT_STACK == RESTORE_FROM_STACK &&
                (int)CONTENT_CONSTANT == RESTORE_CONSTANT);

uint32_t stand_in_role(const StandIn *stand_in)
{
	static const uint32_t roles[] = {
		[STAND_IN_AFTER_CALL] = ROLE_AFTER_CALL,
		[STAND_IN_BYPASS] = ROLE_BYPASS,
		[STAND_IN_IF_TAKEN] = ROLE_EXIT_IF_TAKEN,
		[STAND_IN_UNLESS_TAKEN] = ROLE_EXIT_UNLESS_TAKEN,
	};

	return roles[stand_in->kind];
}

bool stand_in_upload(Programs *programs, uint32_t site, const StandIn *stand_in, uint32_t entry_site)
{
	uint32_t key = STAND_IN_KEY(site, stand_in_role(stand_in));
	struct stand_in row = {
		.leads_when = stand_in->leads_when ?: TAKEN_ALWAYS,
		.stack_offset = stand_in->stack_offset,
		.past_return =
			stand_in->return_address ? (uint16_t)(stand_in->address - stand_in->return_address) : 0,
		.entry_site = (uint16_t)entry_site,
		.restores = stand_in->restore_count,
	};

	for (unsigned i = 0; i < stand_in->restore_count; i++) {
		const Restore *restore = &stand_in->restores[i];

		row.restore[i] = (struct restore){(uint8_t)restore->number, restore->from.kind, restore->from.size,
		                                  restore->from.where};
	}
	return map_update(programs_map(programs, "stand_ins"), &key, &row, BPF_ANY) == 0;
}

uint32_t stand_in_findings(const Programs *programs, uint32_t site)
{
	struct site_account account = {0};

	map_lookup(programs_map(programs, "site_accounts"), &site, &account);
	return account.findings;
}
