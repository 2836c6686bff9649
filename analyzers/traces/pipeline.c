#include "analyzers/traces/pipeline.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

/* The consumer works in bursts, as the sorter's window fills, and the ring must outlast one. */
enum { BATCH_EVENTS = 8192, RING_BATCHES = 48 };

struct pipeline {
    struct event_sink sink;
    event_consumer *consume;
    void *context;
    struct event first_batch[BATCH_EVENTS];
    struct event *ring; /* NULL until the first batch is full */

    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    size_t filled, consumed; /* batches since the start */
    bool closed;
};

static struct event *batch_at(const struct pipeline *pipeline, size_t number)
{
    return pipeline->ring + number % RING_BATCHES * BATCH_EVENTS;
}

static void *consume_batches(void *argument)
{
    struct pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->consumed < pipeline->filled || !pipeline->closed) {
        if (pipeline->consumed == pipeline->filled) {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        pthread_mutex_unlock(&pipeline->lock);
        pipeline->consume(pipeline->context, batch_at(pipeline, pipeline->consumed), BATCH_EVENTS);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->consumed++;
        pthread_cond_signal(&pipeline->changed);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* Whether it started. If not, the reader goes on consuming its own events. */
static bool start_thread(struct pipeline *pipeline)
{
    if (!pipeline->ring)
        pipeline->ring = xmalloc_large(sizeof *pipeline->ring * RING_BATCHES * BATCH_EVENTS);
    return pthread_create(&pipeline->thread, NULL, consume_batches, pipeline) == 0;
}

static void hand_over(struct event_sink *sink)
{
    struct pipeline *pipeline = (struct pipeline *)sink;
    sink->count = 0;
    if (!pipeline->has_thread) {
        pipeline->consume(pipeline->context, pipeline->first_batch, BATCH_EVENTS);
        pipeline->has_thread = start_thread(pipeline);
        sink->events = pipeline->has_thread ? pipeline->ring : pipeline->first_batch;
        return;
    }
    pthread_mutex_lock(&pipeline->lock);
    pipeline->filled++;
    pthread_cond_signal(&pipeline->changed);
    while (pipeline->filled - pipeline->consumed == RING_BATCHES)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    sink->events = batch_at(pipeline, pipeline->filled);
    pthread_mutex_unlock(&pipeline->lock);
}

struct pipeline *pipeline_new(event_consumer *consume, void *context)
{
    struct pipeline *pipeline = xcalloc(1, sizeof *pipeline);
    pipeline->consume = consume;
    pipeline->context = context;
    pipeline->sink = (struct event_sink){
        .events = pipeline->first_batch, .capacity = BATCH_EVENTS, .flush = hand_over};
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->changed, NULL);
    return pipeline;
}

struct event_sink *pipeline_sink(struct pipeline *pipeline)
{
    return &pipeline->sink;
}

void pipeline_finish(struct pipeline *pipeline)
{
    if (pipeline->has_thread) {
        pthread_mutex_lock(&pipeline->lock);
        pipeline->closed = true;
        pthread_cond_signal(&pipeline->changed);
        pthread_mutex_unlock(&pipeline->lock);
        pthread_join(pipeline->thread, NULL);
    }
    pipeline->consume(pipeline->context, pipeline->sink.events, pipeline->sink.count);
    pthread_cond_destroy(&pipeline->changed);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline->ring);
    free(pipeline);
}
