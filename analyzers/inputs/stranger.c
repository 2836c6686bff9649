#include "analyzers/inputs/stranger.h"

#include "base/memory.h"

#define USUAL_STEP "give a Perfetto, systrace or Chrome trace, or a benchmark's log"
#define MODEL_STEP "give 'perfgate inspect' or --model its path, since a model must be a plain file"
#define MARK(text) text, sizeof(text) - 1

static const struct {
    size_t offset;
    const char *mark;
    size_t length;
    const char *kind, *step;
} strangers[] = {
    {4, MARK("TFL3"), "a .tflite model", MODEL_STEP},
    {4, MARK("ET12"), "a .pte model", MODEL_STEP},
    {4, MARK("BP08"), "a bundled .pte model", MODEL_STEP},
    {4, MARK("TOSA"), "a TOSA model", MODEL_STEP},
    {0, MARK("VGF1"), "a VGF model", MODEL_STEP},
    {0, MARK("version https://git-lfs"), "a Git LFS pointer", "run 'git lfs pull'"},
    {0, MARK("\x17\x08\x44tracing"), "trace-cmd's binary trace.dat",
     "pipe 'trace-cmd report' into perfgate"},
    {0, MARK("PERFILE2"), "a perf or simpleperf profile", USUAL_STEP},
    {0, MARK("*version"), "an Android method trace", "record a system trace in its place"},
    {0, MARK("SLOW"), "an Android method trace", "record a system trace in its place"},
    {0, MARK("JAVA PROFILE"), "a Java heap dump", USUAL_STEP},
    {0, MARK("buffers"), "a Perfetto config", "give the trace that it recorded"},
    {0, MARK("PK\3\4"), "a zip archive inside another layer", "unpack the outer one first"},
    {257, MARK("ustar"), "a tar archive", "extract the trace, or pipe 'tar -xO' into perfgate"},
    {0, MARK("\3757zXZ"), "xz data", "pipe 'xz -dc' into perfgate"},
    {0, MARK("BZh"), "bzip2 data", "pipe 'bzip2 -dc' into perfgate"},
    {0, MARK("7z\xbc\xaf"), "a 7-Zip archive", "extract the trace from it"},
    {0, MARK("\177ELF"), "a program or library (ELF)", USUAL_STEP},
    {0, MARK("\x89PNG"), "a PNG image", USUAL_STEP},
    {0, MARK("\xff\xd8\xff"), "a JPEG image", USUAL_STEP},
    {0, MARK("%PDF"), "a PDF document", USUAL_STEP},
    {0, MARK("SQLite format"), "an SQLite database", USUAL_STEP},
    {0, MARK("\x93NUMPY"), "a NumPy array", USUAL_STEP},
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

bool fail_as_stranger(struct span start, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        if (start.length >= strangers[i].offset + strangers[i].length &&
            memcmp(start.data + strangers[i].offset, strangers[i].mark, strangers[i].length) == 0)
            return fail_as(strangers[i].kind, strangers[i].step, error);
    }
    if (!looks_like_text(start))
        return fail_as("binary data of some other kind", USUAL_STEP, error);
    struct span text = span_trim(start), first_line;
    if (!span_take_line(&text, &first_line))
        return fail_input(error, NOT_A_TRACE "it is empty; check that the recording ran");
    if (*first_line.data == '{' || *first_line.data == '[')
        return fail_as("JSON with no trace events", USUAL_STEP, error);
    if (*first_line.data == '<')
        return fail_as("HTML or XML with no trace in it", USUAL_STEP, error);
    enum { QUOTED_BYTES = 60 };
    first_line.length = MIN(first_line.length, QUOTED_BYTES);
    return fail_input(error, NOT_A_TRACE "it looks like text, starting '%.*s'; %s",
                      SPAN_ARGS(first_line), USUAL_STEP);
}
