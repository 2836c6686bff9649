#include "analyzers/timeline/meaning.h"

#include "base/memory.h"
#include "formats/ggml_nodes.h"
#include "formats/perfetto.h"

#include <stdlib.h>

static const struct {
    const char *mark, *family;
} families[] = {
    {"xnnpack", "xnnpack"},   {"gpu", "gpu"},
    {"LITERT_CL", "gpu"},     {"LITERT_OPENGL", "gpu"},
    {"LITERT_VULKAN", "gpu"}, {"metal", "gpu"},
    {"nnapi", "nnapi"},       {"hexagon", "hexagon"},
    {"qnn", "qnn"},           {"coreml", "coreml"},
    {"edgetpu", "edgetpu"},   {"flex", "flex"},
    {"dispatch", "npu"},      {"external", "external"},
    {"ynnpack", "ynnpack"},   {"STABLE_DELEGATE", "external"},
};

const char *delegate_family(struct span name)
{
    char *text = span_copy(name);
    const char *family = "";
    for (size_t i = 0; i < COUNT_OF(families) && !*family; i++) {
        if (strcasestr(text, families[i].mark))
            family = families[i].family;
    }
    free(text);
    return family;
}

static bool is_partition(struct span tag)
{
    return span_is(tag, "DELEGATE") || span_is(tag, "DISPATCH_OP") ||
           span_starts_with(tag, "LITERT_") || span_is(tag, "edgetpu-custom-op") ||
           span_is(tag, "ethos-u") ||
           ((span_contains(tag, "Delegate") || span_contains(tag, "delegate")) &&
            !span_starts_with(tag, "Flex"));
}

/* "TAG@NUMBER/NUMBER", split at the last '@' because a custom operator's name may hold one. */
static bool split_tflite_name(const char *name, struct span *tag, int64_t numbers[2])
{
    const char *at_sign = strrchr(name, '@');
    if (!at_sign || at_sign == name)
        return false;
    *tag = (struct span){name, (size_t)(at_sign - name)};
    struct span rest = span_of(at_sign + 1);
    return span_take_integer(&rest, &numbers[0]) && span_take(&rest, "/") &&
           span_take_integer(&rest, &numbers[1]) && rest.length == 0;
}

enum slice_role tflite_role(struct span *tag)
{
    if (span_starts_with(*tag, "LiteRT::") || span_starts_with(*tag, "delegate_") ||
        span_is(*tag, "Misc Runtime Ops"))
        return ROLE_NONE;
    if (span_is(*tag, "Invoke") || span_is(*tag, "invoke"))
        return ROLE_INFERENCE;
    if (span_is(*tag, "AllocateTensors"))
        return ROLE_ALLOCATION;
    if (span_is(*tag, "ModifyGraphWithDelegate"))
        return ROLE_DELEGATION;
    if (span_take(tag, "Delegate/"))
        return ROLE_KERNEL;
    return is_partition(*tag) ? ROLE_PARTITION : ROLE_OPERATOR;
}

/* "[NN_LA_PE]name" gives a layer (application, runtime, CPU...) and a phase (execution...). */
static void read_nnapi_tag(struct span name, struct meaning *meaning)
{
    struct span layer, phase;
    if (!span_take(&name, "[SW]"))
        span_take(&name, "[SUB]");
    if (!span_take(&name, "[NN_L") || !span_take_field(&name, '_', &layer) ||
        !span_take_field(&name, ']', &phase))
        return;
    meaning->label = name;
    if (span_is(phase, "PI") || span_is(phase, "PP") || span_is(phase, "PC"))
        meaning->role = ROLE_INITIALISATION;
    else if (span_is(layer, "C") && (span_is(phase, "PCO") || span_is(phase, "PTR")))
        meaning->role = ROLE_OPERATOR;
    else if (!span_is(phase, "PE"))
        return;
    else if (span_is(layer, "A") || span_is(name, "ANeuralNetworksExecution_compute") ||
             span_is(name, "ANeuralNetworksExecution_burstCompute"))
        meaning->role = ROLE_INFERENCE;
    else if (span_starts_with(name, "ANeuralNetworksExecution_startCompute"))
        meaning->role = ROLE_SUBMISSION;
    else if (span_is(name, "ANeuralNetworksEvent_wait"))
        meaning->role = ROLE_COLLECTION;
}

