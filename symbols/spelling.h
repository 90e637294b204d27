/* Finds what a mistyped word may have been meant as. */
#pragma once

#include <glib.h>

#define SPELLING_FAR G_MAXUINT

/* Letters to add, drop, change or swap, whatever their case. SPELLING_FAR if there are more than `most`. */
unsigned spelling_distance(const char *a, size_t a_length, const char *b, size_t b_length, unsigned most);
/* The most mistakes that a word of this length is taken to have. */
unsigned spelling_tolerance(size_t length);

/* The nearest of some words, which it borrows; NULL if none is near. */
const char *spelling_nearest(const char *typed, const GPtrArray *words);
