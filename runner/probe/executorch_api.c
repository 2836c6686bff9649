/*
 * Calls ExecuTorch's C++ by its exported names, so that nobody needs a compiler or its headers.
 * A name spells out its parameters, so a version that changes them is refused. The rest follows
 * from the C++ ABI of 64-bit Linux: `this` comes first, and an object with a destructor is passed
 * by its address and returned through memory.
 */
#include "runner/probe/executorch_api.h"

#include "base/memory.h"
#include "runner/probe/functions.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libstdc++'s std::string, std::vector of those, and a node of a std::unordered_set of those. */
struct text {
    const char *data;
    size_t length, capacity, unused;
};
struct texts {
    struct text *first, *end, *end_of_room;
};
struct text_node {
    const struct text_node *next;
    struct text text;
};

/* Result<T>, for a T of one word. It is too large for registers, so C too returns it in memory. */
struct result {
    union {
        void *value;
        uint32_t code; /* also a Tag */
    };
    bool has_value;
    char room[64];
};

/* Result<std::unordered_set<std::string>> */
struct names_result {
    union {
        void *buckets;
        uint32_t code;
    };
    size_t bucket_count;
    const struct text_node *first;
    size_t count, rest_of_set[3];
    bool has_value;
    char room[64];
};

/* TensorImpl, as far as it is read here. */
struct tensor {
    int32_t *sizes;
    uint8_t *order;
    int32_t *strides;
    void *data;
    int64_t rank, count, largest_count;
    int8_t type;
    uint8_t dynamism; /* 0 for a static shape */
    char room[190];
};

/* EValue */
struct value {
    struct tensor *tensor;
    uint32_t tag;
};
enum { TAG_TENSOR = 1 };

struct bytes {
    void *data;
    size_t size;
};

/* PalImpl, which is only handed on. */
struct platform {
    void *room[32];
};

typedef void logger(uint64_t time, int level, const char *file, const char *function, size_t line,
                    const char *message, size_t length);

static struct api {
    void (*runtime_init)(void);
    struct platform (*create_platform)(logger *log, const char *source);
    bool (*register_platform)(struct platform platform);
    void *(*backend_named)(const char *name);
    void *(*thread_pool)(void);
    bool (*reset_thread_pool)(void *pool, uint32_t threads);
    void (*construct_tracer)(void *tracer, struct bytes buffer);
    struct bytes (*take_dump)(void *tracer);

    void (*construct_module)(void *module, const struct text *path, struct texts *weights,
                             int load_mode, void **tracer, void **allocator, void **temporary,
                             bool shares_memory);
    struct names_result (*method_names)(void *module);
    struct result (*method_meta)(void *module, const struct text *name);
    struct result (*method)(void *module, const struct text *name);

    size_t (*backend_count)(const void *meta);
    struct result (*backend_name)(const void *meta, size_t index);
    struct result (*input_tag)(const void *meta, size_t index);

    size_t (*input_count)(const void *method);
    size_t (*output_count)(const void *method);
    const struct value *(*input)(const void *method, size_t index);
    const struct value *(*output)(const void *method, size_t index);
    uint32_t (*set_input)(void *method, const struct value *value, size_t index);
    uint32_t (*set_output_data)(void *method, void *data, size_t size, size_t index);
    uint32_t (*execute)(void *method);

    void (*construct_tensor)(struct tensor *tensor, int type, int64_t rank, int32_t *sizes,
                             void *data, uint8_t *order, int32_t *strides, int dynamism,
                             int device_type, int device_index);
    size_t (*tensor_bytes)(const struct tensor *tensor);
} api;

#define RUNTIME "_ZN10executorch7runtime"
#define CONST_RUNTIME "_ZNK10executorch7runtime"
#define MODULE "_ZN10executorch9extension6module6Module"
#define POOL "_ZN10executorch9extension10threadpool"
#define TRACER "_ZN10executorch6etdump9ETDumpGen"
#define OF_STRING "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

#define FUNCTION(member, symbol)             \
    {                                        \
        symbol, offsetof(struct api, member) \
    }

