#include "tui/views/group_order.h"

#include "engine/system/arrays.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

bool group_order_suits(GroupOrder order, const Probe *probe)
{
	if (order == ORDER_TIME || order == ORDER_P99)
		return probe->latency;
	return order != ORDER_SUM || probe->hist;
}

static int64_t figure_of(const Group *group, GroupOrder order)
{
	return order == ORDER_TIME  ? group->time_ns
	       : order == ORDER_P99 ? group->p99_ns
	       : order == ORDER_SUM ? group->value_sum
	                            : (int64_t)group->recent_hits;
}

/* A radix sort, since comparing 100,000 groups takes longer than a key may. Ties keep their order by hits. */
static uint32_t *sort_places(const GArray *groups, GroupOrder order)
{
	guint count = groups->len;
	g_autofree uint64_t *keys = g_new(uint64_t, count);
	g_autofree uint32_t *spare = g_new0(uint32_t, count);
	uint32_t *places = g_new(uint32_t, count);
	uint64_t differing = 0;
	for (guint i = 0; i < count; i++) {
		keys[i] = (uint64_t)INT64_MAX - (uint64_t)figure_of(&g_array_index(groups, Group, i), order);
		differing |= keys[i] ^ keys[0];
		places[i] = i;
	}
	for (int shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		uint32_t starts[DIGITS + 1] = {0};
		for (guint i = 0; i < count; i++)
			starts[(keys[i] >> shift) % DIGITS + 1]++;
		for (guint digit = 0; digit < DIGITS; digit++)
			starts[digit + 1] += starts[digit];
		for (guint i = 0; i < count; i++)
			spare[starts[(keys[places[i]] >> shift) % DIGITS]++] = places[i];
		memcpy(places, spare, count * sizeof *places);
	}
	return places;
}

void ordered_groups_update(OrderedGroups *ordered, GArray *groups, GroupOrder order)
{
	if (ordered->groups == groups && ordered->order == order)
		return;
	ordered_groups_clear(ordered);
	ordered->groups = g_array_ref(groups);
	ordered->order = order;
	ordered->places = order == ORDER_HITS ? NULL : sort_places(groups, order);
	ARRAY_FOREACH (const Group, group, groups) {
		ordered->hits += group->hits;
		ordered->recent_hits += group->recent_hits;
	}
}

void ordered_groups_clear(OrderedGroups *ordered)
{
	g_clear_pointer(&ordered->groups, g_array_unref);
	g_free(ordered->places);
	*ordered = (OrderedGroups){0};
}

const Group *ordered_groups_at(const OrderedGroups *ordered, size_t rank)
{
	rank = ordered->reversed ? ordered->groups->len - 1 - rank : rank;
	return &g_array_index(ordered->groups, Group, ordered->places ? ordered->places[rank] : rank);
}
