#include "cli/reading.h"

#include "analyzers/gate/inspection.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "reports/inspection.h"

static bool is_model(const char *path)
{
    struct span content;
    struct error ignored = {0};
    if (!file_map(path, &content, &ignored))
        return false;
    bool recognised = model_recognise(content);
    file_unmap(&content);
    return recognised;
}

static json_t *inspect_model(const char *path, struct error *error)
{
    json_t *graph = model_read_file(path, error);
    if (graph)
        json_set_text(graph, "source", path_name(path));
    json_object_del(graph, "subgraphs");
    return graph;
}

static json_t *inspect_recordings(const char *path, const struct arguments *arguments,
                                  struct error *error)
{
    struct trace_options options;
    recording_list recordings = {0};
    bool read = reading_options_init(&options, arguments, NULL, error) &&
                recordings_read(path, &options, &recordings, error) &&
                reading_options_check(&options, error);
    json_t *inspection = read ? inspection_of(&recordings) : NULL;
    recordings_release(&recordings);
    reading_options_release(&options);
    return inspection;
}

static enum exit_status inspect(const struct arguments *arguments, struct error *error)
{
    const char *path = arguments->words.items[0];
    json_t *inspection =
        is_model(path) ? inspect_model(path, error) : inspect_recordings(path, arguments, error);
    if (inspection && arguments_flag(arguments, "json")) {
        print_json(inspection);
    } else if (inspection) {
        struct buffer text = {0};
        inspection_render(&text, inspection);
        print_buffer(&text);
    }
    json_decref(inspection);
    return EXIT_PASSED;
}

const struct command inspect_command = {
    .name = "inspect",
    .usage = "FILE [OPTIONS]",
    .summary = "Show what a model, trace or log holds; - is standard input.",
    .flags =
        (const struct flag[]){
            READING_FLAGS,
            {"json", NULL, "Print it as JSON."},
            {0},
        },
    .least_words = 1,
    .most_words = 1,
    .run = inspect,
};
