#include "runner/launch/launch_log.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define TOOK "took ([0-9.]+) ms"
#define ANY "([0-9.]+) ms"

/* Each pattern's values in its own unit, parted by bars; or else the complaint. Frees the patterns.
 */
static const char *values_in(value_patterns patterns, const char *output, size_t piece)
{
    struct launch_log log = {.patterns = patterns};
    for (size_t at = 0, length = strlen(output); at < length; at += piece)
        launch_log_add(&log, (struct span){output + at, MIN(piece, length - at)}, 0);
    printed_list found[2] = {0};
    struct error error = {0};
    struct buffer *text = unit_buffer();
    if (!launch_log_take_values(&log, 0, found, &error))
        buffer_add_text(text, error.message);
    for (size_t p = 0; p < patterns.count; p++) {
        buffer_add_text(text, p > 0 && !error.kind ? "|" : "");
        for (size_t i = 0; i < found[p].count && !error.kind; i++)
            buffer_printf(text, "%s%g", i ? " " : "",
                          found[p].items[i].value / metric_unit_scale(patterns.items[p].unit));
        free(found[p].items);
        pattern_free(patterns.items[p].pattern);
    }
    launch_log_release(&log);
    return buffer_text(text);
}

static const char *times_in(const char *pattern, const char *output, size_t piece)
{
    struct value_pattern timing = {&latency_metric, pattern_builtin(pattern), "ms"};
    return values_in((value_patterns){&timing, 1, 1}, output, piece);
}

/* A row is the unit and the pattern of the metric "a", those of "b" or NULLs, and the output. */
static const char *metrics_in(const char *const *row)
{
    struct value_pattern items[2];
    value_patterns patterns = {items, row[2] ? 2 : 1, 2};
    for (size_t i = 0; i < patterns.count; i++)
        items[i] = (struct value_pattern){
            metric_declare(i ? "b" : "a", row[2 * i], LOWER_IS_BETTER, &(struct error){0}),
            pattern_builtin(row[2 * i + 1]), row[2 * i]};
    return values_in(patterns, row[4], 7);
}

#define JOULES "J", "([0-9.]+) J"
#define ALONE NULL, NULL

static const char *const readable_metrics[][6] = {
    {JOULES, "img/s", "([0-9.]+) img/s", "120 img/s 0.4 J\n118 img/s\n0.5 J", "0.4 0.5|120 118"},
    {"ms", "resize ([0-9.]+)", "ms", "infer ([0-9.]+)", "resize 2 ms, infer 5 ms", "2|5"},
    {"ms", ANY, "s", "([0-9.]+) s\\b", "2 s\n5 ms\n3 s", "5|2 3"},
    {JOULES, "mJ", "([0-9.]+) mJ", "0.4 J\n20 mJ", "0.4|20"},
    {JOULES, ALONE, "8 threads\n0.4 J in 2 s\n3 jobs later", "0.4"},
    {"ms/token", "([0-9.]+) ms/token", ALONE, "load 2 s\n12.5 ms/token, 80 tokens/s", "12.5"},
    {"", "rtf=(\\S+)", ALONE, "rtf=2.5e-2 at 22050 Hz", "0.025"},
    {"B", "heap (\\d+)", ALONE, "heap 512 bytes", "512"},
    {"%", "([0-9.]+)%", ALONE, "top1 71.5% of 50", "71.5"},
};

TEST_EACH(finds_each_metric_beside_the_others, readable_metrics)
{
    ck_assert_str_eq(metrics_in(readable_metrics[row]), readable_metrics[row][5]);
}

