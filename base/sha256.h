/* SHA-256 as lower-case hexadecimal text. */
#ifndef PERFGATE_BASE_SHA256_H
#define PERFGATE_BASE_SHA256_H

#include "base/error.h"
#include "base/span.h"

enum { SHA256_DIGITS = 64 };

struct sha256 {
    char hex[SHA256_DIGITS + 1];
};

struct sha256 sha256_of(struct span bytes);
bool sha256_of_file(const char *path, struct sha256 *digest, struct error *error);

#endif
