#include "runner/probe/litert_composites.h"

#include "runner/probe/functions.h"
#include "runner/probe/tflite_api.h"

#include <string.h>

/* As LITERT_FUNCTIONS, but a library needs them only for a model with composites. */
#define ACCELERATOR_FUNCTIONS(X)                                                     \
    X(CreateAccelerator, void **)                                                    \
    X(SetAcceleratorGetName, void *, int (*)(void *, const char **))                 \
    X(SetAcceleratorGetHardwareSupport, void *, int (*)(void *, int *))              \
    X(SetDelegateFunction, void *, int (*)(void *, void *, void *, void *, void **)) \
    X(RegisterAccelerator, void *, void *, void *, void (*)(void *))                 \
    X(WrapDelegate, struct tflite_delegate *, void (*)(void *), void **)

static struct accelerator_api {
#define DECLARE_FUNCTION(name, ...) int (*(name))(__VA_ARGS__);
    ACCELERATOR_FUNCTIONS(DECLARE_FUNCTION)
} accelerators;

#define DESCRIBE_FUNCTION(name, ...) {"LiteRt" #name, offsetof(struct accelerator_api, name)},
static const struct function functions[] = {ACCELERATOR_FUNCTIONS(DESCRIBE_FUNCTION)};

static void *ours; /* the accelerator */
static bool is_pending;

static bool has_composite(void *model)
{
    void *subgraph, *node;
    for (size_t i = 0; litert.GetModelSubgraph(model, i, &subgraph) == 0; i++) {
        for (size_t at = 0; litert.GetSubgraphOp(subgraph, at, &node) == 0; at++) {
            int code;
            if (litert.GetOpCode(node, &code) == 0 && code == TFLITE_OPERATOR_COMPOSITE)
                return true;
        }
    }
    return false;
}

static int disguise_composites(struct tflite_context *graph, struct tflite_delegate *delegate)
{
    (void)delegate;
    is_pending = false;
    struct tflite_integers *order;
    int status = graph->get_plan(graph, &order);
    for (int i = 0; status == 0 && i < order->count; i++) {
        struct tflite_node *node;
        struct tflite_registration *registration;
        status = graph->get_node(graph, order->items[i], &node, &registration);
        if (status == 0 && registration->code == TFLITE_OPERATOR_COMPOSITE)
            registration->code = TFLITE_OPERATOR_NONE;
    }
    return status;
}

static void keep(void *lasting)
{
    (void)lasting;
}

/* Versions before 2.1.6 had other arguments, and later ones may again. */
static int give_delegate(void *runtime, void *environment, void *accelerator, void *options,
                         void **wrapper)
{
    (void)runtime, (void)environment, (void)options;
    static struct tflite_delegate delegate = {.prepare = disguise_composites,
                                              .flags = TFLITE_ALLOWS_DYNAMIC_TENSORS};
    return accelerator == ours ? accelerators.WrapDelegate(&delegate, keep, wrapper) : 0;
}

static int give_name(void *accelerator, const char **name)
{
    (void)accelerator;
    *name = "perfgate";
    return 0;
}

static int give_hardware(void *accelerator, int *hardware)
{
    (void)accelerator;
    *hardware = LITERT_CPU;
    return 0;
}

bool litert_keep_composites(const struct litert_session *session, struct error *error)
{
    if (!has_composite(session->model))
        return true;
    is_pending = true;
    if (functions_find(litert.library, functions, COUNT_OF(functions), &accelerators))
        return litert_check_composites(error);
    int status = accelerators.CreateAccelerator(&ours);
    status = status ? status : accelerators.SetAcceleratorGetName(ours, give_name);
    status = status ? status : accelerators.SetAcceleratorGetHardwareSupport(ours, give_hardware);
    status = status ? status : accelerators.SetDelegateFunction(ours, give_delegate);
    status =
        status ? status : accelerators.RegisterAccelerator(session->environment, ours, NULL, keep);
    return litert_check(status, "trace the model's composites", error);
}

bool litert_check_composites(struct error *error)
{
    return !is_pending ||
           fail_system(error, "this LiteRT rewrites STABLEHLO_COMPOSITE operators when it traces "
                              "them, so the trace would not show the model that was timed; give a "
                              "tested runtime_version, or set trace: false");
}

const char *litert_operator_name(const char *tag)
{
    return strcmp(tag, "PLACEHOLDER_FOR_GREATER_OP_CODES") == 0 ? "STABLEHLO_COMPOSITE" : tag;
}
