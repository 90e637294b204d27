/*
 * An imaginary bookshop's server, to have something worth tracing. It has faults to find: recommendations
 * look up far more books than they show, checkout sometimes waits for a slow payment, and receipts leak.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BOOK_COUNT 20000

typedef enum {
	GENRE_FICTION,
	GENRE_HISTORY,
	GENRE_SCIENCE,
	GENRE_POETRY,
	GENRE_COUNT,
} Genre;

typedef struct Book {
	uint32_t number;
	Genre genre;
	int cents;
	int stock;
	char title[48];
	struct Book *next;
} Book;

typedef struct {
	const char *path;
	uint32_t customer;
	uint32_t book;
	int quantity;
} Request;

void index_build(void);
Book *index_find(uint32_t number);
uint32_t hash_text(const char *text);
void sleep_microseconds(long microseconds);

/* Each returns an HTTP status. */
int handle_search(const Request *request);
int handle_book_page(const Request *request);
int handle_checkout(const Request *request);
void restock_shelves(uint32_t first);
