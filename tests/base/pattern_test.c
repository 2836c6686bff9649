#include "base/pattern.h"
#include "tests/support/unit.h"

TEST(a_bad_pattern_names_the_character)
{
    struct error error = {0};
    ck_assert_ptr_null(pattern_compile("ab)c", &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    assert_contains(error.message, "'ab)c' at character 3");
}

TEST(groups_that_took_no_part_have_no_data)
{
    struct pattern *pattern = pattern_builtin("(a)(b)?(c*)(d)?");
    ck_assert_uint_eq(pattern_group_count(pattern), 4);
    ck_assert(pattern_find(pattern, span_of("abcd")));
    ck_assert(pattern_find(pattern, span_of("xa")));
    assert_span(pattern_group(pattern, 1), "a");
    ck_assert_ptr_null(pattern_group(pattern, 2).data);
    ck_assert_ptr_nonnull(pattern_group(pattern, 3).data);
    ck_assert_ptr_null(pattern_group(pattern, 4).data);
    ck_assert_ptr_null(pattern_group(pattern, 5).data);
    pattern_free(pattern);
}

static const struct {
    const char *source, *subject, *matches;
} searches[] = {
    {"\\d+", "1 22 \xff 333", "[1][22][333]"},
    {"\\d*", "a1", "[][1][]"},
    {"\\b", "ab cd", "[][][][]"},
    {"x", "", ""},
};

TEST_EACH(finds_each_match_once, searches)
{
    struct pattern *pattern = pattern_builtin(searches[row].source);
    struct buffer *seen = unit_buffer();
    for (size_t offset = 0; pattern_find_next(pattern, span_of(searches[row].subject), &offset);)
        buffer_printf(seen, "[%.*s]", SPAN_ARGS(pattern_group(pattern, 0)));
    ck_assert_str_eq(buffer_text(seen), searches[row].matches);
    ck_assert(pattern_check_cost(pattern, &(struct error){0}));
    pattern_free(pattern);
}

TEST(a_runaway_search_is_cut_short_and_remembered)
{
    struct pattern *pattern = pattern_builtin("^(a|aa)+$");
    struct span subject = span_of(unit_printf("%s!", unit_repeat("a", 100)));
    /* Were each of these to run to the limit, the test would run out of time. */
    for (int i = 0; i < 200000; i++) {
        if (pattern_find(pattern, subject))
            ck_abort_msg("it matched");
    }
    struct error error = {0};
    ck_assert(!pattern_check_cost(pattern, &error));
    assert_contains(error.message, "nested repetition");
    pattern_free(pattern);
}

TEST(a_long_line_is_no_runaway_search)
{
    struct pattern *pattern = pattern_builtin("^(?:\\w|\\s)*took ([0-9.]+) ms");
    ck_assert(pattern_find(pattern, span_of(unit_printf("%stook 5 ms", unit_repeat("a ", 5000)))));
    ck_assert(pattern_check_cost(pattern, &(struct error){0}));
    pattern_free(pattern);
}

static const struct {
    const char *source;
    bool has_more;
} groupings[] = {
    {"(a)", false},           {"(a(b)?(?:c(d))*)", false},     {"(?i)(?:x|y)(a)[(]\\(", false},
    {"(?|a(b)|c(d))", false}, {"(?<time>a(?<part>b))", false}, {"(a)(b)", true},
    {"(a)|(b)", true},        {"(?:(a[)])x(?<unit>b))", true}, {"((?i)a(?>b))(c)", true},
};

TEST_EACH(tells_groups_inside_the_first_from_those_beside_it, groupings)
{
    struct pattern *pattern = pattern_builtin(groupings[row].source);
    ck_assert_int_eq(pattern_has_groups_beside_first(pattern), groupings[row].has_more);
    pattern_free(pattern);
}
