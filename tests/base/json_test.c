#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>

TEST(getters_are_neutral_on_missing_and_mistyped_members)
{
    const json_t *objects[] = {NULL, unit_json("[1]"), unit_json("{}"), unit_json("{'key': [1]}")};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        ck_assert_str_eq(json_text(objects[i], "key"), "");
        ck_assert_str_eq(json_text_at(objects[i], 0), "");
        ck_assert_double_eq(json_number_or(objects[i], "key", 7), 7);
        ck_assert(!json_flag(objects[i], "key"));
        ck_assert_ptr_null(json_at(objects[i], "key.inner.most"));
        ck_assert_ptr_null(json_find(objects[i], "key", "text"));
    }
}

TEST(a_number_beyond_an_int_gives_the_fallback)
{
    const json_t *object = unit_json("{'fits': -2147483648, 'over': 2147483648, 'under': -1e300}");
    ck_assert_int_eq(json_int_or(object, "fits", 7), INT32_MIN);
    ck_assert_int_eq(json_int_or(object, "over", 7), 7);
    ck_assert_int_eq(json_int_or(object, "under", 7), 7);
    ck_assert_int_eq(json_int_or(object, "absent", 7), 7);
}

TEST(follows_paths_and_finds_the_first_match)
{
    json_t *value = unit_json("{'a': {'b': [{'k': 'x'}, {'k': 'y', 'n': 1}, {'k': 'y', 'n': 2}]}}");
    assert_json(json_find(json_at(value, "a.b"), "k", "y"), "{'n': 1}");
}

TEST(setters_keep_a_document_valid)
{
    json_t *object = unit_json("{}");
    json_set_text(object, "bytes", "caf\xe9");
    json_set_whole(object, "rounded", 2.6);
    json_set_whole(object, "huge", 1e30);
    json_set_whole(object, "nan", NAN);
    json_set_real(object, "infinite", INFINITY);
    assert_json(object, "{'bytes': 'caf\ufffd', 'rounded': 3, "
                        "'huge': null, 'nan': null, 'infinite': null}");
}

/* Ids and paths go through the setters. Free text is redacted where it is made. */
TEST(setters_keep_a_word_that_equals_a_secret)
{
    setenv("SOME_TOKEN", "mobilenet", 1);
    json_t *object = unit_json("{}");
    json_set_text(object, "benchmark", "mobilenet");
    json_set_format(object, "id", "%s/host", "mobilenet");
    assert_json(object, "{'benchmark': 'mobilenet', 'id': 'mobilenet/host'}");
}

TEST(a_copied_member_is_independent)
{
    json_t *source = unit_json("{'list': [1]}"), *copy = unit_json("{}");
    json_copy_member(copy, source, "list");
    json_copy_member(copy, source, "absent");
    json_append_object(json_member_array(copy, "list"));
    assert_json(source, "{'list': [1]}");
    assert_json(copy, "{'list': [1, {}], 'absent': null}");
}

TEST(sorting_keeps_the_order_of_equals)
{
    json_t *array = unit_json("[{'n': 1, 'id': 'a'}, {'id': 'b'}, {'n': 2.5, 'id': 'c'}, "
                              "{'n': 1, 'id': 'd'}]");
    json_sort_descending(array, "n");
    assert_json(array, "[{'id': 'c'}, {'id': 'a'}, {'id': 'd'}, {'id': 'b'}]");
}

TEST(reads_back_what_it_wrote)
{
    json_t *value = unit_json("{'time_ns': 9007199254740993, 'share': 0.1, 'name': '\u6a21\\n'}");
    struct error error = {0};
    ck_assert(json_write_file("a.json", value, &error));
    ck_assert(json_equal(unit_keep_json(json_read_file("a.json", &error)), value));
    assert_contains(unit_read("a.json"), "\"share\": 0.1,\n");
}

TEST(reads_a_file_saved_on_windows)
{
    unit_write("a.json", "\xef\xbb\xbf{\r\n\"a\": 1\r\n}\r\n");
    assert_json(unit_keep_json(json_read_file("a.json", &(struct error){0})), "{'a': 1}");
}

static const char *const bad_files[][2] = {
    {"", "a.json:1:0: not valid JSON"},
    {"{\n\"a\": 1,\n<<<<<<< HEAD\n", "a.json:3:1: not valid JSON"},
    {"{\"a\": 1, \"a\": 2}", "duplicate"},
    {"[]", "expected a JSON object"},
};

TEST_EACH(refuses_a_bad_file, bad_files)
{
    unit_write("a.json", bad_files[row][0]);
    struct error error = {0};
    ck_assert_ptr_null(json_read_file("a.json", &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    assert_contains(error.message, bad_files[row][1]);
}

/* The checksum of every stored case.json is over this text. */
TEST(a_document_keeps_its_layout)
{
    struct buffer *out = unit_buffer();
    json_add_document(out, unit_json("{'b': [-1, 0.1234567890123456, 2.0, {}], 'a': 'x/\\u00e9'}"));
    ck_assert_str_eq(out->data,
                     "{\n  \"b\": [\n    -1,\n    0.123456789012,\n    2.0,\n    {}\n  ],\n"
                     "  \"a\": \"x/\u00e9\"\n}\n");
}

TEST(nested_strings_are_made_printable)
{
    json_t *value = unit_json("{'a': [{'b': 'x\\u001b[31my\\u0007'}, '\\u00e9', 1]}");
    json_make_printable(value);
    assert_json(value, "{'a': [{'b': 'xy\\ufffd'}, '\\u00e9', 1]}");
}

TEST(a_document_is_valid_though_a_string_is_not)
{
    json_t *value = unit_keep_json(json_object());
    json_object_set_new_nocheck(value, "\xff", json_string_nocheck("a\xff"));
    struct buffer *out = unit_buffer();
    json_add_document(out, value);
    ck_assert_str_eq(out->data, "{\n  \"\ufffd\": \"a\ufffd\"\n}\n");
}
