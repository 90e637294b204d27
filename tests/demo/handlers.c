#include "tests/demo/bookshop.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096
#define RESULT_COUNT 6
#define CANDIDATE_COUNT 23

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char page[PAGE_BYTES];
static _Thread_local char *last_receipt;

static const Book *load_book(uint32_t number)
{
	return index_find(number % BOOK_COUNT);
}

static void render_book(const Book *book)
{
	size_t used = strlen(page);
	snprintf(page + used, sizeof page - used, "<li>%s, %d.%02d</li>", book->title, book->cents / 100,
	         book->cents % 100);
}

static uint32_t score_similarity(const Book *book, uint32_t candidate)
{
	const Book *other = load_book(candidate);
	return (hash_text(book->title) ^ hash_text(other->title)) >> (book->genre != other->genre);
}

static uint32_t recommend(const Book *book, uint32_t customer)
{
	uint32_t best = 0;
	uint32_t best_score = 0;
	for (uint32_t i = 0; i < CANDIDATE_COUNT; i++) {
		uint32_t score = score_similarity(book, customer + i * 977);
		if (score > best_score) {
			best = customer + i * 977;
			best_score = score;
		}
	}
	return best;
}

int handle_book_page(const Request *request)
{
	const Book *book = index_find(request->book);
	if (!book)
		return 404;
	*page = '\0';
	render_book(book);
	render_book(load_book(recommend(book, request->customer)));
	return 200;
}

static int compare_prices(const void *left, const void *right)
{
	return load_book(*(const uint32_t *)left)->cents - load_book(*(const uint32_t *)right)->cents;
}

static void render_results(const uint32_t *results)
{
	*page = '\0';
	for (int i = 0; i < RESULT_COUNT; i++)
		render_book(load_book(results[i]));
}

int handle_search(const Request *request)
{
	uint32_t results[RESULT_COUNT];
	for (uint32_t i = 0; i < RESULT_COUNT; i++)
		results[i] = hash_text(request->path) + request->book * (i + 1);
	if (request->customer % 3 == 0)
		qsort(results, RESULT_COUNT, sizeof *results, compare_prices);
	render_results(results);
	return 200;
}

static void change_stock(uint32_t number, int change)
{
	pthread_mutex_lock(&stock_lock);
	index_find(number % BOOK_COUNT)->stock += change;
	pthread_mutex_unlock(&stock_lock);
}

static int price_basket(const Request *request)
{
	int cents = 0;
	for (int i = 0; i < request->quantity; i++)
		cents += load_book(request->book + i)->cents;
	return cents;
}

static bool charge_card(uint32_t customer, int cents)
{
	sleep_microseconds(customer % 40 == 0 ? 12000 : 300);
	return cents < 15000;
}

static void write_receipt(uint32_t customer, int cents)
{
	if (customer % 8 != 0)
		free(last_receipt);
	if (asprintf(&last_receipt, "customer %u paid %d cents", customer, cents) < 0)
		abort();
}

int handle_checkout(const Request *request)
{
	int cents = price_basket(request);
	if (!charge_card(request->customer, cents))
		return 402;
	change_stock(request->book, -request->quantity);
	write_receipt(request->customer, cents);
	return 200;
}

void restock_shelves(uint32_t first)
{
	for (uint32_t i = 0; i < 100; i++)
		change_stock(first + i, 1);
}
