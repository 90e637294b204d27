/* Lists what a scope has, instead of planning how to fetch it. */
#pragma once

#include "symbols/offers.h"
#include "symbols/values/scope.h"

/* Whoever plans a spec that has one of these also fills in its offers. */
typedef struct Inquiry {
	const Point *point; /* for the types as they were declared */
	const char *parent; /* an expression, for its members; "" for the scope's own values */
	const char *prefix; /* goes before the text of each offer */
	Offers *offers;
} Inquiry;

/* A parent that has no members, or that does not exist, adds nothing. */
void inquiry_answer(const Inquiry *inquiry, const ValueScope *scope);
