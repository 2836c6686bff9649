#include "records/result_file.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define HEAD "{\n  \"format_version\": 1,\n  \"verdict\": \"pass\""
#define CASES ",\n  \"cases\": [\n    {\"id\": \"a\", \"verdict\": \"pass\"\n    },\n    "

static struct result result_of(size_t count)
{
    struct result result = result_new();
    set_text(&result.run.run_id, "tonight");
    for (size_t i = 0; i < count; i++) {
        struct case_result *judged = vector_push(&result.cases);
        set_format(&judged->entry.id, "\"caf\u00e9\"\n%zu", i);
        judged->side.views = json_pack("{s:i}", "graph", (int)i);
        judged->against = xcalloc(1, sizeof *judged->against);
        judged->against->views = i % 2 ? json_pack("{s:i}", "timeline", (int)i) : NULL;
    }
    return result;
}

static const char *printed(void (*print)(FILE *, const struct result *),
                           const struct result *result)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    print(out, result);
    ck_assert_int_eq(fclose(out), 0);
    return unit_keep(text);
}

static const size_t counts[] = {0, 1, 2, 700};

TEST_EACH(a_streamed_result_is_laid_out_as_a_whole_one, counts)
{
    struct result result = result_of(counts[row]);
    struct buffer *whole = unit_buffer();
    json_add_document(whole, unit_keep_json(document_to_json(&result_document, &result)));
    ck_assert(strcmp(printed(result_print, &result), whole->data) == 0);
    result_release(&result);
}

TEST(a_result_and_its_views_are_read_as_they_were_written)
{
    struct result written = result_of(700), read = {0};
    unit_write("result.json", printed(result_print, &written));
    unit_write("views.json", printed(result_print_views, &written));
    struct error error = {0};
    ck_assert_msg(result_read(".", &read, &error) && result_read_views(".", &read, &error), "%s",
                  error.message);
    ck_assert(strcmp(printed(result_print, &read), printed(result_print, &written)) == 0);
    assert_json(read.cases.items[699].side.views, "{'graph': 699}");
    assert_json(read.cases.items[699].against->views, "{'timeline': 699}");
    ck_assert_ptr_null(read.cases.items[698].against->views);

    set_text(&read.run.run_id, "last night");
    ck_assert(!result_read_views(".", &read, &error));
    assert_contains(error.message, "of another run");
    result_release(&written);
    result_release(&read);
}

static const bool is_replaced[] = {false, true};

TEST_EACH(a_shard_is_merged_as_it_was_read_whatever_becomes_of_its_file, is_replaced)
{
    struct result written = result_of(3), shard = {0};
    unit_write("shard/result.json", printed(result_print, &written));
    ck_assert(result_read_shard("shard", &shard, &(struct error){0}));
    ck_assert_ptr_nonnull(shard.cases.items[2].saved.folder);
    for (size_t i = 0; i < 3; i++)
        written.cases.items[i].entry.shard = shard.cases.items[i].entry.shard = 7;
    if (is_replaced[row])
        unit_write("shard/result.json", unit_repeat("{}", 10000));
    const json_t *merged = unit_keep_json(json_loads(printed(result_print, &shard), 0, NULL));
    ck_assert(json_equal(merged, unit_keep_json(document_to_json(&result_document, &written))));
    result_release(&written);
    result_release(&shard);
}

static const char *const layouts[] = {
    HEAD CASES "{\"id\": \"b\", \"verdict\": \"fail\"\n    }\n  ],\n  \"filter\": \"f\"\n}\n",
    HEAD CASES "{\"id\": \"b\", \"verdict\": \"fail\"} ], \"filter\": \"f\"}",
    HEAD ", \"filter\": \"f\", \"cases\": [{\"verdict\": \"pass\"} , {\"id\": \"b\", "
         "\"verdict\": \"fail\"}]}",
    HEAD ", \"notes\": {\"x\": 1" CASES
         "{\"verdict\": \"pass\"\n    }]}, \"filter\": \"f\", \"cases\": "
         "[{\"verdict\": \"pass\"}, {\"id\": \"b\", \"verdict\": \"fail\"}]}",
};

TEST_EACH(any_layout_reads_the_same, layouts)
{
    unit_write("r.json", layouts[row]);
    struct result result = {0};
    struct error error = {0};
    ck_assert_msg(result_read("r.json", &result, &error), "%s", error.message);
    ck_assert_uint_eq(result.cases.count, 2);
    ck_assert_str_eq(result.cases.items[1].entry.id, "b");
    ck_assert_int_eq(result.cases.items[1].verdict, VERDICT_FAIL);
    ck_assert_str_eq(result.run.filter, "f");
    result_release(&result);
}

static const char *const mistakes[][2] = {
    {HEAD CASES "{\"verdict\": \"green\"\n    }\n  ]\n}\n",
     "r.json: cases[1].verdict: this is not one"},
    {HEAD CASES "{\"verdict\": ", "r.json:7:16: not valid JSON"},
    {HEAD CASES "]\n}\n", "r.json:7:5: not valid JSON"},
    {HEAD CASES "{\"verdict\": \"pass\"\n    }\n", "not valid JSON"},
    {HEAD ",\n  \"cases\": []\n}\n", "r.json: this result has no cases"},
};

TEST_EACH(a_mistake_is_named_with_its_place_in_the_whole_file, mistakes)
{
    unit_write("r.json", mistakes[row][0]);
    struct result result = {0};
    struct error error = {0};
    ck_assert(!result_read("r.json", &result, &error));
    assert_contains(error.message, mistakes[row][1]);
    result_release(&result);
}
