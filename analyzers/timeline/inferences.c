#include "analyzers/timeline/inferences.h"

#include "analyzers/timeline/accounting.h"
#include "analyzers/timeline/clips.h"
#include "analyzers/timeline/footprint.h"
#include "analyzers/timeline/threads.h"

static void find_next_end(struct timeline *timeline)
{
    timeline->next_inference_end_ns = INT64_MAX;
    for (size_t i = 0; i < timeline->open_inferences.count; i++)
        timeline->next_inference_end_ns =
            MIN(timeline->next_inference_end_ns, timeline->open_inferences.items[i].end_ns);
}

void inferences_begin(struct timeline *timeline, struct open_inference inference, uint32_t pid)
{
    if (!timeline->has_chosen && threads_process_is_wanted(timeline, pid)) {
        timeline->has_chosen = true;
        timeline->chosen_pid = pid;
        threads_classify_all(timeline);
    }
    if (!timeline->has_chosen || pid != timeline->chosen_pid)
        return;
    if (inference.track != NO_INDEX && !timeline->threads.items[inference.track].runs_inferences) {
        timeline->threads.items[inference.track].runs_inferences = true;
        threads_classify(timeline, inference.track);
    }
    if (timeline->open_inferences.count == MOST_OPEN_INFERENCES) {
        timeline->passed_limits |= LIMIT_OPEN_INFERENCES;
        inferences_abandon(timeline, 0, inference.start_ns);
    }

    if (timeline->open_inferences.count == 0) {
        accounting_set_inside(timeline, true, inference.start_ns);
        footprint_start_inference(timeline, inference.start_ns);
    }
    inference.number = timeline->footprint.by_inference.count - 1;
    inference.busy_until_ns = inference.start_ns;
    inference.invoke_end_ns = INT64_MAX;
    *vector_push(&timeline->open_inferences) = inference;
    clips_begin(timeline, &inference);
    find_next_end(timeline);
}

void inferences_add_pending(struct timeline *timeline, uint32_t position, int column,
                            int64_t amount)
{
    struct operator_state *state = &timeline->operators.items[position];
    if (!state->is_pending)
        *vector_push(&timeline->pending_operators) = position;
    state->is_pending = true;
    accumulate(&state->pending[column], amount);
}

static void resolve_pending(struct timeline *timeline, bool keep)
{
    for (size_t i = 0; i < timeline->pending_operators.count; i++) {
        size_t position = timeline->pending_operators.items[i];
        struct operator_state *state = &timeline->operators.items[position];
        for (size_t column = 0; keep && column < OPERATOR_COLUMNS; column++)
            tally_add(&timeline->tally, TALLY_OPERATORS, position * OPERATOR_COLUMNS + column,
                      state->pending[column]);
        if (keep)
            state->recent_ns[state->runs++ % RECENT_TIMES] = (float)state->pending[OPERATOR_NS];
        memset(state->pending, 0, sizeof state->pending);
        state->is_pending = false;
    }
    timeline->pending_operators.count = 0;
}

static void close_inference(struct timeline *timeline, size_t position, int64_t now_ns)
{
    struct open_inference *open = timeline->open_inferences.items;
    memmove(open + position, open + position + 1,
            (--timeline->open_inferences.count - position) * sizeof *open);
    find_next_end(timeline);
    if (timeline->open_inferences.count == 0) {
        accounting_set_inside(timeline, false, now_ns);
        timeline->footprint.last_end_ns = now_ns;
    }
}

void inferences_abandon(struct timeline *timeline, size_t position, int64_t now_ns)
{
    timeline->dropped_inferences++;
    clips_end(timeline, &timeline->open_inferences.items[position], now_ns, -1);
    resolve_pending(timeline, false);
    close_inference(timeline, position, now_ns);
}

void inferences_end(struct timeline *timeline, size_t position, int64_t now_ns)
{
    const struct open_inference inference = timeline->open_inferences.items[position];
    if (inference.damaged) {
        inferences_abandon(timeline, position, now_ns);
        return;
    }
    resolve_pending(timeline, true);
    close_inference(timeline, position, now_ns);
    tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_INFERENCES, 1);
    int64_t length_ns =
        MAX(wrapping_difference(now_ns - inference.start_ns, inference.preparation_ns), 0);
    clips_end(timeline, &inference, now_ns, length_ns);
    tally_add(&timeline->tally, TALLY_TOTALS, TOTAL_INFERENCE_NS, length_ns);
    tally_add(
        &timeline->tally, TALLY_TOTALS, TOTAL_TAIL_NS,
        MAX(wrapping_difference(MIN(now_ns, inference.invoke_end_ns), inference.busy_until_ns), 0));
    if (timeline->inferences.count < MOST_INFERENCES)
        *vector_push(&timeline->inferences) =
            (struct inference){inference.start_ns, length_ns, inference.number, now_ns};

    if (++timeline->inference_count == (size_t)1 << timeline->checkpoint_count &&
        timeline->checkpoint_count < CHECKPOINT_COUNT) {
        accounting_settle_all(timeline, now_ns);
        tally_copy(&timeline->checkpoints[timeline->checkpoint_count++], &timeline->tally);
    }
}

/* A whole slice has no end event, so it ends when time passes it. */
void inferences_end_due(struct timeline *timeline, int64_t now_ns)
{
    while (timeline->next_inference_end_ns <= now_ns) {
        size_t position = 0;
        while (timeline->open_inferences.items[position].end_ns != timeline->next_inference_end_ns)
            position++;
        inferences_end(timeline, position, timeline->next_inference_end_ns);
    }
}
