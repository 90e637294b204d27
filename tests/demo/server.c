#include "tests/demo/bookshop.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORKER_COUNT 3

static atomic_long served;

void sleep_microseconds(long microseconds)
{
	nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

static Request accept_request(unsigned *seed)
{
	static const char *const paths[] = {"/book",          "/book",          "/book",    "/search?q=atlas",
	                                    "/search?q=tide", "/search?q=road", "/checkout"};
	sleep_microseconds(1000 + rand_r(seed) % 6000);
	Request request = {.path = paths[rand_r(seed) % (sizeof paths / sizeof *paths)]};
	request.customer = rand_r(seed) % 100000;
	request.book = rand_r(seed) % (BOOK_COUNT + 200);
	request.quantity = 1 + rand_r(seed) % 8;
	return request;
}

static int route(const Request *request)
{
	if (strcmp(request->path, "/book") == 0)
		return handle_book_page(request);
	if (strcmp(request->path, "/checkout") == 0)
		return handle_checkout(request);
	return handle_search(request);
}

static void *worker(void *seed)
{
	pthread_setname_np(pthread_self(), "worker");
	for (;;) {
		Request request = accept_request(seed);
		if (route(&request) == 200)
			served++;
	}
	return NULL;
}

int main(void)
{
	static unsigned seeds[WORKER_COUNT] = {1, 2, 3};
	index_build();
	for (int i = 0; i < WORKER_COUNT; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, worker, &seeds[i]) != 0)
			return EXIT_FAILURE;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	printf("bookshop: open, with %d books\n", BOOK_COUNT);
	for (uint32_t round = 1;; round++) {
		sleep_microseconds(250000);
		restock_shelves(round * 100);
		if (round % 20 == 0)
			printf("bookshop: %ld requests served\n", (long)served);
	}
}
