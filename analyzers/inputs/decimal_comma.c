#include "analyzers/inputs/decimal_comma.h"

#include <inttypes.h>

bool has_comma_between_digits(struct span text)
{
    for (size_t i = 1; i + 1 < text.length; i++) {
        if (text.data[i] == ',' && is_digit(text.data[i - 1]) && is_digit(text.data[i + 1]))
            return true;
    }
    return false;
}

bool heading_has_semicolons(struct span heading)
{
    return span_contains(heading, ";") && !span_contains(heading, ",");
}

bool fail_on_decimal_comma(const char *unit, uint64_t place, struct error *error)
{
    return fail_input(error,
                      "%s %" PRIu64 ": it is written for a locale in which a comma or a point may "
                      "mark decimals or thousands; give the file as the tool wrote it, or run the "
                      "tool with LC_ALL=C",
                      unit, place);
}
