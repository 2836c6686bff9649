#include "analyzers/models/gguf_parts.h"
#include "analyzers/models/model.h"
#include "base/file.h"
#include "tests/support/unit.h"

static struct span fixture(const char *name)
{
    struct buffer *content = unit_buffer();
    ck_assert(file_read(unit_printf("%s/gguf/%s.gguf", FIXTURES, name), MIB, content,
                        &(struct error){0}));
    return (struct span){content->data, content->length};
}

static json_t *graph_of(struct span content)
{
    struct error error = {0};
    json_t *graph = unit_keep_json(model_read(content, &error));
    ck_assert_msg(graph, "%s", error.message);
    return graph;
}

static const char *refusal_of(struct span content)
{
    struct error error = {0};
    ck_assert_ptr_null(model_read(unit_exact_copy(content.data, content.length), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    return unit_printf("%s", error.message);
}

/* Write a little-endian number so far past the end of the first such text. */
static struct span patched(struct span content, const char *text, int distance, size_t size,
                           uint64_t number)
{
    char *at = memmem(content.data, content.length, text, strlen(text));
    ck_assert_ptr_nonnull(at);
    at += (int)strlen(text) + distance;
    for (size_t i = 0; i < size; i++)
        at[i] = (char)(number >> 8 * i);
    return content;
}

/* After the name of a tensor of two dimensions. */
enum { RANK = 0, ROW = 4, ROWS = 12, TYPE = 20, OFFSET = 24 };

TEST(describes_a_model)
{
    const json_t *graph = graph_of(fixture("attention"));
    assert_json(graph, "{'format': 'gguf', 'version': '3', 'architecture': 'llama', 'layers': 2,"
                       " 'context': 128, 'vocabulary': 4, 'quantisation': 'Q8_0',"
                       " 'parameters': 1408, 'kv_bytes_per_token': 72, 'operator_count': null}");
    assert_json(json_object_get(graph, "tensors"),
                "{'blk.1.attn_v.weight': {'kind': 'attn_v', 'layer': 1, 'type': 'Q4_0',"
                "  'shape': [32, 4], 'elements': 128, 'size_bytes': 72},"
                " 'output.weight': {'kind': 'output', 'layer': null, 'size_bytes': 136}}");
}

TEST(reads_every_type_of_value_and_another_alignment)
{
    assert_json(graph_of(fixture("values")),
                "{'metadata': {'u8': 200, 'u16': 200, 'u32': 200, 'u64': 200, 'i8': -100,"
                "  'i16': -100, 'i32': -100, 'i64': -100, 'f32': 0.5, 'f64': -0.25, 'flag': true,"
                "  'long': {'bytes': 201}, 'nested': {'items': 2}},"
                " 'tensors': {'first': {'size_bytes': 210}}, 'layers': null, 'parts': null}");
}

TEST(reads_version_2)
{
    assert_json(graph_of(patched(fixture("attention"), "GGUF", 0, 4, 2)),
                "{'version': '2', 'parameters': 1408}");
}

static const struct {
    const char *name;
    size_t padding; /* after the last tensor, which ggml does not need either */
} whole[] = {{"attention", 24}, {"values", 0}};

TEST_EACH(every_cut_is_refused_with_its_place, whole)
{
    struct span content = fixture(whole[row].name);
    content.length -= whole[row].padding;
    graph_of(content);
    while (content.length-- > 0) {
        const char *message = refusal_of(content);
        if (content.length >= 8)
            ck_assert_msg(strstr(message, "cut off") && strstr(message, "; download") &&
                              strstr(message, unit_printf("at byte %zu", content.length)),
                          "%zu: %s", content.length, message);
    }
}

static const struct {
    const char *name, *after;
    int distance;
    size_t size;
    uint64_t number;
    const char *message;
} damages[] = {
    {"attention", "GGUF", 0, 4, 1, "version 1, which llama.cpp no longer loads"},
    {"attention", "GGUF", 0, 4, 4, "unknown version 4"},
    {"attention", "GGUF", 0, 4, 0x03000000, "big-endian"},
    {"attention", "GGUF", 4, 8, 32769, "byte 8, in its header: it counts 32769 tensors, over the"},
    {"attention", "GGUF", 12, 8, UINT64_MAX, "keys, over the limit of 16384"},
    {"attention", "GGUF", 20, 8, 201, "the name of key 1: it counts 201 bytes"},
    {"attention", "block_count", 0, 4, 13, "'llama.block_count': no value has the type 13"},
    {"attention", "ggml.tokens", 8, 8, UINT64_MAX, "limit of 16777216 texts"},
    {"attention", "ggml.tokens", 16, 8, UINT64_MAX, "'tokenizer.ggml.tokens': it runs past"},
    {"attention", "head_count_kv", 8, 8, UINT64_C(1) << 62, "it runs past the file's end"},
    {"attention", "blk.1", -1, 1, '0', "'blk.0.attn_k.weight': the same name is used twice"},
    {"attention", "output.weight", RANK, 4, 5, "it counts 5 dimensions"},
    {"attention", "output.weight", ROW, 8, 31, "rows of 31 elements do not fill Q8_0's blocks"},
    {"attention", "output.weight", ROWS, 8, UINT64_C(1) << 59, "limit of 2^48 elements"},
    {"attention", "output.weight", ROWS, 8, 5, "before the end of the tensor 'output.weight'"},
    {"attention", "output.weight", OFFSET, 8, 0, "is said to begin at 0"},
    {"attention", "embd.weight", OFFSET, 8, 32, "begin at 32, but should begin at 0"},
    {"attention", "embd.weight", TYPE, 4, 0, "begin at 256, but should begin at 512"},
    {"values", "alignment", 4, 4, 48, "'general.alignment': it is not a power of two"},
    {"values", "alignment", 4, 4, 0, "not a power of two"},
    {"values", "u16", -2, 2, '3' | '2' << 8, "the key 'u32': the same name is used twice"},
    {"values", "split.count", 4, 2, 3, "does not end in -00001-of-00003.gguf"},
    {"values", "split.count", 4, 2, 1001, "limit of 1000 parts"},
};

TEST_EACH(damage_is_named, damages)
{
    const char *message =
        refusal_of(patched(fixture(damages[row].name), damages[row].after, damages[row].distance,
                           damages[row].size, damages[row].number));
    assert_contains(message, damages[row].message);
    assert_contains(message, "; ");
}

TEST(arrays_may_not_nest_without_end)
{
    static const char start[] = "GGUF\3\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
                                "\1\0\0\0\0\0\0\0k\11\0\0\0",
                      array_of_one_array[] = "\11\0\0\0\1\0\0\0\0\0\0\0";
    struct buffer *content = unit_buffer();
    buffer_add(content, start, sizeof start - 1);
    for (int depth = 0; depth < 100000; depth++)
        buffer_add(content, array_of_one_array, sizeof array_of_one_array - 1);
    assert_contains(refusal_of((struct span){content->data, content->length}),
                    "the key 'k': its arrays nest deeper than the limit of 16");
}

TEST(an_unknown_type_takes_its_size_from_the_layout)
{
    struct span content = patched(fixture("attention"), "embd.weight", TYPE, 4, 200);
    const json_t *graph = graph_of(patched(content, "output.weight", TYPE, 4, 4));
    assert_json(json_object_get(graph, "tensors"),
                "{'token_embd.weight': {'type': 'type_200', 'size_bytes': 256},"
                " 'output.weight': {'type': 'type_4', 'size_bytes': 160}}");
    assert_contains(json_text_at(json_object_get(graph, "warnings"), 0), "type 200 is unknown");
    content.length -= 160;
    assert_contains(refusal_of(content), "before the end of the tensor 'output.weight'");
}

#define APART \
    "'blk.0.attn_k.weight': {'shape': [64, 32]}, 'blk.0.attn_v.weight': {'shape': [64, 32]}"
#define FUSED "'blk.0.attn_qkv.weight': {'shape': [64, 192]}"
#define GROUPED ", 'attention.head_count_kv': 2"

static const struct {
    const char *settings, *tensors;
    double bytes;
    const char *reason;
} caches[] = {
    {GROUPED, APART, 128, ""},
    {"", FUSED, 256, ""},
    {GROUPED ", 'attention.shared_kv_layers': 0", APART, 128, ""},
    {", 'attention.head_count_kv': [1], 'attention.key_length': 32, 'attention.value_length': 32",
     APART, 128, ""},
    {"", APART, 0, "not those of plain attention"},
    {GROUPED, FUSED, 0, "not those of plain attention"},
    {", 'attention.head_count_kv': []", APART, 0, "not those of plain attention"},
    {GROUPED ", 'attention.kv_lora_rank': 512", APART, 0, "latent attention"},
    {GROUPED ", 'ssm.state_size': 16", APART, 0, "recurrent"},
    {GROUPED ", 'attention.shared_kv_layers': 1", APART, 0, "share"},
    {GROUPED ", 'attention.causal': false", APART, 0, "not causal"},
};

TEST_EACH(the_cache_is_stated_only_where_it_is_certain, caches)
{
    json_t *graph = unit_json(unit_printf("{'layers': 1, 'tensors': {%s}}", caches[row].tensors));
    gguf_cache_describe(
        graph, unit_json(unit_printf("{'embedding_length': 64, 'attention.head_count': 4%s}",
                                     caches[row].settings)));
    ck_assert_double_eq(json_number(graph, "kv_bytes_per_token"), caches[row].bytes);
    assert_contains(json_text(graph, "kv_unstated_because"), caches[row].reason);
    ck_assert(json_has(graph, "kv_bytes_per_token") != json_has(graph, "kv_unstated_because"));
}

TEST(a_sliding_window_is_given_beside_the_figure)
{
    json_t *graph = unit_json("{'layers': 1, 'tensors': {" FUSED "}}");
    gguf_cache_describe(graph, unit_json("{'embedding_length': 64, 'attention.head_count': 4,"
                                         " 'attention.sliding_window': 512}"));
    assert_json(graph, "{'kv_bytes_per_token': 256, 'sliding_window': 512}");
}
