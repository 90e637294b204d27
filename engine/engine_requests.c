/* Each request: the function that queues it, after the action that the engine's thread takes for it. */
#include "engine/engine_parts.h"

#include "engine/attach/offering.h"
#include "engine/job_runs.h"
#include "engine/measures/leaks/leaks.h"
#include "engine/narrow.h"
#include "engine/runtimes.h"
#include "symbols/module/download.h"

static bool configure(Engine *engine, const Request *request)
{
	EngineSettings former = engine->settings;

	engine->settings = request->settings;
	if (engine->tracer)
		tracer_configure(engine->tracer, &former);
	return true;
}

Ticket engine_configure(Engine *engine, const EngineSettings *settings)
{
	return engine_submit(engine, (Request){.action = configure, .settings = *settings});
}

static bool set_target(Engine *engine, const Request *request)
{
	TargetRequest target = {request->target_kind, request->name, (const char *const *)request->words};
	g_autoptr(GError) error = NULL;
	Tracer *tracer = tracer_new(engine->context, &engine->options, &engine->settings, engine->closer,
	                            &engine->notices, &target, &error);

	if (!tracer) {
		notices_add_error(&engine->notices, error);
		return true;
	}
	tracer->refreshes = engine->tracer ? engine->tracer->refreshes + 1 : 0;
	tracer_free(engine->tracer);
	engine->tracer = tracer;
	return true;
}

Ticket engine_set_target(Engine *engine, const TargetRequest *target)
{
	download_cancel_all();
	return engine_submit(engine, (Request){.action = set_target,
	                                       .target_kind = target->kind,
	                                       .name = g_strdup(target->name),
	                                       .words = g_strdupv((GStrv)target->argv)});
}

static bool browse_kernel(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	kernel_catalogue_browse(engine->tracer->kernel);
	return true;
}

Ticket engine_browse_kernel(Engine *engine)
{
	return engine_submit(engine, (Request){.action = browse_kernel, .needs_tracer = true});
}

static bool run_command(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(GError) error = NULL;

	if (tracee_hold(tracer->tracee, &error)) {
		if (!tracer_catch_up(tracer) || !tracer_start_sampling(tracer) ||
		    (tracer->scope->wants_stacks && !scope_prepare_stacks(tracer->scope)))
			return false;
		tracer_restart_idle_clock(tracer);
		tracer_open_gate(tracer);
		if (tracee_release(tracer->tracee, &error))
			tracer_expect_results(tracer);
	}
	if (error)
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_run(Engine *engine)
{
	return engine_submit(engine, (Request){.action = run_command, .needs_tracer = true});
}

static bool attach(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       requests_attach(engine->tracer->requests, (const char *const *)request->words, request->measures,
	                       request->flags, request->name);
}

Ticket engine_attach(Engine *engine, const char *const *specs, Measures measures, AttachFlags flags)
{
	return engine_submit(engine, (Request){.action = attach,
	                                       .needs_tracer = true,
	                                       .words = g_strdupv((GStrv)specs),
	                                       .measures = measures,
	                                       .flags = flags});
}

Ticket engine_change_probe(Engine *engine, const char *probe_id, const char *spec, Measures measures,
                           AttachFlags flags)
{
	return engine_submit(engine, (Request){.action = attach,
	                                       .needs_tracer = true,
	                                       .words = g_strdupv((char *[]){(char *)spec, NULL}),
	                                       .name = g_strdup(probe_id),
	                                       .measures = measures,
	                                       .flags = flags});
}

static bool detach_probe(Engine *engine, const Request *request)
{
	requests_detach_probe(engine->tracer->requests, request->name, request->measures);
	return true;
}

Ticket engine_detach_probe(Engine *engine, const char *probe_id, Measures measures)
{
	return engine_submit(engine, (Request){.action = detach_probe,
	                                       .needs_tracer = true,
	                                       .name = g_strdup(probe_id),
	                                       .measures = measures});
}

static bool detach(Engine *engine, const Request *request)
{
	return requests_detach(engine->tracer->requests, (const char *const *)request->words, request->measures);
}

Ticket engine_detach(Engine *engine, const char *const *specs, Measures measures)
{
	return engine_submit(engine, (Request){.action = detach,
	                                       .needs_tracer = true,
	                                       .words = g_strdupv((GStrv)specs),
	                                       .measures = measures});
}

static bool run_job(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) || tracer_run_job(engine->tracer, request->job);
}

Ticket engine_run_job(Engine *engine, Job *job)
{
	return engine_submit(engine, (Request){.action = run_job, .needs_tracer = true, .job = job_ref(job)});
}

static bool judge_jobs(Engine *engine, const Request *request)
{
	return tracer_judge_jobs(engine->tracer, request->jobs);
}

Ticket engine_judge_jobs(Engine *engine, GPtrArray *jobs)
{
	return engine_submit(
		engine, (Request){.action = judge_jobs, .needs_tracer = true, .jobs = g_ptr_array_ref(jobs)});
}

