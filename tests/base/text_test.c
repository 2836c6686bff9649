#include "base/child.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "tests/support/unit.h"

#include <stdlib.h>

#define BYTES(literal) literal, sizeof(literal) - 1
#define REPLACED "\ufffd"

TEST(words_match_whatever_their_case_and_dashes)
{
    ck_assert(text_same_word("Max-Regression", "max_regression"));
    ck_assert(!text_same_word("max", "max_time"));
    ck_assert(!text_same_word("max_time", "max"));
}

static const char *const typos[][2] = {
    {"thraeds", "threads"},
    {"MODLE", "model"},
    {"fallback", "delegate_fallback"},
    {"delegates", "delegate"},
};

TEST_EACH(finds_the_nearest_word, typos)
{
    static const char *const words[] = {"name", "model", "delegate", "delegate_fallback",
                                        "threads"};
    struct nearest_word nearest = {.typed = typos[row][0]};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        nearest_word_offer(&nearest, words[i]);
    nearest_word_offer(&nearest, unit_repeat("z", 500));
    ck_assert_str_eq(nearest.best, typos[row][1]);
}

static const struct {
    struct span saved;
    const char *expected;
} encodings[] = {
    {{BYTES("plain \u00e9")}, "plain \u00e9"},
    {{BYTES("\xef\xbb\xbfmark")}, "mark"},
    {{BYTES("\xff\xfex\0\xe9\0\xac\x20")}, "x\u00e9\u20ac"},
    {{BYTES("\xfe\xff\0x\xd8\x3d\xde\x00")}, "x\U0001f600"},
    {{BYTES("\xff\xfe")}, ""},
    {{BYTES("\xff\xfe\x3d\xd8x\0")}, REPLACED "x"},
    {{BYTES("\xff\xfex\0\x00\xde")}, "x" REPLACED},
};

TEST_EACH(rewrites_files_as_utf8, encodings)
{
    struct buffer *text = unit_buffer();
    buffer_add(text, encodings[row].saved.data, encodings[row].saved.length);
    text_normalise_encoding(text);
    ck_assert_str_eq(buffer_text(text), encodings[row].expected);
}

static const struct {
    struct span raw;
    const char *expected;
} printables[] = {
    {{BYTES("tab\tline\n\u6a21\U0001f600")}, "tab\tline\n\u6a21\U0001f600"},
    {{BYTES("\x1b[1;31mred\x1b[0m")}, "red"},
    {{BYTES("\x1b[2J")}, REPLACED "[2J"},
    {{BYTES("x\0y\r\x7f")}, "x" REPLACED "y" REPLACED REPLACED},
    {{BYTES("\xc2\x9b")}, REPLACED},     /* a C1 control */
    {{BYTES("\xc0\xaf")}, REPLACED},     /* overlong */
    {{BYTES("\xed\xa0\x80")}, REPLACED}, /* a surrogate */
    {{BYTES("\xef\xbf\xbf")}, REPLACED}, /* not allowed in XML */
    {{BYTES("\xe9t\xe9")}, REPLACED "t" REPLACED},
};

TEST_EACH(makes_bytes_printable, printables)
{
    struct buffer *text = unit_buffer();
    text_add_printable(text, unit_exact_copy(printables[row].raw.data, printables[row].raw.length));
    ck_assert_str_eq(buffer_text(text), printables[row].expected);
}

TEST(noise_becomes_valid_utf8)
{
    struct random random = {2};
    for (int i = 0; i < 3000; i++) {
        uint64_t noise = random_next(&random);
        struct buffer *text = unit_buffer();
        text_add_printable(text, unit_exact_copy(&noise, sizeof noise));
        ck_assert_ptr_nonnull(unit_keep_json(json_stringn(text->data, text->length)));
    }
}

TEST(a_shell_reads_back_each_quoted_word)
{
    static const char *const words[] = {"",    "two words", "it's", "$HOME",       "`pwd`",
                                        "a;b", "*",         "~",    "line\nbreak", "\\\""};
    struct buffer *command = unit_buffer(), *expected = unit_buffer(), *output = unit_buffer();
    buffer_add_text(command, "printf '[%s]'");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        buffer_add_char(command, ' ');
        text_add_shell_word(command, words[i]);
        buffer_printf(expected, "[%s]", words[i]);
    }
    int status;
    ck_assert(child_run((const char *[]){"sh", "-c", command->data, NULL}, 100 * NS_PER_S, output,
                        &status, &(struct error){0}));
    ck_assert_str_eq(buffer_text(output), expected->data);
}

TEST(a_plain_word_is_not_quoted)
{
    struct buffer *command = unit_buffer();
    text_add_shell_word(command, "net/host/threads=2,delegate=gpu");
    ck_assert_str_eq(command->data, "net/host/threads=2,delegate=gpu");
}

TEST(a_saved_count_is_plural_unless_it_prints_as_one)
{
    const double others[] = {-1, 0, 1.5, 2, 1e300};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_str_eq(plural_of(others[i]), "s");
    ck_assert_str_eq(plural_of(0.9), "");
}
