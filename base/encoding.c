#include "base/encoding.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>

enum { UNIT_BYTES = 2 };

const char *encoding_by_mark(struct span start)
{
    return span_starts_with(start, "\xff\xfe")   ? "UTF-16LE"
           : span_starts_with(start, "\xfe\xff") ? "UTF-16BE"
                                                 : NULL;
}

bool encoding_convert(const char *encoding, struct span *bytes, struct buffer *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    for (bool is_broken = true; is_broken && bytes->length > 0;) {
        /* A unit of two bytes makes at most three. */
        size_t room = 2 * bytes->length;
        char *from = (char *)bytes->data, *to = buffer_reserve(out, room);
        is_broken =
            iconv(converter, &from, &bytes->length, &to, &room) == (size_t)-1 && errno == EILSEQ;
        bytes->data = from;
        buffer_set_length(out, (size_t)(to - out->data));
        if (is_broken) {
            buffer_add_text(out, "\ufffd");
            span_skip(bytes, UNIT_BYTES);
        }
    }
    iconv_close(converter);
    return true;
}
