#include "tests/demo/bookshop.h"

#include <stdio.h>

/* Too few, so that look-ups vary in length. */
#define BUCKET_COUNT 251

static Book books[BOOK_COUNT];
static Book *buckets[BUCKET_COUNT];

uint32_t hash_text(const char *text)
{
	uint32_t hash = 0;
	for (; *text; text++)
		hash = hash * 31 + (unsigned char)*text;
	return hash;
}

static void index_insert(Book *book)
{
	Book **bucket = &buckets[book->number % BUCKET_COUNT];
	book->next = *bucket;
	*bucket = book;
}

void index_build(void)
{
	static const char *const qualities[] = {"Silent", "Last", "Hidden", "Winter", "Paper"};
	static const char *const things[] = {"Harbour", "Atlas", "Orchard", "Engine", "Letter", "Tide", "Road"};
	for (uint32_t i = 0; i < BOOK_COUNT; i++) {
		books[i] = (Book){.number = i, .genre = i % GENRE_COUNT, .cents = 499 + (int)(i % 25) * 100};
		snprintf(books[i].title, sizeof books[i].title, "The %s %s, volume %u", qualities[i % 5],
		         things[i % 7], i / 35 + 1);
		index_insert(&books[i]);
	}
}

Book *index_find(uint32_t number)
{
	Book *book = buckets[number % BUCKET_COUNT];
	while (book && book->number != number)
		book = book->next;
	return book;
}