static const struct function functions[] = {
    FUNCTION(runtime_init, RUNTIME "12runtime_initEv"),
    FUNCTION(create_platform, RUNTIME "7PalImpl6createEPFvm18et_pal_log_level_tPKcS4_mS4_mES4_"),
    FUNCTION(register_platform, RUNTIME "12register_palENS0_7PalImplE"),
    FUNCTION(backend_named, RUNTIME "17get_backend_classEPKc"),
    FUNCTION(thread_pool, POOL "14get_threadpoolEv"),
    FUNCTION(reset_thread_pool, POOL "10ThreadPool24_unsafe_reset_threadpoolEj"),
    FUNCTION(construct_tracer, TRACER "C1ENS_7runtime4SpanIhEE"),
    FUNCTION(take_dump, TRACER "15get_etdump_dataEv"),
    FUNCTION(construct_module, MODULE
             "C1" OF_STRING "St6vectorIS8_SaIS8_EENS2_8LoadModeESt10unique_ptrINS_7runtime"
             "11EventTracerESt14default_deleteISH_EESF_INSG_15MemoryAllocatorESI_ISL_EESN_b"),
    FUNCTION(method_names, MODULE "12method_namesB5cxx11Ev"),
    FUNCTION(method_meta, MODULE "11method_meta" OF_STRING),
    FUNCTION(method, MODULE "6method" OF_STRING),
    FUNCTION(backend_count, CONST_RUNTIME "10MethodMeta12num_backendsEv"),
    FUNCTION(backend_name, CONST_RUNTIME "10MethodMeta16get_backend_nameEm"),
    FUNCTION(input_tag, CONST_RUNTIME "10MethodMeta9input_tagEm"),
    FUNCTION(input_count, CONST_RUNTIME "6Method11inputs_sizeEv"),
    FUNCTION(output_count, CONST_RUNTIME "6Method12outputs_sizeEv"),
    FUNCTION(input, CONST_RUNTIME "6Method9get_inputEm"),
    FUNCTION(output, CONST_RUNTIME "6Method10get_outputEm"),
    FUNCTION(set_input, RUNTIME "6Method9set_inputERKNS0_6EValueEm"),
    FUNCTION(set_output_data, RUNTIME "6Method19set_output_data_ptrEPvmm"),
    FUNCTION(execute, RUNTIME "6Method7executeEv"),
    FUNCTION(construct_tensor, RUNTIME "7etensor10TensorImplC1ENS1_10ScalarTypeElPiPvPhS4_NS0_"
                                       "19TensorShapeDynamismENS1_10DeviceTypeEa"),
    FUNCTION(tensor_bytes, CONST_RUNTIME "7etensor10TensorImpl6nbytesEv"),
};

struct input {
    struct value value;
    struct tensor tensor;
    int32_t *sizes;
};

/* The probe ends by exiting, so nothing here is destroyed. */
static struct {
    /* Far more room than either object takes. */
    max_align_t module[1024], tracer[256];
    struct text *weights;
    const char **method_names;
    struct names_result methods;
    void *method;
    struct input *inputs;
    size_t input_count;
    void **unplanned_outputs;
} session;

const char *executorch_link(const char *library)
{
    /* Backends and kernels register themselves as they load. */
    static const char *const parts[] = {"",
                                        "_etdump",
                                        "_threadpool",
                                        "_backend_xnnpack",
                                        "_kernels_optimized",
                                        "_kernels_quantized"};
    static char problem[512];
    const char *slash = strrchr(library, '/');
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*slibexecutorch%s.so",
                 slash ? (int)(slash + 1 - library) : 0, library, parts[i]);
        if (!dlopen(path, RTLD_NOW | RTLD_GLOBAL))
            return dlerror();
    }
    const char *missing = functions_find(RTLD_DEFAULT, functions, COUNT_OF(functions), &api);
    if (missing)
        snprintf(problem, sizeof problem, "this version has no %s", missing);
    return missing ? problem : NULL;
}

static struct text text_of(const char *text)
{
    return (struct text){.data = text, .length = strlen(text), .capacity = strlen(text)};
}

/* A failure is reported with the last lines of the log, where the cause must not be buried. */
static void log_failure(uint64_t time, int level, const char *file, const char *function,
                        size_t line, const char *message, size_t length)
{
    (void)time, (void)file, (void)function, (void)line, (void)length;
    if (level == 'E' || level == 'F')
        fprintf(stderr, "%s\n", message);
}

