#include "analyzers/timeline/summary.h"

#include <stdlib.h>

void trace_summary_release(struct trace_summary *summary)
{
    json_decref(summary->contents.facts);
    json_decref(summary->contents.candidates);
    free(summary->contents.busiest_processes);
    json_decref(summary->clips);
    free(summary->process_name);
    free(summary->inferences.items);
    for (size_t i = 0; i < summary->operators.all.count; i++)
        free(summary->operators.all.items[i].name);
    free(summary->operators.all.items);
    for (size_t i = 0; i < summary->threads.competitors.count; i++)
        free(summary->threads.competitors.items[i].name);
    free(summary->threads.competitors.items);
    free(summary->threads.demand_ns.items);
    free(summary->memory.by_inference.items);
    free(summary->memory.by_time.items);
    *summary = (struct trace_summary){0};
}
