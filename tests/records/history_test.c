#include "base/file.h"
#include "records/history/exchange.h"
#include "tests/support/unit.h"

#define DB "history.db"
#define RELEASED FIXTURES "/released/1/history"
#define HEADER "time,case,metric,value,unit,better\n"
#define RATE HEADER "2025-03-01,net/a,decode,0.25,tok/s,higher\n"

static const struct history_selection everything = {.since_s = INT64_MIN};
static struct error error;

static struct history_tally import(const char *text)
{
    struct history_tally tally = {0};
    error = (struct error){0};
    struct history *history = history_open(DB, HISTORY_CREATE, 0, &error);
    ck_assert_msg(history, "%s", error.message);
    history_import_csv(history, "in.csv", span_of(text), &tally, &error);
    history_commit(history, &error);
    history_close(history);
    return tally;
}

static const char *export(const char *path)
{
    struct buffer *out = unit_buffer();
    struct error failure = {0};
    struct history *history = history_open(path, HISTORY_READ, 0, &failure);
    ck_assert_msg(history && history_export_csv(history, &everything, out, &failure), "%s",
                  failure.message);
    history_close(history);
    return buffer_text(out);
}

static struct buffer *bytes_of(const char *path)
{
    struct buffer *bytes = unit_buffer();
    ck_assert(file_read(path, MIB, bytes, &(struct error){0}));
    return bytes;
}

static void copy_released(void)
{
    const struct buffer *bytes = bytes_of(RELEASED ".db");
    ck_assert(file_write(DB, (struct span){bytes->data, bytes->length}, &error));
}

static bool is_as_released(void)
{
    const struct buffer *now = bytes_of(DB), *then = bytes_of(RELEASED ".db");
    return now->length == then->length && memcmp(now->data, then->data, now->length) == 0;
}

static int schema_version(void)
{
    enum { LOWEST_BYTE_OF_USER_VERSION = 63 };
    return bytes_of(DB)->data[LOWEST_BYTE_OF_USER_VERSION];
}

static const struct metric *only_metric(struct history_selection selection)
{
    struct series_set set = {0};
    struct history *history = history_open(DB, HISTORY_READ, 0, &error);
    ck_assert(history_load(history, &selection, &set, &error));
    ck_assert_uint_eq(set.series.count, 1);
    const struct metric *metric = set.series.items[0].metric;
    history_close(history);
    series_set_release(&set);
    return metric;
}

TEST(version_1_is_read_whole_and_left_as_it_is)
{
    copy_released();
    ck_assert_str_eq(export(DB), unit_read(RELEASED ".csv"));
    ck_assert(is_as_released());
}

TEST(a_saved_version_2_is_read_whole)
{
    ck_assert_str_eq(export(FIXTURES "/history/2.db"), unit_read(FIXTURES "/history/2.csv"));
}

TEST(the_first_write_migrates_it_and_loses_nothing)
{
    copy_released();
    ck_assert_int_eq(schema_version(), 1);
    ck_assert_uint_eq(import(unit_read(RELEASED ".csv")).added, 0);
    ck_assert_int_eq(schema_version(), HISTORY_SCHEMA_VERSION);
    ck_assert_str_eq(export(DB), unit_read(RELEASED ".csv"));
    import(RATE);
    ck_assert(only_metric((struct history_selection){.metric = "decode"})->is_declared);
}

TEST(a_write_that_fails_takes_the_migration_back)
{
    copy_released();
    import(RATE "2025-03-02,net/a,decode,1,tok/s,up\n");
    assert_contains(error.message, "in.csv:3: 'better' is 'up'");
    ck_assert(is_as_released());
}

TEST(adding_again_changes_nothing_and_a_contradiction_is_refused)
{
    ck_assert_uint_eq(import(RATE).added, 1);
    const char *before = export(DB);
    struct history_tally again = import(RATE);
    ck_assert(again.added == 0 && again.already_held == 1 && !error.kind);
    import(HEADER "2025-03-01,net/a,decode,0.26,tok/s,higher\n");
    assert_contains(error.message, "already has another decode_tok_per_s");
    ck_assert_str_eq(export(DB), before);
}

static const struct {
    const char *given, *name, *unit, *exported;
} declarations[] = {
    {"decode,0.25,tok/s,Higher", "decode", "tok/s", ",decode_tok_per_s,0.25,,,,tok/s,higher\n"},
    {"stage,1.5,ms,lower", "stage", "ms", ",stage_ns,1500000,,,,ns,lower\n"},
    {"cache,2,KiB,lower", "cache", "KiB", ",cache_bytes,2048,,,,bytes,lower\n"},
    {"rtf,0.031,,lower", "rtf", "", ",rtf,0.031,,,,,lower\n"},
    {"x,1,=A1,lower", "x", "=A1", ",x_a1,1,,,,'=A1,lower\n"},
};

TEST_EACH(a_declared_metric_comes_back_whole, declarations)
{
    import(unit_printf(HEADER "2025-03-01,net/a,%s\n2025-03-01,net/a,init_ns,5\n",
                       declarations[row].given));
    const char *exported = export(DB);
    assert_contains(exported, declarations[row].exported);
    assert_contains(exported, ",init_ns,5,,,,,\n");
    ck_assert_int_eq(remove(DB), 0);
    import(exported);
    ck_assert_str_eq(export(DB), exported);
    ck_assert(only_metric((struct history_selection){.only_leading = true}) ==
              metric_declare(declarations[row].name, declarations[row].unit,
                             row == 0 ? HIGHER_IS_BETTER : LOWER_IS_BETTER, &error));
}

TEST(a_corrected_direction_holds_for_the_whole_series)
{
    import(HEADER "2025-02-28,net/a,decode,0.3,tok/s,lower\n");
    import(RATE);
    import(HEADER "2025-03-02,net/a,decode_tok_per_s,0.2\n");
    ck_assert_int_eq(only_metric(everything)->better, HIGHER_IS_BETTER);
}
