#include "tests/support/unit.h"

static struct span unterminated(const char *text)
{
    return unit_exact_copy(text, strlen(text));
}

/* With no `rest`, taking fails and the cursor must stay. */
static const struct {
    const char *text, *rest;
    int64_t value;
} integers[] = {
    {"42", "", 42},
    {" \t-7x", "x", -7},
    {"007.5", ".5", 7},
    {"9223372036854775807", "", INT64_MAX},
    {.text = "9223372036854775808"},
    {.text = " -"},
    {.text = ""},
};

TEST_EACH(takes_integers, integers)
{
    struct span span = unterminated(integers[row].text);
    int64_t value = 0;
    ck_assert(span_take_integer(&span, &value) == (integers[row].rest != NULL));
    ck_assert_int_eq(value, integers[row].value);
    assert_span(span, integers[row].rest ? integers[row].rest : integers[row].text);
}

static const struct {
    const char *text, *rest;
    double value;
} reals[] = {
    {"1.5ms", "ms", 1.5},
    {" -2e3", "", -2000},
    {".25", "", 0.25},
    {"3em", "em", 3},
    {"0x10", "x10", 0},
    {.text = "inf"},
    {.text = "nan"},
    {.text = " 1e999"},
    {.text = "."},
    {.text = "1000000000000000000000000000000000000000000000000000000000000000000000e-69"},
};

TEST_EACH(takes_only_finite_decimal_numbers, reals)
{
    struct span span = unterminated(reals[row].text);
    double value = 0;
    ck_assert(span_take_real(&span, &value) == (reals[row].rest != NULL));
    ck_assert_double_eq(value, reals[row].value);
    assert_span(span, reals[row].rest ? reals[row].rest : reals[row].text);
}

TEST(takes_lines_with_any_ending)
{
    struct span span = unterminated("unix\nwindows\r\n\nlast"), line;
    struct buffer *seen = unit_buffer();
    while (span_take_line(&span, &line))
        buffer_printf(seen, "[%.*s]", SPAN_ARGS(line));
    ck_assert_str_eq(seen->data, "[unix][windows][][last]");
}

TEST(takes_words_and_leaves_trailing_spaces)
{
    struct span span = unterminated("  one\ttwo \n"), word;
    struct buffer *seen = unit_buffer();
    while (span_take_word(&span, &word))
        buffer_printf(seen, "[%.*s]", SPAN_ARGS(word));
    ck_assert_str_eq(seen->data, "[one][two]");
    assert_span(span, " \n");
}

TEST(searches_past_a_nul_but_not_past_the_length)
{
    struct span span = {"a\0key=1key=2", 9};
    ck_assert(span_take_through(&span, "key="));
    ck_assert(!span_take_through(&span, "key="));
    assert_span(span, "1ke");
    ck_assert(!span_take(&span, "1key"));
    ck_assert(span_ends_with(span, "ke"));
}

TEST(a_span_of_nothing_is_valid)
{
    struct span nothing = {0}, part;
    ck_assert(span_is(span_trim(nothing), ""));
    ck_assert(!span_contains(nothing, "a"));
    ck_assert(!span_ends_with(nothing, "a"));
    ck_assert(!span_take_line(&nothing, &part));
    ck_assert(!span_take_word(&nothing, &part));
}

TEST(spans_are_compared_and_copied_by_their_lengths)
{
    const struct span start = {"abc", 2};
    ck_assert(span_equals(start, span_of("ab")) && !span_equals(start, span_of("abc")));
    ck_assert(span_equals((struct span){0}, span_of("")));
    ck_assert_str_eq(unit_keep(span_copy(start)), "ab");
    ck_assert_str_eq(unit_keep(span_copy((struct span){0})), "");
}
