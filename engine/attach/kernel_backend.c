#include "engine/attach/kernel_backend_parts.h"

#include <inttypes.h>

#include "engine/system/arrays.h"
#include "symbols/error.h"
#include "symbols/kernel/kallsyms.h"

/* What a probe wants of one place. */
typedef struct {
	Attachment *attachment;
	union hook hook;
} Use;

typedef struct {
	GArray *uses;
	GString *sites; /* the arming's, until it has been checked */
} Armed;

KernelProbes *kernel_probes_new(KernelProbesOptions options)
{
	KernelProbes *probes = g_new0(KernelProbes, 1);

	probes->options = options;
	probes->names = kernel_frames_new(options.store, NULL);
	return probes;
}

void kernel_probes_free(KernelProbes *probes)
{
	if (!probes)
		return;
	syscall_hooks_free(probes->syscalls);
	g_clear_error(&probes->syscalls_refusal);
	attachments_free(probes->attachments);
	kernel_btf_close(probes->btf);
	kernel_frames_free(probes->names);
	g_free(probes);
}

/* Warns of the first, then each time that they have grown tenfold, and of their total at the end. */
static void warn_of_skipped(KernelProbes *probes)
{
	bool is_total = probes->options.run->finished;

	if (probes->skipped_tracing == probes->skipped_told ||
	    (!is_total && probes->skipped_tracing < 10 * probes->skipped_told))
		return;
	probes->skipped_told = probes->skipped_tracing;
	notices_add(probes->options.notices, NOTICE_WARNING,
	            "the kernel has skipped hits that came while another BPF program was running (%" PRIu64
	            " %s, of any process): the counts of kernel points may be low",
	            probes->skipped_told, is_total ? "in all" : "so far");
}

/*
 * The kernel counts the hits that it skips, but not whose they were. They are known to be the target's, and
 * so count as lost, only when the target is the whole machine.
 */
void kernel_probes_refresh(KernelProbes *probes)
{
	volatile struct settings *settings = programs_settings(probes->options.programs);
	uint64_t before = probes->skipped;

	probes->skipped = probes->attachments ? attachments_count_skipped(probes->attachments) : 0;
	probes->skipped += probes->syscalls ? syscall_hooks_count_skipped(probes->syscalls) : 0;
	if (probes->syscalls && probes->options.run->finished)
		syscall_hooks_give_up(probes->syscalls);
	if (!settings->tracing && !probes->options.run->finished)
		return;
	if (settings->system_wide) {
		__sync_fetch_and_add(&settings->lost[LOSS_HITS], probes->skipped - before);
	} else {
		probes->skipped_tracing += probes->skipped - before;
		warn_of_skipped(probes);
	}
}

KernelBtf *kernel_probes_btf(KernelProbes *probes, GError **error)
{
	uint32_t edition = kernel_catalogue_edition(probes->options.catalogue);

	if (!probes->btf || probes->btf_edition != edition) {
		kernel_btf_close(probes->btf);
		probes->btf = kernel_btf_open();
		probes->btf_edition = edition;
	}
	if (!probes->btf)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED,
		            "the kernel's BTF cannot be read: see probetop --doctor");
	return probes->btf;
}

void kernel_probes_tell_interrupts(KernelProbes *probes)
{
	volatile struct settings *settings = programs_settings(probes->options.programs);

	if (!settings->preempt_count_offset && kernel_probes_btf(probes, NULL))
		settings->preempt_count_offset = kernel_btf_preempt_count_offset(probes->btf);
}

bool kernel_probes_start(KernelProbes *probes, GError **error)
{
	if (probes->attachments)
		return true;
	kernel_probes_tell_interrupts(probes);
	probes->attachments = attachments_new(probes->options.programs, probes->options.closer,
	                                      probes->options.notices->attaching, error);
	return probes->attachments;
}

static bool add_use(KernelProbes *probes, Arming *arming, const Point *point, ValuePlan *plan,
                    AttachmentRequest *request, GArray *uses, GError **error)
{
	Use use;

	if (!arming_hook(probes->options.plans, arming, point, plan, request->with_return, &use.hook, error))
		return false;
	request->user = (uint32_t)(use.hook.flags & (HOOK_ENDS | HOOK_MARKS)) << 16 | use.hook.probe;
	if (use.hook.flags & HOOK_MARKS)
		request->user ^= (uint32_t)use.hook.plan << 16;
	use.attachment =
		kernel_probes_start(probes, error) ? attachments_hold(probes->attachments, request, error) : NULL;
	if (use.attachment)
		g_array_append_val(uses, use);
	return use.attachment;
}

static bool add_place(KernelProbes *probes, Arming *arming, const Point *function, const Place *place,
                      GArray *uses, GError **error)
{
	g_autoptr(ValuePlan) plan = NULL;
	KernelBtf *btf = kernel_probes_btf(probes, error);

	if (!btf)
		return false;
	if (arming_needs_plan(arming)) {
		plan = kernel_function_plan(btf, function, place, arming->spec, arming_shows_values(arming), error);
		if (!plan)
			return false;
	}

	AttachmentRequest request = {
		.address = place->address,
		.with_return = arming_wants_return(arming, plan),
		.module_stamp =
			g_str_equal(function->module, KERNEL_MODULE) ? 0 : kernel_module_stamp(function->module),
	};

	if (kernel_function_suits_trampoline(btf, function, place, plan) &&
	    kernel_catalogue_is_only_one(probes->options.catalogue, function))
		request.trampoline_name = function->name;
	return add_use(probes, arming, function, plan, &request, uses, error);
}

