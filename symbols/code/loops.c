#include "symbols/code/loops.h"

bool loop_passes(const Body *body, const Step *start, LoopKind kind)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_ptr_array_add(pending, (void *)start);
	while (pending->len > 0) {
		const Step *step = g_ptr_array_steal_index(pending, pending->len - 1);
		Flow flow = step->instruction.flow;
		bool is_call = flow == FLOW_CALL || flow == FLOW_CALL_INDIRECT;
		const Step *next[] = {
			flow < FLOW_JUMP && (!is_call || kind == LOOP_OF_ANY_SORT) ? body_step_after(body, step) : NULL,
			flow == FLOW_BRANCH || flow == FLOW_JUMP ? body_step_at(body, step->instruction.target) : NULL,
		};

		/* A switch may lead back too. */
		if (kind == LOOP_OF_ANY_SORT && flow == FLOW_JUMP_INDIRECT && step->route == ROUTE_WITHIN)
			return true;
		for (size_t i = 0; i < G_N_ELEMENTS(next); i++) {
			if (next[i] == start)
				return true;
			if (next[i] && g_hash_table_add(seen, (void *)next[i]))
				g_ptr_array_add(pending, (void *)next[i]);
		}
	}
	return false;
}
