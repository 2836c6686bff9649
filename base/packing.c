#include "base/packing.h"

#include "base/memory.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <zlib.h>

void packing_add_base64(struct buffer *out, struct span bytes)
{
    enum { GROUPS = 4096 };
    while (bytes.length > 0) {
        size_t count = MIN(bytes.length, 3 * GROUPS);
        int added = EVP_EncodeBlock((unsigned char *)buffer_reserve(out, 4 * GROUPS),
                                    (const unsigned char *)bytes.data, (int)count);
        buffer_set_length(out, out->length + (size_t)added);
        span_skip(&bytes, count);
    }
}

static int add_chunk(const char *chunk, size_t length, void *text)
{
    buffer_add(text, chunk, length);
    return 0;
}

void packing_set(json_t *object, const char *key, const json_t *value)
{
    if (!value)
        return;
    struct buffer text = {0};
    json_dump_callback(value, add_chunk, &text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    uLongf length = compressBound(text.length);
    char *packed = xmalloc(length);
    if (compress((Bytef *)packed, &length, (const Bytef *)buffer_text(&text), text.length) != Z_OK)
        out_of_memory();
    buffer_set_length(&text, 0);
    packing_add_base64(&text, (struct span){packed, length});
    json_object_set_new(object, key, json_stringn_nocheck(text.data, text.length));
    free(packed);
    buffer_release(&text);
}
