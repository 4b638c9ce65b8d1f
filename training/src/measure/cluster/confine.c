// Preloaded into Ray, whose servers listen on every interface unless the node is 127.0.0.1. No
// option of Ray's changes that. A socket that asks for every interface gets the one address in
// AUSPEX_RAY_LISTEN instead, or an error.

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int bind_as_asked(int socket, const void *address, socklen_t length) {
  return syscall(SYS_bind, socket, address, length);
}

static int refuse(void) {
  errno = EADDRNOTAVAIL;
  return -1;
}

static const char *named_address(void) {
  const char *address = getenv("AUSPEX_RAY_LISTEN");
  return address ? address : "127.0.0.1";
}

static int bind_ipv4(int socket, struct sockaddr_in address) {
  if (address.sin_addr.s_addr == htonl(INADDR_ANY) &&
      inet_pton(AF_INET, named_address(), &address.sin_addr) != 1)
    return refuse();
  return bind_as_asked(socket, &address, sizeof address);
}

// gRPC serves IPv4 through IPv6 sockets, where a.b.c.d is written ::ffff:a.b.c.d.
static int bind_ipv6(int socket, struct sockaddr_in6 address) {
  struct in6_addr *host = &address.sin6_addr;
  if (IN6_IS_ADDR_UNSPECIFIED(host) || (IN6_IS_ADDR_V4MAPPED(host) && !host->s6_addr32[3])) {
    if (inet_pton(AF_INET, named_address(), &host->s6_addr32[3]) == 1)
      host->s6_addr32[2] = htonl(0xffff);
    else if (inet_pton(AF_INET6, named_address(), host) != 1)
      return refuse();
  }
  return bind_as_asked(socket, &address, sizeof address);
}

// Under a name of its own, as each C library declares `bind` with other types.
int confined_bind(int socket, const struct sockaddr *address, socklen_t length) __asm__("bind");

int confined_bind(int socket, const struct sockaddr *address, socklen_t length) {
  if (address && length >= sizeof(struct sockaddr_in) && address->sa_family == AF_INET)
    return bind_ipv4(socket, *(const struct sockaddr_in *)address);
  if (address && length >= sizeof(struct sockaddr_in6) && address->sa_family == AF_INET6)
    return bind_ipv6(socket, *(const struct sockaddr_in6 *)address);
  return bind_as_asked(socket, address, length);
}
