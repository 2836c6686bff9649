/* Every trace among the fixtures, whole, cut short and damaged, through the trimmer. */
#include "tests/fuzz/trimming.h"

#include "base/random.h"
#include "tests/support/unit.h"

#include <glob.h>

enum { ROUNDS = 15 };

static const char *const folders[] = {"perfetto", "systrace", "systrace_html", "chrome_json",
                                      "containers"};

static void for_each_fixture(int row, void (*check)(struct buffer *content))
{
    glob_t found;
    ck_assert_int_eq(glob(unit_printf("%s/%s/*", FIXTURES, folders[row]), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer *content = unit_buffer();
        ck_assert(file_read(found.gl_pathv[i], MIB, content, &(struct error){0}));
        check(content);
    }
    globfree(&found);
}

static void check_windows(struct buffer *content)
{
    const struct selection_request middle = {.kind = SELECT_RANGE, .from_ns = 1, .to_ns = 2};
    struct buffer *usual = unit_buffer(), *spilled = unit_buffer();
    struct span bytes = {content->data, content->length};
    struct error error = {0};
    ck_assert_msg(trim_bytes(bytes, middle, 0, usual, &error) &&
                      trim_bytes(bytes, middle, 8, spilled, &error),
                  "%s", error.message);
    ck_assert_uint_eq(usual->length, spilled->length);
    ck_assert_mem_eq(usual->data, spilled->data, usual->length);
}

TEST_EACH(the_excerpt_is_the_same_through_any_window, folders)
{
    for_each_fixture(row, check_windows);
}

static void check_damage(struct buffer *content)
{
    struct random random = {content->length};
    for (int round = 0; round < ROUNDS; round++) {
        size_t at = random_next(&random) % content->length;
        ck_assert_msg(trims_soundly((struct span){content->data, at}), "cut at %zu", at);
        content->data[at] = (char)random_next(&random);
        ck_assert_msg(trims_soundly((struct span){content->data, content->length}),
                      "changed at %zu", at);
    }
}

TEST_EACH(a_damaged_trace_is_refused_or_gives_a_whole_excerpt, folders)
{
    for_each_fixture(row, check_damage);
}
