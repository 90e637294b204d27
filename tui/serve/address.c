#include "tui/serve/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <unistd.h>

#include "symbols/error.h"

#define BACKLOG 64

static bool parse_host(char *host, uint16_t port, ListenAddress *address)
{
	struct sockaddr_in *four = (struct sockaddr_in *)&address->socket;
	struct sockaddr_in6 *six = (struct sockaddr_in6 *)&address->socket;

	if (*host == '[' && g_str_has_suffix(host, "]")) {
		host[strlen(host) - 1] = '\0';
		*six = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
		address->length = sizeof(*six);
		return inet_pton(AF_INET6, host + 1, &six->sin6_addr) == 1;
	}
	*four = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
	address->length = sizeof(*four);
	return inet_pton(AF_INET, !*host || g_str_equal(host, "localhost") ? "127.0.0.1" : host,
	                 &four->sin_addr) == 1;
}

bool listen_address_parse(const char *text, ListenAddress *address, GError **error)
{
	const char *colon = strrchr(text, ':');
	g_autofree char *host = g_strndup(text, colon ? colon - text : 0);
	guint64 port;

	return (g_ascii_string_to_unsigned(colon ? colon + 1 : text, 10, 0, UINT16_MAX, &port, NULL) &&
	        parse_host(host, (uint16_t)port, address)) ||
	       refuse(error, ERROR_USAGE,
	              "--listen takes a port, or a numeric address and a port, as in 9464, 0.0.0.0:9464 or "
	              "[::1]:9464; not '%s'.",
	              text);
}

bool listen_address_is_loopback(const ListenAddress *address)
{
	if (address->socket.ss_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)&address->socket)->sin6_addr);
	return ntohl(((const struct sockaddr_in *)&address->socket)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
	       IN_LOOPBACKNET;
}

char *listen_address_spell(const ListenAddress *address)
{
	const struct sockaddr_in *four = (const struct sockaddr_in *)&address->socket;
	const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)&address->socket;
	char host[INET6_ADDRSTRLEN];

	if (address->socket.ss_family == AF_INET6)
		return g_strdup_printf("[%s]:%u", inet_ntop(AF_INET6, &six->sin6_addr, host, sizeof(host)),
		                       ntohs(six->sin6_port));
	return g_strdup_printf("%s:%u", inet_ntop(AF_INET, &four->sin_addr, host, sizeof(host)),
	                       ntohs(four->sin_port));
}

int listen_address_open(ListenAddress *address, GError **error)
{
	struct sockaddr *place = (struct sockaddr *)&address->socket;
	int fd = socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
	    bind(fd, place, address->length) == 0 && listen(fd, BACKLOG) == 0 &&
	    getsockname(fd, place, &address->length) == 0)
		return fd;

	int failure = errno;
	g_autofree char *spelt = listen_address_spell(address);

	g_set_error(error, PROBETOP_ERROR, ERROR_FAILED, "Cannot listen on %s: %s.", spelt, g_strerror(failure));
	if (fd >= 0)
		close(fd);
	return -1;
}
