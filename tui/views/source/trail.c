#include "tui/views/source/trail.h"

#include "engine/system/arrays.h"
#include "symbols/spec/spec.h"

#define SKETCHED_LINES 40

static void stop_clear(void *data)
{
	Stop *stop = data;
	g_free(stop->spec);
	g_free(stop->name);
	snapshot_unref(stop->answer);
	source_text_free(stop->text);
}

GArray *trail_new(void)
{
	GArray *trail = g_array_new(FALSE, FALSE, sizeof(Stop));
	g_array_set_clear_func(trail, stop_clear);
	return trail;
}

Stop *trail_end(const GArray *trail)
{
	return array_length(trail) ? &g_array_index(trail, Stop, trail->len - 1) : NULL;
}

void trail_extend(GArray *trail, const char *spec, const Call *call)
{
	g_autoptr(Spec) parsed = spec_parse(spec, NULL);
	Stop stop = {
		.spec = g_strdup(spec),
		.name = g_strdup(call ? call->callee : spec),
		.line = parsed && parsed->kind == POINT_LINE ? parsed->line : 0,
		.call_address = call ? call->address : 0,
	};
	g_array_append_val(trail, stop);
}

void trail_shorten(GArray *trail, Console *console, guint length)
{
	for (guint i = length; i < trail->len && console->engine; i++) {
		const Stop *stop = &g_array_index(trail, Stop, i);
		if (stop->descended_from)
			engine_climb(console->engine, stop->descended_from);
	}
	g_array_set_size(trail, length);
}

static const Level *first_level(const GArray *levels)
{
	return array_length(levels) ? &g_array_index(levels, Level, 0) : NULL;
}

static void fetch_outline(Stop *stop, Console *console)
{
	if (!stop->ticket)
		stop->ticket = engine_open_function(console->engine, stop->spec);
	if (stop->answer || console->latest->requests_done < stop->ticket)
		return;
	stop->answer = snapshot_ref(console->latest);
	const Level *outline = first_level(stop->answer->outlines);
	if (outline) {
		g_free(stop->spec);
		stop->spec = g_strdup(outline->spec);
	}
}

static void find_below(Stop *stop, const Stop *above, Console *console)
{
	const Call call = {.address = stop->call_address, .spec = stop->spec};
	stop->level = levels_find_below(above->probe->inside, above->level, &call);
	stop->probe = stop->level ? above->probe : NULL;
	if (console->engine && above->level->is_live && stop->descended_from != above->level->id) {
		engine_descend(console->engine, above->level, &call);
		stop->descended_from = above->level->id;
	}
}

static const Frame *find_frame(const GArray *stacks, const char *spec)
{
	ARRAY_FOREACH (const Stack, stack, stacks) {
		for (uint32_t i = 0; i < stack->path->depth; i++)
			if (stack->path->frames[i]->file && g_strcmp0(stack->path->frames[i]->spec, spec) == 0)
				return stack->path->frames[i];
	}
	return NULL;
}

/* A session has no binary to ask, but its probes and frames say where functions are. */
static const Level *sketch(Stop *stop, const Snapshot *snapshot)
{
	const Probe *own = find_probe(snapshot, stop->spec);
	Frame of_probe = own ? (Frame){own->name, own->module, own->file, .line = own->line} : (Frame){0};
	const Frame *frame = of_probe.file ? &of_probe : NULL;
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		frame = frame ?: find_frame(probe->stacks, stop->spec);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		frame = frame ?: find_frame(snapshot->profiles[kind].stacks, stop->spec);
	if (!frame)
		return NULL;
	stop->line = frame->line;
	stop->sketch = (Level){
		.name = frame->function,
		.spec = stop->spec,
		.module = frame->module,
		.file = frame->file,
		.first_line = frame->line - MIN(frame->line, SKETCHED_LINES),
		.last_line = frame->line + SKETCHED_LINES,
		.note = "its calls were not saved, so these are only the lines around it",
	};
	return &stop->sketch;
}

void trail_follow(GArray *trail, Console *console, const Snapshot *snapshot)
{
	const Stop *above = NULL;
	ARRAY_FOREACH (Stop, stop, trail) {
		stop->level = NULL;
		stop->probe = NULL;
		if (console->engine)
			fetch_outline(stop, console);
		if (above && above->probe)
			find_below(stop, above, console);

		const Probe *own = stop->level ? NULL : find_probe(snapshot, stop->spec);
		if (own && first_level(own->inside)) {
			stop->level = first_level(own->inside);
			stop->probe = own;
		}
		if (!stop->level && stop->answer)
			stop->level = first_level(stop->answer->outlines);
		if (!stop->level && !console->engine)
			stop->level = sketch(stop, snapshot);
		if (stop->level && !above) {
			g_free(stop->name);
			stop->name = g_strdup(stop->level->name);
		}
		above = stop;
	}
}
