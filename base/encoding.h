/* Bytes to UTF-8. Only a byte order mark says that they are in another encoding. */
#ifndef PERFGATE_BASE_ENCODING_H
#define PERFGATE_BASE_ENCODING_H

#include "base/buffer.h"
#include "base/span.h"

#define UTF8_MARK "\xef\xbb\xbf"

/* "UTF-16LE" or "UTF-16BE" if the bytes start with that mark; else NULL. */
const char *encoding_by_mark(struct span start);

/*
 * Append the bytes as UTF-8, and move past them. A character that is cut off at their end stays in
 * `bytes`, and a broken one becomes U+FFFD. False, with errno set, if iconv lacks the encoding.
 */
bool encoding_convert(const char *encoding, struct span *bytes, struct buffer *out);

#endif
