/*
 * The ONNX Runtime GenAI back end. AppendTokens runs one forward pass and keeps its logits, after
 * which GenerateNextToken only samples from them. RewindTo computes nothing.
 */
#include "runner/probe/backend.h"
#include "runner/probe/genai_model.h"
#include "runner/probe/genai_profile.h"
#include "runner/probe/onnxruntime_api.h"
#include "runner/probe/outputs.h"
#include "runner/probe/reply.h"
#include "runner/probe/runtime_memory.h"

#include <stdlib.h>

/* Before this, GenAI's profiling would call past the end of ONNX Runtime's table of functions. */
enum { FIRST_MINOR_TO_PROFILE_A_PASS = 25 };
enum { USUAL_BYTES_IN_A_TOKEN = 4 };

struct session {
    void *model, *parameters, *generator, *tokenizer;
    size_t depth, prompt_tokens;
    int32_t *tokens; /* those of the depth, and then the prompt's */
    struct buffer text;
    bool has_run, cannot_rewind;
    size_t tokens_ahead; /* of the depth, before the next token */
    enum phase phase;
    struct genai_profile profile;
    struct text_place place; /* {0} unless its answers are being compared */
    void *logits;
};

static bool is_special(int32_t token)
{
    const struct setting *special;
    for (size_t at = 0; (special = settings_next("special_token", &at));) {
        if (strtol(special->values[0], NULL, 10) == token)
            return true;
    }
    return false;
}

/* The same on every run. The runtime would skip padding, and stop at an end of the sequence. */
static bool make_tokens(struct session *session, size_t count, struct error *error)
{
    enum { LARGE_PRIME = 7919, MOST_TRIES = 1000 };
    uint64_t vocabulary = (uint64_t)MAX(setting_number("vocabulary"), 1);
    session->tokens = xreallocarray(session->tokens, count, sizeof *session->tokens);
    for (size_t i = 0; i < count; i++) {
        uint64_t tries = 0, start = session->place.count
                                        ? (uint64_t)outputs_token(i, (int32_t)vocabulary)
                                        : (uint64_t)(i + 1) * LARGE_PRIME;
        while (is_special(session->tokens[i] = (int32_t)((start + tries) % vocabulary))) {
            if (++tries == MOST_TRIES)
                return fail_input(error, "every token of the model is a special token; correct "
                                         "vocab_size in its genai_config.json");
        }
    }
    return true;
}

static bool load_tokenizer(struct session *session, struct error *error)
{
    if (!setting_number("has_tokenizer"))
        return true;
    size_t length = session->prompt_tokens * USUAL_BYTES_IN_A_TOKEN;
    while (session->text.length < length)
        buffer_add_text(&session->text, "The train left at nine, and we saw the sea by noon. ");
    buffer_set_length(&session->text, length);
    return genai_check(oga.CreateTokenizer(session->model, &session->tokenizer),
                       "load the tokenizer", error);
}

/* Until min_length, no end of the sequence is sampled. */
static struct oga_result *set_search(struct session *session)
{
    double length = (double)setting_number("max_length");
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"max_length", length}, {"min_length", length}, {"random_seed", 0}};
    struct oga_result *result = oga.CreateGeneratorParams(session->model, &session->parameters);
    for (size_t i = 0; i < COUNT_OF(numbers) && !result; i++)
        result = oga.GeneratorParamsSetSearchNumber(session->parameters, numbers[i].name,
                                                    numbers[i].value);
    return result;
}

/* The old one goes first, so that there are never two caches. */
static bool start_generator(struct session *session, struct error *error)
{
    if (session->generator)
        oga.DestroyGenerator(session->generator);
    session->generator = NULL;
    return genai_check(
        oga.CreateGenerator(session->model, session->parameters, &session->generator),
        "start generating", error);
}

static bool start_profile(struct session *session, struct error *error)
{
    const char *path = setting_text("profile");
    if (*path && ort.minor_version < FIRST_MINOR_TO_PROFILE_A_PASS)
        return fail_system(error,
                           "GenAI shows its operators only on ONNX Runtime 1.%d or later; choose "
                           "one with onnxruntime: {version: VERSION}, or set trace: false",
                           FIRST_MINOR_TO_PROFILE_A_PASS);
    return !*path || genai_profile_init(&session->profile, path, error);
}

