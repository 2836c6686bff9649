#include "analyzers/timeline/clips.h"

#include <stdlib.h>

static void offer_record(struct clip_records *records, struct clip *clip, int64_t score)
{
    while (records->count > 0 && records->scores[records->count - 1] < score)
        records->clips[--records->count]->holders--;
    if (records->count == MOST_RECORD_CLIPS)
        return;
    clip->holders++;
    records->clips[records->count] = clip;
    records->scores[records->count++] = score;
}

static bool is_on_stride(const struct clips *clips, const struct clip *clip)
{
    return (clip->ordinal & (((size_t)1 << clips->stride_bits) - 1)) == 0;
}

/* When the sample is full, every other one goes, so that it stays spread over the whole trace. */
static void offer_sample(struct clips *clips, struct clip *clip)
{
    while (clips->sampled_count == MOST_SAMPLED_CLIPS && is_on_stride(clips, clip)) {
        clips->stride_bits++;
        clips->sampled_count = 0;
        for (size_t i = 0; i < MOST_SAMPLED_CLIPS; i++) {
            if (is_on_stride(clips, clips->sampled[i]))
                clips->sampled[clips->sampled_count++] = clips->sampled[i];
            else
                clips->sampled[i]->holders--;
        }
    }
    if (is_on_stride(clips, clip)) {
        clip->holders++;
        clips->sampled[clips->sampled_count++] = clip;
    }
}

void clips_settle(struct timeline *timeline)
{
    struct clips *clips = &timeline->clips;
    struct clip *clip = clips->ended;
    if (!clip)
        return;
    clips->ended = NULL;
    const struct memory_stretch *memory = &timeline->footprint.by_inference.items[clip->number];
    clip->rise_bytes = memory->rise_bytes;
    clip->peak_bytes = memory->high_bytes;
    offer_sample(clips, clip);
    offer_record(&clips->slowest, clip, clip->duration_ns);
    if (clip->rise_bytes >= LEAST_RISE_BYTES)
        offer_record(&clips->hungriest, clip, clip->peak_bytes);
}

void clips_begin(struct timeline *timeline, const struct open_inference *inference)
{
    struct clips *clips = &timeline->clips;
    if (clips->recording || timeline->inference_count >= MOST_INFERENCES)
        return;
    clips_settle(timeline);
    struct clip *clip = clips->pool;
    while (clip->holders > 0)
        clip++;
    *clip = (struct clip){.marks =
                              clip->marks ? clip->marks : xmalloc(MOST_MARKS * sizeof *clip->marks),
                          .start_ns = inference->start_ns,

                          .track = inference->track,
                          .number = inference->number};
    clips->recording = clip;
    clips->next = clip->marks;
    clips->end = clip->marks + MOST_MARKS;
    if (timeline->footprint.seen)
        clips_add(clips, (struct mark){.kind = MARK_MEMORY,
                                       .start_ns = clip->start_ns,
                                       .value = timeline->footprint.level_bytes});
}

/* Only those that have changed state lately, or were waiting last time, need a look. */
static void add_waiting_workers(struct timeline *timeline, int64_t now_ns)
{
    struct clips *clips = &timeline->clips;
    for (size_t word = 0; word * 64 < clips->workers.count && clips->next != clips->end; word++) {
        for (uint64_t bits = clips->may_wait[word]; bits; bits &= bits - 1) {
            size_t bit = (size_t)__builtin_ctzll(bits);
            const struct thread *thread =
                &timeline->threads.items[clips->workers.items[word * 64 + bit]];
            if (thread->state == THREAD_RUNNABLE)
                clips_add(clips, mark_of_state(timeline, thread, now_ns));
            else if (thread->is_worker)
                clips->may_wait[word] &= ~(UINT64_C(1) << bit);
        }
    }
}

void clips_end(struct timeline *timeline, const struct open_inference *inference, int64_t now_ns,
               int64_t duration_ns)
{
    struct clips *clips = &timeline->clips;
    struct clip *clip = clips->recording;
    if (!clip || clip->track != inference->track || clip->start_ns != inference->start_ns)
        return;
    for (size_t i = 0; i < timeline->cpus_switched; i++) {
        const struct cpu *cpu = &timeline->cpus[i];
        if (!cpu->known || !cpu->used_by_workers || cpu->running == NO_INDEX)
            continue;
        const struct thread *thread = &timeline->threads.items[cpu->running];
        if (thread->cpu == i && thread->state == THREAD_RUNNING)
            clips_add(clips, mark_of_state(timeline, thread, now_ns));
    }
    if (timeline->workers_waiting > 0)
        add_waiting_workers(timeline, now_ns);
    clip->end_ns = now_ns;
    clip->duration_ns = duration_ns;
    clip->ordinal = timeline->inference_count;
    clip->count = (size_t)(clips->next - clip->marks);
    clips->next = clips->end = NULL;
    clips->recording = NULL;
    clips->ended = duration_ns >= 0 ? clip : NULL;
}

void clips_release(struct clips *clips)
{
    for (size_t i = 0; i < CLIP_POOL_SIZE; i++)
        free(clips->pool[i].marks);
    free(clips->workers.items);
}
