#include "tui/views/source/trail.h"

#include "engine/system/arrays.h"
#include "symbols/spec/interpreted.h"
#include "symbols/spec/spec.h"
#include "tui/views/views.h"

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
	stop->answer = snapshot_new(console->latest->store);
	stop->answer->outlines = array_ref(console->latest->outlines);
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
	bool is_shown = console_shows(console, console_pane(console, &source_view));
	if (is_shown && console->engine && above->level->is_live && stop->descended_from != above->level->id) {
		engine_descend(console->engine, above->level, &call);
		stop->descended_from = above->level->id;
	}
}

/* What the stacks say of a function. */
typedef struct {
	const char *spec;
	const Frame *frame; /* the first that was found; or NULL */
	uint32_t last_line;
} Sighting;

static void look_in(Sighting *sighting, const GArray *stacks)
{
	ARRAY_FOREACH (const Stack, stack, stacks) {
		for (uint32_t i = 0; i < stack->path->depth; i++) {
			const Frame *frame = stack->path->frames[i];
			if (!sighting->frame && frame->file && g_strcmp0(frame->spec, sighting->spec) == 0)
				sighting->frame = frame;
			if (sighting->frame && frame->spec == sighting->frame->spec)
				sighting->last_line = MAX(sighting->last_line, frame->line);
		}
		if (sighting->frame && !sighting->frame->language)
			return;
	}
}

/* A session has no binary to ask, nor has an interpreted function. But probes and frames say where they are.
 */
static const Level *sketch(Stop *stop, const Snapshot *snapshot)
{
	const Probe *own = find_probe(snapshot, stop->spec);
	Frame of_probe = own ? (Frame){own->name, own->module, own->file, .line = own->line} : (Frame){0};
	Sighting sighting = {stop->spec, .frame = of_probe.file ? &of_probe : NULL};
	ARRAY_FOREACH (const Probe, probe, snapshot->probes)
		look_in(&sighting, probe->stacks);
	for (ProfileKind kind = 0; kind < PROFILE_KINDS; kind++)
		look_in(&sighting, snapshot->profiles[kind].stacks);

	const Frame *frame = sighting.frame;
	if (!frame)
		return NULL;
	stop->line = frame->line;
	stop->sketch =
		(Level){.name = frame->function, .spec = stop->spec, .module = frame->module, .file = frame->file};
	if (frame->language) {
		stop->sketch.first_line = interpreted_spec_line(stop->spec);
		stop->sketch.last_line = MAX(sighting.last_line, stop->sketch.first_line);
	} else {
		stop->sketch.first_line = frame->line - MIN(frame->line, SKETCHED_LINES);
		stop->sketch.last_line = frame->line + SKETCHED_LINES;
		stop->sketch.note = "its calls were not saved, so these are only the lines around it";
	}
	return &stop->sketch;
}

void trail_follow(GArray *trail, Console *console, const Snapshot *snapshot)
{
	const Stop *above = NULL;
	ARRAY_FOREACH (Stop, stop, trail) {
		stop->level = NULL;
		stop->probe = NULL;
		bool has_outline = console->engine && !spec_is_interpreted(stop->spec);
		if (has_outline)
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
		if (!stop->level && !has_outline)
			stop->level = sketch(stop, snapshot);
		if (stop->level && !above) {
			g_free(stop->name);
			stop->name = g_strdup(stop->level->name);
		}
		above = stop;
	}
}