static void *load(struct error *error)
{
    static struct session session;
    session.depth = (size_t)setting_number("depth");
    session.prompt_tokens = (size_t)setting_number("prompt_tokens");
    size_t at = 0;
    const struct setting *library = settings_next("library", &at),
                         *onnxruntime = settings_next("library", &at);
    if (!library || !onnxruntime) {
        fail_system(error, "perfgate-probe was given no ONNX Runtime; use the perfgate-probe that "
                           "came with this perfgate");
        return NULL;
    }
    bool loaded = genai_api_open(library->values[0], onnxruntime->values[0], error) &&
                  start_profile(&session, error) && runtime_memory_mark() &&
                  genai_model_load(&session.model, error) && load_tokenizer(&session, error) &&
                  genai_check(set_search(&session), "take the context", error) &&
                  start_generator(&session, error);
    return loaded ? &session : NULL;
}

/*
 * 0 for a layer that has no such output. A cache that is not allocated whole is empty at first, and
 * counts as it will be after the prompt.
 */
static double cache_output_bytes(const struct session *session, const char *name)
{
    void *tensor = NULL;
    int code = 0;
    size_t rank = 0;
    int64_t sizes[MOST_DIMENSIONS];
    if (!genai_succeeds(oga.Generator_GetOutput(session->generator, name, &tensor)))
        return 0;
    bool is_known = genai_succeeds(oga.TensorGetType(tensor, &code)) &&
                    genai_succeeds(oga.TensorGetShapeRank(tensor, &rank)) &&
                    rank <= MOST_DIMENSIONS &&
                    genai_succeeds(oga.TensorGetShape(tensor, sizes, rank));
    oga.DestroyTensor(tensor);
    /* The other types that a cache can have are floats of 8 bits. */
    const struct element_type *type = element_type_named(ort_type_name(code));
    double bytes = type ? (double)type->size : 1;
    for (size_t i = 0; is_known && i < rank; i++)
        bytes *=
            sizes[i] > 0 ? (double)sizes[i] : (double)(session->depth + session->prompt_tokens);
    return is_known ? bytes : 0;
}

/* Each tensor comes as a copy, so this is done before the first pass has raised the memory. */
static void report_cache(const struct session *session)
{
    double bytes = 0;
    const struct setting *output;
    for (size_t at = 0; (output = settings_next("cache_output", &at));) {
        for (long layer = 0; layer < setting_number("layers"); layer++) {
            char *name = xprintf("%s%ld%s", output->values[0], layer, output->values[1]);
            bytes += cache_output_bytes(session, name);
            free(name);
        }
    }
    if (bytes > 0)
        reply_line("fact kv_cache_bytes %.0f", bytes);
}

static bool check_length(const struct session *session, size_t expected, struct error *error)
{
    size_t length = oga.Generator_GetSequenceCount(session->generator, 0);
    return length == expected ||
           fail_system(
               error,
               "ONNX Runtime GenAI holds %zu tokens where perfgate expected %zu, so it would time "
               "the wrong work; time your own program with 'command:' in the config",
               length, expected);
}

/* Recurrent layers can be rewound only to a snapshot. For other models that is no work. */
static bool fill(struct session *session, struct error *error)
{
    if (session->depth == 0)
        return true;
    if (!genai_check(
            oga.Generator_AppendTokens(session->generator, session->tokens, session->depth),
            "fill its cache to the depth", error))
        return false;
    if (oga.Generator_SnapshotState)
        genai_succeeds(oga.Generator_SnapshotState(session->generator));
    return true;
}

static bool rewind_to_depth(struct session *session)
{
    /* The runtime cuts only a generator's first prompt into chunks. */
    if (session->phase == PHASE_PROMPT && session->depth == 0 && setting_number("chunks_prompts"))
        return false;
    return genai_succeeds(oga.Generator_RewindTo(session->generator, session->depth));
}

/*
 * Filling the cache anew for each token would take all the time. So a model that cannot rewind
 * goes on as in an app, for a small share of the depth.
 */
static bool may_go_on(const struct session *session)
{
    enum { DEPTH_TO_DRIFT = 16 };
    size_t ahead = session->tokens_ahead + 1;
    return session->cannot_rewind && ahead <= session->depth / DEPTH_TO_DRIFT &&
           session->depth + ahead + 2 <= (size_t)setting_number("max_length");
}

static bool return_to_depth(struct session *session, struct error *error)
{
    if (rewind_to_depth(session))
        return true;
    session->cannot_rewind |= session->phase == PHASE_TOKEN;
    return start_generator(session, error) && fill(session, error);
}

