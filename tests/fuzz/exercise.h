/* Takes a graph through all that the commands do with one. */
#ifndef PERFGATE_TESTS_FUZZ_EXERCISE_H
#define PERFGATE_TESTS_FUZZ_EXERCISE_H

#include "analyzers/cases/static_case.h"
#include "analyzers/inspect/model_summary.h"
#include "analyzers/overview/overview.h"
#include "reports/explorer_graph.h"
#include "reports/inspection/inspection.h"
#include "reports/report.h"

static inline void exercise_graph(json_t *graph)
{
    struct buffer text = {0};
    json_t *summary = model_summary(graph, false);
    struct result result = result_new();
    inspection_render(&text, summary);
    static_case_add(&result, &(struct static_case){.graph = graph, .old_graph = graph});
    overview_finish(&result);
    terminal_render(&text, &result, (struct terminal){.width = 40});
    json_decref(model_changes(graph, graph));
    json_decref(explorer_graph(graph));
    json_decref(summary);
    result_release(&result);
    buffer_release(&text);
}

#endif
