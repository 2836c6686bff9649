/* Every fixture, whole and cut short, through recognition, reading, judging and rendering. */
#include "tests/support/reading.h"

#include "analyzers/inspect/inspection.h"
#include "base/file.h"
#include "base/random.h"
#include "tests/support/unit.h"

#include <glob.h>

enum { CUTS = 120, SHORTEST_LENGTHS = 24 };

static const struct {
    const char *folder, *format;
} readers[] = {
    {"perfetto", "perfetto"},
    {"systrace", "systrace"},
    {"systrace_html", "systrace_html"},
    {"chrome_json", "chrome_json"},
    {"benchmark_log", "tflite_log"},
    {"benchmark_proto", "tflite_profile_proto"},
    {"qnn", "qnn_csv"},
    {"etdump", "etdump"},
    {"onnxruntime", "onnxruntime_json"},
    {"vela", "vela_csv"},
    {"llama_bench", "llama_bench_json"},
    {"executorch_stats", "executorch_stats"},
    {"litert_lm", "litert_lm_log"},
    {"onnxruntime_log", "onnxruntime_log"},
    {"vela_log", "vela_log"},
    {"times", "times"},
    {"containers", NULL},
};

#define NAME_OF(format) (format).name,

TEST(every_format_has_a_row_and_so_fixtures)
{
    const char *const names[] = {TRACE_FORMATS(NAME_OF) PROFILE_FORMATS(NAME_OF)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        bool has_row = false;
        for (size_t j = 0; j < COUNT_OF(readers); j++)
            has_row |= readers[j].format && strcmp(readers[j].format, names[i]) == 0;
        ck_assert_msg(has_row, "%s has no row in readers[]", names[i]);
    }
}

static void for_each_fixture(int row, void (*check)(int row, struct span content))
{
    glob_t found;
    ck_assert_int_eq(glob(unit_printf("%s/%s/*", FIXTURES, readers[row].folder), 0, NULL, &found),
                     0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer *content = unit_buffer();
        ck_assert(file_read(found.gl_pathv[i], MIB, content, &(struct error){0}));
        check(row, (struct span){content->data, content->length});
    }
    globfree(&found);
}

static json_t *inspect(struct span content, size_t window_events)
{
    recording_list recordings = {0};
    struct error error = {0};
    ck_assert_msg(read_bytes(content, (struct forced_format){0},
                             &(struct trace_options){.window_events = window_events}, &recordings,
                             &error),
                  "%s", error.message);
    json_t *inspection = unit_keep_json(inspection_of(&recordings));
    json_object_del(inspection, "source");
    json_object_del(inspection, "passes");
    recordings_release(&recordings);
    return inspection;
}

static void check_whole(int row, struct span content)
{
    const json_t *usual = inspect(content, 0);
    if (readers[row].format)
        ck_assert_str_eq(json_text(usual, "format"), readers[row].format);
    ck_assert(json_equal(usual, inspect(content, 8)));
}

TEST_EACH(each_is_known_by_content_and_reads_the_same_through_any_window, readers)
{
    for_each_fixture(row, check_whole);
}

static void check_cuts(int row, struct span content)
{
    struct random random = {(uint64_t)row};
    for (size_t cut = 0; cut < CUTS; cut++) {
        size_t length = (cut < SHORTEST_LENGTHS ? cut : random_next(&random)) % content.length;
        struct error error = {0};
        if (!exercise_bytes((struct span){content.data, length}, (struct forced_format){0}, &error))
            ck_assert_msg(error.kind == ERROR_INPUT && strchr(error.message, ';'), "at %zu: %s",
                          length, error.message);
    }
}

TEST_EACH(a_cut_one_is_read_or_refused_with_a_next_step, readers)
{
    for_each_fixture(row, check_cuts);
}

TEST(noise_is_no_trace)
{
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        uint64_t noise[64];
        for (size_t i = 0; i < COUNT_OF(noise); i++)
            noise[i] = random_next(&random);
        struct error error = {0};
        ck_assert(!exercise_bytes((struct span){(const char *)noise, sizeof noise},
                                  (struct forced_format){0}, &error));
    }
}
