#include "base/request_head.h"

#include "base/memory.h"

#include <strings.h>

static bool take_ended_line(struct span *bytes, struct span *line)
{
    return bytes->length > 0 && memchr(bytes->data, '\n', bytes->length) &&
           span_take_line(bytes, line);
}

static bool read_first_line(struct request_head *head, struct span line)
{
    struct span target;
    return span_take_field(&line, ' ', &head->method) && span_take_field(&line, ' ', &target) &&
           span_starts_with(target, "/") && span_take_field(&target, '?', &head->path) &&
           (span_is(line, "HTTP/1.1") || span_is(line, "HTTP/1.0"));
}

static bool is_named(struct span name, const char *wanted)
{
    return name.length == strlen(wanted) && strncasecmp(name.data, wanted, name.length) == 0;
}

static bool read_header(struct request_head *head, struct span line)
{
    struct span name;
    if (!span_contains(line, ":") || !span_take_field(&line, ':', &name))
        return false;
    struct span *value = is_named(name, "Host")     ? &head->host
                         : is_named(name, "Origin") ? &head->origin
                                                    : NULL;
    if (!value)
        return true;
    bool is_first = !value->data;
    *value = line.length ? span_trim(line) : span_of("");
    return is_first;
}

enum request_state request_head_parse(struct request_head *head, struct span bytes)
{
    *head = (struct request_head){0};
    bool is_full = bytes.length >= LONGEST_REQUEST_HEAD;
    bytes.length = MIN(bytes.length, LONGEST_REQUEST_HEAD);
    bool is_first = true;
    for (struct span line; take_ended_line(&bytes, &line); is_first = false) {
        if (!is_first && line.length == 0)
            return REQUEST_WHOLE;
        if (!(is_first ? read_first_line(head, line) : read_header(head, line)))
            return REQUEST_MALFORMED;
    }
    return is_full ? REQUEST_MALFORMED : REQUEST_PARTIAL;
}
