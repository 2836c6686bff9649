#include "base/number.h"

#include "base/memory.h"

#include <ctype.h>

enum { LONGEST_QUOTE = 60 };

/* What locales put between digits. The last three are no-break and thin spaces. */
static const char *const separators[] = {",",      ".",      "'",      "_",
                                         "\u2019", "\u00a0", "\u2009", "\u202f"};

static bool take_digit_group(struct span *text)
{
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        struct span rest = *text;
        if (!span_take(&rest, separators[i]) || rest.length == 0 || !is_digit(*rest.data))
            continue;
        if (!span_take_real(&rest, &(double){0}))
            span_skip(&rest, 1);
        *text = rest;
        return true;
    }
    return false;
}

static struct span quoted(const char *start, const char *end)
{
    return (struct span){start, MIN((size_t)(end - start), LONGEST_QUOTE)};
}

/* The number lies from `start` to `end`, and reading it stopped at `stop`. */
static bool fail_as_partly_read(const char *start, const char *stop, const char *end,
                                struct error *error)
{
    static const char advice[] =
        "use a decimal point and no separators, as programs do under LC_ALL=C";
    struct span whole = quoted(start, end), part = quoted(start, stop);
    if (span_contains(whole, ","))
        return fail_input(error, "the comma in '%.*s' could mark decimals or thousands; %s",
                          SPAN_ARGS(whole), advice);
    return fail_input(error, "only the '%.*s' of '%.*s' is a number; %s", SPAN_ARGS(part),
                      SPAN_ARGS(whole), advice);
}

bool number_take(struct span *text, double *value, struct error *error)
{
    struct span start = *text;
    span_skip_spaces(&start);
    struct span rest = start;
    double number;
    if (!span_take_real(&rest, &number))
        return false;
    struct span after = rest;
    if (number == 0 && (span_take(&after, "x") || span_take(&after, "X"))) {
        while (after.length > 0 && isxdigit((unsigned char)*after.data))
            span_skip(&after, 1);
    }
    while (take_digit_group(&after))
        continue;
    if (after.length < rest.length)
        return fail_as_partly_read(start.data, rest.data, after.data, error);
    *value = number;
    *text = rest;
    return true;
}

bool number_parse(struct span text, double *value, struct error *error)
{
    text = span_trim(text);
    struct span rest = text;
    double number;
    if (!number_take(&rest, &number, error))
        return false;
    if (rest.length > 0)
        return fail_as_partly_read(text.data, rest.data, text.data + text.length, error);
    *value = number;
    return true;
}

bool number_check_all(struct span text, struct error *error)
{
    for (double ignored; text.length > 0 && !error->kind;) {
        if (!is_digit(*text.data) || !number_take(&text, &ignored, error))
            span_skip(&text, 1);
    }
    return !error->kind;
}
