#include "base/dates.h"
#include "tests/support/unit.h"

static const char *const moments[][2] = {
    {"2025-03-09", "2025-03-09T00:00:00Z"},
    {" 2025/3/9 ", "2025-03-09T00:00:00Z"},
    {"2025.03.09 14:05", "2025-03-09T14:05:00Z"},
    {"2025-03-09T14:05:59.123Z", "2025-03-09T14:05:59Z"},
    {"2025-03-09T00:30:00+01:00", "2025-03-08T23:30:00Z"},
    {"2025-03-09 23:30:00 -0530", "2025-03-10T05:00:00Z"},
    {"2024-02-29", "2024-02-29T00:00:00Z"},
    {"2025-03-09T14:05:59.123456789+01", "2025-03-09T13:05:59Z"},
    {"2025-03-09 4:05 UTC", "2025-03-09T04:05:00Z"},
    {"1 Mar 2025", "2025-03-01T00:00:00Z"},
    {"01-MAR-2025 14:05", "2025-03-01T14:05:00Z"},
    {"March 1, 2025 2:05 PM", "2025-03-01T14:05:00Z"},
    {"1741529159", "2025-03-09T14:05:59Z"},
};

TEST_EACH(reads_dates_as_people_write_them, moments)
{
    int64_t time_s = 0;
    ck_assert(date_parse(span_of(moments[row][0]), &time_s, &(struct error){0}));
    struct formatted moment = format_moment(time_s);
    ck_assert_str_eq(moment.text, moments[row][1]);
}

static const char *const mistakes[] = {
    "",
    "today",
    "09/03/2025",
    "2025-02-29",
    "2025-00-10",
    "2025-13-01",
    "2025-03-00",
    "2025-03/09",
    "2025-03-09 24:00",
    "2025-03-09T14:05 CET",
    "20250309",
    "1969-12-31",
    "1-Mar-25",
    "30 Feb 2025",
    "2025-03-0914:05",
    "2025-03-09 14:05.5",
};

TEST_EACH(refuses_what_is_ambiguous_or_does_not_exist, mistakes)
{
    int64_t time_s = 0;
    struct error error = {0};
    ck_assert(!date_parse(span_of(mistakes[row]), &time_s, &error));
    assert_contains(error.message, "as a date; write 2025-03-09");
}
