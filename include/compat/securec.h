// The bounds-checked copies that host programs take from the vendor's toolkit.
#pragma once

#include <errno.h>
#include <string.h>

#define EOK 0
typedef int errno_t;

static inline errno_t memcpy_s(void* dst, size_t room, const void* src, size_t bytes) {
  if (dst == NULL || src == NULL) return EINVAL;
  if (bytes > room) return ERANGE;
  memmove(dst, src, bytes);
  return EOK;
}

static inline errno_t memset_s(void* dst, size_t room, int value, size_t bytes) {
  if (dst == NULL) return EINVAL;
  memset(dst, value, bytes < room ? bytes : room);
  return bytes > room ? ERANGE : EOK;
}
