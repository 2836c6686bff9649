/* The graphs that a case's folder keeps, so that the models are not needed again. */
#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/static_case.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/join/described_model.h"
#include "analyzers/join/estimates.h"
#include "records/run_folder.h"

#include <stdlib.h>

static bool attach_reports(json_t *graph, const json_t *paths, struct error *error)
{
    recording_list reports = {0};
    for (size_t i = 0; i < json_array_size(paths) && !error->kind; i++) {
        const char *path = json_text_at(paths, i);
        if (recordings_read(path, &(struct trace_options){0}, &reports, error) &&
            !json_has(reports.items[reports.count - 1].details, "estimate"))
            fail_input(error,
                       "%s: this is not a Vela report; under model.vela, list the CSV files that "
                       "Vela wrote",
                       path);
    }
    bool attached = !error->kind && estimates_attach(graph, &reports, error);
    recordings_release(&reports);
    return attached;
}

bool graph_artifact_write(const char *folder, enum side side, const char *model_path,
                          const json_t *keys, struct error *error)
{
    const json_t *reports = json_at(keys, "model.vela");
    const char *etrecord = json_string_value(json_at(keys, "model.etrecord"));
    struct error unread = {0};
    json_t *graph = described_model_read(model_path, etrecord, &unread);
    if (!graph || !attach_reports(graph, reports, &unread)) {
        json_decref(graph);
        /* Otherwise it only adorns the findings, and a command's model may be of any kind. */
        if (!etrecord && !reports && !json_text_is(keys, "runtime", "static"))
            return true;
        graph = json_object();
        json_set_text(graph, "error", unread.message);
    }
    bool written = side_file_write(folder, side, FILE_GRAPH, graph, error);
    json_decref(graph);
    return written;
}

bool graph_artifacts_check(const char *folder, struct error *error)
{
    json_t *new = side_file_read(folder, SIDE_NEW, FILE_GRAPH),
           *old = side_file_read(folder, SIDE_OLD, FILE_GRAPH);
    if (json_has(new, "error"))
        fail_input(error, "%s", json_text(new, "error"));
    if (json_has(old, "error"))
        fail_input(error, OLD_VERSION ": %s", json_text(old, "error"));
    json_decref(new);
    json_decref(old);
    return !error->kind;
}

/* A download's file is named by its hash, and weights that lie apart count towards the size. */
static json_t *described_graph(const char *folder, enum side side, const struct case_record *record)
{
    const struct workload_description *workload = record->workloads[side];
    json_t *graph =
        workload && workload->model.name ? side_file_read(folder, side, FILE_GRAPH) : NULL;
    if (graph)
        json_set_text(graph, "source", workload->model.name);
    if (graph && workload->model.size_bytes.is_set)
        json_set_whole(graph, "size_bytes", workload->model.size_bytes.value);
    return graph;
}

void graph_artifacts_judge(struct case_result *judged, const char *folder,
                           const struct case_record *record, const struct case_to_judge *input)
{
    json_t *new = described_graph(folder, SIDE_NEW, record),
           *old = described_graph(folder, SIDE_OLD, record);
    if (!new || (!old && record->workloads[SIDE_OLD]))
        case_set_error(judged,
                       "the model's graph is missing from the run folder; run the case again");
    else
        static_case_judge(judged, &(struct static_case){
                                      .graph = new,
                                      .old_graph = old,
                                      .gates = input->gates,
                                      .baseline = input->baseline,
                                      .config_ids = input->config_ids,
                                      .delegate = or_empty(record->workloads[SIDE_NEW]->delegate)});
    json_decref(new);
    json_decref(old);
}
