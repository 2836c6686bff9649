#include "runner/launch/printed_number.h"

#include "base/memory.h"

#define LARGER_UNITS \
    "(?:\\d{1,9} ?(?:h|min|m) ?){1,2}(?=[\\d.]{1,30} ?s)|\\d{1,9} ?s ?(?=[\\d.]{1,30} ?ms)|"
/* A hyphen after a word or another hyphen is no sign. */
#define SIGN "(?:(?<![\\w)\\]-])(?:-|\u2212))?"
#define WIDE_SPACE "\u00a0|\u2009|\u202f"
#define DIGITS                                                        \
    "(?:\\d{1,3}(?: \\d{3}(?!\\d)){1,4}|\\d++|(?<![\\w.])\\.\\d++)"   \
    "(?:(?:[.,'_]|\u2019|" WIDE_SPACE ")\\d++|:\\d\\d(?!\\d)){0,16}+" \
    "(?:\\.?e[-+]?\\d++)?"
#define HEXADECIMAL "(?<![\\w.])0x[\\da-f]++(?:\\.[\\da-f]++)?(?:p[-+]?\\d++)?"
#define NO_NUMBER \
    "(?<![a-z])(?:nan(?:\\(\\w+\\))?|inf(?:inity)?|none|null|n/a)(?=(?:[mun]?s)?\\b|\\W|$)|\u221e"
#define SECONDS "s(?:ec(?:ond)?s?)?"
/* In "avg 12 min 10", the word is no unit. */
#define UNITS                                                                           \
    "(n(?:ano)?" SECONDS ")|((?:u|\u00b5|\u03bc|micro)" SECONDS ")|(m(?:illi)?" SECONDS \
    ")|(" SECONDS ")|(minutes?|mins?(?![ =:]+[\\d.]))"

enum { GROUP_LARGER_UNITS = 1, GROUP_DIGITS, GROUP_UNIT, GROUP_OF_NANOSECONDS };

struct pattern *printed_number_pattern(void)
{
    return pattern_builtin("(?i)(" LARGER_UNITS ")(" SIGN "(?:" HEXADECIMAL "|" DIGITS "|" NO_NUMBER
                           "))"
                           "((?:[ \\t]{0,8}|" WIDE_SPACE ")(?:" UNITS ")\\b|)");
}

static bool is_mark(char character)
{
    return character == '+' || character == '~' || character == '<' || character == '>';
}

bool printed_number_next(struct pattern *numbers, struct span line, size_t *offset,
                         struct printed_number *number)
{
    static const double units_ns[] = {1, 1e3, 1e6, 1e9, 60e9};
    if (!pattern_find_next(numbers, line, offset))
        return false;
    *number = (struct printed_number){.larger_units = pattern_group(numbers, GROUP_LARGER_UNITS),
                                      .digits = pattern_group(numbers, GROUP_DIGITS),
                                      .unit = pattern_group(numbers, GROUP_UNIT)};
    const char *start = number->larger_units.data;
    while (start > line.data && (is_space(start[-1]) || is_mark(start[-1])))
        start--;
    number->blanks = (struct span){start, (size_t)(number->larger_units.data - start)};
    for (size_t i = 0; i < COUNT_OF(units_ns); i++) {
        if (pattern_group(numbers, GROUP_OF_NANOSECONDS + i).data)
            number->unit_ns = units_ns[i];
    }
    return true;
}
