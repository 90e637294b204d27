/* Decides which kinds of probe the target's processes can bear, whatever function they are put on. */
#pragma once

#include "engine/results/snapshot.h"
#include "engine/target/scope.h"
#include "symbols/sites/sites.h"

typedef struct {
	bool avoids_calls;       /* a process may have a shadow stack */
	bool bars_return_probes; /* once set, it stays */
	bool bars_stand_ins;     /* the basic tier does not copy out what they restore */
	bool has_allowed;        /* return probes may exist */
	guint judged_files;      /* how many the target had when it was last judged */
	const Image *judged_executable;
} Safety;

Safety safety_for_target(const Target *target, bool may_be_replaced);

/* Whether nothing that the target has loaded could meet a swapped return address. */
bool safety_allows_return_probes(Safety *safety, const Scope *scope);
/* Looks at files that have joined the target. True if return probes were allowed, and must now go. */
bool safety_review(Safety *safety, const Scope *scope);

/* site_choose(), off calls where that is needed and possible. A site on a call is checked again in each
 * process. */
bool safety_choose_site(const Safety *safety, Module *module, const Place *place, SiteNeeds needs, Site *site,
                        GError **error);