static const char *const unreadable_metrics[][6] = {
    {JOULES, ALONE, "0.4 J\n0.0 J", "metrics.a.pattern matched '0.0'"},
    {JOULES, ALONE, "0.4 J\n-0.4 J", "metrics.a.pattern matches only a part of '-0.4 J'"},
    {JOULES, ALONE, "4e-1 J", "metrics.a.pattern matches only a part of '4e-1 J'"},
    {JOULES, ALONE, "0.4 J\nnan J", "metrics.a.pattern does not match 'nan J'"},
    {JOULES, ALONE, "used 0.4 J\nused 900 mJ", "'900 mJ' is not in metrics.a.unit"},
    {JOULES, ALONE, "0,4 J", "metrics.a.pattern"},
    {"J", "used (\\S+)", ALONE, "used inf", "metrics.a.pattern matched 'inf'"},
    {"J", "used (\\S+)", ALONE, "used 1e999", "metrics.a.pattern"},
    {"it/s", "([0-9.]+)it/s", ALONE, "at 1.2it/s\nat 1.5s/it",
     "'1.5s/it' is not in metrics.a.unit"},
    {"img/s", "at ([0-9.]+)", ALONE, "at 1.2k img/s", "'1.2k img/s' is not in metrics.a.unit"},
    {"MiB", "heap ([0-9.]+)", ALONE, "heap 900 MiB\nheap 1.1 GiB", "'1.1 GiB' is not in"},
    {JOULES, "ms", TOOK, "0.4 J took 2 ms\n0.4 J took 1.5 s", "not in metrics.b.unit"},
};

TEST_EACH(refuses_a_metric_by_its_name_and_line, unreadable_metrics)
{
    const char *complaint = metrics_in(unreadable_metrics[row]),
               *output = unreadable_metrics[row][4], *last = strrchr(output, '\n');
    assert_contains(complaint, unreadable_metrics[row][5]);
    assert_contains(complaint, unit_printf("The line is:\n%s", last ? last + 1 : output));
}

static const char *const readable[][3] = {
    {"took (\\S+) ms", "took 1.5 ms\r\nnoise\ntook 2 ms, took 3e-3 ms\rtook +4 ms",
     "1.5 2 0.003 4"},
    {TOOK, "took 1\n ms\n", ""},
    {TOOK, "shape 1,224,224 took 1.5 ms, 2 threads", "1.5"},
    {TOOK, "took 1 ms\ntook \x1b[31m500\x1b[0m ms", "1 500"},
    {TOOK, "loading took 2 s\nstep 1 took 5 ms\nstep 2 took 6 ms\nit took 3 tries", "5 6"},
    {ANY, "loaded in 2 s\nrun-1 12 ms\nrun-2 .5 ms\nloss nan\ntotal 1.5 s", "12 0.5"},
    {ANY, "12:00:01 234 ms\nresnet-7 ms", "234 7"},
    {"^\\d+,([0-9.]+),", "7,1.5,2\n8,2.5,2", "1.5 2.5"},
    {"run \\d+ ([0-9.]+) ms", "run 5 234 ms", "234"},
    {"run [1-9]: ([0-9.]+)", "run 0: 90\nrun 1: 9", "9"},
    {"(\\d+)", "100 101 102\n7", "100 101 102 7"},
    {ANY, "step +12 ms\n640x480 -> 7 ms at 0x7f10", "12 7"},
    {"step>([0-9.]+)", "step>12\nstep>13", "12 13"},
    {"avg (\\d+)", "avg 12 min 10 max 15", "12"},
    {"([0-9]+(\\.[0-9]+)?) millis", "1.5 milliseconds", "1.5"},
};

TEST_EACH(finds_times_however_the_output_is_split, readable)
{
    ck_assert_str_eq(times_in(readable[row][0], readable[row][1], 1), readable[row][2]);
}

