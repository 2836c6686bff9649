#include "analyzers/logs/delegation.h"

#include "analyzers/logs/wordings.h"
#include "analyzers/timeline/meaning.h"
#include "formats/ggml_nodes.h"
#include "formats/tflite.h"

#include <stdlib.h>

enum { MOST_REFUSALS = 500, MOST_FEATURES = 100 };

typedef void line_handler(const struct pattern *match, json_t *stated);

static line_handler on_replacing, on_simple_delegate, on_refusal_heading, on_gpu_split, on_applied,
    on_not_applied, on_gpu_api, on_model_refusal, on_splits, on_cpu_features, on_created,
    on_unavailable, on_complaint, on_nnapi_refusal, on_armnn_refusal, on_vx_refusal;

static const struct {
    const char *source;
    line_handler *handle;
} rules[] = {
    {"Replacing (\\d+)(?: out of (\\d+))? node\\(s\\) with delegate \\((.*?)\\) node, yielding "
     "(\\d+) partitions",
     on_replacing},
    {"(?:\\b([\\w-]++)(?: Operator| [Dd]elegate)*+: |subgraphs: ?\\d+ , )(\\d+) nodes delegated "
     "out of (\\d+) "
     "nodes"
     "(?:,? with (\\d+) partitions)?",
     on_simple_delegate},
    {"Operator (\\w+) \\(v\\d+\\) refused by NNAPI delegate: *(.*)", on_nnapi_refusal},
    {"Operator (\\w+) \\[\\d+\\] is not supported by armnn_", on_armnn_refusal},
    {"Fallback unsupported op (\\d{1,4}) to TfLite", on_vx_refusal},
    {"Created TensorFlow Lite (?|delegate for ([\\w ]+)|(\\w+) delegate)", on_created},
    {"\\b([NG]PU) accelerator could not be (?:dynamically )?loaded", on_unavailable},
    {"(NN API returned error .*|TfLite\\w+Delegate (?:Init|Prepare): .*)", on_complaint},
    {"(?:Following|Next) operations are not supported by (\\w+) delegate", on_refusal_heading},
    {"(No|\\d+) operations will run on the GPU, and (?:the remaining|all) (\\d+)", on_gpu_split},
    {"[Aa]pplied (\\w+) delegate(?:, and the model graph will be (completely|partially) executed "
     "by the delegate"
     "(?: w/ (\\d+) delegate kernels)?|\\.)",
     on_applied},
    {"Though (\\w+) delegate is (?:explicitly )?applied, the model graph will not be "
     "executed|Failed to apply (\\w+) delegate",
     on_not_applied},
    {"Initializ(?:ed|ing) (\\w+)-based API", on_gpu_api},
    {"(Attempting to use a delegate that only supports static-sized tensors.*|"
     "Restored original execution plan after delegate application failure|"
     "Ignoring failed application of the default|all previously applied delegates are reverted)",
     on_model_refusal},
    {"graph(?: |\\b.*: nodes = .*, )splits = (\\d+)(?:(?: \\(with bs=\\d+\\),| /) (\\d+))?",
     on_splits},
    {GGML_SYSTEM_MARK "(?:.*\\| )?CPU : (.*)", on_cpu_features},
};

/* In logcat, each line has a prefix that ends in the tag. */
static const char refusal_wording[] = "^(?:.*?\\btflite\\s*(?:\\(\\s*\\d+\\))?: )?\\s*"
                                      "(?:CUSTOM |DELEGATE )?([A-Za-z][\\w.-]*):\\s*(.*?)\\s*$";

/* A maker's delegate has a name of its own in each message, and is EXTERNAL to benchmark_model. */
static bool is_another_name_of_first(const json_t *stated, const char *family)
{
    const char *first = delegate_family(span_of(json_text(stated, "delegate")));
    if (json_flag(stated, "is_applied") || strcmp(family, "xnnpack") == 0 ||
        strcmp(first, "xnnpack") == 0)
        return false;
    return strcmp(family, "external") == 0 || strcmp(first, "external") == 0 ||
           (!*family && !*first);
}

/* A second delegate takes only what the first left. Flex goes before all, but stays on the CPU. */
static bool is_first_delegate(json_t *stated, struct span name)
{
    const char *family = delegate_family(name);
    if (strcmp(family, "flex") == 0)
        return false;
    json_t *named = *family ? json_string(family) : json_printable(name);
    if (!json_has(stated, "delegate"))
        json_object_set(stated, "delegate", named);
    bool first = json_equal(named, json_object_get(stated, "delegate")) ||
                 is_another_name_of_first(stated, family);
    if (!first && !json_has(stated, "second_delegate"))
        json_object_set(stated, "second_delegate", named);
    json_decref(named);
    return first;
}

