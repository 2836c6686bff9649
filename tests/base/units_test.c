#include "base/units.h"
#include "tests/support/unit.h"

static const struct {
    enum quantity quantity;
    const char *text;
    double value;
} accepted[] = {
    {QUANTITY_DURATION, "20ms", 20e6},
    {QUANTITY_DURATION, " 1.5 S ", 1.5e9},
    {QUANTITY_DURATION, "250\u00b5s", 250e3},
    {QUANTITY_DURATION, "2min", 120e9},
    {QUANTITY_DURATION, "1e3ns", 1000},
    {QUANTITY_DURATION, "1 second", 1e9},
    {QUANTITY_DURATION, "2 hours", 7200e9},
    {QUANTITY_SIZE, "16MiB", 16777216},
    {QUANTITY_SIZE, "16 mb", 16e6},
    {QUANTITY_SIZE, "0", 0},
    {QUANTITY_SHARE, "3%", 0.03},
    {QUANTITY_SHARE, "2.5\u00a0%", 0.025},
};

TEST_EACH(reads_quantities, accepted)
{
    struct error error = {0};
    double value = -1;
    ck_assert_msg(quantity_parse(accepted[row].quantity, accepted[row].text, &value, &error), "%s",
                  error.message);
    ck_assert_double_eq_tol(value, accepted[row].value, 1e-9);
}

static const struct {
    enum quantity quantity;
    const char *text, *message;
} refused[] = {
    {QUANTITY_SHARE, "0.03", "has no unit; write a percentage such as 3%"},
    {QUANTITY_SHARE, "2,5%", "could mark decimals or thousands"},
    {QUANTITY_SHARE, "-1%", "out of range"},
    {QUANTITY_DURATION, "", "is not a number"},
    {QUANTITY_DURATION, "inf s", "is not a number"},
    {QUANTITY_DURATION, "16MiB", "unknown unit; write a time"},
    {QUANTITY_DURATION, "1m30s", "unknown unit"},
    {QUANTITY_DURATION, "1e30h", "out of range"},
    {QUANTITY_SIZE, "16M", "unknown unit; write a size"},
};

TEST_EACH(refuses_what_it_would_have_to_guess, refused)
{
    struct error error = {0};
    double value;
    ck_assert(!quantity_parse(refused[row].quantity, refused[row].text, &value, &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    assert_contains(error.message, refused[row].message);
}

static const struct {
    struct formatted (*format)(double value);
    double value;
    const char *text;
} formattings[] = {
    {format_duration, 0, "0 ns"},
    {format_duration, 12.44e6, "12.4 ms"},
    {format_duration, 999.7e3, "1.00 ms"},
    {format_duration, 9.996e6, "10.0 ms"},
    {format_duration, -1500, "-1.50 us"},
    {format_duration, 7200e9, "7200 s"},
    {format_size, 1023, "1023 B"},
    {format_size, 16777216, "16.0 MiB"},
    {format_share, 0, "0%"},
    {format_share, 0.0001, "<0.1%"},
    {format_share, 0.025, "2.5%"},
    {format_share, 0.204, "20%"},
    {format_change, 0.059, "+5.9%"},
    {format_change, -0.54, "-54%"},
    {format_change, -0.5146, "-51%"},
    {format_change, -0.0001, "+0.0%"},
};

TEST_EACH(formats_values, formattings)
{
    struct formatted formatted = formattings[row].format(formattings[row].value);
    ck_assert_str_eq(formatted.text, formattings[row].text);
}