/* Before Android 9, the calls to NNAPI's driver are all that shows of its phases. */
static void read_nnapi_call(struct span name, struct meaning *meaning)
{
    static const char *const preparing[] = {"::IDevice::getCapabilities",
                                            "::IDevice::getSupportedOperations",
                                            "::IDevice::prepareModel"};
    if (!span_ends_with(name, "::client"))
        return;
    for (size_t i = 0; i < COUNT_OF(preparing); i++) {
        if (span_contains(name, preparing[i]))
            meaning->role = ROLE_INITIALISATION;
    }
    if (span_is(name, "HIDL::IServiceManager::listByInterface::client"))
        meaning->role = ROLE_INITIALISATION;
    if (span_contains(name, "::IPreparedModel::execute")) {
        meaning->role = ROLE_PARTITION;
        meaning->label = span_of("NNAPI driver");
    }
}

/* These are libraries for the CPU, which take from ggml's own kernels only what they do better. */
static bool is_ggml_on_cpu(struct span backend)
{
    return backend.length == 0 || span_starts_with(backend, "CPU") || span_is(backend, "BLAS") ||
           span_is(backend, "ZenDNN");
}

static bool read_ggml_node(const char *name, struct meaning *meaning)
{
    const char *mark = strstr(name, GGML_NODE_MARK);
    struct span rest = {name, mark ? (size_t)(mark - name) : 0};
    if (!mark || !span_take_field(&rest, ' ', &meaning->label))
        return false;
    meaning->own_name = rest;
    meaning->backend = span_of(mark + strlen(GGML_NODE_MARK));
    meaning->role = is_ggml_on_cpu(meaning->backend) ? ROLE_OPERATOR : ROLE_KERNEL;
    meaning->from_ggml = true;
    return true;
}

static struct meaning builtin_meaning(const char *name)
{
    enum { MOST_NODES = 1 << 24 };
    struct meaning meaning = {.label = span_of(name), .node = NO_NODE};
    int64_t numbers[2];
    struct span tag;
    if (strcmp(name, HOST_INFERENCE_SLICE) == 0) {
        meaning.role = ROLE_INFERENCE;
    } else if (strcmp(name, HOST_LOADING_SLICE) == 0) {
        meaning.role = ROLE_INITIALISATION;
    } else if (split_tflite_name(name, &tag, numbers) && numbers[0] >= NO_NODE &&
               numbers[0] < MOST_NODES && numbers[1] >= 0 && numbers[1] < MOST_NODES) {
        /* Larger numbers are the pointers and statuses of telemetry events. */
        enum slice_role role = tflite_role(&tag);
        meaning = (struct meaning){.role = role,
                                   .label = tag,
                                   .node = (int32_t)numbers[0],
                                   .subgraph = (int32_t)numbers[1],
                                   .from_tflite = true,
                                   .is_invoke = role == ROLE_INFERENCE};
    } else if (!read_ggml_node(name, &meaning)) {
        read_nnapi_tag(span_of(name), &meaning);
        read_nnapi_call(span_of(name), &meaning);
    }
    return meaning;
}

static bool user_claims(struct pattern *pattern, const char *name, enum slice_role role,
                        struct meaning *meaning)
{
    if (!pattern || !pattern_find(pattern, span_of(name)))
        return false;
    struct span label = pattern_group(pattern, 1), node = pattern_group(pattern, 2);
    int64_t number;
    meaning->role = role;
    if (label.length > 0)
        meaning->label = label;
    if (span_take_integer(&node, &number) && number >= 0 && number <= INT32_MAX)
        meaning->node = (int32_t)number;
    return true;
}

struct meaning meaning_of(const char *name, const struct slice_patterns *patterns)
{
    struct meaning meaning = builtin_meaning(name);
    if (user_claims(patterns->inferences, name, ROLE_INFERENCE, &meaning) ||
        user_claims(patterns->delegates, name, ROLE_PARTITION, &meaning) ||
        user_claims(patterns->operators, name, ROLE_OPERATOR, &meaning))
        return meaning;
    if (patterns->inferences && (meaning.role == ROLE_INFERENCE || meaning.role == ROLE_SUBMISSION))
        meaning.role = ROLE_NONE;
    return meaning;
}