static void set_split(json_t *stated, double delegated, double total)
{
    json_set_whole(stated, "delegated_nodes", delegated);
    if (total > 0) {
        json_set_whole(stated, "total_nodes", total);
        json_set_text(stated, "coverage",
                      delegated == 0      ? "none"
                      : delegated < total ? "partial"
                                          : "complete");
    }
}

/* Each subgraph has a line, and each line two wordings, so the largest stands for them. */
static void count_flex(json_t *stated, struct span name, double nodes, double total)
{
    if (strcmp(delegate_family(name), "flex") != 0 ||
        nodes <= json_number_or(stated, "flex_nodes", -1))
        return;
    json_set_whole(stated, "flex_nodes", nodes);
    json_set_whole(stated, "flex_out_of", total);
}

static void on_replacing(const struct pattern *match, json_t *stated)
{
    count_flex(stated, pattern_group(match, 3), group_number(match, 1), group_number(match, 2));
    if (!is_first_delegate(stated, pattern_group(match, 3)) || json_has(stated, "all_partitions"))
        return;
    /* This count takes in the CPU's partitions, which alternate with the delegate's. */
    double all_partitions = group_number(match, 4);
    set_split(stated, group_number(match, 1), group_number(match, 2));
    json_set_whole(stated, "all_partitions", all_partitions);
    if (!json_has(stated, "coverage"))
        json_set_text(stated, "coverage", all_partitions > 1 ? "partial" : "complete");
    if (all_partitions <= 2 && !json_has(stated, "partitions"))
        json_set_whole(stated, "partitions", 1);
}

static void on_simple_delegate(const struct pattern *match, json_t *stated)
{
    struct span name = pattern_group(match, 1).length ? pattern_group(match, 1) : span_of("TIDL");
    count_flex(stated, name, group_number(match, 2), group_number(match, 3));
    if (!is_first_delegate(stated, name))
        return;
    set_split(stated, group_number(match, 2), group_number(match, 3));
    if (pattern_group(match, 4).length > 0)
        json_set_whole(stated, "partitions", group_number(match, 4));
}

static void add_refusal(json_t *stated, struct span name, struct span reason)
{
    json_t *refused = json_member_object(stated, "refused");
    char *key = span_copy(name), *words = xprintf("%.*s", SPAN_ARGS(reason));
    const char *earlier = json_text(refused, key);
    bool is_repeated = json_has(refused, key) && strstr(earlier, words);
    if (json_object_size(refused) < MOST_REFUSALS && strlen(earlier) < KIB && !is_repeated)
        json_set_format(refused, key, "%s%s%s", earlier, *earlier ? " " : "", words);
    free(key);
    free(words);
}

static void refuse_for(json_t *stated, const char *delegate, struct span name, struct span reason)
{
    if (is_first_delegate(stated, span_of(delegate)))
        add_refusal(stated, name, reason);
}

static void on_nnapi_refusal(const struct pattern *match, json_t *stated)
{
    refuse_for(stated, "nnapi", pattern_group(match, 1), span_trim(pattern_group(match, 2)));
}

/* This and the next come before any line that names their delegate. */
static void on_armnn_refusal(const struct pattern *match, json_t *stated)
{
    refuse_for(stated, "external", pattern_group(match, 1), span_of(""));
}

static void on_vx_refusal(const struct pattern *match, json_t *stated)
{
    const char *name = tflite_operator_name((uint64_t)group_number(match, 1));
    refuse_for(stated, "external", name ? span_of(name) : pattern_group(match, 1), span_of(""));
}

static void on_created(const struct pattern *match, json_t *stated)
{
    const char *family = delegate_family(pattern_group(match, 1));
    if (*family && (!json_has(stated, "created") || json_text_is(stated, "created", "xnnpack")))
        json_set_text(stated, "created", family);
}

static void on_unavailable(const struct pattern *match, json_t *stated)
{
    (void)match;
    json_set_flag(stated, "lacks_accelerator", true);
}

static void on_complaint(const struct pattern *match, json_t *stated)
{
    if (!json_has(stated, "complaint"))
        json_object_set_new(stated, "complaint", json_printable(pattern_group(match, 1)));
}

static void on_refusal_heading(const struct pattern *match, json_t *stated)
{
    is_first_delegate(stated, pattern_group(match, 1));
}

static void on_gpu_split(const struct pattern *match, json_t *stated)
{
    if (is_first_delegate(stated, span_of("gpu")))
        set_split(stated, group_number(match, 1), group_number(match, 1) + group_number(match, 2));
}