static bool prepare(void *state, enum phase phase, struct error *error)
{
    struct session *session = state;
    if (outputs_continue_text(&session->place))
        return make_tokens(session, session->place.position + session->place.count, error);
    bool is_first = !session->has_run,
         goes_on = phase == PHASE_TOKEN && session->phase == PHASE_TOKEN && may_go_on(session);
    session->tokens_ahead = goes_on ? session->tokens_ahead + 1 : 0;
    if (goes_on)
        return true;
    session->phase = phase;
    session->has_run = true;
    if (is_first)
        report_cache(session);
    bool is_ready = is_first
                        ? make_tokens(session, session->depth + session->prompt_tokens, error) &&
                              fill(session, error)
                        : return_to_depth(session, error);
    return is_ready && check_length(session, session->depth, error);
}

static size_t timed_tokens(const struct session *session)
{
    return session->phase == PHASE_PROMPT ? session->prompt_tokens : 1;
}

static bool forward(struct session *session, struct error *error)
{
    return genai_check(oga.Generator_AppendTokens(session->generator,
                                                  session->tokens + session->depth,
                                                  timed_tokens(session)),
                       session->depth ? "run the model at this depth" : "run the model", error);
}

static bool sample(struct session *session, struct error *error)
{
    return genai_check(oga.Generator_GenerateNextToken(session->generator), "sample a token",
                       error) &&
           check_length(session, session->depth + session->tokens_ahead + timed_tokens(session) + 1,
                        error);
}

/* After a token was sampled, sampling the next starts with that token's pass. */
static bool step(struct session *session, struct error *error)
{
    return (session->tokens_ahead > 0 || forward(session, error)) &&
           (session->phase == PHASE_PROMPT || sample(session, error));
}

static bool set_profiling(struct session *session, const char *value, struct error *error)
{
    return genai_check(
        oga.Generator_SetRuntimeOption(session->generator, "enable_profiling", value),
        "profile the model", error);
}

/* Some providers take tokens only once, and are then given the whole text anew. */
static bool continue_text(struct session *session, struct error *error)
{
    const struct text_place place = session->place;
    return genai_succeeds(oga.Generator_AppendTokens(
               session->generator, session->tokens + place.position, place.count)) ||
           (start_generator(session, error) &&
            genai_check(oga.Generator_AppendTokens(session->generator, session->tokens,
                                                   place.position + place.count),
                        "run the model", error));
}

static bool infer(void *state, struct error *error)
{
    struct session *session = state;
    if (session->place.count > 0)
        return continue_text(session, error);
    if (!session->profile.prefix)
        return step(session, error);
    return set_profiling(session, session->profile.prefix, error) && step(session, error) &&
           set_profiling(session, "0", error) && genai_profile_collect(&session->profile, error);
}

static bool tokenise(struct session *session, struct error *error)
{
    void *sequences = NULL;
    struct oga_result *result = oga.CreateSequences(&sequences);
    result =
        result ? result : oga.TokenizerEncode(session->tokenizer, session->text.data, sequences);
    if (sequences)
        oga.DestroySequences(sequences);
    return genai_check(result, "tokenise a prompt", error);
}

static bool answer_prompt(void *state, struct error *error)
{
    struct session *session = state;
    return (!session->tokenizer || tokenise(session, error)) && sample(session, error);
}

static bool describe_output(void *state, size_t index, struct output *output)
{
    (void)state;
    *output = outputs_of_logits(NULL, (int32_t)setting_number("vocabulary"));
    return index == 0;
}

/* They are the last token's, as a copy in floats of 32 bits. */
static void copy_output(void *state, size_t index, struct output *output)
{
    (void)index;
    struct session *session = state;
    if (session->logits)
        oga.DestroyTensor(session->logits);
    session->logits = NULL;
    int64_t sizes[3];
    void *data;
    if (genai_succeeds(oga.Generator_GetLogits(session->generator, &session->logits)) &&
        genai_succeeds(oga.TensorGetShape(session->logits, sizes, COUNT_OF(sizes))) &&
        genai_succeeds(oga.TensorGetData(session->logits, &data)))
        *output = outputs_of_logits(data, (int32_t)sizes[2]);
}

static bool save_profile(void *state, const char *path, struct error *error)
{
    struct session *session = state;
    return genai_profile_save(&session->profile, path, error);
}

const struct backend genai_backend = {
    .name = "onnxruntime-genai",
    .load = load,
    .prepare = prepare,
    .answer_prompt = answer_prompt,
    .infer = infer,
    .describe_output = describe_output,
    .copy_output = copy_output,
    .save_profile = save_profile,
};