static bool start_profile(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       profiles_start(engine->tracer->profiles, request->profile, request->hz);
}

Ticket engine_start_profile(Engine *engine, ProfileKind kind, uint32_t hz)
{
	return engine_submit(engine,
	                     (Request){.action = start_profile, .needs_tracer = true, .profile = kind, .hz = hz});
}

static bool stop_profile(Engine *engine, const Request *request)
{
	engine->tracer->owes_sampling &= request->profile != PROFILE_CPU;
	profiles_stop(engine->tracer->profiles, request->profile);
	if (request->profile == PROFILE_OFFCPU)
		profiles_stop(engine->tracer->profiles, PROFILE_WAKERS);
	return true;
}

Ticket engine_stop_profile(Engine *engine, ProfileKind kind)
{
	return engine_submit(engine, (Request){.action = stop_profile, .needs_tracer = true, .profile = kind});
}

static bool mark_leaks(Engine *engine, const Request *request)
{
	leaks_mark(profiles_run(engine->tracer->profiles, PROFILE_LEAKS), request->marked);
	return true;
}

Ticket engine_mark_leaks(Engine *engine, bool marked)
{
	return engine_submit(engine, (Request){.action = mark_leaks, .needs_tracer = true, .marked = marked});
}

static bool open_function(Engine *engine, const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&tracer->outlines, g_array_unref);
	if (outline_open(&(Outliner){&tracer->placement, tracer->store}, request->name, &tracer->outlines,
	                 &error) == SEARCH_WAITING)
		return false;
	if (error)
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_open_function(Engine *engine, const char *spec)
{
	return engine_submit(engine,
	                     (Request){.action = open_function, .needs_tracer = true, .name = g_strdup(spec)});
}

static bool list_values(Engine *engine, const Request *request)
{
	Tracer *tracer = engine->tracer;
	g_autoptr(Offers) offers = offers_new(request->words[0], request->name);

	if (!offering_fill(tracer->scope, tracer->kernel_probes, offers))
		return false;
	offers_unref(tracer->offers);
	tracer->offers = g_steal_pointer(&offers);
	return true;
}

Ticket engine_list_values(Engine *engine, const char *spec, const char *parent)
{
	return engine_submit(engine, (Request){.action = list_values,
	                                       .needs_tracer = true,
	                                       .words = g_strdupv((char *[]){(char *)spec, NULL}),
	                                       .name = g_strdup(parent)});
}

static bool descend(Engine *engine, const Request *request)
{
	g_autoptr(GError) error = NULL;

	if (!insides_descend(engine->tracer->insides, request->level, request->address, request->name, &error))
		notices_add_error(&engine->notices, error);
	return true;
}

Ticket engine_descend(Engine *engine, const Level *level, const Call *call)
{
	return engine_submit(engine, (Request){.action = descend,
	                                       .needs_tracer = true,
	                                       .name = g_strdup(call->spec),
	                                       .level = level->id,
	                                       .address = call->address});
}

static bool climb(Engine *engine, const Request *request)
{
	insides_climb(engine->tracer->insides, request->level);
	return true;
}

Ticket engine_climb(Engine *engine, uint32_t level)
{
	return engine_submit(engine, (Request){.action = climb, .needs_tracer = true, .level = level});
}

static bool narrow(Engine *engine, const Request *request)
{
	return !tracer_can_measure(engine->tracer) ||
	       tracer_narrow(engine->tracer, &(Focus){request->tid, request->pid, request->name});
}

Ticket engine_narrow(Engine *engine, const Focus *focus)
{
	return engine_submit(engine, (Request){.action = narrow,
	                                       .needs_tracer = true,
	                                       .name = g_strdup(focus->name),
	                                       .tid = focus->tid,
	                                       .pid = focus->pid});
}

static bool run_jcmd(Engine *engine, const Request *request)
{
	if (tracer_can_measure(engine->tracer))
		tracer_run_jcmd(engine->tracer, request->pid);
	return true;
}

Ticket engine_run_jcmd(Engine *engine, uint32_t pid)
{
	return engine_submit(engine, (Request){.action = run_jcmd, .needs_tracer = true, .pid = pid});
}

static bool refresh(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	tracer_refresh(engine->tracer);
	return true;
}

Ticket engine_refresh(Engine *engine)
{
	return engine_submit(engine, (Request){.action = refresh, .needs_tracer = true});
}

static bool clear(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	tracer_clear(engine->tracer);
	return true;
}

Ticket engine_clear(Engine *engine)
{
	return engine_submit(engine, (Request){.action = clear, .needs_tracer = true});
}

static bool finish(Engine *engine, G_GNUC_UNUSED const Request *request)
{
	tracer_finish(engine->tracer);
	return true;
}

Ticket engine_finish(Engine *engine)
{
	download_cancel_all();
	return engine_submit(engine, (Request){.action = finish, .needs_tracer = true});
}
