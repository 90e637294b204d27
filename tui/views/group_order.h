/* A probe's groups in the order that the user chose. */
#pragma once

#include "engine/results/snapshot.h"

typedef enum {
	ORDER_HITS,
	ORDER_TIME,
	ORDER_P99,
	ORDER_SUM,
	ORDER_RECENT_HITS,
} GroupOrder;

/* It starts as zeros. */
typedef struct {
	GArray *groups; /* one reference */
	GroupOrder order;
	bool reversed;
	uint32_t *places; /* in `groups`, largest first; NULL if they are in order already */
	uint64_t hits;    /* of them all */
	uint64_t recent_hits;
} OrderedGroups;

/* Whether the probe has the figure that this order goes by. */
bool group_order_suits(GroupOrder order, const Probe *probe);
/* Does nothing if neither the groups nor the order have changed. */
void ordered_groups_update(OrderedGroups *ordered, GArray *groups, GroupOrder order);
void ordered_groups_clear(OrderedGroups *ordered);
const Group *ordered_groups_at(const OrderedGroups *ordered, size_t rank);
