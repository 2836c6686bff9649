#include "cli/reading.h"

#include "analyzers/cases/views.h"
#include "analyzers/inspect/inspection.h"
#include "analyzers/inspect/model_summary.h"
#include "analyzers/join/described_model.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "cli/own_output.h"
#include "reports/explorer.h"
#include "reports/html/model_page.h"
#include "reports/inspection/inspection.h"
#include "runner/sources/model_folder.h"
#include "workflow/given_model.h"

#include <stdlib.h>

struct request {
    const struct arguments *arguments;
    struct trace_options options;
    struct ticks ticks;
};

/* A model, and what the profiles that were given for it hold. */
struct model_side {
    char *file; /* that holds the graph */
    json_t *graph, *profile;
    struct side_result page; /* only its views, for --html */
};

static struct model_side read_side(const struct request *request, const char *path,
                                   const char *etrecord, const char *profile_flag,
                                   struct error *error)
{
    struct model_side side = {.file = given_model_graph_file(path, error)};
    side.graph = side.file ? described_model_read(side.file, etrecord, error) : NULL;
    recording_list recordings = {0};
    const char **profiles = arguments_each(request->arguments, profile_flag);
    for (size_t i = 0; profiles[i] && !error->kind; i++)
        recordings_read(profiles[i], &request->options, &recordings, error);
    free(profiles);
    if (!error->kind && recordings.count > 0 &&
        described_model_overlay(side.graph, &recordings, request->ticks, error))
        side.profile = inspection_of(&recordings);
    bool has_page = arguments_flag(request->arguments, "html");
    /* The first with operators is the one that was laid over the graph. */
    for (size_t i = 0; has_page && !error->kind && i < recordings.count; i++) {
        if (recordings.items[i].trace.operators.present && !side.page.views)
            views_add(&side.page, side.graph, &recordings.items[i].trace);
    }
    recordings_release(&recordings);
    return side;
}

static void side_release(struct model_side *side)
{
    free(side->file);
    json_decref(side->graph);
    json_decref(side->profile);
    record_release(&side_result_record, &side->page);
}

static void write_page(const char *path, const json_t *old_graph, struct model_side *new,
                       json_t *inspection, struct error *error)
{
    struct buffer text = {0};
    inspection_render(&text, inspection);
    char *title = xprintf("%s%s%s", json_text(new->graph, "source"), old_graph ? " against " : "",
                          json_text(old_graph, "source"));
    /* By now the graph also has its changes against the old model. */
    views_add(&new->page, new->graph, NULL);
    model_page_write(path, title, buffer_text(&text), &new->page, error);
    buffer_release(&text);
    free(title);
}

static json_t *summarise(const struct request *request, struct model_side side)
{
    json_t *summary = model_summary(side.graph, arguments_flag(request->arguments, "nodes"));
    if (side.profile)
        json_object_set(summary, "profile", side.profile);
    return summary;
}

static json_t *inspect_models(const struct request *request, struct error *error)
{
    const struct arguments *arguments = request->arguments;
    const char *path = arguments->words.items[arguments->words.count - 1],
               *folder = arguments_flag(arguments, "explorer");
    struct model_side old = {0}, new = {0};
    if (arguments->words.count == 2 && file_exists(path) && !given_model_is_at(path))
        fail_input(error,
                   "'%s' is not a model, and inspect compares only models; for two traces or logs, "
                   "write: perfgate analyze %s --against %s",
                   path, path, arguments->words.items[0]);
    else if (arguments->words.count == 2)
        old = read_side(request, arguments->words.items[0], NULL, "old-profile", error);
    else if (arguments_flag(arguments, "old-profile"))
        fail_input(
            error,
            "--old-profile needs two models; write: perfgate inspect OLD NEW --old-profile FILE");
    if (!error->kind)
        new = read_side(request, path, arguments_flag(arguments, "etrecord"), "profile", error);

    if (folder && json_has(new.graph, "tensors"))
        fail_input(error, "%s: a GGUF file holds no graph to view; leave out --explorer", path);

    json_t *inspection = NULL;
    if (!error->kind && old.graph) {
        json_t *changes = model_changes(old.graph, new.graph);
        inspection = json_pack("{s:o,s:o,s:o}", "old", summarise(request, old), "new",
                               summarise(request, new), "changes", changes);
    } else if (!error->kind) {
        inspection = summarise(request, new);
    }
    if (inspection && arguments_flag(arguments, "html"))
        write_page(arguments_flag(arguments, "html"), old.graph, &new, inspection, error);
    struct buffer command = {0};
    if (inspection && folder && explorer_write(folder, new.graph, new.file, &command, error))
        json_set_text(inspection, "explorer", command.data);
    buffer_release(&command);
    side_release(&old);
    side_release(&new);
    return inspection;
}

