#include "cli/planning.h"

#include "analyzers/detectors/gate_keys.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "records/result_file.h"
#include "runner/case_digest.h"
#include "runner/config/idle_keys.h"
#include "runner/git/revisions.h"
#include "runner/runner.h"
#include "runner/runtimes/weights.h"
#include "runner/shards/parallel_job.h"
#include "runner/shards/split.h"
#include "runner/sources/model_folder.h"
#include "runner/sources/sameness.h"
#include "workflow/baseline_side.h"
#include "workflow/given_model.h"
#include "workflow/model_config.h"

#include <stdlib.h>

static bool load_config(const struct arguments *arguments, struct config *config,
                        struct error *error)
{
    const char *path = arguments->words.items[0], *against = arguments_flag(arguments, "against");
    const char **overrides = arguments_each(arguments, "set");
    *config = (struct config){0};
    if (given_model_is_at(path) || (against && !file_exists(path)))
        model_config_load(config, path, against, overrides, error);
    else if (against)
        fail_input(error,
                   "--against compares two models, and '%s' is not one; for a config, write --set "
                   "against.model=FILE, with the path from the config's folder",
                   path);
    else if (!config_load(config, path, detectors_list_gates, overrides, error) && !config->tree &&
             config->source && !*overrides && !config_has_suffix(path))
        error_add_place(error,
                        "'%s' is not a model (.onnx, .tflite, .pte, .gguf); for a trace or a log, "
                        "use 'perfgate analyze'. As a config, it cannot be read",
                        path);
    free(overrides);
    return !error->kind;
}

static bool choose_shard(const struct arguments *arguments, struct plan *plan, struct error *error)
{
    const char *shard = arguments_flag(arguments, "shard");
    if (shard)
        return parallel_job_shard(shard, &plan->shard, error) || error_add_place(error, "--shard");
    return !(arguments_flag(arguments, "durations") || arguments_flag(arguments, "batch")) ||
           fail_input(
               error,
               "--durations and --batch only work with --shard; add --shard, or leave them out");
}

static bool take_share(const struct arguments *arguments, struct plan *plan, struct error *error)
{
    const char *durations = arguments_flag(arguments, "durations");
    struct result past = {0};
    bool is_read = !durations || result_read(durations, &past, error);
    if (is_read)
        split_plan(plan, durations ? &past : NULL, arguments_flag(arguments, "batch"));
    result_release(&past);
    return is_read || error_add_place(error, "--durations");
}

static json_t *list_weights(const char *model)
{
    return model_is_folder(model) ? model_folder_list(model, model_list_weights)
                                  : model_list_weights(model);
}

static bool find_files(struct plan *plan, bool skips_unchanged, struct error *error)
{
    if (!revisions_resolve(plan, skips_unchanged, error) || !runner_check_files(plan, error) ||
        !weights_complete(plan, error))
        return false;
    if (skips_unchanged)
        sameness_skip_unchanged(plan);
    case_digest_survey(plan);
    return true;
}

bool planning_find_files(struct plan *plan, struct error *error)
{
    return find_files(plan, false, error);
}

bool planning_choose(const struct arguments *arguments, struct config *config, struct plan *plan,
                     struct error *error)
{
    const char *filter = arguments_flag(arguments, "filter");
    if (!load_config(arguments, config, error) || !plan_build(plan, config, error))
        return false;
    plan->is_dry = arguments_flag(arguments, "dry-run");
    for (size_t i = 0; i < plan->cases.count; i++)
        plan->cases.items[i].list_weights = list_weights;
    return idle_keys_check(plan, error) && choose_shard(arguments, plan, error) &&
           plan_spread(plan, error) && (!filter || plan_filter(plan, filter, error)) &&
           (!plan->shard.count || take_share(arguments, plan, error));
}

bool planning_load(const struct arguments *arguments, struct config *config, struct plan *plan,
                   struct error *error)
{
    return planning_choose(arguments, config, plan, error) &&
           find_files(plan, arguments_flag(arguments, "skip-unchanged"), error) &&
           (arguments->command != &run_command || plan->is_dry ||
            baseline_side_add(plan, arguments_flag(arguments, "baseline"),
                              arguments_flag(arguments, "offline"), error));
}
