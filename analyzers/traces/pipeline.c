#include "analyzers/traces/pipeline.h"

#include "base/clock.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The sorter works in bursts, as its window fills, and the queue must outlast one. */
enum { BATCH_EVENTS = 8192, QUEUE_BATCHES = 48 };
/* The last merge has no pauses to bridge, so it need not touch all that memory. */
enum { LAST_QUEUE_BATCHES = 12 };
/* The two threads' loads are compared this often, which is several such bursts. */
enum { BATCHES_BETWEEN_REVIEWS = 96 };

struct batch {
    struct event *events;
    size_t count;
};

struct pipeline {
    struct event_sink sink;
    struct sorter *sorter;
    event_consumer *consume;
    void *context;
    struct event own_batch[BATCH_EVENTS]; /* the sink's, while the reader sorts */
    struct event *room;                   /* for all other batches; NULL until one is needed */
    struct batch filling;
    size_t longest_queue;
    int64_t reader_ns, consumer_ns; /* their CPU times at the last review */

    bool has_thread;
    bool reader_sorts; /* so the queue holds sorted events. Changes only while that is empty. */
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    struct batch queue[QUEUE_BATCHES];
    size_t filled, consumed; /* batches since the start */
    size_t awaited;          /* the value of `consumed` at which the reader is to be woken */
    struct event *spare[QUEUE_BATCHES]; /* a stack, so that a short queue touches little memory */
    size_t spare_count;
    bool closed;
};

static void *consume_batches(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->consumed < pipeline->filled || !pipeline->closed) {
        if (pipeline->consumed == pipeline->filled) {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        struct batch batch = pipeline->queue[pipeline->consumed % QUEUE_BATCHES];
        pthread_mutex_unlock(&pipeline->lock);
        if (pipeline->reader_sorts)
            pipeline->consume(pipeline->context, batch.events, batch.count);
        else
            sorter_add(pipeline->sorter, batch.events, batch.count);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->spare[pipeline->spare_count++] = batch.events;
        if (++pipeline->consumed == pipeline->awaited)
            pthread_cond_signal(&pipeline->changed);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Queue the batch that is being filled, and start another. Waking a thread is slow, so a full queue
 * is left to shrink by a quarter. */
static void queue_batch(struct pipeline *pipeline, bool until_empty)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->queue[pipeline->filled++ % QUEUE_BATCHES] = pipeline->filling;
    pthread_cond_signal(&pipeline->changed);
    if (until_empty)
        pipeline->awaited = pipeline->filled;
    else if (pipeline->filled - pipeline->consumed >= pipeline->longest_queue)
        pipeline->awaited = pipeline->consumed + pipeline->longest_queue / 4;
    while (pipeline->consumed < pipeline->awaited)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pipeline->filling = (struct batch){pipeline->spare[--pipeline->spare_count], 0};
    pthread_mutex_unlock(&pipeline->lock);
}

static void take_sorted(void *context, const struct event *events, size_t count)
{
    struct pipeline *pipeline = context;
    struct batch *batch = &pipeline->filling;
    if (!pipeline->reader_sorts) {
        pipeline->consume(pipeline->context, events, count);
        return;
    }
    for (size_t taken; count > 0; events += taken, count -= taken) {
        taken = MIN(count, BATCH_EVENTS - batch->count);
        memcpy(batch->events + batch->count, events, taken * sizeof *events);
        batch->count += taken;
        if (batch->count == BATCH_EVENTS)
            queue_batch(pipeline, false);
    }
}

/* If it cannot start, the reader goes on consuming its own events. */
static void start_thread(struct pipeline *pipeline)
{
    pipeline->room = xmalloc_large(sizeof *pipeline->room * QUEUE_BATCHES * BATCH_EVENTS);
    for (size_t i = QUEUE_BATCHES - 1; i > 0; i--)
        pipeline->spare[pipeline->spare_count++] = pipeline->room + i * BATCH_EVENTS;
    pipeline->filling.events = pipeline->room;
    pipeline->reader_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    pipeline->has_thread = pthread_create(&pipeline->thread, NULL, consume_batches, pipeline) == 0;
    if (pipeline->has_thread)
        pipeline->sink.events = pipeline->room;
}

/* Sorting is some two fifths of the second thread's work, so moving it pays beyond this ratio. */
static bool reader_has_time(struct pipeline *pipeline)
{
    const double least_ratio = 1.7;
    clockid_t clock;
    if (pthread_getcpuclockid(pipeline->thread, &clock) != 0)
        return false;
    int64_t reader_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - pipeline->reader_ns,
            consumer_ns = clock_read_ns(clock) - pipeline->consumer_ns;
    pipeline->reader_ns += reader_ns;
    pipeline->consumer_ns += consumer_ns;
    return (double)consumer_ns > least_ratio * (double)reader_ns;
}

/* Pass on what the sink holds. */
static void empty_sink(struct pipeline *pipeline, bool take_over_sorting)
{
    struct event_sink *sink = &pipeline->sink;
    if (sink->events == pipeline->own_batch) {
        sorter_add(pipeline->sorter, sink->events, sink->count);
    } else {
        pipeline->filling.count = sink->count;
        queue_batch(pipeline, take_over_sorting);
        sink->events = take_over_sorting ? pipeline->own_batch : pipeline->filling.events;
        if (take_over_sorting)
            pipeline->reader_sorts = true;
    }
    sink->count = 0;
}

static void hand_over(struct event_sink *sink)
{
    struct pipeline *pipeline = (struct pipeline *)sink;
    bool is_review =
        !pipeline->reader_sorts && (pipeline->filled + 1) % BATCHES_BETWEEN_REVIEWS == 0;
    empty_sink(pipeline, is_review && reader_has_time(pipeline));
    if (!pipeline->room)
        start_thread(pipeline);
}

struct pipeline *pipeline_new(enum sorter_mode mode, size_t window_events, event_consumer *consume,
                              void *context)
{
    struct pipeline *pipeline = xcalloc(1, sizeof *pipeline);
    pipeline->sorter = sorter_new(mode, window_events, take_sorted, pipeline);
    pipeline->consume = consume;
    pipeline->context = context;
    pipeline->longest_queue = QUEUE_BATCHES;
    pipeline->sink = (struct event_sink){
        .events = pipeline->own_batch, .capacity = BATCH_EVENTS, .flush = hand_over};
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->changed, NULL);
    return pipeline;
}

struct event_sink *pipeline_sink(struct pipeline *pipeline)
{
    return &pipeline->sink;
}

bool pipeline_finish(struct pipeline *pipeline, struct error *error)
{
    empty_sink(pipeline, true);
    pipeline->longest_queue = LAST_QUEUE_BATCHES;
    return sorter_finish(pipeline->sorter, error);
}

bool pipeline_close(struct pipeline *pipeline)
{
    empty_sink(pipeline, true);
    if (pipeline->has_thread) {
        queue_batch(pipeline, true);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->closed = true;
        pthread_cond_signal(&pipeline->changed);
        pthread_mutex_unlock(&pipeline->lock);
        pthread_join(pipeline->thread, NULL);
    }
    bool is_complete = !sorter_gave_up(pipeline->sorter);
    sorter_free(pipeline->sorter);
    pthread_cond_destroy(&pipeline->changed);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline->room);
    free(pipeline);
    return is_complete;
}