static json_t *inspect_recordings(const struct request *request, struct error *error)
{
    recording_list recordings = {0};
    bool read = recordings_read(request->arguments->words.items[0], &request->options, &recordings,
                                error) &&
                described_model_overlay(NULL, &recordings, request->ticks, error);
    json_t *inspection = read ? inspection_of(&recordings) : NULL;
    recordings_release(&recordings);
    return inspection;
}

static bool is_about_models(const struct arguments *arguments)
{
    static const char *const model_flags[] = {"profile", "old-profile", "etrecord",
                                              "nodes",   "explorer",    "html"};
    for (size_t i = 0; i < COUNT_OF(model_flags); i++) {
        if (arguments_flag(arguments, model_flags[i]))
            return true;
    }
    const char *path = arguments->words.items[0];
    return arguments->words.count == 2 || model_is_folder(path) ||
           folder_has_file(path, MODEL_FOLDER_CONFIG) || model_is_at(path);
}

static bool check_outputs(const struct arguments *arguments, struct error *error)
{
    const char *folder = arguments_flag(arguments, "explorer");
    for (size_t i = 0; folder && explorer_file_name(i); i++) {
        char *path = path_join(folder, explorer_file_name(i));
        own_output_check(arguments, path, OUTPUT_EXPLORER, error);
        free(path);
    }
    return !error->kind &&
           own_output_check(arguments, arguments_flag(arguments, "html"), OUTPUT_MODEL_PAGE, error);
}

static enum exit_status inspect(const struct arguments *arguments, struct error *error)
{
    struct request request = {.arguments = arguments};
    json_t *inspection = NULL;
    if (reading_options_init(&request.options, arguments, NULL, error) &&
        check_outputs(arguments, error) &&
        ticks_parse(&request.ticks, arguments_flag(arguments, "ticks"), error))
        inspection =
            (is_about_models(arguments) ? inspect_models : inspect_recordings)(&request, error);
    bool succeeded = !error->kind && reading_options_check(&request.options, error);
    if (succeeded && arguments_flag(arguments, "json")) {
        print_json(inspection);
    } else if (succeeded) {
        struct buffer text = {0};
        inspection_render(&text, inspection);
        print_buffer(&text);
    }
    json_decref(inspection);
    reading_options_release(&request.options);
    return EXIT_PASSED;
}

const struct command inspect_command = {
    .name = "inspect",
    .usage = "FILE [NEW_MODEL] [OPTIONS]",
    .summary = "Show what a model, trace or log holds, or what changed between two models.",
    .details = "For a model, it lists the inputs, outputs and operators. Give two models, the old "
               "one first, to see their differences. It runs nothing, and gives no verdict.",
    .example = "net.tflite --html net.html",
    .needs = "a model, a trace or a log",
    .flags =
        (const struct flag[]){
            {"profile", "FILE",
             "Show the model's operators with their times from this profile or trace. May be "
             "repeated."},
            {"old-profile", "FILE", "The same for the old model, when two are given."},
            {"etrecord", "FILE",
             "ExecuTorch's ETRecord of the .pte, to show operators' modules and source lines."},
            {"ticks", "UNIT",
             "The unit of time in an ExecuTorch ETDump: ns, cycles, or a clock rate such as "
             "500MHz."},
            {"html", "FILE", "Write the model's graph as a self-contained web page."},
            {"explorer", "DIR", "Write files for Google's Model Explorer to this folder."},
            READING_FLAGS,
            {"json", NULL, "Print JSON in place of text."},
            {"nodes", NULL, "With --json, list every node of the model."},
            {0},
        },
    .most_words = 2,
    .run = inspect,
};
