/* Attaches system calls. */
#include "engine/attach/kernel_backend_parts.h"

#include "symbols/error.h"

typedef struct {
	const Syscall *call;
	uint16_t probe;
	union hook hook;
} Armed;

static bool load_programs(KernelProbes *probes, GError **error)
{
	if (!probes->syscalls && !probes->syscalls_refusal &&
	    kernel_probes_start(probes, &probes->syscalls_refusal))
		probes->syscalls = syscall_hooks_new(probes->options.programs, &probes->syscalls_refusal);
	return probes->syscalls || refuse(error, ERROR_UNSUPPORTED, "%s", probes->syscalls_refusal->message);
}

static ValuePlan *make_plan(KernelProbes *probes, const Point *point, const Arming *arming, GError **error)
{
	KernelBtf *btf = kernel_probes_btf(probes, error);
	int tracefs = kernel_catalogue_tracefs(probes->options.catalogue, NULL);

	return btf ? syscall_plan(btf, tracefs, point, arming->spec, arming_shows_values(arming), error) : NULL;
}

static void *prepare(void *self, const Binding *binding, Arming *arming, GError **error)
{
	KernelProbes *probes = self;
	Armed armed = {.call = syscall_of_point(binding->point), .probe = arming->probe};
	g_autoptr(ValuePlan) plan = NULL;

	if (arming_needs_plan(arming)) {
		plan = make_plan(probes, binding->point, arming, error);
		if (!plan)
			return NULL;
	}

	bool returns = !syscall_never_returns(armed.call);

	if (!arming_hook(probes->options.plans, arming, binding->point, plan,
	                 returns && arming_wants_return(arming, plan), &armed.hook, error) ||
	    !load_programs(probes, error) ||
	    !syscall_hooks_hold(probes->syscalls, armed.call, armed.probe, error))
		return NULL;
	if (!returns && arming_counts_at_return(arming, plan)) {
		arming_note(arming->notes, "never counted: this needs its result, and it does not return");
		armed.hook.bits = 0;
	} else if (!returns && arming->measures & MEASURE_LATENCY) {
		arming_note(arming->notes, "no latency: it does not return");
	}
	arming_note(arming->sites, "the raw tracepoints that all system calls share");
	return g_memdup2(&armed, sizeof(armed));
}

static ValuePlan *plan_first(void *self, const Binding *binding, const Spec *spec, GError **error)
{
	return make_plan(self, binding->point, &(Arming){.spec = spec}, error);
}

static bool check(G_GNUC_UNUSED void *self, G_GNUC_UNUSED void *prepared, G_GNUC_UNUSED GError **error)
{
	return true;
}

/* Both are the same probe's, and so have the same slot. */
static void swap(void *self, void *armed, void *prepared)
{
	const KernelProbes *probes = self;
	const Armed *either = prepared ?: armed;

	syscall_hooks_set(probes->syscalls, either->call, either->probe,
	                  prepared ? either->hook : (union hook){0});
}

/* The exit closes a thread's open call without asking for a hook. */
static void mute(void *self, void *armed)
{
	swap(self, armed, NULL);
}

static void discard(void *self, void *prepared)
{
	const KernelProbes *probes = self;
	g_autofree Armed *armed = prepared;

	syscall_hooks_release(probes->syscalls, armed->call, armed->probe);
}

static void list_cost_sites(G_GNUC_UNUSED void *self, const void *armed, GArray *cost_sites)
{
	union hook hook = ((const Armed *)armed)->hook;

	if (hook.bits)
		kernel_hook_list_cost_sites(hook, cost_sites);
}

Backend syscall_backend(KernelProbes *probes)
{
	return (Backend){.self = probes,
	                 .prepare = prepare,
	                 .plan_first = plan_first,
	                 .check = check,
	                 .swap = swap,
	                 .mute = mute,
	                 .discard = discard,
	                 .list_cost_sites = list_cost_sites};
}
