#include "base/sha256.h"

#include "base/file.h"
#include "base/memory.h"

#include <openssl/evp.h>
#include <stdio.h>

struct sha256 sha256_of(struct span bytes)
{
    unsigned char raw[SHA256_DIGITS / 2];
    if (!EVP_Digest(bytes.data, bytes.length, raw, NULL, EVP_sha256(), NULL))
        out_of_memory();
    struct sha256 digest;
    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", raw[i]);
    return digest;
}

bool sha256_of_file(const char *path, struct sha256 *digest, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    *digest = sha256_of(content);
    file_unmap(&content);
    return true;
}
