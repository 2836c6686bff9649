/* What the detectors make of ggml's nodes, from the slices of a trace on. */
#include "analyzers/logs/delegation.h"
#include "base/clock.h"
#include "tests/support/judging.h"
#include "tests/support/reading.h"
#include "tests/support/unit.h"

#define SPLITS(prompt, token) "graph splits = " #prompt " (with bs=32), " #token " (with bs=1)\n"
#define FEATURES(list) "system_info: CPU : SSE3 = 1 | " list "\n"

enum { NODE_US = 1000, PROMPT_TOKENS = 16 };

struct made_up {
    int layers;          /* 4 if 0 */
    const char *slow;    /* nodes whose slice holds this take three times as long */
    const char *backend; /* of all but the embeddings; NULL for the CPU */
    const char *on_cpu;  /* and but for the nodes whose slice holds this */
    const char *in_q4;   /* the kind of tensor that is not in Q8_0 */
    const char *log, *delegate;
    bool has_flash_attention;
    bool is_other_build; /* which has another order and other names */
};

struct writer {
    struct made_up side;
    struct buffer *trace;
    int now_us;
};

static void write_node(struct writer *writer, const char *node)
{
    const struct made_up *side = &writer->side;
    int length_us = side->slow && strstr(node, side->slow) ? 3 * NODE_US : NODE_US;
    bool is_on_cpu =
        !side->backend || strstr(node, "_embd") || (side->on_cpu && strstr(node, side->on_cpu));
    buffer_printf(
        writer->trace,
        "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d,\"name\":\"%s @ggml/%s\"},",
        writer->now_us, length_us, node, is_on_cpu ? "CPU" : side->backend);
    writer->now_us += length_us;
}

static const char *const matrices[] = {"attn_k", "attn_v", "ffn_up", "ffn_down"};

static void write_token(struct writer *writer)
{
    bool is_other = writer->side.is_other_build;
    int start_us = writer->now_us++;
    write_node(writer, "GET_ROWS token_embd");
    for (int layer = 0; layer < writer->side.layers; layer++) {
        write_node(writer, unit_printf("RMS_NORM norm-%d", layer));
        for (size_t i = 0; i < COUNT_OF(matrices); i++)
            write_node(writer, unit_printf("MUL_MAT %s-%d", matrices[i ^ is_other], layer));
        write_node(writer,
                   unit_printf("%s %s-%d",
                               writer->side.has_flash_attention ? "FLASH_ATTN_EXT" : "SOFT_MAX",
                               is_other ? "unnamed" : "kq", layer));
        if (layer == writer->side.layers - 1)
            write_node(writer, unit_printf("GET_ROWS unnamed-%d", layer));
    }
    write_node(writer, "MUL_MAT output");
    buffer_printf(writer->trace,
                  "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d,"
                  "\"name\":\"perfgate::inference\"},",
                  start_us, ++writer->now_us - start_us);
}

static json_t *graph_of(struct made_up side)
{
    json_t *graph = unit_json(unit_printf("{'layers': %d, 'tensors': {}}", side.layers));
    for (int layer = 0; layer < side.layers; layer++) {
        for (size_t i = 0; i < COUNT_OF(matrices); i++)
            json_object_set_new(
                json_object_get(graph, "tensors"),
                unit_printf("blk.%d.%s.weight", layer, matrices[i]),
                json_pack("{s:s,s:i,s:s,s:i}", "kind", matrices[i], "layer", layer, "type",
                          same_text(side.in_q4, matrices[i]) ? "Q4_0" : "Q8_0", "elements", 4096));
    }
    return graph;
}

/* A prompt takes as long as a token. */
static struct observed_side *side_of(struct made_up side)
{
    side.layers = side.layers ? side.layers : 4;
    struct writer writer = {side, unit_buffer(), 0};
    buffer_add_char(writer.trace, '[');
    for (int i = 0; i < 3; i++)
        write_token(&writer);
    writer.trace->data[writer.trace->length - 1] = ']';
    recording_list runs = {0};
    struct error error = {0};
    ck_assert_msg(read_bytes(span_of(writer.trace->data), (struct forced_format){0},
                             &(struct trace_options){0}, &runs, &error),
                  "%s", error.message);
    const struct trace_summary *trace = &runs.items[0].trace;
    double rate = NS_PER_S / trace->operators.inference_ns;
    struct observed_side *observed = observed_side(
        unit_printf("{'inferences': 100, 'workload': {'runtime': 'llama.cpp', 'delegate': '%s', "
                    "'delegate_is_default': %s, 'gives': {'operators': true}, "
                    "'language': {'prompt_tokens': %d, 'context': 512}}, 'metrics': {"
                    "'decode_tokens_per_second': {'median': %f}, "
                    "'prefill_tokens_per_second': {'median': %f}}}",
                    side.delegate ? side.delegate : "none", side.delegate ? "false" : "true",
                    PROMPT_TOKENS, rate, PROMPT_TOKENS * rate),
        (struct evidence){.graph = graph_of(side),
                          .trace = trace,
                          .delegation = unit_keep_json(
                              delegation_read(span_of(side.log ? side.log : SPLITS(1, 1))))});
    observed->prompt_breakdown = breakdown_of(trace, NULL);
    recordings_release(&runs);
    return observed;
}

