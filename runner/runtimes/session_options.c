#include "runner/runtimes/session_options.h"

#include "base/text.h"
#include "runner/config/sides.h"
#include "runner/runtimes/library.h"

#include <stdlib.h>
#include <strings.h>

struct choice {
    const char *word;
    int number;
};

static const struct choice levels[] = {{"disable_all", 0},     {"enable_basic", 1},
                                       {"enable_extended", 2}, {"enable_layout", 3},
                                       {"enable_all", 99},     {0}},
                           modes[] = {{"sequential", 0}, {"parallel", 1}, {0}},
                           switches[] = {{"false", 0}, {"true", 1}, {0}};

/* These have functions of their own, and are no entries of the configuration. */
static const struct function {
    const char *key;
    const struct choice *choices; /* NULL for a count */
} functions[] = {{"graph_optimization_level", levels},
                 {"execution_mode", modes},
                 {"enable_mem_pattern", switches},
                 {"enable_cpu_mem_arena", switches},
                 {"inter_op_num_threads", NULL}};

/* A compiler may build a key from pieces, so these need not stand whole in the library. */
static const char *const usual_entries[] = {"session.intra_op.allow_spinning",
                                            "session.inter_op.allow_spinning",
                                            "session.load_model_format",
                                            "session.use_ort_model_bytes_directly",
                                            "session.strict_shape_type_inference",
                                            "session.allow_released_opsets_only",
                                            "session.disable_prepacking",
                                            "session.disable_cpu_ep_fallback",
                                            "session.set_denormal_as_zero",
                                            "mlas.enable_gemm_fastmath_arm64_bfloat16",
                                            "mlas.disable_kleidiai",
                                            "ep.share_ep_contexts",
                                            "ep.stop_share_ep_contexts",
                                            "ep.context_node_name_prefix"};

static const char *without_prefix(const char *key)
{
    struct span rest = span_of(key);
    span_take(&rest, "session.");
    return rest.data;
}

static const struct function *function_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(without_prefix(key), functions[i].key) == 0)
            return &functions[i];
    }
    return NULL;
}

/* Negative for a value that it does not take. */
static int number_for(const struct function *function, const char *value)
{
    enum { MOST_THREADS = 1024 };
    struct span digits = span_of(value);
    int64_t number;
    if (!span_take_integer(&digits, &number) || digits.length > 0 || number > MOST_THREADS ||
        number < 0)
        number = -1;
    const char *word = strncasecmp(value, "ORT_", 4) == 0 ? value + 4 : value;
    for (const struct choice *choice = function->choices; choice && choice->word; choice++) {
        if (number == choice->number || text_same_word(word, choice->word))
            return choice->number;
    }
    return function->choices ? -1 : (int)number;
}

static bool check_value(const struct config *config, const struct function *function,
                        const json_t *value, struct error *error)
{
    if (number_for(function, json_string_value(value)) >= 0)
        return true;
    struct buffer words = {0};
    for (const struct choice *choice = function->choices; choice && choice->word; choice++)
        buffer_printf(&words, "%s%s", words.length ? ", " : "one of ", choice->word);
    bool fits = config_fail(config, value, error, "%s cannot be '%s'; write %s", function->key,
                            json_string_value(value), words.length ? words.data : "a whole number");
    buffer_release(&words);
    return fits;
}

static bool fail_as_unknown(const char *key, const char *who, struct error *error)
{
    struct nearest_word nearest = {.typed = key};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        nearest_word_offer(&nearest, functions[i].key);
    for (size_t i = 0; i < COUNT_OF(usual_entries); i++)
        nearest_word_offer(&nearest, usual_entries[i]);
    return fail_input(
        error, "%s has no session option '%s', and would ignore it; %s%s", who, key,
        nearest.best
            ? "write "
            : "the valid names are in its header onnxruntime_session_options_config_keys.h",
        nearest.best ? nearest.best : "");
}

bool session_options_check(const struct config *config, const json_t *side, struct error *error)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(side, "session_options"), key, value) {
        struct span name = span_of(key);
        struct error unknown = {0};
        if (strcmp(without_prefix(key), "intra_op_num_threads") == 0)
            return config_fail(
                config, value, error,
                "%s is what 'threads' sets; remove it here, and set the benchmark's threads", key);
        if (function_of(key) && !check_value(config, function_of(key), value, error))
            return false;
        if (!function_of(key) && !span_take(&name, "session.") &&
            !span_take(&name, "optimization.") && !span_take(&name, "ep.") &&
            !span_take(&name, "mlas.") && !fail_as_unknown(key, "ONNX Runtime", &unknown))
            return config_fail(config, value, error, "%s", unknown.message);
    }
    return true;
}

/* A provider puts the names of its own keys together as it runs. */
static bool is_providers_key(const json_t *side, const char *key)
{
    const char *delegate = side_delegate(side);
    char *prefix = xprintf("ep.%s", strcmp(delegate, "gpu") == 0 ? "webgpu" : delegate);
    bool is_its = strncasecmp(key, prefix, strlen(prefix)) == 0;
    free(prefix);
    return is_its;
}

static bool is_known(struct workload *workload, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(usual_entries); i++) {
        if (strcmp(key, usual_entries[i]) == 0)
            return true;
    }
    return is_providers_key(workload->side, key) || library_holds_string(workload, key);
}

bool session_options_configure(struct workload *workload, struct error *error)
{
    const char *key;
    json_t *given;
    json_object_foreach (json_object_get(workload->side, "session_options"), key, given) {
        const struct function *function = function_of(key);
        const char *value = json_string_value(given);
        /* An entry is on only as "1", so "true" would turn it off. */
        value = text_same_word(value, "true") ? "1" : text_same_word(value, "false") ? "0" : value;
        if (function)
            workload_set_number(workload, function->key, number_for(function, value));
        else if (is_known(workload, key))
            workload_set_named(workload, "session_option", key, value);
        else
            return fail_as_unknown(key, "this build of ONNX Runtime", error);
        buffer_printf(&workload->identity, "session_option %s=%s;", key, value);
    }
    return true;
}
