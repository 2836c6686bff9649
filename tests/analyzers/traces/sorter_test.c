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
    struct pipeline *pipeline =
        pipeline_new(shapes[row].mode, shapes[row].window, check_order, &received);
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
    struct error error = {0};
    ck_assert(pipeline_finish(pipeline, &error));
    ck_assert_int_eq(pipeline_close(pipeline), !shapes[row].gives_up);
    ck_assert(shapes[row].gives_up || received.count == EVENTS);
}

/* A reader that only counts has far less to do than the sorter and the checks. */
TEST(order_holds_when_the_reader_takes_over_the_sorting)
{
    enum { MANY = 1700000, RUN_LENGTH = 500 };
    struct received received = {0};
    struct pipeline *pipeline = pipeline_new(SORTER_WINDOW, 50000, check_order, &received);
    struct event_sink *sink = pipeline_sink(pipeline);
    for (uint32_t i = 0; i < MANY; i++)
        emit(sink, (struct event){.time_ns = i / (16 * RUN_LENGTH) * RUN_LENGTH + i % RUN_LENGTH,
                                  .subject = i});
    ck_assert(pipeline_finish(pipeline, &(struct error){0}));
    ck_assert(pipeline_close(pipeline));
    ck_assert_uint_eq(received.count, MANY);
}
