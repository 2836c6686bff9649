/* The graphs that a case's folder keeps, so that the models are not needed again. */
#include "analyzers/cases/artifacts.h"
#include "analyzers/cases/static_case.h"
#include "analyzers/gate/verdict.h"
#include "analyzers/join/described_model.h"
#include "analyzers/join/estimates.h"

#include <stdlib.h>

static bool attach_reports(json_t *graph, const json_t *paths, struct error *error)
{
    recording_list reports = {0};
    for (size_t i = 0; i < json_array_size(paths) && !error->kind; i++) {
        const char *path = json_text_at(paths, i);
        if (recordings_read(path, &(struct trace_options){0}, &reports, error) &&
            !json_has(reports.items[reports.count - 1].details, "estimate"))
            fail_input(error, "%s: this is no report of Vela's; give its CSV files", path);
    }
    bool attached = !error->kind && estimates_attach(graph, &reports, error);
    recordings_release(&reports);
    return attached;
}

bool graph_artifact_write(const char *folder, const char *side, const char *model_path,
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
    char *path = xprintf("%s/%s.graph.json", folder, side);
    bool written = json_write_file(path, graph, error);
    free(path);
    json_decref(graph);
    return written;
}

json_t *graph_artifact_read(const char *folder, const char *side)
{
    char *path = xprintf("%s/%s.graph.json", folder, side);
    json_t *graph = json_read_file(path, &(struct error){0});
    free(path);
    return graph;
}

bool graph_artifacts_check(const char *folder, struct error *error)
{
    json_t *new = graph_artifact_read(folder, "new"), *old = graph_artifact_read(folder, "old");
    if (json_has(new, "error"))
        fail_input(error, "%s", json_text(new, "error"));
    if (json_has(old, "error"))
        fail_input(error, "the other side (against): %s", json_text(old, "error"));
    json_decref(new);
    json_decref(old);
    return !error->kind;
}

bool kept_case_is_static(const json_t *record)
{
    return json_text_is(json_object_get(record, "new"), "runtime", "static");
}

/* A download's file is named by its hash, and weights that lie apart count towards the size. */
static json_t *described_graph(const char *folder, const char *side, const json_t *record)
{
    const json_t *model = json_object_get(json_object_get(record, side), "model");
    json_t *graph = model ? graph_artifact_read(folder, side) : NULL;
    if (graph) {
        json_set_text(graph, "source", json_text(model, "name"));
        json_copy_member(graph, model, "size_bytes");
    }
    return graph;
}

void graph_artifacts_judge(json_t *result_case, const char *folder, const json_t *record,
                           const struct case_to_judge *input)
{
    json_t *new = described_graph(folder, "new", record),
           *old = described_graph(folder, "old", record);
    if (!new || (!old && json_has(record, "old")))
        verdict_error(result_case, "the model's graph is missing from the run folder; run the "
                                   "case again");
    else
        static_case_judge(result_case,
                          &(struct static_case){
                              .graph = new,
                              .old_graph = old,
                              .gates = input->gates,
                              .baseline = input->baseline,
                              .config_ids = input->config_ids,
                              .delegate = json_text(json_object_get(record, "new"), "delegate")});
    json_decref(new);
    json_decref(old);
}
