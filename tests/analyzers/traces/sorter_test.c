#include "analyzers/traces/sorter.h"

#include "analyzers/traces/pipeline.h"
#include "base/random.h"
#include "tests/support/unit.h"

#include <stdlib.h>

enum { EVENTS = 40000 };

struct received {
    struct event last;
    size_t count;
};

/* `subject` holds the order of arrival. */
static void check_order(void *context, const struct event *events, size_t count)
{
    struct received *received = context;
    for (const struct event *event = events; event < events + count; event++) {
        const struct event *last = &received->last;
        int64_t rank = event->kind == EVENT_SLICE ? -event->value : INT64_MIN,
                last_rank = last->kind == EVENT_SLICE ? -last->value : INT64_MIN;
        bool in_order = event->time_ns != last->time_ns ? event->time_ns > last->time_ns
                        : rank != last_rank             ? rank > last_rank
                                                        : event->subject > last->subject;
        if (received->count++ > 0 && !in_order)
            ck_abort_msg("event %u came after %u", event->subject, last->subject);
        received->last = *event;
    }
}

static void hand_to_sorter(void *sorter, const struct event *events, size_t count)
{
    sorter_add(sorter, events, count);
}

static const struct {
    size_t window, run_length;
    uint64_t disorder;
    enum sorter_mode mode;
    bool gives_up;
} shapes[] = {
    {EVENTS, 1, EVENTS, SORTER_WINDOW, false}, {4000, 1, 300, SORTER_WINDOW, false},
    {4000, 100, 300, SORTER_WINDOW, false},    {4000, 100, EVENTS, SORTER_WINDOW, true},
    {3000, 1, EVENTS, SORTER_SPILL, false},    {1024, 100, EVENTS, SORTER_SPILL, false},
};

TEST_EACH(any_disorder_comes_out_sorted_or_is_admitted, shapes)
{
    struct received received = {0};
    struct sorter *sorter =
        sorter_new(shapes[row].mode, shapes[row].window, check_order, &received);
    struct pipeline *pipeline = pipeline_new(hand_to_sorter, sorter);
    struct random random = {(uint64_t)row};
    uint64_t shift = 0;
    for (uint32_t i = 0; i < EVENTS; i++) {
        if (i % shapes[row].run_length == 0)
            shift = random_next(&random) % shapes[row].disorder;
        emit(pipeline_sink(pipeline),
             (struct event){.kind = random_next(&random) % 64 ? EVENT_BEGIN : EVENT_SLICE,
                            .time_ns = (int64_t)(i + shift) / 3,
                            .value = (int64_t)(random_next(&random) % 3),
                            .subject = i});
    }
    pipeline_finish(pipeline);
    struct error error = {0};
    ck_assert(sorter_finish(sorter, &error));
    ck_assert_int_eq(sorter_gave_up(sorter), shapes[row].gives_up);
    ck_assert(shapes[row].gives_up || received.count == EVENTS);
    sorter_free(sorter);
}
