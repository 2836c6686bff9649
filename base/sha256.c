#include "base/sha256.h"

#include "base/file.h"
#include "base/memory.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <sys/mman.h>

/* The pages of a mapped file are given back as they are read, so that its size costs no memory. */
static struct sha256 hash(struct span bytes, bool is_mapped)
{
    const size_t part_bytes = 4 * MIB;
    unsigned char raw[SHA256_DIGITS / 2];
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool works = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    for (size_t length; works && (length = MIN(bytes.length, part_bytes)) > 0;
         span_skip(&bytes, length)) {
        works = EVP_DigestUpdate(context, bytes.data, length);
        if (is_mapped)
            madvise((void *)bytes.data, length, MADV_DONTNEED);
    }
    if (!works || !EVP_DigestFinal_ex(context, raw, NULL))
        out_of_memory();
    EVP_MD_CTX_free(context);
    struct sha256 digest;
    for (size_t i = 0; i < sizeof raw; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", raw[i]);
    return digest;
}

struct sha256 sha256_of(struct span bytes)
{
    return hash(bytes, false);
}

bool sha256_of_file(const char *path, struct sha256 *digest, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    *digest = hash(content, true);
    file_unmap(&content);
    return true;
}
