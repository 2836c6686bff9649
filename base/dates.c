#include "base/dates.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <stdlib.h>
#include <time.h>

enum { LAST_YEAR = 9998, LARGEST_OFFSET_S = 15 * 3600 };

/* The first that fits is taken. Months' names are English, since the locale stays "C". */
static const char *const days[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                                   "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL};
static const char *const times[] = {"T%H:%M:%S", "T%H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S",
                                    " %H:%M",    NULL};
static const char *const zones[] = {" UTC", " %z", NULL};

static bool take_one_of(const char **text, const char *const *formats, struct tm *parts)
{
    for (; *formats; formats++) {
        struct tm tried = *parts;
        const char *rest = strptime(*text, *formats, &tried);
        if (rest) {
            *parts = tried;
            *text = rest;
            return true;
        }
    }
    return false;
}

static bool read_moment(const char *text, int64_t *time_s)
{
    struct tm parts = {0};
    /* strptime() stops after a day's two digits, though more may follow. */
    if (!take_one_of(&text, days, &parts) || is_digit(*text))
        return false;
    if (take_one_of(&text, times, &parts)) {
        if (*text == '.' && is_digit(text[1]) && text[-3] == ':' && text[-6] == ':')
            text += 1 + strspn(text + 1, "0123456789");
        take_one_of(&text, zones, &parts);
    }
    /* timegm() clears the offset, and carries a day that does not exist into another month. */
    const struct tm given = parts;
    *time_s = (int64_t)timegm(&parts) - given.tm_gmtoff;
    return !*text && parts.tm_mon == given.tm_mon && labs(given.tm_gmtoff) < LARGEST_OFFSET_S &&
           given.tm_year >= 1970 - 1900 && given.tm_year <= LAST_YEAR - 1900;
}

bool date_parse(struct span text, int64_t *time_s, struct error *error)
{
    enum { DIGITS_OF_SECONDS = 10, LONGEST_SHOWN = 60 };
    struct span trimmed = span_trim(text), number = trimmed;
    if (trimmed.length == DIGITS_OF_SECONDS && is_digit(*trimmed.data) &&
        span_take_integer(&number, time_s) && number.length == 0)
        return true;
    char *copy = span_copy(trimmed);
    int64_t read_s = 0;
    bool is_date = strlen(copy) == trimmed.length && read_moment(copy, &read_s);
    free(copy);
    if (is_date)
        *time_s = read_s;
    text.length = MIN(text.length, LONGEST_SHOWN);
    return is_date ||
           fail_input(error,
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
