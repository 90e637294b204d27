/* The values of a span, which come from two points. */
#pragma once

#include "symbols/values/scope.h"

/*
 * A scope exists only while its point is being planned, and a span needs two at once. Given a spec with a
 * ScopeUser, value_plan_build() hands the scope to that, which may go on to plan the other point.
 */
struct ScopeUser {
	ValuePlan *(*use)(const ScopeUser *user, const ValueScope *scope, GError **error);
};

/*
 * The plan that one end runs. Both ends' plans list the same values, those of the other end with
 * MOMENT_ELSEWHERE.
 */
ValuePlan *span_plan_build(const ValueScope *begin, const ValueScope *end, const Spec *spec, bool is_for_end,
                           bool show_defaults, GError **error);

/* Equal for two plans of which one can take over the end's values from the other. The caller frees it. */
char *span_plan_layout(const ValuePlan *plan);

/* The scope that an expression is about. *own_text, which the caller frees, is what it is called there. */
const ValueScope *span_scope_of(const ValueScope *scope, const char *text, char **own_text);