static const struct check *compared(const char *name, const char *gate, struct made_up new,
                                    struct made_up old)
{
    struct observed_side *sides[] = {[SIDE_NEW] = side_of(new), [SIDE_OLD] = side_of(old)};
    pair_list *pairs = (pair_list *)steady_pairs(20, 1, 1);
    const struct metric *metrics[] = {&decode_metric, &prefill_metric};
    for (size_t i = 0; i < pairs->count * 4; i++)
        values_set(&pairs->items[i / 4].sides[i % 2].values, metrics[i / 2 % 2],
                   side_value(&sides[i % 2]->result, metrics[i / 2 % 2]).value);
    return judged_check(name, gate,
                        (struct case_to_judge){.new_side = sides[SIDE_NEW],
                                               .old_side = sides[SIDE_OLD],
                                               .pairs = pairs});
}

static const struct {
    struct made_up new, old;
    const char *causes, *words;
} changes[] = {
    {{.layers = 6},
     {0},
     "[{'kind': 'layers'}]",
     "2 layers were added, for a total of 6; that explains all"},
    {{.layers = 5, .is_other_build = true}, {0}, "[{'kind': 'layers'}]", "1 layer was added"},
    {{.layers = 3}, {0}, "[{'kind': 'layers'}]", "1 layer was removed"},
    {{.slow = "FLASH", .has_flash_attention = true},
     {0},
     "[{}, {}]",
     "only the new version uses flash attention"},
    {{.slow = "ffn_up-2"},
     {0},
     "[{'kind': 'operator_slower', 'name': 'MUL_MAT', 'label': 'ffn_up-2', 'node': null}]",
     "MUL_MAT ffn_up-2 takes 3.00 ms per token, up from 1.00 ms"},
    {{.slow = "attn_k", .is_other_build = true},
     {0},
     "[{'kind': 'operator_slower', 'name': 'MUL_MAT', 'label': 'attn_k'}]",
     "MUL_MAT attn_k in 4 layers takes 12.0 ms per token"},
    {{.slow = "-1"}, {0}, "[{'kind': 'operator_slower', 'name': null}]", "layer 1 takes 18.0 ms"},
    {{.slow = "MUL_MAT"}, {0}, "[{'name': 'MUL_MAT', 'label': null}]", "17 MUL_MAT operators take"},
    {{.slow = "ffn_down", .in_q4 = "ffn_down"},
     {0},
     "[{'kind': 'quantisation'}]",
     "ffn_down in 4 layers went from Q8_0 to Q4_0, and the 4 operators on those weights take 12.0"},
    {{.in_q4 = "ffn_down"}, {.slow = "ffn_down"}, "[{'kind': 'quantisation'}]", "down from 12.0"},
    {{.slow = "SOFT_MAX", .in_q4 = "ffn_down"},
     {0},
     "[{'kind': 'operator_slower', 'name': 'SOFT_MAX'}]",
     "\nffn_down in 4 layers went from Q8_0 to Q4_0\n"},
    {{.slow = "MUL_MAT", .log = FEATURES("")},
     {.log = FEATURES("AVX2 = 1 | FMA = 1 | ")},
     "[{'kind': 'instruction_sets'}]",
     "build no longer uses AVX2, FMA, and 17 MUL_MAT operators take"},
    {{.log = FEATURES("AVX2 = 1 | ")},
     {.slow = "MUL_MAT", .log = FEATURES("")},
     "[{'kind': 'instruction_sets'}]",
     "build now uses AVX2"},
    {{.slow = "MUL_MAT", .log = FEATURES("AVX2 = 1 | ")},
     {.log = FEATURES("OPENMP = 1 | ")},
     "[{'kind': 'operator_slower'}]",
     "build no longer uses OPENMP; the effect of that"},
    {{.slow = "MUL_MAT", .backend = "Vulkan0", .log = FEATURES("")},
     {.backend = "Vulkan0", .log = FEATURES("AVX2 = 1 | ")},
     "[{'kind': 'operator_slower'}]",
     "build no longer uses AVX2; the effect of that"},
    {{.slow = "SOFT_MAX", .backend = "HTP0", .on_cpu = "SOFT_MAX"},
     {.backend = "HTP0"},
     "[{'kind': 'delegate_fallback', 'name': 'SOFT_MAX'}]",
     "4 more SOFT_MAX operators fall back"},
};

