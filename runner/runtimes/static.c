/* No runtime at all: the model is judged by its file. */
#include "runner/runtimes/weights.h"

static bool check(const struct config *config, const json_t *side, struct error *error)
{
    static const char *const for_a_run[] = {"threads", "env", "timeout"};
    for (size_t i = 0; i < COUNT_OF(for_a_run); i++) {
        if (json_has(side, for_a_run[i]))
            return config_fail(config, json_object_get(side, for_a_run[i]), error,
                               "a static benchmark runs nothing; remove %s", for_a_run[i]);
    }
    return true;
}

static bool configure(struct workload *workload, struct error *error)
{
    return weights_deliver(workload, NULL, error);
}

const struct runtime static_runtime = {
    .name = "static",
    .required_key = "model",
    .model_suffixes = ".tosa .vgf .etrecord",
    .keys = "weights etrecord vela delegate",
    .delegates = "ethos-u cortex-m vgf edgetpu",
    .default_delegate = "",
    .shows_operators = true,
    .runs_nothing = true,
    .check = check,
    .configure = configure,
};
