#include "runner/launch/printed_number.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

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
#define TIME_UNITS                                                                      \
    "(n(?:ano)?" SECONDS ")|((?:u|\u00b5|\u03bc|micro)" SECONDS ")|(m(?:illi)?" SECONDS \
    ")|(" SECONDS ")|(minutes?|mins?(?![ =:]+[\\d.]))"

#define SIZE_UNITS "(?:[kmgt]i?)?b(?:ytes?)?"
#define PREFIX "(?:[numkg]i?|\u00b5|\u03bc|k )?"

enum { GROUP_LARGER_UNITS = 1, GROUP_DIGITS, GROUP_UNIT, GROUP_OF_NANOSECONDS };

static void add_literal(struct buffer *out, struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        buffer_printf(out, "\\x%02x", (unsigned char)text.data[i]);
}

/* A program that scales its numbers turns J into mJ, and a slow it/s into s/it. */
static void add_related_units(struct buffer *out, const char *unit)
{
    struct span stem = span_of(unit), per = stem, amount;
    if (span_contains(per, "/") && span_take_field(&per, '/', &amount)) {
        add_literal(out, per);
        buffer_add_char(out, '/');
        add_literal(out, amount);
        buffer_add_char(out, '|');
    }
    if (stem.length > 1 && strchr("numkKMG", *unit) && isalpha((unsigned char)unit[1]))
        span_skip(&stem, unit[1] == 'i' && stem.length > 2 ? 2 : 1);
    else if (!span_take(&stem, "\u00b5"))
        span_take(&stem, "\u03bc");
    buffer_add_text(out, *unit ? PREFIX : "k");
    add_literal(out, stem);
}

struct number_finder number_finder_for(enum unit_kind kind, const char *unit)
{
    struct buffer units = {0};
    if (kind == UNIT_DURATION || kind == UNIT_SIZE)
        buffer_add_text(&units, kind == UNIT_DURATION ? TIME_UNITS : SIZE_UNITS);
    else
        add_related_units(&units, unit);
    char *source = xprintf("(?i)(%s)(%s)((?:[ \\t]{0,8}|" WIDE_SPACE ")(?:%s)(?!\\w)|)",
                           kind == UNIT_DURATION ? LARGER_UNITS : "",
                           SIGN "(?:" HEXADECIMAL "|" DIGITS "|" NO_NUMBER ")", units.data);
    struct number_finder finder = {pattern_builtin(source), kind, unit};
    free(source);
    buffer_release(&units);
    return finder;
}

static bool is_expected_unit(const struct number_finder *finder, struct span unit)
{
    static const double units_ns[] = {1, 1e3, 1e6, 1e9, 60e9};
    for (size_t i = 0; finder->kind == UNIT_DURATION && i < COUNT_OF(units_ns); i++) {
        if (pattern_group(finder->pattern, GROUP_OF_NANOSECONDS + i).data)
            return units_ns[i] == metric_unit_scale(finder->unit);
    }
    unit = span_trim(unit);
    if (!span_take(&unit, "\u00a0") && !span_take(&unit, "\u2009"))
        span_take(&unit, "\u202f");
    char *name = span_copy(unit);
    bool is_same = strcasecmp(name, finder->unit) == 0 ||
                   (finder->kind == UNIT_SIZE &&
                    quantity_unit(QUANTITY_SIZE, name) == metric_unit_scale(finder->unit));
    free(name);
    return is_same;
}

static bool is_mark(char character)
{
    return character == '+' || character == '~' || character == '<' || character == '>';
}

bool printed_number_next(const struct number_finder *finder, struct span line, size_t *offset,
                         struct printed_number *number)
{
    struct pattern *numbers = finder->pattern;
    if (!pattern_find_next(numbers, line, offset))
        return false;
    *number = (struct printed_number){.larger_units = pattern_group(numbers, GROUP_LARGER_UNITS),
                                      .digits = pattern_group(numbers, GROUP_DIGITS),
                                      .unit = pattern_group(numbers, GROUP_UNIT)};
    const char *start = number->larger_units.data;
    while (start > line.data && (is_space(start[-1]) || is_mark(start[-1])))
        start--;
    number->blanks = (struct span){start, (size_t)(number->larger_units.data - start)};
    if (number->unit.length > 0)
        number->is = is_expected_unit(finder, number->unit) ? IN_THE_UNIT : IN_ANOTHER_UNIT;
    return true;
}
