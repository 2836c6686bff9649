#include "base/number.h"
#include "tests/support/unit.h"

static const struct {
    const char *text;
    double value;
    const char *rest;
} taken[] = {
    {"12", 12, ""},
    {" -1.5e3 ms", -1500, " ms"},
    {"1, 2", 1, ", 2"},
    {"took", 0, NULL},
    {"2.5.", 2.5, "."},
    {"3\u00a0ms", 3, "\u00a0ms"},
    {"4x faster", 4, "x faster"},
    {"nan", 0, NULL},
    {"", 0, NULL},
};

TEST_EACH(takes_a_whole_number_or_nothing, taken)
{
    struct error error = {0};
    struct span text = span_of(taken[row].text);
    double value = 0;
    ck_assert_int_eq(number_take(&text, &value, &error), taken[row].rest != NULL);
    ck_assert_str_eq(error.message, "");
    ck_assert_double_eq(value, taken[row].value);
    ck_assert_str_eq(text.data, taken[row].rest ? taken[row].rest : taken[row].text);
}

static const struct {
    const char *text, *message;
} refused[] = {
    {"1,5 ms", "the comma in '1,5' could mark decimals or thousands"},
    {"1,234.5", "the comma in '1,234.5'"},
    {"1.234,5", "the comma in '1.234,5'"},
    {"1.234.567 us", "only the '1.234' of '1.234.567' is a number"},
    {"1'000", "only the '1' of '1'000'"},
    {"1_000", "only the '1' of '1_000'"},
    {"12\u202f000", "only the '12' of"},
    {"0x1f ms", "only the '0' of '0x1f'"},
};

TEST_EACH(names_what_it_could_read_only_in_part, refused)
{
    struct error of_take = {0}, of_parse = {0}, of_check = {0};
    struct span text = span_of(refused[row].text);
    double value;
    ck_assert(!number_parse(text, &value, &of_parse));
    ck_assert(!number_check_all(text, &of_check));
    ck_assert(!number_take(&text, &value, &of_take));
    ck_assert_msg(strstr(of_take.message, refused[row].message), "%s", of_take.message);
    ck_assert_str_eq(of_parse.message, of_take.message);
    ck_assert_str_eq(of_check.message, of_take.message);
}

TEST(parsing_allows_nothing_after_the_number)
{
    struct error error = {0};
    double value;
    ck_assert(number_parse(span_of(" 2.5 "), &value, &error));
    ck_assert_double_eq(value, 2.5);
    ck_assert(!number_parse(span_of("1 234"), &value, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "only the '1' of '1 234'"));
}

TEST(checking_reaches_every_number_of_a_line)
{
    struct error error = {0};
    ck_assert(number_check_all(span_of("count=50, first=1.5e3, avg=2."), &error));
    ck_assert(!number_check_all(span_of("count=50, first=1.5e3, avg=2,5"), &error));
    ck_assert_ptr_nonnull(strstr(error.message, "'2,5'"));
}