static bool add_function(KernelProbes *probes, Arming *arming, const Point *listed, GArray *uses,
                         GError **error)
{
	const Point *function = kernel_catalogue_refind(probes->options.catalogue, listed);
	g_autoptr(GError) left_out = NULL;

	if (!function)
		return refuse(error, ERROR_NOT_FOUND, "its module is no longer loaded");
	for (uint32_t i = 0; i < function->place_count; i++)
		add_place(probes, arming, function, &function->places[i], uses, left_out ? NULL : &left_out);
	if (uses->len == 0)
		g_propagate_error(error, g_steal_pointer(&left_out));
	else if (left_out)
		arming_note(arming->notes, "%u of its %u copies are not counted: %s",
		            function->place_count - uses->len, function->place_count, left_out->message);
	return uses->len > 0;
}

/* The scheduler's events, and signals, are often fired by another task than the one that they are about. */
static void find_task_fields(const Tracepoint *tracepoint, AttachmentRequest *request)
{
	static const char *const names[] = {"pid", "next_pid", "src_pid", "dst_pid", NULL};
	const struct tep_event *event = tracepoint->event;
	int count = 0;

	if (!g_str_equal(event->system, "sched") && !g_str_equal(event->system, "signal"))
		return;
	/* That pid is what the waiting task has asked for. */
	if (g_str_equal(event->name, "sched_process_wait"))
		return;
	request->switches_tasks = g_str_equal(event->name, "sched_switch");
	for (const struct tep_format_field *field = tracepoint_fields(tracepoint); field && count < TASK_FIELDS;
	     field = field->next)
		if (g_strv_contains(names, field->name) && field->size == sizeof(pid_t))
			request->task_fields[count++] = field->offset;
}

/* The offset of the field, if a span pairs by the id of the thread that the event is about; otherwise 0. */
static uint16_t find_thread_key(const ValuePlan *plan, const AttachmentRequest *request)
{
	ARRAY_FOREACH (const Value, value, plan ? plan->values : NULL)
		for (int i = 0; i < TASK_FIELDS && request->task_fields[i]; i++)
			if (value->pair_places && value->moment != MOMENT_ELSEWHERE && value->fetch.base == BASE_RECORD &&
			    value->fetch.offsets[0] == request->task_fields[i])
				return request->task_fields[i];
	return 0;
}

static bool add_tracepoint(KernelProbes *probes, Arming *arming, const Point *point, GArray *uses,
                           GError **error)
{
	int tracefs = kernel_catalogue_tracefs(probes->options.catalogue, NULL);
	g_autoptr(Tracepoint) tracepoint = tracepoint_read(tracefs, point->name);
	g_autoptr(ValuePlan) plan = NULL;

	if (!tracepoint)
		return refuse(error, ERROR_UNSUPPORTED,
		              "it is gone, or its format is one that libtraceevent cannot read");
	arming->measures &= ~MEASURES_OF_CALLS;
	if (arming->required & MEASURES_OF_CALLS)
		arming_note(arming->notes, "no latency: a tracepoint has no return");
	if (arming_needs_plan(arming)) {
		KernelBtf *btf = kernel_probes_btf(probes, error);

		plan = btf ? tracepoint_plan(btf, probes->names, point, tracepoint, arming->spec,
		                             arming_shows_values(arming), error)
		           : NULL;
		if (!plan)
			return false;
	}
	if (arming_counts_at_return(arming, plan))
		return refuse(error, ERROR_UNSUPPORTED, "a tracepoint has no duration");

	AttachmentRequest request = {.tracepoint = tracepoint->event->id};

	find_task_fields(tracepoint, &request);
	request.thread_key = find_thread_key(plan, &request);
	return add_use(probes, arming, point, plan, &request, uses, error);
}

static void *prepare(void *self, const Binding *binding, Arming *arming, GError **error)
{
	KernelProbes *probes = self;
	g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));

	if (!(binding->point->kind == POINT_TRACEPOINT ? add_tracepoint : add_function)(
			probes, arming, binding->point, uses, error))
		return NULL;

	Armed armed = {g_steal_pointer(&uses), arming->sites};

	return g_memdup2(&armed, sizeof(armed));
}

