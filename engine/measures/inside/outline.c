#include "engine/measures/inside/outline.h"

#include <sys/stat.h>

#include "bpf/shared_inside.h"
#include "engine/attach/indirect.h"
#include "engine/system/arrays.h"
#include "engine/system/clock.h"
#include "symbols/error.h"
#include "symbols/functions/frames.h"
#include "symbols/match/listing.h"
#include "symbols/names.h"

#define CALL_SITES_MAX 4096

static const SourceFrame *outermost(const GArray *frames)
{
	return &g_array_index(frames, SourceFrame, frames->len - 1);
}

static Callee callee_in_file(const Outliner *outliner, Code code)
{
	g_autoptr(GArray) frames = frames_at(code.image->module, code.address);

	return (Callee){
		.name = store_text(outliner->store, outermost(frames)->function),
		.module = store_text(outliner->store, module_facts(code.image->module)->name),
		.spec = store_text(outliner->store, outermost(frames)->spec),
		.code = code,
	};
}

/* It keeps the name that it was called by, which is the one in the source. */
static Callee callee_by_symbol(const Outliner *outliner, const char *symbol)
{
	g_autoptr(GString) name = g_string_new(NULL);
	Callee callee = {0};
	Code code = {0};
	bool is_resolver = false;

	code.image = scope_find_export(outliner->placement->scope, symbol, &code.address, &is_resolver);
	if (code.image)
		callee = callee_in_file(outliner, code);
	name_append_demangled(name, symbol);
	callee.name = store_text(outliner->store, name->str);
	callee.is_resolver = is_resolver;
	callee.is_through_stub = true;
	return callee;
}

Callee callee_at(const Outliner *outliner, Code code)
{
	const char *symbol = calls_stub_symbol(code.image->module, code.address);

	return symbol ? callee_by_symbol(outliner, symbol) : callee_in_file(outliner, code);
}

GArray *callee_entries(const Outliner *outliner, const Callee *callee)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(Code));
	g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	if (callee->is_resolver)
		indirect_resolve(outliner->placement, callee->code.image, callee->code.address, addresses, NULL);
	else if (callee->spec)
		g_array_append_val(addresses, callee->code.address);
	ARRAY_FOREACH (const uint64_t, address, addresses)
		g_array_append_vals(entries, &(Code){callee->code.image, *address}, 1);
	return entries;
}

static uint64_t modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

Outline *outline_new(const Outliner *outliner, const char *name, const char *spec, Code code)
{
	const ModuleFacts *facts = module_facts(code.image->module);
	g_auto(Listing) listing = listing_at(code.image->module, code.address, spec);
	Outline *outline = g_new(Outline, 1);
	struct stat status;
	uint64_t built_ns = fstat(facts->fd, &status) == 0 ? modified_ns(&status) : 0;

	outline->entries = g_array_new(FALSE, FALSE, sizeof(Code));
	outline->calls = g_array_new(FALSE, FALSE, sizeof(OutlinedCall));
	outline->sites = g_array_new(FALSE, FALSE, sizeof(OutlinedSite));
	outline->level = (Level){
		.name = store_text(outliner->store, name),
		.spec = store_text(outliner->store, spec),
		.module = store_text(outliner->store, facts->name),
		.file = store_text(outliner->store, listing.file),
		.first_line = listing.first_line,
		.last_line = listing.last_line,
		.lines = g_steal_pointer(&listing.lines),
		.line_prefix = store_text(outliner->store, listing.line_prefix),
		.built_ns = built_ns,
		.source_is_newer =
			built_ns && listing.file && stat(listing.file, &status) == 0 && modified_ns(&status) > built_ns,
	};
	return outline;
}

void outline_free(Outline *outline)
{
	if (!outline)
		return;
	level_clear(&outline->level);
	g_array_unref(outline->entries);
	g_array_unref(outline->calls);
	g_array_unref(outline->sites);
	g_free(outline);
}

static OutlinedCall describe_call(const Outliner *outliner, Image *image, const CallSite *site)
{
	g_autoptr(GArray) frames = frames_at(image->module, site->instruction.address);
	const SourceFrame *own = outermost(frames);
	Callee callee = site->symbol   ? callee_by_symbol(outliner, site->symbol)
	                : site->target ? callee_in_file(outliner, (Code){image, site->target})
	                               : (Callee){.name = store_text(outliner->store, UNSEEN_CALLEE)};
	Call call = {
		.callee = callee.name,
		.module = callee.module,
		.spec = callee.spec,
		.via = frames->len > 1 ? store_text(outliner->store, own[-1].function) : NULL,
		.file = store_text(outliner->store, own->file),
		.line = own->line,
		.address = site->instruction.address,
		.kind = site->symbol   ? CALL_PLT
	            : site->target ? CALL_DIRECT
	                           : CALL_INDIRECT,
		.is_tail = site->is_tail,
	};

	return (OutlinedCall){call, callee};
}