/* Names say nothing of an object's members, so a tensor is made and read back. */
static bool knows_tensors(void)
{
    enum { INT32 = 3, BOUNDED = 1 };
    int32_t sizes[] = {5, 1}, data[5] = {0};
    uint8_t order[] = {0, 1};
    struct tensor made = {0};
    api.construct_tensor(&made, INT32, COUNT_OF(sizes), sizes, data, order, NULL, BOUNDED, 0, 0);
    return made.sizes == sizes && made.order == order && made.data == data &&
           made.rank == COUNT_OF(sizes) && made.type == INT32 && made.dynamism == BOUNDED;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Asking for them loads the program. */
static uint32_t list_methods(void)
{
    session.methods = api.method_names(session.module);
    if (!session.methods.has_value)
        return session.methods.code ? session.methods.code : EXECUTORCH_UNKNOWN_LAYOUT;
    session.method_names = xcalloc(session.methods.count + 1, sizeof *session.method_names);
    const struct text_node *node = session.methods.first;
    for (size_t i = 0; i < session.methods.count; i++, node = node->next)
        session.method_names[i] = node->text.data;
    qsort(session.method_names, session.methods.count, sizeof *session.method_names, by_name);
    return 0;
}

uint32_t executorch_open(const char *program, const char *const *weights, size_t weights_count,
                         uint32_t threads, bool with_tracer)
{
    enum { READ_THE_FILE = 0 };
    api.runtime_init();
    if (!knows_tensors())
        return EXECUTORCH_UNKNOWN_LAYOUT;
    api.register_platform(api.create_platform(log_failure, "perfgate"));
    /* XNNPACK keeps the pool that it finds when a method loads, so it must not change later. */
    api.reset_thread_pool(api.thread_pool(), threads);
    void *tracer = with_tracer ? session.tracer : NULL, *allocator = NULL, *temporary = NULL;
    if (tracer)
        api.construct_tracer(tracer, (struct bytes){0});

    session.weights = xcalloc(weights_count + 1, sizeof *session.weights);
    for (size_t i = 0; i < weights_count; i++)
        session.weights[i] = text_of(weights[i]);
    struct text path = text_of(program), *end = session.weights + weights_count;
    api.construct_module(session.module, &path, &(struct texts){session.weights, end, end},
                         READ_THE_FILE, &tracer, &allocator, &temporary, false);
    return list_methods();
}

const char *executorch_method_name(size_t index)
{
    return index < session.methods.count ? session.method_names[index] : NULL;
}

const char *executorch_missing_backend(const char *method)
{
    const struct text name = text_of(method);
    const struct result meta = api.method_meta(session.module, &name);
    for (size_t i = 0; meta.has_value && i < api.backend_count(&meta); i++) {
        const struct result backend = api.backend_name(&meta, i);
        if (backend.has_value && !api.backend_named(backend.value))
            return backend.value;
    }
    return NULL;
}

static bool describe(const struct value *value, struct executorch_tensor *described)
{
    if (value->tag != TAG_TENSOR)
        return false;
    const struct tensor *tensor = value->tensor;
    *described =
        (struct executorch_tensor){tensor->type, (size_t)tensor->rank,     tensor->sizes,
                                   tensor->data, api.tensor_bytes(tensor), tensor->dynamism != 0};
    return true;
}

/* An export may leave its outputs' memory to the caller. */
static uint32_t make_room_for_outputs(void)
{
    uint32_t code = 0;
    session.unplanned_outputs = xcalloc(executorch_output_count() + 1, sizeof(void *));
    for (size_t i = 0; code == 0 && i < executorch_output_count(); i++) {
        struct executorch_tensor tensor;
        if (!executorch_output(i, &tensor) || tensor.data || tensor.bytes == 0)
            continue;
        session.unplanned_outputs[i] = xcalloc(tensor.bytes, 1);
        code = api.set_output_data(session.method, session.unplanned_outputs[i], tensor.bytes, i);
    }
    return code;
}

uint32_t executorch_load_method(const char *method)
{
    const struct text name = text_of(method);
    const struct result loaded = api.method(session.module, &name);
    if (!loaded.has_value)
        return loaded.code ? loaded.code : EXECUTORCH_UNKNOWN_LAYOUT;
    session.method = loaded.value;
    session.input_count = api.input_count(session.method);
    session.inputs = xcalloc(session.input_count + 1, sizeof *session.inputs);
    const struct result meta = api.method_meta(session.module, &name);
    for (size_t i = 0; i < session.input_count; i++) {
        session.inputs[i].value = *api.input(session.method, i);
        if (!meta.has_value || api.input_tag(&meta, i).code != session.inputs[i].value.tag)
            return EXECUTORCH_UNKNOWN_LAYOUT;
    }
    return make_room_for_outputs();
}

size_t executorch_input_count(void)
{
    return session.input_count;
}

bool executorch_describe_input(size_t index, struct executorch_tensor *tensor)
{
    return describe(&session.inputs[index].value, tensor);
}

uint32_t executorch_give_input(size_t index, const struct executorch_tensor *tensor)
{
    struct input *input = &session.inputs[index];
    int32_t *sizes = input->sizes ? input->sizes : xcalloc(tensor->rank + 1, sizeof *sizes);
    input->sizes = sizes;
    for (size_t i = 0; i < tensor->rank; i++)
        sizes[i] = tensor->sizes[i];
    api.construct_tensor(&input->tensor, tensor->type, (int64_t)tensor->rank, sizes, tensor->data,
                         input->value.tensor->order, NULL, 0, 0, 0);
    input->value.tensor = &input->tensor;
    return api.set_input(session.method, &input->value, index);
}

uint32_t executorch_execute(void)
{
    uint32_t code = 0;
    for (size_t i = 0; code == 0 && i < session.input_count; i++)
        code = api.set_input(session.method, &session.inputs[i].value, i);
    return code == 0 ? api.execute(session.method) : code;
}

size_t executorch_output_count(void)
{
    return api.output_count(session.method);
}

bool executorch_output(size_t index, struct executorch_tensor *tensor)
{
    return describe(api.output(session.method, index), tensor);
}

void *executorch_take_dump(size_t *bytes)
{
    const struct bytes dump = api.take_dump(session.tracer);
    *bytes = dump.size;
    return dump.data;
}
