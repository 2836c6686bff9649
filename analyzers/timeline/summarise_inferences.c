/* The chosen process's inferences, and the operators and memory in those after warm-up. */

#include "analyzers/stats/stats.h"
#include "analyzers/timeline/summarise_parts.h"
#include "analyzers/timeline/threads.h"
#include "analyzers/timeline/usual_time.h"

#include <stdlib.h>

/*
 * Subtract the first checkpoint of the tally that covers the warm-up, or else the last that still
 * leaves an inference.
 */
static void drop_warmup(struct timeline *timeline, size_t warmup)
{
    const struct tally *chosen = NULL;
    for (size_t i = 0;
         warmup > 0 && i < timeline->checkpoint_count && (size_t)1 << i < timeline->inference_count;
         i++) {
        chosen = &timeline->checkpoints[i];
        if ((size_t)1 << i >= warmup)
            break;
    }
    if (chosen)
        tally_subtract(&timeline->tally, chosen);
}

/* An operator that does not run in every inference has no usual time. */
static void find_usual_time(struct operator_time *part, const struct operator_state *state,
                            size_t inferences)
{
    double times[RECENT_TIMES];
    size_t count = state->runs == inferences ? MIN(state->runs, RECENT_TIMES) : 0;
    for (size_t i = 0; i < count; i++)
        times[i] = state->recent_ns[i];
    usual_time_set(part, times, count);
}

static void name_operator(struct operator_time *part, const struct meaning *meaning)
{
    part->name = xprintf("%.*s%c%.*s%c%.*s", SPAN_ARGS(meaning->label), '\0',
                         SPAN_ARGS(meaning->own_name), '\0', SPAN_ARGS(meaning->backend));
    if (!meaning->from_ggml)
        return;
    part->label = part->name + meaning->label.length + 1;
    part->backend = part->label + meaning->own_name.length + 1;
}

static void summarise_operators(const struct timeline *timeline, struct operator_summary *operators)
{
    const struct tally *steady = &timeline->tally;
    double count = (double)MAX(tally_get(steady, TALLY_TOTALS, TOTAL_INFERENCES), 1);
    for (size_t i = 0; i < timeline->operators.count; i++) {
        const char *name = names_text(timeline->names, timeline->operators.items[i].name);
        struct meaning meaning = meaning_of(name, &timeline->options->patterns);
        /* A partition alone does not show that an operator on the CPU would have a slice. */
        operators->present |=
            meaning.from_tflite || meaning.from_ggml || meaning.role == ROLE_OPERATOR;
        if (meaning.from_ggml)
            operators->naming = NODES_BY_LAYER;
        size_t row = i * OPERATOR_COLUMNS;
        struct operator_time *part = vector_push(&operators->all);
        *part = (struct operator_time){
            .role = meaning.role, .node = meaning.node, .subgraph = meaning.subgraph};
        part->time_ns =
            (double)MAX(tally_get(steady, TALLY_OPERATORS, row + OPERATOR_NS), 0) / count;
        part->calls = (double)tally_get(steady, TALLY_OPERATORS, row + OPERATOR_CALLS) / count;
        part->gap_before_ns =
            (double)tally_get(steady, TALLY_OPERATORS, row + OPERATOR_GAP_NS) / count;
        name_operator(part, &meaning);
        find_usual_time(part, &timeline->operators.items[i], timeline->inference_count);
    }
    operators->inference_ns = (double)tally_get(steady, TALLY_TOTALS, TOTAL_INFERENCE_NS) / count;
    operators->tail_ns = (double)tally_get(steady, TALLY_TOTALS, TOTAL_TAIL_NS) / count;
    operators->gaps_are_delegated = timeline->saw_tflite_inference;
    operators->present |= timeline->saw_tflite_inference ||
                          (timeline->options->patterns.operators && operators->all.count > 0);
}

static void summarise_memory(struct timeline *timeline, struct memory_summary *memory)
{
    struct footprint *footprint = &timeline->footprint;
    *memory = (struct memory_summary){
        .present = footprint->seen,
        .by_inference = footprint->by_inference,
        .by_time = footprint->by_time,
        .replans = (double)tally_get(&timeline->tally, TALLY_TOTALS, TOTAL_REPLANS),
        .replan_ns = (double)tally_get(&timeline->tally, TALLY_TOTALS, TOTAL_REPLAN_NS),
    };
    footprint->by_inference = footprint->by_time = (memory_stretch_list){0};
    while (memory->by_time.count > 1 &&
           memory->by_time.items[memory->by_time.count - 1].start_ns > footprint->last_end_ns)
        memory->by_time.count--;
}

void summarise_inference_times(struct timeline *timeline, struct trace_summary *summary)
{
    summary->has_process = true;
    summary->spans_whole_trace = timeline->spans_whole_trace;
    summary->pid = timeline->chosen_pid;
    summary->process_name = xstrdup(threads_process_name(timeline, timeline->chosen_pid));
    summary->inferences = timeline->inferences;
    timeline->inferences = (inference_list){0};
    summary->inference_count = timeline->inference_count;
    series times = inference_durations(&summary->inferences, 0);
    summary->warmup = warmup_length(times.items, times.count);
    free(times.items);
    drop_warmup(timeline, summary->warmup);

    for (size_t i = 0; i < timeline->threads.count; i++) {
        const struct thread *thread = &timeline->threads.items[i];
        if (!thread->in_workload)
            continue;
        accumulate(&summary->initialisation_ns, thread->initialisation_ns);
        summary->operators.saw_delegation |= thread->applied_a_delegate;
    }
    summarise_operators(timeline, &summary->operators);
    summarise_threads(timeline, &timeline->tally, &summary->threads);
    summarise_memory(timeline, &summary->memory);
    summary->clips = summarise_clips(timeline, summary);
}