/* Compilers copy code, and the copies are one call to whoever reads the source. */
static bool is_same_call(const OutlinedCall *left, const OutlinedCall *right)
{
	const Call *a = &left->shown;
	const Call *b = &right->shown;

	return a->line && a->line == b->line && a->file == b->file && a->callee == b->callee &&
	       a->via == b->via && a->is_tail == b->is_tail &&
	       left->callee.code.image == right->callee.code.image &&
	       left->callee.code.address == right->callee.code.address;
}

bool outline_add_entry(const Outliner *outliner, Outline *outline, Code entry, GError **error)
{
	ARRAY_FOREACH (const Code, known, outline->entries) {
		if (known->image == entry.image && known->address == entry.address)
			return true;
	}

	g_autoptr(GArray) sites = calls_list(entry.image->module, entry.address, error);

	if (!sites)
		return false;
	if (outline->sites->len + sites->len > CALL_SITES_MAX)
		return refuse(error, ERROR_UNSUPPORTED, "it has over %d call sites", CALL_SITES_MAX);
	g_array_append_val(outline->entries, entry);
	ARRAY_FOREACH (const CallSite, site, sites) {
		OutlinedCall call = describe_call(outliner, entry.image, site);
		guint index = 0;

		while (index < outline->calls->len &&
		       !is_same_call(&call, &g_array_index(outline->calls, OutlinedCall, index)))
			index++;
		if (index == outline->calls->len)
			g_array_append_val(outline->calls, call);
		g_array_append_vals(outline->sites, &(OutlinedSite){entry.image, *site, index}, 1);
	}
	return true;
}

bool outline_add_point(const Outliner *outliner, Outline *outline, Image *image, const Point *point,
                       guint *inlined, GError **error)
{
	g_autoptr(GArray) places = indirect_resolve_places(outliner->placement, image, point, error);

	ARRAY_FOREACH (const Place, place, places) {
		if (place->kind != PLACE_ENTRY && place->kind != PLACE_CLONE)
			++*inlined;
		else if (!outline_add_entry(outliner, outline, (Code){image, place->address}, error))
			return false;
	}
	return places != NULL;
}

static int compare_calls(const void *left, const void *right)
{
	const Call *a = left;
	const Call *b = right;

	if (a->address != b->address)
		return (a->address > b->address) - (a->address < b->address);
	return strcmp(a->callee, b->callee) ?: g_strcmp0(a->spec, b->spec);
}

void calls_sort(GArray *calls)
{
	g_array_sort(calls, compare_calls);
}

static GArray *read_function(const Outliner *outliner, Image *image, const Point *point)
{
	g_autoptr(Outline) outline =
		outline_new(outliner, point->name, point->spec, (Code){image, point->places[0].address});
	g_autoptr(GError) error = NULL;
	GArray *levels = levels_new();
	Level level = level_share(&outline->level);
	guint inlined = 0;

	if (!outline_add_point(outliner, outline, image, point, &inlined, &error))
		level.note = store_text(outliner->store, error->message);
	else if (outline->entries->len == 0)
		level.note = store_text(outliner->store, "it exists only inlined, so its calls are listed and timed "
		                                         "in the functions that call it");
	level.calls = g_array_new(FALSE, FALSE, sizeof(Call));
	ARRAY_FOREACH (const OutlinedCall, call, outline->calls)
		g_array_append_val(level.calls, call->shown);
	calls_sort(level.calls);
	g_array_append_val(levels, level);
	return levels;
}

static Search open_function(const Outliner *outliner, const char *text, bool may_be_within, GArray **levels,
                            GError **error)
{
	g_autoptr(Spec) spec = spec_parse(text, error);
	g_autoptr(GArray) matches = matches_new();
	Search outcome = spec ? scope_search(outliner->placement->scope, spec, matches, error) : SEARCH_FAILED;

	if (outcome != SEARCH_FOUND)
		return outcome;

	const Match *match = &g_array_index(matches, Match, 0);
	const Point *point = &match->points->points[0];

	if (!match->image || point->place_count == 0) {
		g_set_error(error, PROBETOP_ERROR, ERROR_UNSUPPORTED, "%s has no source to show: %s", point->name,
		            match->image ? "it has no code" : "it is in the kernel");
		return SEARCH_FAILED;
	}
	if (point->kind != POINT_FUNCTION && may_be_within) {
		g_autoptr(GArray) frames = frames_at(match->image->module, point->places[0].address);

		ARRAY_FOREACH (const SourceFrame, frame, frames) {
			if (frame->spec && (g_strcmp0(frame->file, point->file) == 0 || !frame->inlined))
				return open_function(outliner, frame->spec, false, levels, error);
		}
	}
	*levels = read_function(outliner, match->image, point);
	return SEARCH_FOUND;
}

Search outline_open(const Outliner *outliner, const char *spec, GArray **levels, GError **error)
{
	return open_function(outliner, spec, true, levels, error);
}
