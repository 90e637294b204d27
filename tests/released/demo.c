/* What the sessions here were taken of: `demo ROUNDS [crowd]`. A crowd adds a second thread and a child. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#pragma GCC diagnostic ignored "-Wattributes" /* clang has no noipa */
#define PROBED __attribute__((noipa))

static int rounds;
static void *volatile kept;

PROBED static int parse(const char *text, int request)
{
	kept = malloc(100 + request % 2);
	return text[0] + request;
}

PROBED static void compute(void)
{
	for (volatile int i = 0; i < 8000000; i++)
		continue;
}

PROBED static int render(int request)
{
	free(kept = malloc(64));
	compute();
	usleep(20000);
	return request * 2;
}

PROBED static int serve(int request)
{
	int length = parse(request % 2 ? "GET /\t\"é\"" : "PUT /", request);

	return render(request) + length;
}

PROBED static void *work(void *argument)
{
	for (int request = 0; request < rounds; request++)
		serve(request);
	return argument;
}

int main(int count, char **arguments)
{
	pthread_t thread;

	rounds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
	puts("serving");
	fflush(stdout);
	if (count > 2 && fork() == 0) {
		sleep(1);
		work(NULL);
		return 0;
	}
	if (count > 2 && pthread_create(&thread, NULL, work, NULL) == 0)
		pthread_join(thread, NULL);
	work(NULL);
	wait(NULL);
	return 0;
}
