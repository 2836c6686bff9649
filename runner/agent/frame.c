#include "runner/agent/frame.h"

enum { LONGEST_HEADER = 80 };

void frame_add(struct buffer *out, struct frame frame)
{
    buffer_printf(out, "%c %lld %lld %zu\n", (char)frame.kind, (long long)frame.channel,
                  (long long)frame.number, frame.bytes.length);
    buffer_add(out, frame.bytes.data, frame.bytes.length);
}

enum frame_state frame_take(struct span *stream, struct frame *frame)
{
    struct span rest = *stream;
    if (!span_contains((struct span){rest.data, MIN(rest.length, LONGEST_HEADER)}, "\n"))
        return rest.length < LONGEST_HEADER ? FRAME_IS_PARTIAL : FRAME_IS_MALFORMED;
    struct span header;
    int64_t length;
    span_take_field(&rest, '\n', &header);
    if (header.length == 0)
        return FRAME_IS_MALFORMED;
    frame->kind = (unsigned char)*header.data;
    span_skip(&header, 1);
    if (!span_take_integer(&header, &frame->channel) ||
        !span_take_integer(&header, &frame->number) || !span_take_integer(&header, &length) ||
        header.length > 0 || frame->number < 0 || frame->number > INT64_MAX / 8 || length < 0 ||
        length > (int64_t)LONGEST_FRAME)
        return FRAME_IS_MALFORMED;
    if (rest.length < (size_t)length)
        return FRAME_IS_PARTIAL;
    frame->bytes = (struct span){rest.data, (size_t)length};
    span_skip(&rest, (size_t)length);
    *stream = rest;
    return FRAME_IS_WHOLE;
}
