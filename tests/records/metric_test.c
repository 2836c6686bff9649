#include "records/gate.h"
#include "tests/support/unit.h"

#include <stdlib.h>

static const struct {
    const char *unit, *key;
    double scale, value;
    const char *shown;
} units[] = {
    {"ms", "m_ns", 1e6, 1.25e6, "1.25 ms"},
    {"MiB", "m_bytes", 0x1p20, 0x1p21, "2.00 MiB"},
    {"img/s", "m_img_per_s", 1, 118.4, "118 img/s"},
    {"J", "m_j", 1, 0.4, "0.400 J"},
    {"\u00b5J", "m_uj", 1, 99.96, "100 \u00b5J"},
    {"%", "m_percent", 1, 7, "7.00%"},
    {"", "m", 1, 0.00001234, "1.23e-05"},
    {"m", "m_m", 1, 12345, "12345 m"},
};

TEST_EACH(a_unit_gives_the_key_and_the_format, units)
{
    const struct metric *metric =
        metric_declare("m", units[row].unit, LOWER_IS_BETTER, &(struct error){0});
    ck_assert_str_eq(metric->key, units[row].key);
    ck_assert_double_eq(metric_unit_scale(units[row].unit), units[row].scale);
    ck_assert_str_eq(metric_format(metric, units[row].value).text, units[row].shown);
}

TEST(a_metric_exists_once)
{
    struct error error = {0};
    const struct metric *metric = metric_declare("m", "ms", LOWER_IS_BETTER, &error);
    ck_assert_ptr_eq(metric, metric_declare("m", "s", LOWER_IS_BETTER, &error));
    ck_assert_ptr_ne(metric, metric_declare("m", "ms", HIGHER_IS_BETTER, &error));
    ck_assert_ptr_eq(metric_with_key("init_ns"), &init_metric);
}

static const char *const refused[][3] = {
    {"latency", "J", "its own use"}, {"p90_latency", "ms", "its own use"},
    {"run", "", "its own use"},      {"two words", "", "cannot name"},
    {"", "", "cannot name"},         {"m", "a\nb", "not plain text"},
};

TEST_EACH(refuses_a_name_or_unit_that_would_mislead, refused)
{
    struct error error = {0};
    ck_assert_ptr_null(metric_declare(refused[row][0], refused[row][1], LOWER_IS_BETTER, &error));
    assert_contains(error.message, refused[row][2]);
}

TEST(each_row_is_complete_and_has_its_unit_in_its_key)
{
    for (const struct metric *const *row = builtin_metrics; *row; row++) {
        ck_assert((*row)->title && (*row)->short_title);
        ck_assert((*row)->gating == NEVER_GATED || ((*row)->help && (*row)->needs));
        assert_contains((*row)->key, metric_key_for(*row, "").text);
        ck_assert_ptr_eq(metric_with_key((*row)->key), *row);
    }
}

TEST(a_gate_chooses_among_rows_of_one_name)
{
    metric_list chosen =
        gateable_metrics(unit_json("{'tail_latency': {'percentile': 'p99'}}"), NULL);
    size_t tails = 0;
    for (size_t i = 0; i < chosen.count; i++) {
        tails += chosen.items[i]->quantile_of != NULL;
        ck_assert(!chosen.items[i]->quantile_of || chosen.items[i] == &p99_latency_metric);
    }
    ck_assert_uint_eq(tails, 1);
    free(chosen.items);
}
