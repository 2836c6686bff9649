#include "runner/shards/split.h"
#include "tests/support/unit.h"

#define FIVE "benchmarks: [{name: a, command: x, threads: [1, 2, 3, 4, 5]}]"
/* No test may reach a real adb server, or a real phone. */
#define PHONES "type: adb, adb: no-such-adb"

/* {ids, whole, split}, or the error's message as a string. */
static json_t *share_of(const char *text, const char *path, struct shard shard,
                        const struct result *past)
{
    struct config config;
    struct plan plan;
    struct error error = {0};
    ck_assert_msg(config_parse(&config, span_of(text), path, NULL, NULL, &error) &&
                      plan_build(&plan, &config, &error),
                  "%s", error.message);
    plan.shard = shard;
    json_t *share = plan_spread(&plan, &error) ? json_object() : json_string(error.message);
    if (!error.kind) {
        split_plan(&plan, past, NULL);
        json_set_whole(share, "whole", (double)plan.whole_count);
        json_object_set_new(share, "split", record_to_json(&shard_split_record, plan.split));
    }
    for (size_t i = 0; !error.kind && i < plan.cases.count; i++)
        json_array_append_new(json_member_array(share, "ids"), json_string(plan.cases.items[i].id));
    plan_release(&plan);
    config_release(&config);
    return unit_keep_json(share);
}

TEST(every_case_is_in_one_shard_however_many_there_are)
{
    for (size_t count = 1; count <= 7; count++) {
        int owners[5] = {0};
        for (size_t index = 1; index <= count; index++) {
            const json_t *share = share_of(FIVE, "/c.yaml", (struct shard){index, count}, NULL),
                         *positions = json_at(share, "split.positions");
            assert_json(share, "{'whole': 5}");
            ck_assert_uint_le(json_array_size(positions), (5 + count - 1) / count);
            for (size_t i = 0; i < json_array_size(positions); i++)
                owners[json_integer_value(json_array_get(positions, i))]++;
        }
        for (size_t i = 0; i < COUNT_OF(owners); i++)
            ck_assert_int_eq(owners[i], 1);
    }
}

TEST(past_durations_balance_and_an_unknown_case_counts_as_usual)
{
    const double seconds[] = {1, 9, 1, 1, 99};
    struct result past = {0};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        struct case_result *earlier = vector_push(&past.cases);
        set_format(&earlier->entry.id, "a/host/threads=%zu", i + 1);
        earlier->duration_ns = seconds[i] * 1e9;
        earlier->verdict = i == 4 ? VERDICT_ERROR : VERDICT_PASS;
    }
    assert_json(share_of(FIVE, "/c.yaml", (struct shard){1, 2}, &past),
                "{'ids': ['a/host/threads=2']}");
    result_release(&past);
}

static const char *digest_of(const char *benchmark, const char *path)
{
    const char *text = unit_printf("benchmarks: [{name: a, %s}]", benchmark);
    return json_string_value(
        json_at(share_of(text, path, (struct shard){1, 2}, NULL), "split.plan"));
}

TEST(a_plan_is_the_same_in_any_folder_but_not_with_other_settings)
{
    const char *plain = digest_of("model: m", "/one/c.yaml");
    ck_assert_str_eq(plain, digest_of("model: m", "/two/c.yaml"));
    ck_assert_str_ne(plain, digest_of("model: n", "/one/c.yaml"));
    ck_assert_str_ne(plain, digest_of("model: m, seed: 1", "/one/c.yaml"));
    ck_assert_str_ne(plain, digest_of("model: m, gates: {latency: off}", "/one/c.yaml"));
}

TEST(a_farm_is_known_from_its_config_and_its_phones_work_at_once)
{
    const char *farm = "targets: {one: {" PHONES ", shard: 1, serial: A}, host: {},"
                       " many: {" PHONES ", shard: 2, serial: [B, C, D]}}\n"
                       "benchmarks: [{name: a, command: x, threads: [1, 2]}]";
    assert_json(share_of(farm, "/c.yaml", (struct shard){1, 2}, NULL),
                "{'ids': ['a/one/threads=1', 'a/one/threads=2', 'a/host/threads=1'], 'whole': 10,"
                " 'split': {'shares': [{'cases': 3}, {'cases': 7, 'phones': ['B', 'C', 'D']}]}}");
    const json_t *second = share_of(farm, "/c.yaml", (struct shard){2, 2}, NULL);
    ck_assert_str_eq(json_text_at(json_object_get(second, "ids"), 1), "a/many-B/threads=1");
}

static const char *const mistakes[][2] = {
    {"p: {" PHONES ", serial: A}", "give it the keys serial and shard"},
    {"p: {" PHONES ", shard: 1}", "list its phones under serial"},
    {"p: {" PHONES ", shard: 1, serial: A, match: P}", "and remove any match"},
    {"p: {" PHONES ", shard: 1, serial: [A, A]}", "'A' is listed twice"},
    {"p: {" PHONES ", shard: 1, serial: A}, q: {" PHONES ", shard: 2, serial: A}",
     "on shard 1 and on shard 2"},
    {"p: {shard: 3}", "c.yaml:1:22: the target 'p' is on shard 3, and this run has only 2"},
};

TEST_EACH(refuses_a_farm_that_could_shrink_or_overlap, mistakes)
{
    const char *text = unit_printf("targets: {%s}\n" FIVE, mistakes[row][0]);
    assert_contains(json_string_value(share_of(text, "/c.yaml", (struct shard){1, 2}, NULL)),
                    mistakes[row][1]);
}
