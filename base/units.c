#include "base/units.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/span.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

struct unit {
    enum quantity quantity;
    const char *name;
    double size;
};

static const struct unit units[] = {
    {QUANTITY_DURATION, "ns", 1},
    {QUANTITY_DURATION, "us", 1e3},
    {QUANTITY_DURATION, "\u00b5s", 1e3},
    {QUANTITY_DURATION, "\u03bcs", 1e3},
    {QUANTITY_DURATION, "ms", 1e6},
    {QUANTITY_DURATION, "s", 1e9},
    {QUANTITY_DURATION, "sec", 1e9},
    {QUANTITY_DURATION, "second", 1e9},
    {QUANTITY_DURATION, "seconds", 1e9},
    {QUANTITY_DURATION, "m", 60e9},
    {QUANTITY_DURATION, "min", 60e9},
    {QUANTITY_DURATION, "minute", 60e9},
    {QUANTITY_DURATION, "minutes", 60e9},
    {QUANTITY_DURATION, "h", 3600e9},
    {QUANTITY_DURATION, "hour", 3600e9},
    {QUANTITY_DURATION, "hours", 3600e9},
    {QUANTITY_SIZE, "B", 1},
    {QUANTITY_SIZE, "bytes", 1},
    {QUANTITY_SIZE, "kB", 1e3},
    {QUANTITY_SIZE, "MB", 1e6},
    {QUANTITY_SIZE, "GB", 1e9},
    {QUANTITY_SIZE, "KiB", 0x1p10},
    {QUANTITY_SIZE, "MiB", 0x1p20},
    {QUANTITY_SIZE, "GiB", 0x1p30},
    {QUANTITY_SHARE, "%", 0.01},
};

static const char *const examples[] = {
    [QUANTITY_DURATION] = "a time such as 20ms (ns, us, ms, s, min or h)",
    [QUANTITY_SIZE] = "a size such as 16MiB (B, kB, MB, GB, KiB, MiB or GiB)",
    [QUANTITY_SHARE] = "a percentage such as 3%",
};

/* Leaves room to add several values in an int64_t. */
static const double LARGEST_VALUE = 1e18;

double quantity_unit(enum quantity quantity, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].quantity == quantity && strcasecmp(units[i].name, name) == 0)
            return units[i].size;
    }
    return 0;
}

bool quantity_parse(enum quantity quantity, const char *text, double *value, struct error *error)
{
    const char *example = examples[quantity];
    struct span rest = span_trim(span_of(text));
    double number;
    if (!number_take(&rest, &number, error))
        return fail_input(error, "'%s' is not a number; write %s", text, example);

    /* Word processors put a no-break space before a unit. */
    if (!span_take(&rest, "\u00a0"))
        span_take(&rest, "\u202f");
    span_skip_spaces(&rest);
    if (rest.length == 0 && number != 0)
        return fail_input(error, "'%s' has no unit; write %s", text, example);

    char name[16];
    snprintf(name, sizeof name, "%.*s", SPAN_ARGS(rest));
    double unit = rest.length == 0 ? 1 : quantity_unit(quantity, name);
    if (unit == 0)
        return fail_input(error, "'%s' has an unknown unit; write %s", text, example);
    if (number < 0 || number * unit > LARGEST_VALUE)
        return fail_input(error, "'%s' is out of range; write %s", text, example);
    *value = number * unit;
    return true;
}

struct formatted format_text(const char *format, ...)
{
    struct formatted formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.text, sizeof formatted.text, format, arguments);
    va_end(arguments);
    return formatted;
}

/* Three significant digits, in the largest unit that keeps the value at 1 or more. */
static struct formatted format_scaled(double value, double step, const char *const names[4])
{
    size_t unit = 0;
    for (; unit < 3 && fabs(value) >= step - 0.5; unit++)
        value /= step;
    int decimals = unit == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    return format_text("%.*f %s", decimals, value, names[unit]);
}

struct formatted format_whole(double value)
{
    return format_text("%.0f", value);
}

struct formatted format_duration(double ns)
{
    return format_scaled(ns, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

struct formatted format_size(double bytes)
{
    return format_scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB"});
}

struct formatted format_share(double fraction)
{
    double percent = fraction * 100;
    if (percent > 0 && percent < 0.05)
        return format_text("<0.1%%");
    return format_text("%g%%", percent < 10 ? round(percent * 10) / 10 : round(percent));
}

struct formatted format_cosine(double cosine)
{
    int decimals = 3;
    while (cosine < 1 && decimals < 7 && 1 - cosine < pow(10, -decimals))
        decimals++;
    return format_text("%.*f", decimals, cosine);
}

struct formatted format_change(double fraction)
{
    double percent = fraction * 100, tenths = round(percent * 10) / 10;
    /* Adding zero turns a rounded -0 into +0. */
    return fabs(tenths) < 20 ? format_text("%+.1f%%", tenths + 0.0)
                             : format_text("%+.0f%%", percent);
}
