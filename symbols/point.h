/* Probe points as plain, immutable data that any thread may read. All text is safe to display. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
	POINT_FUNCTION,
	POINT_LINE,
	POINT_ADDRESS,
	POINT_USDT,
	POINT_KERNEL_FUNCTION,
	POINT_TRACEPOINT,
	POINT_SYSCALL,
} PointKind;

typedef enum {
	PLACE_ENTRY,    /* a function's first instruction; its arguments follow the calling convention */
	PLACE_CLONE,    /* the same for a copy whose arguments the compiler rearranged */
	PLACE_RESOLVER, /* an indirect function's resolver: the process knows the real entry */
	PLACE_INLINED,  /* where an inlined instance starts */
	PLACE_INSIDE,   /* a line, a marker or an address within a function */
} PlaceKind;

/* One place in the code that reaching a point means. Each execution of the point reaches exactly one. */
typedef struct {
	PlaceKind kind;
	bool is_shared; /* its code is another function's too, so the names of variables may not be this call's */
	uint64_t address;
	uint64_t semaphore;           /* a marker's, as an address; 0 if it has none */
	const char *marker_arguments; /* a marker's operands, as its note spells them */
	const uint64_t *repeats;      /* jumps that come back here within one execution, 0-terminated; or NULL */
} Place;

typedef struct {
	const char *name;
	const char *type;
} Parameter;

typedef struct {
	PointKind kind;
	const char *name; /* the one users know */
	const char *spec; /* names this point and no other, in any later run; its identity */
	const char *module;
	const char *symbol; /* as the linker knows it; NULL if it has none */
	const char *file;   /* NULL if unknown */
	uint32_t line;
	const char *signature;      /* NULL if unknown */
	const char *const *aliases; /* NULL-terminated, or NULL */
	const Parameter *parameters;
	uint32_t parameter_count;
	const Place *places;
	uint32_t place_count;
	const char *obstacle; /* why it cannot be attached, where that is known without trying */
	const char *caveat;   /* what its figures may not cover; or NULL */
} Point;

/* The points of one module, by name. Reference-counted; it owns everything that they point to. */
typedef struct PointList {
	const char *module;
	const char *path;
	const char *advice; /* for a stripped file: says so and what would help; otherwise NULL */
	bool detailed;      /* nothing more will be filled in */
	const Point *points;
	size_t count;
	struct PointStorage *storage;
} PointList;

PointList *point_list_ref(PointList *list);
void point_list_unref(PointList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PointList, point_list_unref)

/* An empty list, for one thread to fill and then finish before it shares it. Text must be safe to display. */
PointList *point_list_new(const char *module, const char *path);
/* Copies the point and all that it points to; its `module` becomes the list's. */
void point_list_add(PointList *list, const Point *point);
/* An empty list for points of `source`, which it keeps alive; add them with point_list_add_shared(). */
PointList *point_list_new_selection(PointList *source);
void point_list_add_shared(PointList *selection, const Point *point);
/* A copy that lasts as long as the list; NULL for NULL. */
const char *point_list_keep(PointList *list, const char *text);
/* Sorts by name, then by spec, and returns the list. */
PointList *point_list_finish(PointList *list);

/* The word for a kind in JSON. */
const char *point_kind_name(PointKind kind);
/* Either sentence may be NULL, and so is the result if both are. The caller frees it. */
char *point_join_caveats(const char *first, const char *second);
