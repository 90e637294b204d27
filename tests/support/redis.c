#include "tests/support/redis.h"

#include "tests/support/files.h"

#include <netinet/in.h>
#include <unistd.h>

const char *free_port(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t length = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(fd, (struct sockaddr *)&address, length), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &length), 0);
	close(fd);
	return textf("%d", ntohs(address.sin_port));
}

Redis redis_start(void)
{
	/* The two are one file, and the package with this name starts no service on the machine. */
	Redis redis = {.path = private_copy_as("redis-check-rdb", "redis-server"), .port = free_port()};
	redis.server = child_start(ARGV(redis.path, "--bind", "127.0.0.1", "--port", redis.port, "--save", "",
	                                "--dir", scratch_path("")),
	                           NULL);
	child_wait_for_out(redis.server, "Ready to accept connections");
	return redis;
}

Child *redis_load(Redis redis, const char *tests, int requests)
{
	return child_start(ARGV("redis-benchmark", "-h", "127.0.0.1", "-p", redis.port, "-q", "-c", "4", "-t",
	                        tests, "-n", textf("%d", requests)),
	                   NULL);
}

int64_t redis_calls(Redis redis, const char *command)
{
	const char *calls =
		text_match(redis_cli(redis, "info", "commandstats"), textf("^cmdstat_%s:calls=(\\d+)", command));
	return calls ? g_ascii_strtoll(calls, NULL, 10) : 0;
}
