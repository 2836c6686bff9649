#include "runner/targets/adb/apk.h"

#include "base/memory.h"

#include <stdlib.h>
#include <zip.h>

/* The layout is that of Android's ResourceTypes.h. Each _AT is an offset in bytes. */
enum { CHUNK_STRINGS = 0x0001, CHUNK_ELEMENT = 0x0102 };
enum { CHUNK_BODY_AT = 2, CHUNK_SIZE_AT = 4, SHORTEST_CHUNK = 8 };
enum { STRINGS_COUNT_AT = 8, STRINGS_FLAGS_AT = 16, STRINGS_START_AT = 20, STRINGS_UTF8 = 1 << 8 };
enum { ELEMENT_NAME_AT = 4, ATTRIBUTES_START_AT = 8, ATTRIBUTE_SIZE_AT = 10, ATTRIBUTES_AT = 12 };
enum { ATTRIBUTE_NAME_AT = 4, RAW_VALUE_AT = 8, VALUE_TYPE_AT = 15, VALUE_AT = 16 };
enum { SHORTEST_ATTRIBUTE = 20, TYPE_STRING = 3, LONGEST_NAME = 255 };

#define LARGEST_MANIFEST (16 * MIB)

struct name {
    char text[LONGEST_NAME + 1];
};

/* Little-endian, and 0 past the end. */
static size_t number_at(struct span bytes, size_t offset, size_t width)
{
    size_t number = 0;
    for (size_t i = 0; i < width && offset + width <= bytes.length; i++)
        number |= (size_t)(unsigned char)bytes.data[offset + i] << (8 * i);
    return number;
}

static struct span from(struct span bytes, size_t offset)
{
    span_skip(&bytes, MIN(offset, bytes.length));
    return bytes;
}

static struct span body_of(struct span chunk)
{
    return from(chunk, number_at(chunk, CHUNK_BODY_AT, 2));
}

/* One unit, or two if the first has its top bit set. */
static size_t take_length(struct span *text, size_t width)
{
    size_t top_bit = (size_t)1 << (8 * width - 1), length = number_at(*text, 0, width);
    bool is_long = length & top_bit;
    if (is_long)
        length = (length - top_bit) << (8 * width) | number_at(*text, width, width);
    *text = from(*text, is_long ? 2 * width : width);
    return length;
}

/* Empty unless it is short and of ASCII, as every name that matters here is. */
static struct name name_at(struct span strings, size_t index)
{
    struct name name = {0};
    if (index >= number_at(strings, STRINGS_COUNT_AT, 4))
        return name;
    size_t width = number_at(strings, STRINGS_FLAGS_AT, 4) & STRINGS_UTF8 ? 1 : 2;
    struct span text = from(from(strings, number_at(strings, STRINGS_START_AT, 4)),
                            number_at(body_of(strings), 4 * index, 4));
    /* UTF-8 has its length in characters, and then in bytes. */
    if (width == 1)
        take_length(&text, width);
    size_t length = take_length(&text, width);
    for (size_t i = 0; i < length; i++) {
        size_t character = number_at(text, i * width, width);
        if (i == LONGEST_NAME || character <= ' ' || character > '~')
            return (struct name){0};
        name.text[i] = (char)character;
    }
    return name;
}

static struct name attribute_of(struct span element, struct span strings, const char *wanted)
{
    size_t size = number_at(element, ATTRIBUTE_SIZE_AT, 2),
           count = number_at(element, ATTRIBUTES_AT, 2);
    struct span attribute = from(element, number_at(element, ATTRIBUTES_START_AT, 2));
    for (size_t i = 0; i < count && size >= SHORTEST_ATTRIBUTE && attribute.length >= size; i++) {
        bool is_typed = number_at(attribute, VALUE_TYPE_AT, 1) == TYPE_STRING;
        if (strcmp(name_at(strings, number_at(attribute, ATTRIBUTE_NAME_AT, 4)).text, wanted) == 0)
            return name_at(strings, number_at(attribute, is_typed ? VALUE_AT : RAW_VALUE_AT, 4));
        span_skip(&attribute, size);
    }
    return (struct name){0};
}

static void read_element(struct span element, struct span strings, struct apk_manifest *manifest)
{
    struct name tag = name_at(strings, number_at(element, ELEMENT_NAME_AT, 4));
    if (strcmp(tag.text, "manifest") == 0 && !manifest->package) {
        struct name package = attribute_of(element, strings, "package");
        manifest->package = *package.text ? xstrdup(package.text) : NULL;
    } else if (strcmp(tag.text, "instrumentation") == 0) {
        struct name target = attribute_of(element, strings, "targetPackage");
        if (*target.text)
            strings_add(&manifest->instrumented, target.text);
    }
}

struct apk_manifest apk_manifest_parse(struct span compiled)
{
    struct apk_manifest manifest = {0};
    struct span strings = {0};
    for (struct span rest = body_of(compiled);;) {
        struct span chunk = {rest.data, number_at(rest, CHUNK_SIZE_AT, 4)};
        if (chunk.length < SHORTEST_CHUNK || chunk.length > rest.length)
            return manifest;
        if (number_at(chunk, 0, 2) == CHUNK_STRINGS)
            strings = chunk;
        else if (number_at(chunk, 0, 2) == CHUNK_ELEMENT)
            read_element(body_of(chunk), strings, &manifest);
        span_skip(&rest, chunk.length);
    }
}

struct apk_manifest apk_manifest_of_file(const char *path)
{
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    zip_file_t *member = archive ? zip_fopen(archive, "AndroidManifest.xml", 0) : NULL;
    char *bytes = xmalloc(LARGEST_MANIFEST);
    zip_int64_t length = member ? zip_fread(member, bytes, LARGEST_MANIFEST) : 0;
    struct apk_manifest manifest = apk_manifest_parse((struct span){bytes, (size_t)MAX(length, 0)});
    free(bytes);
    if (member)
        zip_fclose(member);
    if (archive)
        zip_discard(archive);
    return manifest;
}

void apk_manifest_release(struct apk_manifest *manifest)
{
    free(manifest->package);
    strings_release(&manifest->instrumented);
    *manifest = (struct apk_manifest){0};
}
