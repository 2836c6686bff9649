/* A trace format: how to know it by its content, and how to turn it into events. */
#ifndef PERFGATE_ANALYZERS_TRACES_READER_H
#define PERFGATE_ANALYZERS_TRACES_READER_H

#include "analyzers/inputs/input.h"
#include "analyzers/traces/event.h"
#include "analyzers/traces/hooks.h"
#include "analyzers/traces/names.h"
#include "analyzers/traces/registry.h"

/* One pass over a trace. */
struct reading {
    struct input *input;
    struct event_sink *sink;
    struct names *names;
    struct reader_hooks *hooks; /* or NULL */
    /* Set by a reader that met a definition after its use, and so wants to read again. */
    bool wants_second_pass;
    /* Set where the trace stops making sense. All before it counts. */
    bool cut_off;
    uint64_t cut_off_offset;
    unsigned passed_limits; /* see limits.h */
    size_t foreign_lines;   /* among a text's events, and of no known kind */
    /* What a reader keeps for its second pass. Freed with `forget`. */
    void *memory;
};

struct trace_format {
    const char *name;
    bool is_far_from_sorted; /* as a rule, so that it is worth a wider window */
    enum certainty (*recognise)(struct span start);
    /* Emit all that it holds. Damage is not failure: it is emitted as loss, or marks a cut. */
    bool (*read)(struct reading *reading, struct error *error);
    void (*forget)(void *memory); /* optional */
    /* Optional: its size with any compression inside it undone. Stops soon after `most`. */
    uint64_t (*unpacked_size)(struct input *input, uint64_t most);
};

#define DECLARE_TRACE_FORMAT(format) extern const struct trace_format format;
TRACE_FORMATS(DECLARE_TRACE_FORMAT)

/* The likeliest format, or NULL. */
const struct trace_format *trace_format_of(struct span start, enum certainty *certainty);

static inline void reading_mark_cut(struct reading *reading)
{
    if (!reading->cut_off)
        reading->cut_off_offset = reading->input->offset;
    reading->cut_off = true;
}

static inline void reading_note_loss(struct reading *reading, enum loss_kind kind, int64_t count)
{
    if (count > 0)
        emit(reading->sink,
             (struct event){.kind = EVENT_LOSS_SOMEWHERE, .detail = (uint8_t)kind, .value = count});
}

static inline void reading_note_unreadable(struct reading *reading)
{
    reading_note_loss(reading, LOSS_UNREADABLE, 1);
}

#endif
