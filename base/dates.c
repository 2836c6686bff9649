#include "base/dates.h"

#include "base/memory.h"

#include <time.h>

static bool take_digits(struct span *text, size_t least, size_t most, int limit, int *value)
{
    size_t count = 0;
    for (*value = 0; count < MIN(most, text->length) && is_digit(text->data[count]); count++)
        *value = *value * 10 + text->data[count] - '0';
    span_skip(text, count);
    return count >= least && *value <= limit;
}

static bool take_day(struct span *text, struct tm *parts)
{
    int year = 0, month = 0;
    if (!take_digits(text, 4, 4, 9998, &year) || year < 1970 || text->length == 0 ||
        !strchr("-/.", *text->data))
        return false;
    const char separator[] = {*text->data, '\0'};
    bool taken = span_take(text, separator) && take_digits(text, 1, 2, 12, &month) &&
                 span_take(text, separator) && take_digits(text, 1, 2, 31, &parts->tm_mday);
    parts->tm_year = year - 1900;
    parts->tm_mon = month - 1;
    return taken;
}

static bool take_time(struct span *text, struct tm *parts)
{
    int fraction = 0;
    if (!take_digits(text, 1, 2, 23, &parts->tm_hour) || !span_take(text, ":") ||
        !take_digits(text, 2, 2, 59, &parts->tm_min))
        return false;
    return !span_take(text, ":") ||
           (take_digits(text, 2, 2, 59, &parts->tm_sec) &&
            (!span_take(text, ".") || take_digits(text, 1, 9, INT32_MAX, &fraction)));
}

static bool take_zone(struct span *text, int *offset_s)
{
    span_skip_spaces(text);
    if (text->length == 0 || span_take(text, "Z") || span_take(text, "UTC"))
        return true;
    int hours = 0, minutes = 0, sign = span_take(text, "-") ? -1 : 1;
    if ((sign > 0 && !span_take(text, "+")) || !take_digits(text, 2, 2, 14, &hours))
        return false;
    span_take(text, ":");
    bool taken = text->length == 0 || take_digits(text, 2, 2, 59, &minutes);
    *offset_s = sign * (hours * 60 + minutes) * 60;
    return taken;
}

bool date_parse(struct span text, int64_t *time_s, struct error *error)
{
    enum { DIGITS_OF_SECONDS = 10, LONGEST_SHOWN = 60 };
    struct span rest = span_trim(text), number = rest;
    if (rest.length == DIGITS_OF_SECONDS && is_digit(*rest.data) &&
        span_take_integer(&number, time_s) && number.length == 0)
        return true;
    struct tm parts = {0};
    int offset_s = 0;
    if (take_day(&rest, &parts) &&
        (rest.length == 0 || ((span_take(&rest, "T") || span_take(&rest, " ")) &&
                              take_time(&rest, &parts) && take_zone(&rest, &offset_s)))) {
        /* timegm() carries a day that does not exist into another month. */
        int month = parts.tm_mon;
        *time_s = (int64_t)timegm(&parts) - offset_s;
        if (rest.length == 0 && parts.tm_mon == month)
            return true;
    }
    text.length = MIN(text.length, LONGEST_SHOWN);
    return fail_input(error,
                      "cannot read '%.*s' as a date; write 2025-03-09 or 2025-03-09T14:05:00Z",
                      SPAN_ARGS(text));
}

static struct formatted formatted(int64_t time_s, const char *format)
{
    struct formatted formatted = {""};
    struct tm parts;
    time_t moment = (time_t)time_s;
    if (gmtime_r(&moment, &parts))
        strftime(formatted.text, sizeof formatted.text, format, &parts);
    return formatted;
}

struct formatted format_moment(int64_t time_s)
{
    return formatted(time_s, "%Y-%m-%dT%H:%M:%SZ");
}

struct formatted format_day(int64_t time_s)
{
    return formatted(time_s, "%Y-%m-%d");
}
