/* The llama.cpp back end. It times what llama-bench does: random tokens, and no sampling. */
#include "runner/probe/backend.h"
#include "runner/probe/inner.h"
#include "runner/probe/llama_answer.h"
#include "runner/probe/llama_inner.h"
#include "runner/probe/llama_layout.h"
#include "runner/probe/llama_log.h"
#include "runner/probe/llama_profile.h"
#include "runner/probe/outputs.h"
#include "runner/probe/reply.h"
#include "runner/probe/runtime_memory.h"

#include <stdlib.h>
#include <sys/stat.h>

struct state {
    struct llama_session session;
    struct llama_log log;
    struct llama_parameters of_model, of_context;
    struct llama_answer answer;
    void *cpu;              /* ggml's device */
    int32_t *tokens, count; /* of the next inference */
    uint64_t prepared_count;
    struct text_place place;
};

static bool settle_parameters(struct state *state, struct error *error)
{
    enum { BF16 = 30 }; /* the last type that a cache can have */
    llama_node_watcher *watcher = setting_is_on("inner") ? llama_inner_watch
                                  : state->log.is_traced ? llama_profile_watch
                                                         : NULL;
    for (int type = 0; type <= BF16; type++) {
        const char *name = llama.ggml_type_name(type);
        if (name && setting_is("cache_type", name))
            return llama_layout_fill(
                &(struct llama_wishes){type, watcher, watcher ? &state->session : NULL},
                &state->of_model, &state->of_context, error);
    }
    return fail_system(error, "this build of llama.cpp has no type %s; choose another cache_type",
                       setting_text("cache_type"));
}

static bool start(struct state *state, struct error *error)
{
    enum { CPU_DEVICE = 0 };
    llama.llama_log_set(llama_log_take, &state->log);
    const struct setting *folder;
    for (size_t at = 0; (folder = settings_next("plug_in_folder", &at));)
        llama.ggml_backend_load_all_from_path(folder->values[0]);
    for (size_t i = 0; i < llama.ggml_backend_dev_count() && !state->cpu; i++) {
        if (llama.ggml_backend_dev_type(llama.ggml_backend_dev_get(i)) == CPU_DEVICE)
            state->cpu = llama.ggml_backend_dev_get(i);
    }
    if (!state->cpu)
        return fail_system(error,
                           "'%s' has no CPU backend that loads here; put its build's "
                           "libggml-cpu*.so beside it",
                           setting_text("library"));
    llama.llama_backend_init();
    if (state->log.is_traced)
        llama_profile_start();
    return true;
}

/* Mapped weights that do not fit would load, and then be read from the disk for every token. */
static bool check_room(struct state *state, double weight_bytes, struct error *error)
{
    state->log.weight_bytes = setting_number("gpu_layers") > 0 ? 0 : weight_bytes;
    return llama_log_check_room(&state->log, error);
}

static bool load_model(struct state *state, struct error *error)
{
    struct llama_session *session = &state->session;
    const char *path = setting_text("model");
    struct stat file;
    state->log.available_bytes = available_memory_bytes();
    if (stat(path, &file) == 0 && !check_room(state, (double)file.st_size, error))
        return false;
    session->model = llama.llama_model_load_from_file(path, state->of_model);
    if (!session->model)
        return fail_system(
            error,
            "llama.cpp could not load '%s'; if it is damaged or cut short, get it "
            "again, and if this build does not know the model's architecture, use a newer build:",
            path);
    if (setting_number("gpu_layers") > 0 && !state->log.uses_device)
        return fail_system(error, "delegate: gpu was asked for, and this build of llama.cpp finds "
                                  "no GPU; use a build with a backend for your GPU and install "
                                  "the GPU's driver, or remove delegate");
    session->vocabulary = llama.llama_model_get_vocab(session->model);
    session->vocabulary_size = llama.llama_vocab_n_tokens(session->vocabulary);
    /* A split model is larger than its first file. */
    return check_room(state, (double)llama.llama_model_size(session->model), error);
}

