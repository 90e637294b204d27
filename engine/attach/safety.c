#include "engine/attach/safety.h"

#include "engine/links/shadow_stacks.h"
#include "engine/links/uprobe_links.h"
#include "symbols/hazards/return_addresses.h"

/* Return probes upset shadow stacks too on some kernels. Without a process, nothing is known about any. */
Safety safety_for_target(const Target *target, bool may_be_replaced)
{
	if (target->kind != TARGET_PROCESS && target->kind != TARGET_COMMAND)
		return (Safety){.avoids_calls = shadow_stacks_are_possible(), .bars_return_probes = true};

	bool has_shadow_stack = may_be_replaced ? shadow_stacks_are_possible()
	                        : target->kind == TARGET_COMMAND
	                            ? shadow_stacks_are_requested()
	                            : shadow_stack_endangers(procfs_live_thread(target->pid));

	return (Safety){.avoids_calls = has_shadow_stack, .bars_return_probes = has_shadow_stack};
}

bool safety_allows_return_probes(Safety *safety, const Scope *scope)
{
	safety->bars_return_probes |= scope->reaches_strangers;
	if (safety->bars_return_probes ||
	    (safety->judged_files == scope->members->len && safety->judged_executable == scope->executable))
		return !safety->bars_return_probes;

	g_autoptr(GPtrArray) modules = g_ptr_array_new();

	for (guint i = 0; i < scope->members->len; i++)
		g_ptr_array_add(modules, ((const Image *)scope->members->pdata[i])->module);
	safety->judged_files = scope->members->len;
	safety->judged_executable = scope->executable;
	safety->bars_return_probes = !return_addresses_may_be_swapped(modules) || !uprobe_returns_are_safe();
	safety->has_allowed |= !safety->bars_return_probes;
	return !safety->bars_return_probes;
}

bool safety_review(Safety *safety, const Scope *scope)
{
	if (!safety->has_allowed || safety_allows_return_probes(safety, scope))
		return false;
	safety->has_allowed = false;
	return true;
}

bool safety_choose_site(const Safety *safety, Module *module, const Place *place, SiteNeeds needs, Site *site,
                        GError **error)
{
	return (safety->avoids_calls && site_choose(module, place, needs | SITE_AVOIDS_CALLS, site, NULL)) ||
	       site_choose(module, place, needs, site, error);
}
