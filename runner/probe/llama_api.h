/* The part of llama.cpp's C API that the probe calls, found by name in the user's own library. */
#ifndef PERFGATE_RUNNER_PROBE_LLAMA_API_H
#define PERFGATE_RUNNER_PROBE_LLAMA_API_H

#include "base/error.h"
#include "runner/probe/settings.h"

#include <stddef.h>
#include <stdint.h>

#define LLAMA_KNOWN_BUILDS "b5649 to 1.0"

/*
 * Room for any struct of parameters, which the library takes and gives by value. A large struct
 * goes on the stack on x86-64, and by the address of a copy on arm64. Either way the library reads
 * or writes only as much as it knows of, provided that no argument follows.
 */
struct llama_parameters {
    _Alignas(8) unsigned char bytes[1024];
};

/* The same in every build. With only the first two set, it follows on from the cache. */
struct llama_batch {
    int32_t count;
    int32_t *tokens;
    void *embeddings, *positions, *sequence_counts, *sequences, *wants_logits;
};

struct llama_chain_parameters {
    bool is_untimed;
};

typedef void llama_logger(int level, const char *text, void *data);
/* Called before a node with `asks` true, and if it answers true, again once that is computed. */
typedef bool llama_node_watcher(void *tensor, bool asks, void *data);

/* clang-format off */
#define LLAMA_FUNCTIONS(X) \
    X(void, llama_backend_init, void) \
    X(void, llama_log_set, llama_logger *logger, void *data) \
    X(const char *, llama_print_system_info, void) \
    X(struct llama_parameters, llama_model_default_params, void) \
    X(struct llama_parameters, llama_context_default_params, void) \
    X(void *, llama_model_load_from_file, const char *path, struct llama_parameters parameters) \
    X(void *, llama_init_from_model, void *model, struct llama_parameters parameters) \
    X(bool, llama_model_has_encoder, void *model) \
    X(uint64_t, llama_model_size, void *model) \
    X(void *, llama_model_get_vocab, void *model) \
    X(int, llama_vocab_type, void *vocabulary) \
    X(int32_t, llama_vocab_n_tokens, void *vocabulary) \
    X(uint32_t, llama_n_batch, void *context) \
    X(void, llama_attach_threadpool, void *context, void *pool, void *batch_pool) \
    X(void *, llama_get_memory, void *context) \
    X(bool, llama_memory_seq_rm, void *memory, int32_t sequence, int32_t from, int32_t to) \
    X(int32_t, llama_memory_seq_pos_min, void *memory, int32_t sequence) \
    X(int32_t, llama_memory_seq_pos_max, void *memory, int32_t sequence) \
    X(size_t, llama_state_seq_save_file, void *context, const char *path, int32_t sequence, \
      const int32_t *tokens, size_t count) \
    X(size_t, llama_state_seq_load_file, void *context, const char *path, int32_t sequence, \
      int32_t *tokens, size_t capacity, size_t *count) \
    X(void, llama_synchronize, void *context) \
    X(float *, llama_get_logits_ith, void *context, int32_t index) \
    X(int32_t, llama_tokenize, void *vocabulary, const char *text, int32_t length, \
      int32_t *tokens, int32_t capacity, bool adds_special, bool parses_special) \
    X(void *, llama_sampler_chain_init, struct llama_chain_parameters parameters) \
    X(void, llama_sampler_chain_add, void *chain, void *sampler) \
    X(void *, llama_sampler_init_top_k, int32_t count) \
    X(void *, llama_sampler_init_top_p, float share, size_t least) \
    X(void *, llama_sampler_init_min_p, float share, size_t least) \
    X(void *, llama_sampler_init_temp, float temperature) \
    X(void *, llama_sampler_init_dist, uint32_t seed) \
    X(int32_t, llama_sampler_sample, void *sampler, void *context, int32_t index) \
    X(void, ggml_backend_load_all_from_path, const char *folder) \
    X(size_t, ggml_backend_dev_count, void) \
    X(void *, ggml_backend_dev_get, size_t index) \
    X(int, ggml_backend_dev_type, void *device) \
    X(void *, ggml_backend_dev_backend_reg, void *device) \
    X(void *, ggml_backend_reg_get_proc_address, void *registry, const char *name) \
    X(void, ggml_threadpool_params_init, struct llama_parameters *parameters, int threads) \
    X(void, ggml_backend_tensor_get, const void *tensor, void *data, size_t offset, size_t size) \
    X(const char *, ggml_type_name, int type) \
    X(const char *, ggml_op_desc, const void *tensor) \
    X(const char *, ggml_get_name, const void *tensor)

/* NULL in builds that lack them. llama_process is NULL unless all that follow it are there. */
#define LLAMA_OPTIONAL_FUNCTIONS(X) \
    X(const char *, llama_version, void) \
    X(int32_t, llama_decode, void *context, struct llama_batch batch) \
    X(int32_t, llama_process, void *context, int type, void *batch) \
    X(void *, llama_batch_ext_init, void *context) \
    X(void, llama_batch_ext_clear, void *batch) \
    X(int32_t, llama_batch_ext_add_token, void *batch, int32_t sequence, int32_t token) \
    X(bool, llama_batch_ext_set_pos, void *batch, int32_t index, const int32_t *position) \
    X(bool, llama_batch_ext_set_output_logits, void *batch, int32_t index, bool is_wanted)
/* clang-format on */

extern struct llama_api {
#define DECLARE_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
    LLAMA_FUNCTIONS(DECLARE_FUNCTION)
    LLAMA_OPTIONAL_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} llama;

/* Load the setting `library` and fill `llama`; see linked.h. */
bool llama_api_open(struct error *error);

#endif
