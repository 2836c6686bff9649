/* Times, sizes and shares: read from what people type, and written for people to read. */
#ifndef PERFGATE_BASE_UNITS_H
#define PERFGATE_BASE_UNITS_H

#include "base/error.h"

enum quantity {
    QUANTITY_DURATION, /* in nanoseconds */
    QUANTITY_SIZE,     /* in bytes */
    QUANTITY_SHARE,    /* as a fraction */
};

/* Read "1.5 s", "16MiB" or "3%". The unit is required, and the value may not be negative. */
bool quantity_parse(enum quantity quantity, const char *text, double *value, struct error *error);

/* The size of one unit, such as "ms", or 0 if the quantity has no such unit. */
double quantity_unit(enum quantity quantity, const char *name);

/* Returned by value, so `format_size(bytes).text` lasts to the end of its statement. */
struct formatted {
    char text[128];
};

struct formatted format_text(const char *format, ...) PRINTF_LIKE(1); /* cut to fit */
struct formatted format_whole(double value);
struct formatted format_duration(double ns);
struct formatted format_size(double bytes);
struct formatted format_share(double fraction);  /* "20%" */
struct formatted format_change(double fraction); /* "+5.9%" */
struct formatted format_cosine(double cosine);   /* "0.990", and "0.99997" if it takes that */

#endif
