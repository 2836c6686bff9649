#include "runner/launch_log.h"
#include "tests/support/unit.h"

static const struct {
    const char *output, *durations_ns, *unreadable;
} outputs[] = {
    {"took 1.5 ms\r\nnoise\ntook 2 ms, took 3e-3 ms\rtook 4 ms", "1500000 2000000 3000 4000000",
     ""},
    {"took 1,5 ms\ntook -1 ms\ntook 2 ms\n", "2000000", "'1,5'"},
    {"took 1\n ms\n", "", ""},
};

TEST_EACH(finds_times_however_the_output_is_split, outputs)
{
    struct launch_log log = {.timing = pattern_builtin("took (\\S+) ms"), .unit_ns = 1e6};
    for (const char *at = outputs[row].output; *at; at++)
        launch_log_add(&log, (struct span){at, 1}, 0);
    launch_log_end_line(&log, 0);
    struct buffer *durations = unit_buffer();
    for (size_t i = 0; i < log.matches.count; i++)
        buffer_printf(durations, "%s%lld", i ? " " : "",
                      (long long)log.matches.items[i].duration_ns);
    ck_assert_str_eq(buffer_text(durations), outputs[row].durations_ns);
    ck_assert_str_eq(log.unreadable, outputs[row].unreadable);
    pattern_free(log.timing);
    launch_log_release(&log);
}

static const char *const commas[][3] = {
    {"took ([0-9.]+) ms", "took 1,5 ms", "'1,5'"},
    {"([0-9.]+) ms", "took 1,5 ms", "'1,5'"},
    {"took ([0-9.]+)", "took 1,234.5 ms", "'1,234.5'"},
    {"took ([0-9.]+) ms", "shape 1,224,224 took 1.5 ms, 2 threads", ""},
    {"^\\d+,([0-9.]+),", "7,1.5,2", ""},
};

TEST_EACH(a_comma_in_a_time_is_neither_passed_over_nor_misread, commas)
{
    struct launch_log log = {.timing = pattern_builtin(commas[row][0]), .unit_ns = 1e6};
    launch_log_add(&log, span_of(unit_printf("%s\n", commas[row][1])), 0);
    ck_assert_str_eq(log.unreadable, commas[row][2]);
    pattern_free(log.timing);
    launch_log_release(&log);
}

TEST(keeps_the_first_hundred_thousand_times_and_the_start_of_a_long_line)
{
    struct launch_log log = {.timing = pattern_builtin("(\\d)"), .unit_ns = 1};
    launch_log_add(&log, span_of(unit_printf("1%s2\n", unit_repeat(" ", 64 * KIB))), 0);
    ck_assert_uint_eq(log.matches.count, 1);
    launch_log_add(&log, span_of(unit_repeat("3\n", 100000)), 0);
    ck_assert_uint_eq(log.matches.count, 100000);
    pattern_free(log.timing);
    launch_log_release(&log);
}

TEST(keeps_both_ends_of_a_flood)
{
    struct launch_log log = {0};
    struct span filler = span_of(unit_repeat("filler\n", 10000));
    launch_log_add(&log, span_of("first\n"), 0);
    for (int i = 0; i < 50; i++)
        launch_log_add(&log, filler, 0);
    launch_log_add(&log, span_of("last\n"), 0);
    struct buffer *text = unit_buffer();
    launch_log_text(&log, text);
    struct span kept = {text->data, text->length};
    ck_assert(span_starts_with(kept, "first\n") && span_ends_with(kept, "last\n"));
    ck_assert(span_contains(kept, "left out the middle"));
    ck_assert_uint_lt(kept.length, 400 * KIB);
    launch_log_release(&log);
}

TEST(last_words_skip_chatter_and_repeats)
{
    struct launch_log log = {0};
    launch_log_add(&log, span_of("1\n2\n3\n4\n5\nINFO: hello\n\nERROR: bad\nERROR: bad\n"), 0);
    struct buffer *words = unit_buffer();
    launch_log_last_words(&log, words);
    ck_assert_str_eq(words->data, "\n2\n3\n4\n5\nERROR: bad");
    launch_log_release(&log);
}
