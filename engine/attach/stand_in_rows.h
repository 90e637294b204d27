/* Gives the kernel side the stand-ins for returns, and reads what it has found out about them. */
#pragma once

#include "engine/programs/programs.h"
#include "symbols/sites/stand_ins.h"

/* The one of ROLES_OF_STAND_INS that it plays. */
uint32_t stand_in_role(const StandIn *stand_in);
/* `site` and, for a bypass, `entry_site` are ids. False if there is no room. */
bool stand_in_upload(Programs *programs, uint32_t site, const StandIn *stand_in, uint32_t entry_site);
/* The site's bits of enum site_finding. */
uint32_t stand_in_findings(const Programs *programs, uint32_t site);