static bool make_context(struct state *state, struct error *error)
{
    struct llama_session *session = &state->session;
    session->context = llama.llama_init_from_model(session->model, state->of_context);
    if (!session->context)
        return fail_system(error,
                           "llama.cpp could not make a context of %d tokens; if memory is short, "
                           "lower context, and else check cache_type and flash_attention:",
                           (int)setting_number("context"));
    session->memory = llama.llama_get_memory(session->context);
    if (!session->memory || session->vocabulary_size <= 0 ||
        llama.llama_model_has_encoder(session->model))
        return fail_system(error,
                           "'%s' is not a model that generates text token by token; time your own "
                           "program for it with 'command:' in the config",
                           setting_text("model"));
    session->batch = llama.llama_process ? llama.llama_batch_ext_init(session->context) : NULL;
    return session->batch || !llama.llama_process ||
           fail_system(error, "llama.cpp could not make a batch; lower batch_size");
}

/* Without a pool, a build with no OpenMP starts its threads anew for every token. */
static bool attach_pool(const struct state *state, struct error *error)
{
    void *symbol = llama.ggml_backend_reg_get_proc_address(
        llama.ggml_backend_dev_backend_reg(state->cpu), "ggml_threadpool_new");
    void *(*make_pool)(struct llama_parameters * parameters);
    memcpy(&make_pool, &symbol, sizeof symbol);
    struct llama_parameters parameters;
    int threads = (int)setting_number("threads");
    llama.ggml_threadpool_params_init(&parameters, threads);
    void *pool = symbol ? make_pool(&parameters) : NULL;
    if (!pool)
        return fail_system(error, "ggml could not start a pool of %d threads; lower threads",
                           threads);
    llama.llama_attach_threadpool(state->session.context, pool, NULL);
    return true;
}

static void *load(struct error *error)
{
    static struct state state;
    struct llama_session *session = &state.session;
    session->prompt_tokens = (int32_t)setting_number("prompt_tokens");
    session->depth = (int32_t)setting_number("depth");
    session->seed = (uint64_t)setting_number("seed");
    state.log.is_traced = setting_is_on("trace");
    state.tokens = xcalloc((size_t)session->prompt_tokens, sizeof *state.tokens);
    if (!llama_api_open(error) || !settle_parameters(&state, error) || !start(&state, error) ||
        !runtime_memory_mark() || !load_model(&state, error) || !make_context(&state, error) ||
        !attach_pool(&state, error))
        return NULL;
    if (state.log.states_cache)
        reply_line("fact kv_cache_bytes %.0f", state.log.cache_bytes);
    return &state;
}

static bool continue_text(struct state *state)
{
    if (!outputs_continue_text(&state->place))
        return false;
    state->session.depth = (int32_t)state->place.position;
    state->count = (int32_t)state->place.count;
    state->tokens = xreallocarray(state->tokens, state->place.count, sizeof *state->tokens);
    for (size_t i = 0; i < state->place.count; i++)
        state->tokens[i] = outputs_token(state->place.position + i, state->session.vocabulary_size);
    return true;
}

/* With the same token each time, a mixture of experts would find its few experts in the cache. */
static bool prepare(void *opaque, enum phase phase, struct error *error)
{
    struct state *state = opaque;
    if (continue_text(state))
        return true;
    if (phase == PHASE_PROMPT)
        llama_answer_prepare(&state->answer, &state->session);
    state->count = phase == PHASE_PROMPT ? state->session.prompt_tokens : 1;
    llama_draw_tokens(&state->session, ++state->prepared_count, state->tokens, state->count);
    return llama_return_to_depth(&state->session, error);
}

static bool infer(void *opaque, struct error *error)
{
    struct state *state = opaque;
    state->session.is_inferring = true;
    bool fed =
        llama_feed(&state->session, state->tokens, state->count, state->session.depth, error);
    state->session.is_inferring = false;
    return fed;
}

static bool answer_prompt(void *opaque, struct error *error)
{
    const struct state *state = opaque;
    return llama_answer_give(&state->answer, &state->session, error);
}

static bool describe_output(void *opaque, size_t index, struct output *output)
{
    const struct llama_session *session = &((const struct state *)opaque)->session;
    *output = outputs_of_logits(llama.llama_get_logits_ith(session->context, -1),
                                session->vocabulary_size);
    return index == 0;
}

const struct backend llama_cpp_backend = {
    .name = "llama.cpp",
    .load = load,
    .prepare = prepare,
    .answer_prompt = answer_prompt,
    .infer = infer,
    .explain = llama_profile_explain,
    .describe_output = describe_output,
};
