/*
 * ExecuTorch as the user's own executor_runner. One run of it is one launch. A release build logs
 * nothing, so its times come from its ETDump.
 */
#include "base/file.h"
#include "formats/etdump.h"
#include "runner/config/sides.h"
#include "runner/launch/launch.h"
#include "runner/runtimes/weights.h"

#include <stdlib.h>

#define NEEDS_TRACER "build it with EXECUTORCH_ENABLE_EVENT_TRACER and EXECUTORCH_BUILD_DEVTOOLS"

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    const json_t *weights = json_at(side, "model.weights");
    return json_array_size(weights) <= 1 ||
           config_fail(config, weights, error,
                       "an executor_runner takes only one .ptd file; list just one under weights");
}

/* Whether a program has a flag shows in its bytes; a script or an unreadable file is trusted. */
static bool check_tracer(const char *path, struct error *error)
{
    struct span content;
    if (!file_map(path, &content, error))
        return false;
    bool lacks_it = span_contains(content, "num_executions") &&
                    !span_contains(content, "etdump_path") && span_starts_with(content, "\177ELF");
    file_unmap(&content);
    return !lacks_it ||
           fail_input(
               error,
               "'%s' has no --etdump_path, which perfgate needs to read its times; " NEEDS_TRACER,
               path);
}

/* A later flag overrides an earlier, so the user's come last. */
static void add_flags(struct workload *workload, const string_list *weights)
{
    const json_t *side = workload->side, *flags = json_object_get(side, "flags");
    string_list *arguments = &workload->arguments;
    strings_take(arguments, xprintf("--model_path=%s", workload->model_there));
    strings_take(arguments, xprintf("--etdump_path=%s", workload->profile.there));
    strings_take(arguments, xprintf("--cpu_threads=%d", side_threads(side)));
    strings_add(arguments, "--num_executions=30");
    if (weights->count > 0)
        strings_take(arguments, xprintf("--data_path=%s", weights->items[0]));
    if (json_has(side, "method"))
        strings_take(arguments, xprintf("--method_name=%s", json_text(side, "method")));
    for (size_t i = 0; i < json_array_size(flags); i++) {
        strings_add(arguments, json_text_at(flags, i));
        buffer_printf(&workload->identity, " %s", json_text_at(flags, i));
    }
}

static bool configure(struct workload *workload, struct error *error)
{
    const char *path = json_text(workload->side, "program");
    string_list weights = {0};
    char *program = check_tracer(path, error) ? workload_deliver_one(workload, path, error) : NULL;
    if (program)
        strings_take(&workload->arguments, program);
    if (program && weights_deliver(workload, &weights, error) &&
        own_profile_init(&workload->profile, workload->device, ".etdump", error))
        add_flags(workload, &weights);
    strings_release(&weights);
    workload->run_without_probe = workload->device->target->run_program;
    json_copy_member(workload->description, workload->side, "method");
    json_set_flag(workload->description, "latency_is_traced", true);
    return !error->kind;
}

/* The dump's clock starts with the program, so only lengths are kept. */
static void take_time(void *context, const struct etdump_event *event)
{
    struct launch *launch = context;
    if (span_is(event->name, ETDUMP_INFERENCE))
        *vector_push(&launch->inferences) = (struct interval){.duration_ns = event->ticks};
    else if (span_is(event->name, ETDUMP_LOADING))
        launch->loading.duration_ns = event->ticks;
}

static bool read_output(struct launch *launch, struct span output, struct error *error)
{
    (void)output;
    /* That launch's dump goes into the run folder as it is. */
    if (launch->purpose == LAUNCH_PROFILED)
        return true;
    struct buffer dump = {0};
    launch->inferences.count = 0;
    bool has_times = own_profile_take(&launch->workload->profile, &dump, error) &&
                     etdump_walk((struct span){dump.data, dump.length}, take_time, launch) &&
                     launch->inferences.count > 0;
    buffer_release(&dump);
    return has_times ||
           launch_fail(launch, error,
                       "executor_runner recorded zero inferences in its ETDump; " NEEDS_TRACER);
}

const struct runtime executor_runner_runtime = {
    .name = "executorch",
    .required_key = "model",
    .keys = "weights etrecord delegate method program flags files metrics",
    .default_delegate = "",
    .default_threads = 1,
    .shows_operators = true,
    .check = check,
    .configure = configure,
    .read_output = read_output,
};