TEST_EACH(a_change_in_decode_has_its_true_cause, changes)
{
    const struct check *check = compared("decode", NULL, changes[row].new, changes[row].old);
    assert_contains(check_words(check), changes[row].words);
    assert_json(json_at(check_as_stored(check), "evidence.causes"), changes[row].causes);
}

TEST(the_times_of_prefill_are_a_prompts)
{
    assert_contains(
        check_words(
            compared("prefill", NULL, (struct made_up){.slow = "ffn_up-2"}, (struct made_up){0})),
        "3.00 ms per prompt, up from 1.00 ms; that explains all of the 2.00 ms slowdown");
}

#define ON_GPU .backend = "Vulkan0", .delegate = "gpu"

static const struct {
    const char *check, *gate;
    struct made_up new, old;
    const char *status, *words;
} verdicts[] = {
    {"delegate_fallback", NULL, {0}, {0}, "pass", "every node runs on the CPU"},
    {"delegate_fallback", NULL, {.backend = "BLAS"}, {0}, "pass", "every node runs on the CPU"},
    {"delegate_fallback", NULL, {ON_GPU}, {ON_GPU}, "pass", "every operator runs on Vulkan"},
    {"delegate_fallback", NULL, {ON_GPU, .on_cpu = "kq-3"}, {ON_GPU}, "fail", "SOFT_MAX kq-3"},
    {"delegate_fallback",
     NULL,
     {ON_GPU, .on_cpu = "-0"},
     {ON_GPU, .on_cpu = "-0"},
     "warn",
     "raise gpu_layers"},
    {"delegate_fallback", NULL, {0}, {ON_GPU}, "fail", "the old version used Vulkan"},
    {"delegate_fallback", NULL, {.delegate = "gpu"}, {ON_GPU}, "fail", "gpu ran nothing"},
    {"delegate_fallback", NULL, {.backend = ""}, {0}, "not_checked", "could not be checked"},
    {"partitions",
     NULL,
     {.log = SPLITS(30, 2)},
     {.log = SPLITS(30, 2)},
     "pass",
     "2 graph splits per token, and 30 splits per prompt"},
    {"partitions",
     NULL,
     {.log = SPLITS(2, 2)},
     {.log = SPLITS(30, 4)},
     "pass",
     "2 graph splits per token (down from 4)"},
    {"partitions",
     NULL,
     {.log = SPLITS(2, 4)},
     {.log = SPLITS(30, 2)},
     "fail",
     "4 graph splits per token (up"},
    {"partitions",
     NULL,
     {.log = SPLITS(44, 1), .layers = 5},
     {.log = SPLITS(30, 1)},
     "fail",
     "5 layers, up from 4"},
    {"partitions",
     NULL,
     {.log = SPLITS(52, 1), .layers = 5},
     {.log = SPLITS(42, 1)},
     "pass",
     "52 splits per prompt (up"},
    {"partitions",
     NULL,
     {.log = SPLITS(1, 2), .layers = 8},
     {0},
     "fail",
     "2 graph splits per token (up"},
    {"partitions",
     "{'max_increase': 0}",
     {.log = SPLITS(52, 1), .layers = 5},
     {.log = SPLITS(42, 1)},
     "fail",
     "52 splits per prompt (up"},
    {"partitions",
     "{'max_increase': 14}",
     {.log = SPLITS(15, 1)},
     {0},
     "pass",
     "15 splits per prompt (up"},
    {"partitions", "{'max': 9}", {.log = SPLITS(15, 1)}, {.log = SPLITS(15, 1)}, "fail", "is 9"},
    {"partitions", NULL, {.log = ""}, {0}, "not_checked", "could not be checked"},
    {"partitions", NULL, {0}, {.log = ""}, "not_comparable", "nothing to compare with"},
};

TEST_EACH(backends_and_splits_are_owed, verdicts)
{
    const struct check *check =
        compared(verdicts[row].check, verdicts[row].gate, verdicts[row].new, verdicts[row].old);
    assert_contains(check_words(check), verdicts[row].words);
    ck_assert_str_eq(check_status(check), verdicts[row].status);
    ck_assert(check_is_owed(check));
}
