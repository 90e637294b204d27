#include "symbols/match/made.h"

#include "symbols/error.h"
#include "symbols/functions/twins.h"
#include "symbols/module/advice.h"
#include "symbols/places/lines.h"

#include <inttypes.h>

#define CAVEAT_OPTIMISED "The count can be off where the optimiser merged, moved or removed this line."

/* The shortest ending of a path that means none of the others. */
static const char *distinct_ending(const char *path, const GPtrArray *others)
{
	for (size_t i = strlen(path); i-- > 1;) {
		bool is_distinct = path[i - 1] == '/';

		for (guint j = 0; is_distinct && j < others->len; j++)
			is_distinct = others->pdata[j] == path || !source_path_matches(path + i, others->pdata[j]);
		if (is_distinct)
			return path + i;
	}
	return path;
}

static void add_line(PointList *out, Module *module, SourcePosition line, const char *ending)
{
	bool optimised;
	g_autoptr(GArray) places = lines_places(module, line, &optimised);
	g_autofree char *name = g_strdup_printf("%s:%" PRIu32, ending, line.line);
	g_autofree char *spec = spec_spell_point(&(Spec){
		.kind = POINT_LINE, .module = (char *)out->module, .file = (char *)ending, .line = line.line});
	g_autofree char *twins = twins_mark_places(module, (Place *)(void *)places->data, places->len, NULL);
	g_autofree char *caveat = point_join_caveats(twins, optimised ? CAVEAT_OPTIMISED : NULL);

	if (places->len > 0)
		point_list_add(out, &(Point){
								.kind = POINT_LINE,
								.name = name,
								.spec = spec,
								.file = line.file,
								.line = line.line,
								.places = (const Place *)(void *)places->data,
								.place_count = places->len,
								.caveat = caveat,
							});
}

/* 0 if no other line has code. Of two as near, the later: a comment comes before what it is about. */
static uint32_t nearest_line(Module *module, const char *path, uint32_t wanted)
{
	g_autoptr(GArray) lines = lines_with_code(module, path);
	uint32_t nearest = 0, least = UINT32_MAX;

	for (guint i = 0; i < lines->len; i++) {
		uint32_t line = g_array_index(lines, uint32_t, i), distance = MAX(line, wanted) - MIN(line, wanted);

		if (distance > 0 && distance <= least) {
			nearest = line;
			least = distance;
		}
	}
	return nearest;
}

bool line_points_add(PointList *out, Module *module, const char *file, uint32_t line, GError **error)
{
	g_autoptr(GPtrArray) paths = lines_find_files(module, file);
	g_autofree char *obstacle = advice_obstacle(module);

	for (guint i = 0; i < paths->len; i++) {
		if (!source_path_matches(file, paths->pdata[i]))
			continue;
		if (obstacle)
			return refuse(error, ERROR_UNSUPPORTED, "%s", obstacle);
		add_line(out, module, (SourcePosition){paths->pdata[i], line},
		         distinct_ending(paths->pdata[i], paths));
	}
	for (guint i = 0; i < paths->len && out->count == 0; i++) {
		uint32_t nearest =
			source_path_matches(file, paths->pdata[i]) ? nearest_line(module, paths->pdata[i], line) : 0;
		const char *ending = distinct_ending(paths->pdata[i], paths);

		if (nearest > 0)
			return refuse(error, ERROR_NOT_FOUND,
			              "%s:%" PRIu32 " has no code in %s; the nearest line that has is %s:%" PRIu32 ".",
			              ending, line, out->module, ending, nearest);
	}
	return true;
}
