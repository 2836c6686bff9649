#include "analyzers/logs/delegation.h"

#include "analyzers/timeline/meaning.h"
#include "base/memory.h"
#include "base/pattern.h"
#include "formats/ggml_nodes.h"

#include <stdlib.h>

enum { MOST_REFUSALS = 500, MOST_FEATURES = 100 };

typedef void line_handler(const struct pattern *match, json_t *stated);

static line_handler on_replacing, on_simple_delegate, on_refusal_heading, on_gpu_split, on_applied,
    on_not_applied, on_gpu_api, on_model_refusal, on_splits, on_cpu_features;

static const struct {
    const char *source;
    line_handler *handle;
} rules[] = {
    {"Replacing (\\d+)(?: out of (\\d+))? node\\(s\\) with delegate \\((.*?)\\) node, yielding "
     "(\\d+) partitions",
     on_replacing},
    {"(\\w+) delegate: (\\d+) nodes delegated out of (\\d+) nodes,? with (\\d+) partitions",
     on_simple_delegate},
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
     "Restored original execution plan after delegate application failure)",
     on_model_refusal},
    {"graph(?: |\\b.*: nodes = .*, )splits = (\\d+)(?:(?: \\(with bs=\\d+\\),| /) (\\d+))?",
     on_splits},
    {GGML_SYSTEM_MARK "(?:.*\\| )?CPU : (.*)", on_cpu_features},
};

struct delegation_reader {
    struct pattern *patterns[COUNT_OF(rules)];
    struct pattern *refusal;
    bool in_refusals;
};

struct delegation_reader *delegation_reader_new(void)
{
    struct delegation_reader *reader = xcalloc(1, sizeof *reader);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        reader->patterns[i] = pattern_builtin(rules[i].source);
    /* In logcat, each line has a prefix that ends in the tag. */
    reader->refusal = pattern_builtin("^(?:.*?\\btflite\\s*(?:\\(\\s*\\d+\\))?: )?\\s*"
                                      "(?:CUSTOM |DELEGATE )?([A-Za-z][\\w.-]*):\\s*(.*?)\\s*$");
    return reader;
}

void delegation_reader_free(struct delegation_reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        pattern_free(reader->patterns[i]);
    pattern_free(reader->refusal);
    free(reader);
}

/* 0 for a group that took no part, or is "No". */
static double group_number(const struct pattern *match, size_t group)
{
    struct span digits = pattern_group(match, group);
    double value = 0;
    span_take_real(&digits, &value);
    return value;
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
    bool first = json_equal(named, json_object_get(stated, "delegate"));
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

static void on_replacing(const struct pattern *match, json_t *stated)
{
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
    if (!is_first_delegate(stated, pattern_group(match, 1)))
        return;
    set_split(stated, group_number(match, 2), group_number(match, 3));
    json_set_whole(stated, "partitions", group_number(match, 4));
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
    if (!is_first_delegate(stated, pattern_group(match, 1)) || extent.length == 0)
        return;
    bool complete = span_is(extent, "completely");
    json_set_text(stated, "coverage", complete ? "complete" : "partial");
    if (complete || pattern_group(match, 3).length > 0)
        json_set_whole(stated, "partitions", complete ? 1 : group_number(match, 3));
}

static void on_not_applied(const struct pattern *match, json_t *stated)
{
    if (!is_first_delegate(stated, pattern_group(match, pattern_group(match, 1).length ? 1 : 2)))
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
        json_object_set_new(stated, "refusal", json_printable(refusal));
    /* Whatever the delegate was said to have taken has been handed back. */
    if (span_starts_with(refusal, "Restored") && json_has(stated, "delegate")) {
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
    if (!pattern_find(reader->refusal, line))
        return false;
    struct span name = pattern_group(reader->refusal, 1),
                reason = pattern_group(reader->refusal, 2);
    if (span_is(name, "INFO") || span_is(name, "ERROR") || span_is(name, "WARNING") ||
        span_is(name, "VERBOSE"))
        return false;
    json_t *refused = json_member_object(stated, "refused");
    char *key = xstrndup(name.data, name.length);
    const char *earlier = json_text(refused, key);
    if (json_object_size(refused) < MOST_REFUSALS && strlen(earlier) < KIB)
        json_set_format(refused, key, "%s%s%.*s", earlier, *earlier ? " " : "", SPAN_ARGS(reason));
    free(key);
    return true;
}

bool delegation_read_line(struct delegation_reader *reader, struct span line, json_t *stated)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (pattern_find(reader->patterns[i], line)) {
            reader->in_refusals = rules[i].handle == on_refusal_heading;
            rules[i].handle(reader->patterns[i], stated);
            return true;
        }
    }
    reader->in_refusals = reader->in_refusals && read_refusal(reader, line, stated);
    return reader->in_refusals;
}

json_t *delegation_read(struct span log)
{
    struct delegation_reader *reader = delegation_reader_new();
    json_t *stated = json_object();
    for (struct span line; span_take_line(&log, &line);)
        delegation_read_line(reader, line, stated);
    delegation_reader_free(reader);
    return stated;
}
