#include "analyzers/join/estimates.h"

#include "analyzers/detectors/placement.h"
#include "base/text.h"

#include <math.h>

#define NOT_ITS_REPORT "%s: this is not Vela's report on this model: "

enum { LISTED_LAYERS = 10 };

bool estimates_among(const recording_list *recordings)
{
    for (size_t i = 0; i < recordings->count; i++) {
        if (json_has(recordings->items[i].details, "estimate"))
            return true;
    }
    return false;
}

/* A summary and a table of layers with the same total are two views of one compilation. */
static json_t *compilations_in(const recording_list *recordings)
{
    json_t *compilations = json_array();
    for (size_t i = 0; i < recordings->count; i++) {
        json_t *estimate = json_object_get(recordings->items[i].details, "estimate"), *known;
        if (!estimate)
            continue;
        json_t *twin = NULL;
        size_t j;
        const char *view = json_has(estimate, "layers") ? "layers" : "memory_bytes";
        double cycles = json_number(estimate, "cycles");
        json_array_foreach (compilations, j, known) {
            if (!json_has(known, view) &&
                fabs(json_number(known, "cycles") - cycles) <= cycles / 1e4)
                twin = known;
        }
        twin = twin ? twin : json_append_object(compilations);
        json_object_update(twin, estimate);
        json_set_text(twin, "source", recordings->items[i].source);
    }
    return compilations;
}

static bool some_area_holds(const json_t *compilation, double bytes)
{
    enum { ALIGNMENT = 16 };
    const char *name;
    json_t *used;
    json_object_foreach (json_object_get(compilation, "memory_bytes"), name, used) {
        if (fabs(json_number_value(used) - bytes) < ALIGNMENT)
            return true;
    }
    return false;
}

/* A report names no model, but the memory that it counts is in the region to the byte. */
static bool describes(const json_t *compilation, const json_t *region)
{
    double weights = json_number(region, "weight_bytes"),
           scratch = json_number(region, "scratch_bytes"),
           staging = json_number(region, "staging_bytes");
    if (!json_has(compilation, "memory_bytes"))
        return staging == 0 || fabs(json_number_or(compilation, "staging_bytes", staging) -
                                    staging) <= staging / 100;
    if (json_has(region, "target") &&
        !text_same_word(json_text(region, "target"), json_text(compilation, "accelerator")))
        return false;
    return !json_has(region, "weight_bytes") || some_area_holds(compilation, weights + scratch) ||
           (some_area_holds(compilation, weights) && some_area_holds(compilation, scratch));
}

static json_t *npu_regions(const json_t *graph)
{
    json_t *regions = json_array(), *region;
    size_t i;
    json_array_foreach (json_object_get(graph, "delegates"), i, region) {
        if (strcmp(placement_family(json_text(region, "backend")), "ethos-u") == 0)
            json_array_append(regions, region);
    }
    return regions;
}

static bool share_among_regions(const json_t *compilations, json_t *unclaimed, struct error *error)
{
    size_t regions = json_array_size(unclaimed), i;
    const json_t *compilation;
    json_array_foreach (compilations, i, compilation) {
        size_t j = 0;
        while (j < json_array_size(unclaimed) &&
               !describes(compilation, json_array_get(unclaimed, j)))
            j++;
        if (j == json_array_size(unclaimed))
            return fail_input(error,
                              NOT_ITS_REPORT
                              "no %sEthos-U region of the model has the report's accelerator and "
                              "memory sizes; give the reports from the export that made this model",
                              json_text(compilation, "source"), i > 0 ? "other " : "");
        json_set_whole(json_array_get(unclaimed, j), "estimated_cycles",
                       json_number(compilation, "cycles"));
        json_array_remove(unclaimed, j);
    }
    return json_array_size(unclaimed) == 0 ||
           fail_input(error,
                      "Vela's reports cover %zu of the model's %zu Ethos-U regions, because an "
                      "export keeps only the last region's report; run vela on each of the "
                      "export's .tosa files, and give all their reports",
                      json_array_size(compilations), regions);
}

static bool check_belonging(const json_t *graph, const json_t *compilations, struct error *error)
{
    json_t *regions = npu_regions(graph);
    const char *source = json_text(json_array_get(compilations, 0), "source");
    bool is_tflite = json_text_is(graph, "format", "tflite");
    bool is_compiled_whole =
        json_text_is(graph, "format", "tosa") || (is_tflite && json_array_size(regions) != 1);
    if (is_compiled_whole && json_array_size(compilations) > 1)
        fail_input(error, "%s: Vela compiles this model in one go; give only that run's reports",
                   source);
    else if (!is_compiled_whole && json_array_size(regions) == 0)
        fail_input(
            error,
            NOT_ITS_REPORT
            "the model has no Ethos-U region; give the model that was compiled for the Ethos-U",
            source);
    else if (!is_compiled_whole)
        share_among_regions(compilations, regions, error);
    json_decref(regions);
    return !error->kind;
}

bool estimates_attach(json_t *graph, const recording_list *recordings, struct error *error)
{
    if (!estimates_among(recordings))
        return true;
    json_t *compilations = compilations_in(recordings), *layers = json_array(), *compilation;
    double cycles = 0, time_ns = 0;
    size_t i;
    json_array_foreach (compilations, i, compilation) {
        if (json_number_or(compilation, "npu_cycles", 1) > 0)
            cycles += json_number(compilation, "cycles");
        time_ns += json_number_or(compilation, "time_ns", NAN);
        json_array_extend(layers, json_object_get(compilation, "layers"));
    }
    json_sort_descending(layers, "cycles");
    while (json_array_size(layers) > LISTED_LAYERS)
        json_array_remove(layers, json_array_size(layers) - 1);
    if (!json_has(graph, "format") || check_belonging(graph, compilations, error)) {
        json_set_whole(graph, "estimated_cycles", cycles);
        json_set_whole(graph, "estimated_ns", time_ns);
        if (json_array_size(layers) > 0)
            json_object_set(graph, "slowest_layers", layers);
    }
    json_decref(layers);
    json_decref(compilations);
    return !error->kind;
}
