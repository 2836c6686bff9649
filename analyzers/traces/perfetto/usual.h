/*
 * Nine in ten events are a switch or a waking, with their fields in the order of their numbers.
 * This reads those with no loop over fields, and leaves all else to bundle_read_event().
 */
#ifndef PERFGATE_ANALYZERS_TRACES_PERFETTO_USUAL_H
#define PERFGATE_ANALYZERS_TRACES_PERFETTO_USUAL_H

#include "analyzers/traces/perfetto/bundle.h"

#include <endian.h>

/* Numbers are read a word at a time, and a run of them is checked against the end only once. */
enum { USUAL_READ_AHEAD = 64 };

#define TAG_OF_NUMBER(field) ((field) << 3 | WIRE_VARINT)
#define TAG_OF_BYTES(field) ((field) << 3 | WIRE_BYTES)

struct usual {
    const uint8_t *at;
    bool differs; /* from the usual layout, so that nothing taken may be used */
};

/* Up to eight bytes, with no branch on the length, which is what would be mispredicted. */
static inline uint64_t usual_take_varint(struct usual *usual)
{
    const uint64_t high_bits = UINT64_C(0x8080808080808080);
    uint64_t word;
    memcpy(&word, usual->at, sizeof word);
    word = le64toh(word);
    uint64_t last_bytes = ~word & high_bits;
    usual->differs |= last_bytes == 0;
    usual->at += __builtin_ctzll(last_bytes | UINT64_C(1) << 63) / 8 + 1;
    word &= (last_bytes ^ (last_bytes - 1)) & ~high_bits;
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* For a number that is nearly always one byte, where a branch beats waiting for the length. */
static inline uint64_t usual_take_small(struct usual *usual)
{
    return __builtin_expect(*usual->at < 0x80, 1) ? *usual->at++ : usual_take_varint(usual);
}

static inline uint64_t usual_take_number(struct usual *usual, uint8_t tag)
{
    usual->differs |= *usual->at++ != tag;
    return usual_take_varint(usual);
}

static inline void usual_skip_if_present(struct usual *usual, uint8_t tag)
{
    if (*usual->at != tag)
        return;
    usual->at++;
    usual_take_small(usual);
}

/* A thread's name, which the kernel keeps under 16 bytes. False if it would leave the event. */
static inline bool usual_take_name(struct usual *usual, uint8_t tag, const uint8_t *end,
                                   struct span *name)
{
    *name = (struct span){(const char *)usual->at + 2, usual->at[1]};
    if (usual->at[0] != tag || name->length >= 0x80 ||
        end - usual->at < (ptrdiff_t)name->length + 2)
        return false;
    usual->at += name->length + 2;
    return true;
}

static inline bool usual_read_switch(struct bundle *bundle, struct usual usual, const uint8_t *end,
                                     int64_t time_ns)
{
    struct span name;
    if (!usual_take_name(&usual, TAG_OF_BYTES(1), end, &name))
        return false;
    uint64_t previous = usual_take_number(&usual, TAG_OF_NUMBER(2));
    usual_skip_if_present(&usual, TAG_OF_NUMBER(3));
    usual.differs |= *usual.at++ != TAG_OF_NUMBER(4);
    uint64_t state = usual_take_small(&usual);
    if (!usual_take_name(&usual, TAG_OF_BYTES(5), end, &name))
        return false;
    uint64_t next = usual_take_number(&usual, TAG_OF_NUMBER(6));
    if (usual.differs || usual.at > end)
        return false;
    kernel_note_thread(bundle->kernel, (uint32_t)next, 0, name);
    kernel_switch(bundle->kernel, time_ns, bundle->cpu, (uint32_t)previous,
                  kernel_leaving_state(bundle->kernel, (int64_t)state), (uint32_t)next);
    return true;
}

static inline bool usual_read_waking(struct bundle *bundle, struct usual usual, const uint8_t *end,
                                     int64_t time_ns)
{
    struct span name;
    if (!usual_take_name(&usual, TAG_OF_BYTES(1), end, &name))
        return false;
    uint64_t tid = usual_take_number(&usual, TAG_OF_NUMBER(2));
    if (usual.differs || usual.at > end)
        return false;
    kernel_wake(bundle->kernel, time_ns, bundle->cpu, (uint32_t)tid, WAKE_STARTED);
    return true;
}

/*
 * False, with nothing emitted, for any other event. The bundle must go on for `bytes_after` more.
 */
static inline bool bundle_read_usual(struct bundle *bundle, struct span event, size_t bytes_after)
{
    if (bytes_after < USUAL_READ_AHEAD || event.length == 0)
        return false;
    struct usual usual = {.at = (const uint8_t *)event.data};
    const uint8_t *end = usual.at + event.length;
    uint64_t time = usual_take_number(&usual, TAG_OF_NUMBER(1));
    usual_take_number(&usual, TAG_OF_NUMBER(2));
    usual_skip_if_present(&usual, TAG_OF_NUMBER(5));
    /* The waking's tag takes two bytes. */
    bool is_switch = usual.at[0] == TAG_OF_BYTES(SCHED_SWITCH);
    if (is_switch)
        usual.at += 1;
    else if (usual.at[0] == TAG_OF_BYTES(SCHED_WAKING) && usual.at[1] == 1)
        usual.at += 2;
    else
        return false;
    uint64_t length = usual_take_small(&usual);
    if (usual.differs || end - usual.at != (ptrdiff_t)length)
        return false;
    int64_t time_ns = bundle_time(bundle, time);
    return is_switch ? usual_read_switch(bundle, usual, end, time_ns)
                     : usual_read_waking(bundle, usual, end, time_ns);
}

#endif
