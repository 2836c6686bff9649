#include "analyzers/inputs/unrecognised.h"

#include "base/memory.h"
#include "base/units.h"

#define MODEL_STEP                                                                              \
    "a model must be a plain, uncompressed file, so give its path to 'perfgate inspect' or to " \
    "--model"
#define MARK(text) text, sizeof(text) - 1

static const struct {
    size_t offset;
    const char *mark;
    size_t length;
    const char *kind, *step;
} signatures[] = {
    {4, MARK("TFL3"), "a .tflite model", MODEL_STEP},
    {4, MARK("ET12"), "a .pte model", MODEL_STEP},
    {4, MARK("BP08"), "a bundled .pte model", MODEL_STEP},
    {4, MARK("TOSA"), "a TOSA model", MODEL_STEP},
    {0, MARK("VGF1"), "a VGF model", MODEL_STEP},
    {0, MARK("version https://git-lfs"), "a Git LFS pointer", "run 'git lfs pull'"},
};

bool looks_like_text(struct span bytes)
{
    enum { BYTES_FOR_EACH_NUL = 200 };
    size_t nuls = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        char byte = bytes.data[i];
        nuls += byte == '\0';
        if ((unsigned char)byte < ' ' && !is_space(byte) && byte != '\x1b' && byte != '\0')
            return false;
    }
    return nuls <= bytes.length / BYTES_FOR_EACH_NUL;
}

static bool fail_as(const char *kind, const char *step, struct error *error)
{
    return fail_input(error, NOT_A_TRACE "it looks like %s; %s", kind, step);
}

bool fail_as_unrecognised(struct span start, bool reads_logs, struct error *error)
{
    const char *step = reads_logs
                           ? "give a Perfetto, systrace or Chrome trace, or a benchmark's log"
                           : "give a Perfetto, systrace or Chrome trace";
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (start.length >= signatures[i].offset + signatures[i].length &&
            memcmp(start.data + signatures[i].offset, signatures[i].mark, signatures[i].length) ==
                0)
            return fail_as(signatures[i].kind, signatures[i].step, error);
    }
    if (!looks_like_text(start))
        return fail_as(
            "binary data, or UTF-16 with no byte order mark",
            format_text("%s, as it is or in gzip, zstd or zip, and save text as UTF-8", step).text,
            error);
    struct span text = span_trim(start), first_line;
    if (!span_take_line(&text, &first_line))
        return fail_input(error, NOT_A_TRACE "it is empty; check that the recording ran");
    if (*first_line.data == '{' || *first_line.data == '[')
        return fail_as("JSON with no trace events", step, error);
    if (*first_line.data == '<')
        return fail_as("HTML or XML with no trace in it", step, error);
    enum { QUOTED_BYTES = 60 };
    first_line.length = MIN(first_line.length, QUOTED_BYTES);
    return fail_input(
        error, NOT_A_TRACE "it looks like text, starting '%.*s'; %s%s", SPAN_ARGS(first_line), step,
        reads_logs && memchr(first_line.data, ',', first_line.length)
            ? "; if it is a table, keep only the column of times, under a header such as latency_ms"
            : "");
}
