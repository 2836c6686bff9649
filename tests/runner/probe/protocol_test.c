#include "runner/probe/protocol.h"
#include "tests/support/unit.h"

TEST(any_word_survives_the_trip_on_one_line)
{
    char every_byte[256] = {0};
    for (int i = 1; i < 256; i++)
        every_byte[i - 1] = (char)i;
    const char *const words[] = {"", "%", "%20", "two words\r\n", every_byte, ""};
    struct buffer *line = unit_buffer();
    buffer_add_text(line, "set");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        protocol_add_word(line, words[i]);
    ck_assert_ptr_null(strpbrk(line->data, "\r\n"));

    struct message message;
    ck_assert(protocol_parse(line->data, &message));
    ck_assert(message_is(&message, "set", COUNT_OF(words)));
    ck_assert(!message_is(&message, "set", 1) && !message_is(&message, "se", COUNT_OF(words)));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        ck_assert(strcmp(message.words[i + 1], words[i]) == 0);
    ck_assert_str_eq(message.words[message.count], "");
}

static const char *const malformed[] = {"error 100%", "error %2", "error %zz", "1 2 3 4 5 6 7 8 9"};

TEST_EACH(refuses_a_malformed_line, malformed)
{
    ck_assert(!protocol_parse(unit_printf("%s", malformed[row]), &(struct message){0}));
}

TEST(reads_numbers)
{
    struct message message;
    int64_t numbers[2];
    ck_assert(protocol_parse(unit_printf("inference 86400000000000000 0"), &message));
    ck_assert(message_numbers(&message, 2, numbers));
    ck_assert_int_eq(numbers[0], 86400000000000000);
    ck_assert_int_eq(numbers[1], 0);
}

static const char *const bad_numbers[] = {"inference 1", "inference 1 -1", "inference 1 2.5",
                                          "inference 1 %", "inference 1 9223372036854775807"};

TEST_EACH(refuses_what_cannot_be_a_time, bad_numbers)
{
    struct message message;
    int64_t numbers[2];
    ck_assert(protocol_parse(unit_printf("%s", bad_numbers[row]), &message));
    ck_assert(!message_numbers(&message, 2, numbers));
}