static const char *const doubtful[][3] = {
    {TOOK, "took 1,5 ms", "comma in '1,5'"},
    {ANY, "took 1,5 ms", "comma in '1,5'"},
    {"took (\\S+) ms", "took 1,5 ms", "comma in '1,5'"},
    {"took ([0-9.]+)", "took 1,234.5 ms", "comma in '1,234.5'"},
    {ANY, "took 1.2e3 ms", "only a part of '1.2e3 ms'"},
    {ANY, "took 1.2E+03 ms", "only a part of '1.2E+03 ms'"},
    {"took ([0-9.]+)", "took 1.2e3", "only a part of '1.2e3'"},
    {TOOK, "took 1.2e3 ms", "does not match '1.2e3 ms'"},
    {ANY, "took -3 ms", "only a part of '-3 ms'"},
    {ANY, "took \u22123 ms", "only a part of"},
    {TOOK, "took -3 ms", "does not match '-3 ms'"},
    {"took (\\S+) ms", "took -3 ms", "'-3', which is not a time"},
    {TOOK, "took nan ms", "does not match 'nan ms'"},
    {ANY, "took -Infms", "does not match '-Infms'"},
    {"took ([0-9.]+)", "took inf", "does not match 'inf'"},
    {ANY, "took 1 234 ms", "only a part of '1 234 ms'"},
    {TOOK, "took 1 234.5 ms", "does not match '1 234.5 ms'"},
    {ANY, "took 1'234 ms", "only the '1' of '1'234'"},
    {ANY, "took 1_234 ms", "only the '1' of '1_234'"},
    {ANY, "took 1\u202f234 ms", "only the '1' of"},
    {ANY, "took 1.234.567 ms", "only the '1.234' of '1.234.567'"},
    {ANY, "took 1:02.5 ms", "only a part of"},
    {"(\\d+) ms", "took 12.5 ms", "only a part of '12.5 ms'"},
    {"took (\\d+) ms", "took 12.5 ms", "does not match '12.5 ms'"},
    {".*([0-9.]+) ms", "took 123 ms", "only a part of '123 ms'"},
    {TOOK, "took   12 ms", "does not match '12 ms'"},
    {TOOK, "took +900 ms", "does not match '900 ms'"},
    {TOOK, "took >999 ms", "does not match '999 ms'"},
    {TOOK, "took < 1 ms", "does not match '1 ms'"},
    {TOOK, "took ~12 ms", "does not match '12 ms'"},
    {TOOK, "took 0x1.8p+3 ms", "only the '0' of '0x1.8'"},
    {ANY, "took 0x10 ms", "only the '0' of '0x10'"},
    {TOOK, "took 1200ms", "does not match '1200ms'"},
    {TOOK, "took 1.2 s", "'1.2 s' is not in timing.unit"},
    {ANY, "took 900 \u00b5s", "is not in timing.unit"},
    {"took ([0-9.]+)", "took 1.2s", "'1.2s' is not in timing.unit"},
    {ANY, "took 1 s 200 ms", "'1 s 200 ms' is not in timing.unit"},
    {TOOK, "took 1m30.5s", "'1m30.5s' is not in timing.unit"},
    {TOOK, "took 2 ms, took 1.2 s", "'1.2 s'"},
    {TOOK, "cat took 2 ms\ndog took 1.2 s", "'1.2 s'"},
};

TEST_EACH(a_time_is_neither_cut_nor_passed_over, doubtful)
{
    const char *pattern = doubtful[row][0], *odd = doubtful[row][1];
    assert_contains(times_in(pattern, unit_printf("%s\ntook 2 ms\n", odd), KIB), doubtful[row][2]);
    assert_contains(times_in(pattern, unit_printf("took 2 ms\n%s", odd), KIB), doubtful[row][2]);
}

TEST(an_odd_cell_of_a_table_is_not_passed_over)
{
    assert_contains(times_in("^\\d+,([0-9.]+),", "7,1.2e3,2\n8,2.5,2", KIB), "1.2e3");
}

TEST(a_long_line_is_read_to_its_end_or_refused)
{
    const char *gap = unit_repeat(" ", MIB);
    ck_assert_str_eq(times_in(ANY, unit_printf("1 ms%s2 ms", gap), KIB), "1 2");
    assert_contains(times_in(ANY, unit_printf("1 ms%s2 ms", unit_repeat(gap, 16)), MIB),
                    "16 MiB in one line");
}

TEST(too_many_times_are_refused)
{
    ck_assert_uint_eq(strlen(times_in(ANY, unit_repeat("3 ms ", 100000), KIB)), 2 * 100000 - 1);
    assert_contains(times_in(ANY, unit_repeat("3 ms\n", 100001), KIB), "more than 100000 times");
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
