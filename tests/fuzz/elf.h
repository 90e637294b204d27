/* Reads everything that symbols/ can from bytes that claim to be an ELF file. Aborts if a promise is broken.
 */
#pragma once

#include "symbols/catalogue/catalogue.h"
#include "symbols/functions/frames.h"
#include "symbols/match/match.h"
#include "symbols/module/libraries.h"
#include "symbols/places/places.h"

#include <sys/mman.h>
#include <unistd.h>

#define MOST_POINTS_CHECKED 40

static inline void check_displayable(const char *text)
{
	if (text && (!g_utf8_validate(text, -1, NULL) || strpbrk(text, "\x1b\r\n\a")))
		abort();
}

static inline void check_matching(const Spec *spec, PointList *list, Module *module)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(PointList) matches = match_points(spec, list, module, &error);

	check_displayable(matches ? NULL : error->message);
}

static inline void check_point(const Point *point, PointList *list, Module *module)
{
	g_autoptr(Spec) spec = spec_parse(point->spec, NULL);
	g_autoptr(GArray) places = places_of_point(module, point);
	g_autoptr(GArray) frames = frames_at(module, point->places[0].address + 1);

	if (!spec || places->len == 0 || frames->len == 0)
		abort();
	check_displayable(point->name);
	check_displayable(point->spec);
	check_displayable(point->file);
	check_displayable(point->signature);
	check_displayable(g_array_index(frames, SourceFrame, 0).function);
	check_matching(spec, list, module);
	check_matching(&(Spec){.kind = POINT_ADDRESS, .address = point->places[0].address + 4}, list, module);
	if (point->file)
		check_matching(&(Spec){.kind = POINT_LINE, .file = (char *)point->file, .line = point->line + 2},
		               list, module);
}

/* False if the file is refused. */
static inline bool check_elf(const uint8_t *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	int fd = memfd_create("elf", MFD_CLOEXEC);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	g_autoptr(Module) module = module_open_fd(fd, "/nowhere/damaged", NULL, &error);

	if (!module) {
		check_displayable(error->message);
		return false;
	}
	g_autoptr(PointList) names = catalogue_read_names(module);
	g_autoptr(PointList) list = catalogue_read_details(module, NULL);

	g_strfreev(libraries_needed_by(module));
	check_displayable(names->advice);
	check_displayable(list->advice);
	for (size_t i = 0; i < list->count; i += 1 + list->count / MOST_POINTS_CHECKED)
		check_point(&list->points[i], list, module);
	return true;
}
