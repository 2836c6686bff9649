#include "workflow/merge.h"
#include "cli/history.h"
#include "cli/own_output.h"

static enum exit_status merge(const struct arguments *arguments, struct error *error)
{
    struct out_folder out = own_output_folder(arguments, arguments_flag(arguments, "out"));
    out.holds_a_run = true;
    struct merged_run merged = {0};
    enum exit_status status = EXIT_BAD_INPUT;
    if (!out.path) {
        fail_input(error, "the merged run needs a folder; give --out DIR");
    } else if (merge_start(arguments->words.items, arguments->words.count, &out, &merged, error)) {
        history_add_trends(arguments, &merged.result);
        status = print_result(arguments, &merged.result,
                              merge_write(&merged, &out, error) ? out.path : NULL);
    }
    merged_run_release(&merged);
    out_folder_release(&out);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .usage = "DIR... --out DIR [OPTIONS]",
    .summary = "Join the parts of a run that was split with --shard, and give one verdict.",
    .details = "Give the --out folder of each 'perfgate run --shard'. A shard that is missing "
               "makes the result an error, so a lost job cannot pass.",
    .example = "shards/* --out night",
    .needs = "the run folders of the shards",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "The folder for the merged run. An earlier merge there is replaced."},
            HISTORY_FLAG,
            {"json", NULL, "Print result.json in place of the summary."},
            {0},
        },
    .most_words = SIZE_MAX,
    .run = merge,
};
