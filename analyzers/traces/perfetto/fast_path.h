/*
 * The fast path for kernel events. Nine in ten are a sched_switch or a sched_waking, with their
 * fields in numeric order. This reads those with no loop over fields, and leaves all else to
 * bundle_read_event().
 */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_FAST_PATH_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_FAST_PATH_H

#include "analyzers/traces/perfetto/bundle.h"

#include <endian.h>

/* Numbers are read a word at a time, and a run of them is checked against the end only once. */
enum { FAST_READ_AHEAD = 64 };

#define TAG_OF_NUMBER(field) ((field) << 3 | WIRE_VARINT)
#define TAG_OF_BYTES(field) ((field) << 3 | WIRE_BYTES)

struct fast_cursor {
    const uint8_t *at;
    bool differs; /* from the usual layout, so that nothing taken may be used */
};

/* Up to eight bytes, with no branch on the length, which is what would be mispredicted. */
static inline uint64_t fast_take_varint(struct fast_cursor *cursor)
{
    const uint64_t high_bits = UINT64_C(0x8080808080808080);
    uint64_t word;
    memcpy(&word, cursor->at, sizeof word);
    word = le64toh(word);
    uint64_t last_bytes = ~word & high_bits;
    cursor->differs |= last_bytes == 0;
    cursor->at += __builtin_ctzll(last_bytes | UINT64_C(1) << 63) / 8 + 1;
    word &= (last_bytes ^ (last_bytes - 1)) & ~high_bits;
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* For a number that is nearly always one byte, where a branch beats waiting for the length. */
static inline uint64_t fast_take_small(struct fast_cursor *cursor)
{
    return __builtin_expect(*cursor->at < 0x80, 1) ? *cursor->at++ : fast_take_varint(cursor);
}

static inline uint64_t fast_take_number(struct fast_cursor *cursor, uint8_t tag)
{
    cursor->differs |= *cursor->at++ != tag;
    return fast_take_varint(cursor);
}

static inline void fast_skip_if_present(struct fast_cursor *cursor, uint8_t tag)
{
    if (*cursor->at != tag)
        return;
    cursor->at++;
    fast_take_small(cursor);
}

/* A thread's name, which the kernel keeps under 16 bytes. False if it would leave the event. */
static inline bool fast_take_name(struct fast_cursor *cursor, uint8_t tag, const uint8_t *end,
                                  struct span *name)
{
    *name = (struct span){(const char *)cursor->at + 2, cursor->at[1]};
    if (cursor->at[0] != tag || name->length >= 0x80 ||
        end - cursor->at < (ptrdiff_t)name->length + 2)
        return false;
    cursor->at += name->length + 2;
    return true;
}

static inline bool fast_read_switch(struct bundle *bundle, struct fast_cursor cursor,
                                    const uint8_t *end, int64_t time_ns)
{
    struct span name;
    if (!fast_take_name(&cursor, TAG_OF_BYTES(1), end, &name))
        return false;
    uint64_t previous = fast_take_number(&cursor, TAG_OF_NUMBER(2));
    fast_skip_if_present(&cursor, TAG_OF_NUMBER(3));
    cursor.differs |= *cursor.at++ != TAG_OF_NUMBER(4);
    uint64_t state = fast_take_small(&cursor);
    if (!fast_take_name(&cursor, TAG_OF_BYTES(5), end, &name))
        return false;
    uint64_t next = fast_take_number(&cursor, TAG_OF_NUMBER(6));
    if (cursor.differs || cursor.at > end)
        return false;
    kernel_note_thread(bundle->kernel, (uint32_t)next, 0, name);
    kernel_switch(bundle->kernel, time_ns, bundle->cpu, (uint32_t)previous,
                  kernel_leaving_state(bundle->kernel, (int64_t)state), (uint32_t)next);
    return true;
}

static inline bool fast_read_waking(struct bundle *bundle, struct fast_cursor cursor,
                                    const uint8_t *end, int64_t time_ns)
{
    struct span name;
    if (!fast_take_name(&cursor, TAG_OF_BYTES(1), end, &name))
        return false;
    uint64_t tid = fast_take_number(&cursor, TAG_OF_NUMBER(2));
    if (cursor.differs || cursor.at > end)
        return false;
    kernel_wake(bundle->kernel, time_ns, bundle->cpu, (uint32_t)tid, WAKE_STARTED);
    return true;
}

/*
 * False, with nothing emitted, for any other event. The bundle must go on for `bytes_after` more.
 */
static inline bool bundle_read_fast(struct bundle *bundle, struct span event, size_t bytes_after)
{
    if (bytes_after < FAST_READ_AHEAD || event.length == 0)
        return false;
    struct fast_cursor cursor = {.at = (const uint8_t *)event.data};
    const uint8_t *end = cursor.at + event.length;
    uint64_t time = fast_take_number(&cursor, TAG_OF_NUMBER(1));
    fast_take_number(&cursor, TAG_OF_NUMBER(2));
    fast_skip_if_present(&cursor, TAG_OF_NUMBER(5));
    /* The waking's tag takes two bytes. */
    bool is_switch = cursor.at[0] == TAG_OF_BYTES(SCHED_SWITCH);
    if (is_switch)
        cursor.at += 1;
    else if (cursor.at[0] == TAG_OF_BYTES(SCHED_WAKING) && cursor.at[1] == 1)
        cursor.at += 2;
    else
        return false;
    uint64_t length = fast_take_small(&cursor);
    if (cursor.differs || end - cursor.at != (ptrdiff_t)length)
        return false;
    int64_t time_ns = bundle_time(bundle, time);
    return is_switch ? fast_read_switch(bundle, cursor, end, time_ns)
                     : fast_read_waking(bundle, cursor, end, time_ns);
}

#endif
