#include "symbols/elf/truncation.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction former;
static size_t page_size;

static bool map_zeros_at(char *address)
{
	return mmap(address - (uintptr_t)address % page_size, page_size, PROT_READ,
	            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context __attribute__((unused)))
{
	int cause = errno;

	if (info->si_code != BUS_ADRERR || !map_zeros_at(info->si_addr)) {
		sigaction(number, &former, NULL);
		(void)raise(number);
	}
	errno = cause;
}

void truncation_guard(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct sigaction current;

	pthread_mutex_lock(&lock);
	if (sigaction(SIGBUS, NULL, &current) == 0 && current.sa_sigaction != on_bus_error) {
		former = current;
		page_size = (size_t)sysconf(_SC_PAGESIZE);
		sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, NULL);
	}
	pthread_mutex_unlock(&lock);
}
