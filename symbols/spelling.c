#include "symbols/spelling.h"

#define LONGEST_COMPARED 96

unsigned spelling_distance(const char *a, size_t a_length, const char *b, size_t b_length, unsigned most)
{
	unsigned rows[3][LONGEST_COMPARED + 1];

	if (MAX(a_length, b_length) > LONGEST_COMPARED ||
	    MAX(a_length, b_length) - MIN(a_length, b_length) > most)
		return SPELLING_FAR;
	for (size_t i = 0; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		unsigned least = row[0] = (unsigned)i;

		for (size_t j = 1; j <= b_length; j++) {
			row[j] = row[j - 1] + 1;
			if (i > 0)
				row[j] = MIN(row[j], MIN(above[j] + 1, above[j - 1] + (g_ascii_tolower(a[i - 1]) !=
				                                                       g_ascii_tolower(b[j - 1]))));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least > most)
			return SPELLING_FAR;
	}
	return rows[a_length % 3][b_length] <= most ? rows[a_length % 3][b_length] : SPELLING_FAR;
}

unsigned spelling_tolerance(size_t length)
{
	return (unsigned)MIN(1 + length / 5, 3);
}

const char *spelling_nearest(const char *typed, const GPtrArray *words)
{
	size_t length = strlen(typed);
	unsigned least = SPELLING_FAR;
	const char *nearest = NULL;

	for (guint i = 0; i < words->len; i++) {
		const char *word = words->pdata[i];
		unsigned distance = spelling_distance(typed, length, word, strlen(word), spelling_tolerance(length));

		if (distance < least) {
			least = distance;
			nearest = word;
		}
	}
	return nearest;
}
