/* Where --listen listens. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>

typedef struct {
	struct sockaddr_storage socket;
	socklen_t length;
} ListenAddress;

/* From PORT, which means 127.0.0.1, or ADDRESS:PORT. No name but `localhost` is looked up. */
bool listen_address_parse(const char *text, ListenAddress *address, GError **error);
bool listen_address_is_loopback(const ListenAddress *address);
/* As a URL has it. The caller frees it. */
char *listen_address_spell(const ListenAddress *address);
/* A listening socket, or -1. A port of 0 becomes the one that the kernel chose. */
int listen_address_open(ListenAddress *address, GError **error);
