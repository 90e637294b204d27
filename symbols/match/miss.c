/* Explains why a spec matched nothing. */
#include "symbols/match/match.h"

#include "symbols/functions/pattern.h"
#include "symbols/names.h"
#include "symbols/spelling.h"
#include "symbols/text.h"

#define MOST_SUGGESTIONS 3
#define MOST_NAMESAKES 6

typedef struct {
	unsigned distance;
	char *name;
} Suggestion;

static const char *last_scope(const char *name, size_t length)
{
	const char *colon = memrchr(name, ':', length);

	return colon ? colon + 1 : name;
}

/* A near spelling comes before a name that merely contains what was typed. */
static unsigned distance_between(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed), length = name_bare_length(name);
	const char *typed_own = last_scope(typed, typed_length), *own = last_scope(name, length);
	size_t typed_own_length = strlen(typed_own), own_length = length - (size_t)(own - name);
	unsigned most = spelling_tolerance(typed_own_length);
	unsigned whole = spelling_distance(typed, typed_length, name, length, spelling_tolerance(typed_length));
	unsigned part = own == name && typed_own == typed
	                    ? SPELLING_FAR
	                    : spelling_distance(typed_own, typed_own_length, own, own_length, most);

	if (whole != SPELLING_FAR || part != SPELLING_FAR)
		return whole != SPELLING_FAR ? whole : part + 1;
	const char *inside = typed_own_length >= 3 ? strcasestr(own, typed_own) : NULL;

	return inside && inside + typed_own_length <= name + length ? most + 2 + (unsigned)own_length
	                                                            : SPELLING_FAR;
}

static void consider(Suggestion *best, unsigned distance, const char *name)
{
	if (distance >= best[MOST_SUGGESTIONS - 1].distance)
		return;
	Suggestion candidate = {distance, g_strndup(name, name_bare_length(name))};

	for (size_t i = 0; i < MOST_SUGGESTIONS && g_strcmp0(best[i].name, candidate.name) != 0; i++) {
		if (candidate.distance < best[i].distance) {
			Suggestion displaced = best[i];

			best[i] = candidate;
			candidate = displaced;
		}
	}
	g_free(candidate.name);
}

static void append_choice(GString *out, const char *name, bool is_first, bool is_last)
{
	g_string_append(g_string_append(out, is_first ? "; did you mean " : is_last ? " or " : ", "), name);
	g_string_append(out, is_last ? "?" : "");
}

static bool append_near_names(GString *out, const Spec *spec, const GPtrArray *lists)
{
	Suggestion best[MOST_SUGGESTIONS];
	g_autoptr(GString) typed = g_string_new_len(spec->pattern, (gssize)name_bare_length(spec->pattern));
	size_t count = 0;

	g_string_replace(typed, "*", "", 0);
	for (size_t i = 0; i < MOST_SUGGESTIONS; i++)
		best[i] = (Suggestion){SPELLING_FAR, NULL};
	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (const Point *point = list->points; point < list->points + list->count; point++) {
			if (point->kind == spec->kind)
				consider(best, distance_between(typed->str, point->name), point->name);
		}
	}
	while (count < MOST_SUGGESTIONS && best[count].name)
		count++;
	for (size_t i = 0; i < count; i++) {
		append_choice(out, best[i].name, i == 0, i + 1 == count);
		g_free(best[i].name);
	}
	return count > 0;
}

/* The name exists, but not with those parameters or in that file. */
static bool append_namesakes(GString *out, const Spec *spec, const GPtrArray *lists)
{
	g_autofree char *bare = g_strndup(spec->pattern, name_bare_length(spec->pattern));
	g_autoptr(NamePattern) pattern = name_pattern_new(bare, false);
	g_autoptr(GPtrArray) specs = g_ptr_array_new();

	for (guint i = 0; i < lists->len; i++) {
		const PointList *list = lists->pdata[i];

		for (const Point *point = list->points;
		     point < list->points + list->count && specs->len < MOST_NAMESAKES; point++) {
			if (point->kind == spec->kind && name_pattern_matches(pattern, point->name))
				g_ptr_array_add(specs, (char *)point->spec);
		}
	}
	for (guint i = 0; i < specs->len; i++)
		append_choice(out, specs->pdata[i], i == 0, i + 1 == specs->len);
	return specs->len > 0;
}

static void append_subject(GString *out, const Spec *spec, const GPtrArray *lists)
{
	static const char *const subjects[] = {
		[POINT_FUNCTION] = "function",
		[POINT_LINE] = "source line",
		[POINT_ADDRESS] = "address",
		[POINT_USDT] = "marker",
		[POINT_KERNEL_FUNCTION] = "kernel function",
		[POINT_TRACEPOINT] = "tracepoint",
		[POINT_SYSCALL] = "system call",
	};
	g_autofree char *spelt = spec_spell_point(spec);

	g_string_append_printf(out, "No %s matches ", subjects[spec->kind]);
	text_append_escaped(out, spelt, strlen(spelt));
	if (lists->len > 0 && !spec->module && spec->kind != POINT_KERNEL_FUNCTION &&
	    spec->kind != POINT_TRACEPOINT && spec->kind != POINT_SYSCALL)
		g_string_append_printf(out, " in %s%s", ((const PointList *)lists->pdata[0])->module,
		                       lists->len > 1 ? " or its libraries" : "");
}

char *match_explain_miss(const Spec *spec, const GPtrArray *lists)
{
	GString *out = g_string_new(NULL);
	bool needs_names =
		spec->kind == POINT_FUNCTION || spec->kind == POINT_LINE || spec->kind == POINT_ADDRESS;
	const char *advice = lists->len > 0 && needs_names ? ((const PointList *)lists->pdata[0])->advice : NULL;

	append_subject(out, spec, lists);
	if (spec->kind == POINT_LINE || spec->kind == POINT_ADDRESS)
		g_string_append(out, spec->kind == POINT_LINE ? ": no code was compiled from a file of that name."
		                                              : "; check the name before the +.");
	else if (spec->pattern && strstr(spec->pattern, ".."))
		g_string_append(out, "; for a span, put spaces around the two dots.");
	else if (append_namesakes(out, spec, lists))
		return g_string_free(out, FALSE);
	else if (!append_near_names(out, spec, lists))
		g_string_append(out, advice ? "." : "; list what there is with -l and a glob.");
	if (advice)
		g_string_append_printf(out, " %s", advice);
	return g_string_free(out, FALSE);
}