static void on_applied(const struct pattern *match, json_t *stated)
{
    struct span extent = pattern_group(match, 2);
    bool is_first = is_first_delegate(stated, pattern_group(match, 1));
    json_set_flag(stated, "is_applied", json_has(stated, "delegate"));
    if (!is_first || extent.length == 0)
        return;
    bool complete = span_is(extent, "completely");
    json_set_text(stated, "coverage", complete ? "complete" : "partial");
    if (complete || pattern_group(match, 3).length > 0)
        json_set_whole(stated, "partitions", complete ? 1 : group_number(match, 3));
}

static void on_not_applied(const struct pattern *match, json_t *stated)
{
    bool is_first =
        is_first_delegate(stated, pattern_group(match, pattern_group(match, 1).length ? 1 : 2));
    json_set_flag(stated, "is_applied", json_has(stated, "delegate"));
    if (!is_first)
        return;
    json_set_text(stated, "coverage", "none");
    json_set_whole(stated, "partitions", 0);
}

static void on_gpu_api(const struct pattern *match, json_t *stated)
{
    json_object_set_new(stated, "gpu_api", json_printable(pattern_group(match, 1)));
}

static void on_model_refusal(const struct pattern *match, json_t *stated)
{
    struct span refusal = pattern_group(match, 1);
    if (!json_has(stated, "refusal"))
        json_object_set_new(stated, "refusal",
                            json_has(stated, "complaint") && span_starts_with(refusal, "Restored")
                                ? json_incref(json_object_get(stated, "complaint"))
                                : json_printable(refusal));
    /* Whatever the delegate was said to have taken has been handed back. */
    if ((span_starts_with(refusal, "Restored") || span_ends_with(refusal, "reverted")) &&
        json_has(stated, "delegate")) {
        json_set_text(stated, "coverage", "none");
        json_set_whole(stated, "partitions", 0);
        json_set_whole(stated, "delegated_nodes", 0);
    }
}

/* A prompt's come first, and a token's only if they differ. */
static void on_splits(const struct pattern *match, json_t *stated)
{
    json_set_whole(stated, "prompt_splits", group_number(match, 1));
    json_set_whole(stated, "token_splits",
                   group_number(match, pattern_group(match, 2).length > 0 ? 2 : 1));
}

/* "SSE3 = 1 | AVX = 1 | ", until the next backend's "NAME : ". Others give a vector's length. */
static void on_cpu_features(const struct pattern *match, json_t *stated)
{
    json_t *features = json_member_object(stated, "cpu_features");
    struct span rest = pattern_group(match, 1), entry, name;
    while (span_take_field(&rest, '|', &entry) && !span_contains(entry, " : ") &&
           json_object_size(features) < MOST_FEATURES) {
        if (!span_take_word(&entry, &name) || !span_is(span_trim(entry), "= 1"))
            continue;
        /* Only its name changed. */
        json_t *key = json_printable(span_is(name, "AARCH64_REPACK") ? span_of("REPACK") : name);
        json_set_whole(features, json_string_value(key), 1);
        json_decref(key);
    }
}

static bool read_refusal(struct delegation_reader *reader, struct span line, json_t *stated)
{
    const struct pattern *match = wording_find(reader->wordings, refusal_wording, line);
    if (!match)
        return false;
    struct span name = pattern_group(match, 1);
    if (span_is(name, "INFO") || span_is(name, "ERROR") || span_is(name, "WARNING") ||
        span_is(name, "VERBOSE"))
        return false;
    add_refusal(stated, name, pattern_group(match, 2));
    return true;
}

bool delegation_read_line(struct delegation_reader *reader, struct span line, json_t *stated)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const struct pattern *match = wording_find(reader->wordings, rules[i].source, line);
        if (match) {
            reader->in_refusals = rules[i].handle == on_refusal_heading;
            rules[i].handle(match, stated);
            return true;
        }
    }
    reader->in_refusals = reader->in_refusals && read_refusal(reader, line, stated);
    return reader->in_refusals;
}

bool delegation_shows_placement(const json_t *stated)
{
    return json_has(stated, "coverage") ||
           (json_has(stated, "refusal") && !json_flag(stated, "is_applied")) ||
           json_number(stated, "flex_nodes") > 0 ||
           (json_has(stated, "delegate") && json_has(stated, "refused"));
}

bool delegation_shows_intent(const json_t *stated)
{
    return json_has(stated, "flex_nodes") ||
           (json_has(stated, "created") && !json_text_is(stated, "created", "xnnpack"));
}

json_t *delegation_read(struct span log)
{
    struct wordings wordings = {0};
    struct delegation_reader reader = {.wordings = &wordings};
    json_t *stated = json_object();
    for (struct span line; span_take_line(&log, &line);)
        delegation_read_line(&reader, line, stated);
    wordings_release(&wordings);
    return stated;
}