static ValuePlan *plan_first(void *self, const Binding *binding, const Spec *spec, GError **error)
{
	KernelProbes *probes = self;
	KernelBtf *btf = kernel_probes_btf(probes, error);
	const Point *point = binding->point;

	if (!btf)
		return NULL;
	if (point->kind == POINT_TRACEPOINT) {
		g_autoptr(Tracepoint) tracepoint =
			tracepoint_read(kernel_catalogue_tracefs(probes->options.catalogue, NULL), point->name);

		if (tracepoint)
			return tracepoint_plan(btf, probes->names, point, tracepoint, spec, false, error);
	} else {
		const Point *function = kernel_catalogue_refind(probes->options.catalogue, point);

		if (function && function->place_count > 0)
			return kernel_function_plan(btf, function, &function->places[0], spec, false, error);
	}
	g_set_error(error, PROBETOP_ERROR, ERROR_NOT_FOUND, "%s is no longer in the kernel", point->name);
	return NULL;
}

static void commit(void *self)
{
	KernelProbes *probes = self;

	if (probes->attachments)
		attachments_commit(probes->attachments);
}

/* Only now is it known which mechanism the kernel took. */
static bool check(G_GNUC_UNUSED void *self, void *prepared, GError **error)
{
	Armed *armed = prepared;
	GString *sites = g_steal_pointer(&armed->sites);

	ARRAY_FOREACH (const Use, use, armed->uses) {
		if (attachment_failure(use->attachment))
			return refuse(error, ERROR_UNSUPPORTED, "%s", attachment_failure(use->attachment));
		arming_note(sites, "%s", attachment_mechanism(use->attachment));
	}
	if (armed->uses->len > 1)
		g_string_append_printf(sites, ", on %u copies", armed->uses->len);
	return true;
}

static const GArray *uses_of(const Armed *armed)
{
	return armed ? armed->uses : NULL;
}

static bool has_site(const Armed *armed, uint32_t site)
{
	ARRAY_FOREACH (const Use, use, uses_of(armed)) {
		if (attachment_site(use->attachment) == site)
			return true;
	}
	return false;
}

static void swap(void *self, void *armed, void *prepared)
{
	KernelProbes *probes = self;

	ARRAY_FOREACH (const Use, use, uses_of(armed)) {
		if (!has_site(prepared, attachment_site(use->attachment)))
			attachments_set_hook(probes->attachments, use->attachment, (union hook){0});
	}
	ARRAY_FOREACH (const Use, use, uses_of(prepared))
		attachments_set_hook(probes->attachments, use->attachment, use->hook);
}

static void mute(void *self, void *armed)
{
	KernelProbes *probes = self;

	ARRAY_FOREACH (const Use, use, uses_of(armed))
		attachments_mute_entry(probes->attachments, use->attachment);
}

static void discard(void *self, void *prepared)
{
	KernelProbes *probes = self;
	g_autofree Armed *armed = prepared;

	ARRAY_FOREACH (const Use, use, armed->uses)
		attachments_release(probes->attachments, use->attachment);
	g_array_unref(armed->uses);
}

/* All of a probe's kernel points share their sources. */
static void add_cost_site(GArray *cost_sites, CostSite site)
{
	ARRAY_FOREACH (const CostSite, known, cost_sites)
		if (known->source == site.source)
			return;
	g_array_append_val(cost_sites, site);
}

void kernel_hook_list_cost_sites(union hook hook, GArray *cost_sites)
{
	CostSite entry = {COST_SOURCE(COST_OF_KERNEL_ENTRY, hook.probe), TRAP_UNMEASURED, COST_AT_ENTRY};
	CostSite exit = {COST_SOURCE(COST_OF_KERNEL_RETURN, hook.probe), TRAP_UNMEASURED, COST_AT_RETURN};

	if (!(hook.flags & HOOK_ENDS))
		add_cost_site(cost_sites, entry);
	if (hook.flags & (HOOK_OPENS_CALL | HOOK_ENDS))
		add_cost_site(cost_sites, exit);
}

static void list_cost_sites(G_GNUC_UNUSED void *self, const void *armed, GArray *cost_sites)
{
	kernel_hook_list_cost_sites(g_array_index(uses_of(armed), Use, 0).hook, cost_sites);
}

Backend kernel_backend(KernelProbes *probes)
{
	return (Backend){.self = probes,
	                 .prepare = prepare,
	                 .plan_first = plan_first,
	                 .commit = commit,
	                 .check = check,
	                 .swap = swap,
	                 .mute = mute,
	                 .discard = discard,
	                 .list_cost_sites = list_cost_sites};
}

ValuePlan *kernel_probes_plan(KernelProbes *probes, const Point *point, const Spec *spec, GError **error)
{
	KernelBtf *btf = kernel_probes_btf(probes, error);

	if (btf && point->kind == POINT_SYSCALL)
		return syscall_plan(btf, kernel_catalogue_tracefs(probes->options.catalogue, NULL), point, spec, true,
		                    error);
	if (btf && point->kind == POINT_KERNEL_FUNCTION && point->place_count > 0)
		return kernel_function_plan(btf, point, point->places, spec, true, error);

	g_autoptr(Tracepoint) tracepoint =
		btf && point->kind == POINT_TRACEPOINT
			? tracepoint_read(kernel_catalogue_tracefs(probes->options.catalogue, NULL), point->name)
			: NULL;

	if (btf && !tracepoint)
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "nothing describes its values");
	return tracepoint ? tracepoint_plan(btf, probes->names, point, tracepoint, spec, true, error) : NULL;
}
