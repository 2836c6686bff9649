/* What one token takes in a GGUF model's KV cache. */
#include "analyzers/models/gguf_parts.h"

#include <math.h>
#include <stdlib.h>

enum { F16_BYTES = 2 };

#define RECURRENT "the model has recurrent layers"
#define SHARED "some of the model's layers share their keys and values"
#define LOOPED "the model runs some layers more than once"

/* With a setting that starts so, the cache depends on code for that one architecture. */
static const struct {
    const char *setting, *reason;
} exceptions[] = {
    {"ssm.", RECURRENT},
    {"wkv.", RECURRENT},
    {"kda.", RECURRENT},
    {"shortconv.", RECURRENT},
    {"full_attention_interval", RECURRENT},
    {"attention.recurrent_layers", RECURRENT},
    {"attention.kv_lora_rank",
     "the model has latent attention, whose cache differs between builds of llama.cpp"},
    {"attention.indexer.", "the model also caches an index of its keys"},
    {"attention.compress_ratios", "the model compresses its keys and values"},
    {"attention.shared_kv_layers", SHARED},
    {"attention.kv_source_map", SHARED},
    {"attention.key_length_swa", "the model's sliding-window layers have keys of another length"},
    {"nextn_predict_layers", "some of the model's layers only predict further tokens"},
    {"loop.", LOOPED},
    {"num_loops", LOOPED},
};

static const char *exception_among(const json_t *settings)
{
    if (json_is_false(json_object_get(settings, "attention.causal")))
        return "the model's attention is not causal, so it keeps no cache";
    for (size_t i = 0; i < COUNT_OF(exceptions); i++) {
        const char *name;
        json_t *value;
        json_object_foreach ((json_t *)settings, name, value) {
            bool is_zero = json_is_number(value) && json_number_value(value) == 0;
            if (!is_zero && span_starts_with(span_of(name), exceptions[i].setting))
                return exceptions[i].reason;
        }
    }
    return NULL;
}

/* A count of heads is one number, or one for each layer. */
static double heads_in(const json_t *settings, const char *key, int layer, double fallback)
{
    const json_t *heads = json_object_get(settings, key),
                 *own = json_is_array(heads) ? json_array_get(heads, (size_t)layer) : heads;
    return !heads ? fallback : json_is_integer(own) ? json_number_value(own) : NAN;
}

/* How many values a layer's tensor of this kind gives for each token, or 0 if there is none. */
static double outputs_of(const json_t *graph, int layer, const char *kind)
{
    char *name = xprintf("blk.%d.%s.weight", layer, kind);
    const json_t *tensor = json_object_get(json_object_get(graph, "tensors"), name);
    free(name);
    return json_number_value(json_array_get(json_object_get(tensor, "shape"), 1));
}

/* NAN unless the layer's tensors bear the settings out, which guards against new designs. */
static double values_cached(const json_t *graph, const json_t *settings, int layer)
{
    double heads = heads_in(settings, "attention.head_count", layer, NAN),
           kv_heads = heads_in(settings, "attention.head_count_kv", layer, heads),
           usual = json_number(settings, "embedding_length") /
                   MAX(heads_in(settings, "attention.head_count", 0, 0), 1),
           key_length = json_number_or(settings, "attention.key_length", usual),
           keys = kv_heads * key_length,
           values = kv_heads * json_number_or(settings, "attention.value_length", usual),
           fused = outputs_of(graph, layer, "attn_qkv");
    bool is_borne_out = fused > 0 ? fused == heads * key_length + keys + values
                                  : outputs_of(graph, layer, "attn_k") == keys &&
                                        outputs_of(graph, layer, "attn_v") == values;
    return is_borne_out ? keys + values : NAN;
}

void gguf_cache_describe(json_t *graph, const json_t *settings)
{
    const char *reason = exception_among(settings);
    int layers = json_int_or(graph, "layers", 0);
    double values = 0;
    /* Every layer has a tensor, so a damaged count cannot keep this busy. */
    if ((size_t)layers <= json_object_size(json_object_get(graph, "tensors"))) {
        for (int layer = 0; layer < layers; layer++)
            values += values_cached(graph, settings, layer);
    }
    if (reason || !(values > 0)) {
        json_set_text(graph, "kv_unstated_because",
                      reason ? reason : "the model's tensors are not those of plain attention");
        return;
    }
    json_set_whole(graph, "kv_bytes_per_token", values * F16_BYTES);
    if (json_number(settings, "attention.sliding_window") > 0)
        json_set_whole(graph, "sliding_window", json_number(settings, "attention.sliding_window"));
}
