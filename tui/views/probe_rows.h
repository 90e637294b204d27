/* The rows of the Probes view: its points, with a row for each probe on one, and the groups beneath those. */
#pragma once

#include "tui/views/group_order.h"
#include "tui/views/point_rows.h"

typedef struct ProbeRows ProbeRows;

typedef enum {
	ROW_ALL,  /* stands for all attached probes */
	ROW_IDLE, /* stands for the probes without hits */
	ROW_POINT,
	ROW_GROUP,
	ROW_MORE, /* stands for the groups that are not listed */
	ROW_UNGROUPED,
} RowKind;

typedef enum {
	FOLD_LEADERS, /* the first few groups are listed */
	FOLD_CLOSED,
	FOLD_OPEN,
} Fold;

typedef struct {
	RowKind kind;
	const Point *point; /* NULL for ROW_ALL and ROW_IDLE */
	const Probe *probe; /* NULL if the point has none */
	Group group;        /* without a key unless it is a ROW_GROUP */
	size_t rank;        /* of a group, from 0; for ROW_MORE and ROW_IDLE, how many it stands for */
	size_t head;        /* the index of its probe's row */
	bool is_last;       /* of those beneath its probe */
	Fold fold;
	uint64_t key; /* the same after every update */
} ProbeRow;

typedef struct {
	GroupOrder order;
	bool reversed;
	const GroupKey *kept; /* is listed even if it is no leader; or NULL */
	const char *kept_in;  /* the id of its probe */
} GroupListing;

ProbeRows *probe_rows_new(void);
void probe_rows_free(ProbeRows *rows);

/* The points and the snapshot must last until the next call. */
void probe_rows_update(ProbeRows *rows, const PointRows *points, const Snapshot *snapshot,
                       GroupListing listing);
/* It takes effect at the next update. */
void probe_rows_fold(ProbeRows *rows, const Probe *probe, Fold fold);

size_t probe_rows_count(const ProbeRows *rows);
ProbeRow probe_rows_at(const ProbeRows *rows, size_t index);
/* The index of the first row for one of the points' rows. */
size_t probe_rows_index_of(const ProbeRows *rows, size_t point_index);
