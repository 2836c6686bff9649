/* gzip, zlib and zstd as sources. Damage ends the stream as a cut: what came before it counts. */
#include "analyzers/inputs/layer.h"
#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { EITHER_HEADER = MAX_WBITS + 32, LARGEST_ZSTD_WINDOW_BITS = 27 };

struct inflater {
    struct layer layer;
    z_stream stream;
    bool finished;
};

static ssize_t read_deflate(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct inflater *inflater = (struct inflater *)source;
    struct input *inner = &inflater->layer.inner;
    z_stream *stream = &inflater->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)MIN(room, 16 * MIB);
    while (!inflater->finished && stream->next_out == (Bytef *)bytes) {
        struct span ahead = input_peek(inner, 1);
        stream->next_in = (const Bytef *)ahead.data;
        stream->avail_in = (uInt)ahead.length;
        int status = inflate(stream, Z_NO_FLUSH);
        input_skip(inner, ahead.length - stream->avail_in);
        if (status == Z_MEM_ERROR)
            out_of_memory();
        /* Files that were compressed in parts, or joined, hold several gzip members. */
        if (status == Z_STREAM_END && span_starts_with(input_peek(inner, 2), "\x1f\x8b"))
            status = inflateReset(stream);
        inflater->finished = status != Z_OK;
        source->cut_off |= status != Z_OK && status != Z_STREAM_END;
    }
    return layer_give(&inflater->layer, (size_t)((char *)stream->next_out - bytes), error);
}

static void release_deflate(struct source *source)
{
    inflateEnd(&((struct inflater *)source)->stream);
    layer_release(source);
}

struct source *source_of_deflate(struct input *inner)
{
    struct inflater *inflater = layer_new(
        sizeof *inflater, inner, (struct source){.read = read_deflate, .release = release_deflate});
    if (inflateInit2(&inflater->stream, EITHER_HEADER) != Z_OK)
        out_of_memory();
    return &inflater->layer.source;
}

struct unzstd {
    struct layer layer;
    ZSTD_DCtx *context;
    bool in_frame, finished;
};

static ssize_t read_zstd(struct source *source, char *bytes, size_t room, struct error *error)
{
    struct unzstd *unzstd = (struct unzstd *)source;
    struct input *inner = &unzstd->layer.inner;
    ZSTD_outBuffer out = {.size = room};
    out.dst = bytes;
    while (!unzstd->finished && out.pos == 0) {
        struct span ahead = input_peek(inner, 1);
        ZSTD_inBuffer in = {ahead.data, ahead.length, 0};
        size_t status = ZSTD_decompressStream(unzstd->context, &out, &in);
        input_skip(inner, in.pos);
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
            fail_input(error, "the file was compressed with a zstd window of over 128 MiB; unpack "
                              "it first with 'zstd -d --long=31'");
            return -1;
        }
        unzstd->finished = ZSTD_isError(status) || (in.pos == 0 && out.pos == 0);
        if (!unzstd->finished)
            unzstd->in_frame = status != 0;
        source->cut_off |= unzstd->finished && (unzstd->in_frame || ZSTD_isError(status));
    }
    return layer_give(&unzstd->layer, out.pos, error);
}

static void release_zstd(struct source *source)
{
    ZSTD_freeDCtx(((struct unzstd *)source)->context);
    layer_release(source);
}

struct source *source_of_zstd(struct input *inner)
{
    struct unzstd *unzstd = layer_new(sizeof *unzstd, inner,
                                      (struct source){.read = read_zstd, .release = release_zstd});
    if (!(unzstd->context = ZSTD_createDCtx()))
        out_of_memory();
    ZSTD_DCtx_setParameter(unzstd->context, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_BITS);
    return &unzstd->layer.source;
}
