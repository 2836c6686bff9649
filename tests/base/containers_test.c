#include "base/map.h"
#include "base/random.h"
#include "base/strings.h"
#include "tests/support/unit.h"

#include <stdlib.h>

TEST(an_empty_buffer_is_text_and_may_be_released_twice)
{
    struct buffer buffer = {0};
    ck_assert_str_eq(buffer_text(&buffer), "");
    ck_assert_str_eq(unit_keep(buffer_detach(&buffer)), "");
    buffer_add_text(&buffer, "x");
    buffer_release(&buffer);
    buffer_release(&buffer);
    ck_assert_str_eq(buffer_text(&buffer), "");
}

TEST(a_buffer_ends_in_nul_through_growth_and_shrinking)
{
    struct buffer *buffer = unit_buffer();
    for (size_t i = 0; i < 1000; i++) {
        buffer_printf(buffer, "%03zu", i);
        ck_assert_uint_eq(strlen(buffer->data), 3 * (i + 1));
    }
    buffer_drop_front(buffer, 3 * 998);
    ck_assert_str_eq(buffer->data, "998999");
    memcpy(buffer_reserve(buffer, 3), "abc", 4);
    buffer_set_length(buffer, 8);
    ck_assert_str_eq(unit_keep(buffer_detach(buffer)), "998999ab");
    ck_assert_uint_eq(buffer->length, 0);
}

TEST(a_separator_goes_only_between_items)
{
    struct buffer *buffer = unit_buffer();
    for (const char *item = "abc"; *item; item++) {
        buffer_separate(buffer, ", ");
        buffer_add_char(buffer, *item);
    }
    ck_assert_str_eq(buffer->data, "a, b, c");
}

TEST(a_vector_gives_zeroed_items_even_where_it_held_others)
{
    VECTOR(int) numbers = {0};
    for (int i = 0; i < 100; i++)
        *vector_push(&numbers) = i + 1;
    ck_assert_int_eq(numbers.items[99], 100);
    numbers.count = 10;
    ck_assert_int_eq(*vector_push(&numbers), 0);
    free(numbers.items);
}

TEST(a_map_agrees_with_an_array)
{
    enum { KEYS = 3000 };
    static uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof expected);
    struct map map = {0};
    struct random random = {1};
    size_t count = 0;
    for (uint32_t value = 0; value < 2 * KEYS; value++) {
        uint32_t key = random_next(&random) % KEYS;
        count += expected[key] == MAP_MISSING;
        expected[key] = value;
        map_put(&map, map_pair_key(key / 50, key % 50), value);
    }
    ck_assert_uint_eq(map.count, count);
    for (uint32_t key = 0; key < KEYS; key++)
        ck_assert_uint_eq(map_get(&map, map_pair_key(key / 50, key % 50)), expected[key]);
    map_release(&map);
    ck_assert_uint_eq(map_get(&map, 0), MAP_MISSING);
}

TEST(a_map_takes_the_key_that_looks_like_a_free_slot)
{
    struct map map = {0};
    map_put(&map, 0, 1);
    ck_assert_uint_eq(map_get(&map, UINT64_MAX), MAP_MISSING);
    map_put(&map, UINT64_MAX, 2);
    ck_assert_uint_eq(map_get(&map, UINT64_MAX), 2);
    ck_assert_uint_eq(map.count, 2);
    map_release(&map);
}

TEST(the_first_failure_wins_and_places_go_before_it)
{
    struct error error = {0};
    ck_assert(!fail_input(&error, "cause %d", 1));
    ck_assert(!fail_system(&error, "clean-up"));
    error_add_place(&error, "key");
    error_add_place(&error, "file:%d", 3);
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ck_assert_str_eq(error.message, "file:3: key: cause 1");
}

TEST(a_long_place_leaves_room_for_the_cause)
{
    struct error error = {0};
    fail_system(&error, "the cause%s", unit_repeat("!", 5000));
    error_add_place(&error, "%s", unit_repeat("p", 5000));
    assert_contains(error.message, "p: the cause!");
}

TEST(a_list_of_strings_is_searched_sorted_and_joined)
{
    string_list list = {0};
    ck_assert(!strings_contain(&list, ""));
    ck_assert_str_eq(unit_keep(strings_join(&list, ", ")), "");
    const char *words[] = {"b", "", "ab", "b"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add_once(&list, words[i]);
    ck_assert(strings_contain(&list, "ab") && !strings_contain(&list, "a"));
    strings_sort(&list);
    ck_assert_str_eq(unit_keep(strings_join(&list, ", ")), ", ab, b");
    strings_release(&list);
}
