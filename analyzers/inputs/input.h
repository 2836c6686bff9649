/* A stream of bytes with a window that a reader looks into. */
#ifndef PERFGATE_ANALYZERS_INPUTS_INPUT_H
#define PERFGATE_ANALYZERS_INPUTS_INPUT_H

#include "base/error.h"
#include "base/span.h"

#include <sys/types.h>

/* Where the bytes come from. */
struct source {
    /* Like read(2), but on failure it fills in the error. */
    ssize_t (*read)(struct source *source, char *bytes, size_t room, struct error *error);
    void (*release)(struct source *source); /* of what it holds, before it is freed; or NULL */
    bool cut_off;                           /* set when its data ended in the middle of something */
    uint64_t stored_bytes; /* how much of the file it took to give what it has given */
};

struct input {
    struct source *source; /* owned */
    char *window;
    size_t start, end, capacity;
    uint64_t offset; /* of `start` in the stream */
    bool ended;
    bool in_long_line;
    struct error error; /* a failed source ends the stream, and leaves its cause here */
};

void input_init(struct input *input, struct source *source);
void input_release(struct input *input);

/* Release it. Whatever was made of a stream that failed, its failure is the cause. */
bool input_finish(struct input *input, struct error *error);

struct span input_refill(struct input *input, size_t wanted);

/*
 * The bytes ahead: at least `wanted`, unless the stream ends first. They hold until a later call
 * asks for more than is there.
 */
static inline struct span input_peek(struct input *input, size_t wanted)
{
    size_t held = input->end - input->start;
    return held >= wanted ? (struct span){input->window + input->start, held}
                          : input_refill(input, wanted);
}

/* `count` must not exceed what the last peek gave. */
static inline void input_skip(struct input *input, size_t count)
{
    input->start += count;
    input->offset += count;
}

/* Skip to the end, or until the offset is past `most`. Gives the offset. */
uint64_t input_drain(struct input *input, uint64_t most);

/* A format is known by its content: each reader is shown this much, and says how sure it is. */
enum { RECOGNITION_BYTES = 64 * 1024 };
enum certainty { CERTAINLY_NOT, POSSIBLY, PROBABLY, CERTAINLY };

enum { LONGEST_LINE_BYTES = 64 * 1024 };

struct line {
    struct span text; /* without its LF or CRLF; holds until the next call on the input */
    bool ended;       /* false for a last line with no LF */
};

/* False at the end of the stream. A longer line than LONGEST_LINE_BYTES gives only its start. */
bool input_take_line(struct input *input, struct line *line);

/* Borrows the bytes. */
struct source *source_of_memory(struct span bytes);

#endif
