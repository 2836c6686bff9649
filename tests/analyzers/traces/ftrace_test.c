/* The hand-written paths through a bundle of kernel events, against protobuf-c's decoding. */
#include "analyzers/traces/perfetto/state.h"

#include "base/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { EVENTS = 200, ROUNDS = 50 };

/* Every length of varint, and the negative numbers that take ten bytes. */
static uint64_t any_number(struct random *random)
{
    return random_next(random) >> random_next(random) % 64;
}

static bool nearly_always(struct random *random)
{
    return random_next(random) % 16 != 0;
}

static char *any_name(struct random *random)
{
    size_t length = random_next(random) % (nearly_always(random) ? 16 : 200);
    return nearly_always(random) ? unit_repeat("n", length) : NULL;
}

static struct span random_bundle(struct random *random)
{
    static Pf__FtraceEvent events[EVENTS], *pointers[EVENTS];
    static Pf__SchedSwitch switches[EVENTS];
    static Pf__SchedWaking wakings[EVENTS];
    for (size_t i = 0; i < EVENTS; i++) {
        pf__sched_switch__init(&switches[i]);
        switches[i].prev_comm = any_name(random);
        switches[i].next_comm = any_name(random);
        switches[i].has_prev_pid = nearly_always(random);
        switches[i].has_prev_state = nearly_always(random);
        switches[i].has_next_pid = nearly_always(random);
        switches[i].prev_pid = (int32_t)any_number(random);
        switches[i].prev_state = (int64_t)(any_number(random) % 3);
        switches[i].next_pid = (int32_t)any_number(random);
        pf__sched_waking__init(&wakings[i]);
        wakings[i].comm = any_name(random);
        wakings[i].has_pid = nearly_always(random);
        wakings[i].pid = (int32_t)any_number(random);
        pf__ftrace_event__init(pointers[i] = &events[i]);
        events[i].has_timestamp = true;
        events[i].timestamp = any_number(random) >> 2;
        events[i].has_tid = nearly_always(random);
        events[i].tid = (uint32_t)any_number(random);
        events[i].sched_switch = random_next(random) % 2 ? &switches[i] : NULL;
        events[i].sched_waking = events[i].sched_switch ? NULL : &wakings[i];
    }
    Pf__FtraceBundle bundle = PF__FTRACE_BUNDLE__INIT;
    bundle.n_event = EVENTS;
    bundle.event = pointers;
    size_t size = pf__ftrace_bundle__get_packed_size(&bundle);
    char *bytes = unit_keep(xmalloc(size));
    return (struct span){bytes, pf__ftrace_bundle__pack(&bundle, (uint8_t *)bytes)};
}

static void assert_same(const struct event *ours, const Pf__FtraceEvent *theirs)
{
    const Pf__SchedSwitch *change = theirs->sched_switch;
    bool same =
        ours->time_ns == (int64_t)theirs->timestamp &&
        (change ? ours->kind == EVENT_SWITCH && ours->subject == (uint32_t)change->prev_pid &&
                      ours->other == (uint32_t)change->next_pid &&
                      (ours->detail == LEAVES_RUNNABLE) == (change->prev_state == 0)
                : ours->kind == EVENT_WAKE && ours->subject == (uint32_t)theirs->sched_waking->pid);
    if (!same)
        ck_abort_msg("the event at %llu differs", (unsigned long long)theirs->timestamp);
}

TEST(the_cursor_reads_what_protobuf_c_reads)
{
    static struct event events[2 * EVENTS + 1];
    static struct perfetto perfetto;
    struct random random = {7};
    struct names names;
    names_init(&names);
    for (int round = 0; round < ROUNDS; round++) {
        struct span bytes = random_bundle(&random);
        struct event_sink sink = {.events = events, .capacity = COUNT_OF(events)};
        struct reading reading = {.sink = &sink, .names = &names};
        perfetto = (struct perfetto){.reading = &reading, .kernel.reading = &reading};
        perfetto_read_ftrace(&perfetto, bytes);

        Pf__FtraceBundle *decoded =
            pf__ftrace_bundle__unpack(NULL, bytes.length, (const uint8_t *)bytes.data);
        size_t matched = 0;
        for (size_t i = 0; i < sink.count && matched < EVENTS; i++) {
            if (events[i].kind != EVENT_THREAD)
                assert_same(&events[i], decoded->event[matched++]);
        }
        ck_assert_uint_eq(matched, EVENTS);
        pf__ftrace_bundle__free_unpacked(decoded, NULL);
        perfetto = (struct perfetto){0};
    }
    names_release(&names);
}
