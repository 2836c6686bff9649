#include "base/flatbuffer.h"
#include "tests/support/flat_writer.h"
#include "tests/support/unit.h"

static struct flatbuffer sample(void)
{
    const json_t *root = unit_json("{'0': 258, '2': 'text', '3': [7, -1], '4': [{'0': 5}, {}]}");
    return (struct flatbuffer){.bytes = flat_write("TEST", root), .reads_left = 1000};
}

TEST(reads_each_kind_of_field)
{
    struct flatbuffer buffer = sample();
    struct flat_table root = flat_root(&buffer);
    ck_assert_uint_eq(flat_number(root, 0, 4), 258);
    ck_assert_uint_eq(flat_number(root, 0, 1), 2);
    assert_span(flat_string(root, 2), "text");
    ck_assert_uint_eq(flat_vector(root, 3).count, 2);
    ck_assert_int_eq(flat_int_at(flat_vector(root, 3), 1), -1);
    ck_assert_uint_eq(flat_number(flat_table_at(flat_vector(root, 4), 0), 0, 4), 5);
    ck_assert(!buffer.damaged);
}

TEST(a_vtable_may_follow_its_table)
{
    static const uint8_t bytes[] = {4, 0, 0, 0, 0xf8, 0xff, 0xff, 0xff, 42,
                                    0, 0, 0, 6, 0,    8,    0,    4,    0};
    struct flatbuffer buffer = {.bytes = unit_exact_copy(bytes, sizeof bytes), .reads_left = 100};
    ck_assert_uint_eq(flat_number(flat_root(&buffer), 0, 4), 42);
    ck_assert(!buffer.damaged);
}

TEST(what_is_absent_is_empty_and_no_damage)
{
    struct flatbuffer buffer = sample();
    struct flat_table root = flat_root(&buffer);
    ck_assert_uint_eq(flat_number(root, 1, 4), 0);
    ck_assert_uint_eq(flat_string(root, 1).length, 0);
    ck_assert_uint_eq(flat_vector(root, 5).count, 0);
    ck_assert_uint_eq(flat_number(flat_table_at(flat_vector(root, 4), 1), 0, 4), 0);
    ck_assert(!buffer.damaged);
}

TEST(a_table_past_the_end_is_empty_and_damage)
{
    struct flatbuffer buffer = sample();
    ck_assert_uint_eq(flat_number(flat_table_at(flat_vector(flat_root(&buffer), 4), 2), 0, 4), 0);
    ck_assert(buffer.damaged);
}

TEST(an_integer_past_the_end_is_empty_and_damage)
{
    struct flatbuffer buffer = sample();
    ck_assert_int_eq(flat_int_at(flat_vector(flat_root(&buffer), 3), 2), 0);
    ck_assert(buffer.damaged);
}

TEST(a_vector_longer_than_the_file_is_empty_and_damage)
{
    struct flatbuffer buffer = sample();
    struct flat_table root = flat_root(&buffer);
    /* Four times this count is 4 in 32 bits. */
    const uint32_t count = 0x40000001;
    memcpy((char *)buffer.bytes.data + flat_vector(root, 3).position - 4, &count, 4);
    ck_assert_uint_eq(flat_vector(root, 3).count, 0);
    ck_assert(buffer.damaged);
}

TEST(reading_stops_when_the_allowance_is_spent)
{
    struct flatbuffer buffer = sample();
    struct flat_table root = flat_root(&buffer);
    size_t reads = 0;
    while (reads <= 1000 && flat_number(root, 0, 4) == 258)
        reads++;
    ck_assert_uint_lt(reads, 1000);
    ck_assert(buffer.damaged);
}
